"""The subjects that a record gains from a prediction."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from germeval.documents import Document, Prediction
from germeval.formats.feeds.onix.markup import FeedProduct
from germeval.formats.feeds.onix.reading import read_products
from germeval.formats.feeds.onix.schemes import SURVEYED, scheme_to_write, subject_code, subject_labels
from germeval.formats.feeds.onix.subjects import OWN, WGS, Scheme, Subject
from germeval.formats.io.files import input_name, open_input, out_of_step
from germeval.formats.tables.cells import LabelReader
from germeval.schemes import SCHEMES, Selection, code_of
from germeval.schemes.labels import rank_prediction, select_codes
from germeval.taxonomy import Taxonomy

NO_BLOCK = (
    "the record has no DescriptiveDetail, and one of subjects alone would replace the recipient's titles "
    "and contributors"
)


class Additions(NamedTuple):
    subjects: list[Subject]
    """A main subject among them may be one that the record has without the mark."""
    obstacle: str = ""
    """Why the record does not get all that it should."""


class SubjectPlanner:
    """Works out the new subjects of the records in `source`, under the scheme that the labels belong to."""

    def __init__(self, source: Path, scheme: str | None, taxonomy: Taxonomy) -> None:
        with open_input(source) as stream:
            surveyed = [found for _, found in islice(read_products(stream, input_name(source)), SURVEYED)]
        self.scheme = scheme_to_write(surveyed, scheme, taxonomy)
        self._source, self._taxonomy, self._labels = source, taxonomy, LabelReader(taxonomy)
        self._rules = SCHEMES.get(self.scheme.key)
        names = {code_of(taxonomy, label): name for label, name in enumerate(taxonomy.names)}
        self._headings = {code: name for code, name in names.items() if name != code}
        self._subject = lru_cache(1 << 14)(self._label_subject)

    def product(self, document: Document) -> FeedProduct:
        if not isinstance(document.product, FeedProduct):
            raise out_of_step(self._source)
        return document.product

    def additions(self, document: Document, prediction: Prediction) -> Additions:
        product = self.product(document)
        if not prediction.labels:
            return Additions([])
        if not product.block:
            return Additions([], NO_BLOCK)
        subjects: list[Subject] = []
        obstacle = "" if all(prediction.codes.values()) else prediction.breach or ""
        if self._rules is None:
            subjects += self._plain_subjects(product, prediction)
        elif self.scheme.key not in prediction.codes:
            selection = select_codes(self._rules, document, prediction, self._taxonomy)
            subjects += self._coded_subjects(product, self.scheme, selection)
            obstacle = selection.breach or obstacle
        for key, codes in prediction.codes.items():
            subjects += self._coded_subjects(product, Scheme.parse(key), Selection(codes))
        return Additions(subjects, obstacle)

    def keeps_own_main(self, document: Document, prediction: Prediction) -> bool:
        """Whether the record marks another main subject already. Nothing is taken out of a record."""
        subjects = self.product(document).all_subjects
        marked = {own.code for own in subjects if own.is_main and self.scheme.includes(own.scheme)}
        main = self._taxonomy.index.get(prediction.main or "")
        return bool(marked) and main is not None and self._subject(main, True).code not in marked

    def _coded_subjects(self, product: FeedProduct, scheme: Scheme, chosen: Selection) -> Iterable[Subject]:
        present = {subject.code: subject for subject in product.all_subjects if subject.scheme == scheme}
        if chosen.breach or (present and scheme.identifier == WGS):
            return
        needs_main = not _has_main(product, scheme)
        headings = self._headings if scheme == self.scheme else {}
        for code in chosen.codes:
            if code not in present:
                yield Subject(scheme, code, headings.get(code, ""), needs_main)
            elif needs_main:
                yield present[code]._replace(is_main=True)
            needs_main = False

    def _plain_subjects(self, product: FeedProduct, prediction: Prediction) -> list[Subject]:
        """For a scheme without rules: the most specific labels that the record neither has nor implies."""
        taxonomy, scheme = self._taxonomy, self.scheme
        labels, _ = rank_prediction(prediction, taxonomy, with_doubted=False)
        has_main = prediction.main is None or _has_main(product, scheme)
        subjects = {label: self._subject(label, label == labels[0] and not has_main) for label in labels}
        if not (own := [subject for subject in product.all_subjects if scheme.includes(subject.scheme)]):
            return list(subjects.values())
        known = {
            label for s in own for path in subject_labels(s, self._labels) for label in taxonomy.find(path)
        }
        covered, spelled = known | taxonomy.ancestors(*known), {subject.code for subject in own}
        unmarked = [] if has_main or not prediction.suggested or not product.is_3 else own
        mains = [s for s in unmarked if s.code == subjects[labels[0]].code]
        return [subject._replace(is_main=True) for subject in mains[:1]] + [
            subject
            for label, subject in subjects.items()
            if label not in covered and " ".join(subject.code.split()) not in spelled
        ]

    def _label_subject(self, label: int, is_main: bool) -> Subject:
        code, name = subject_code(self._taxonomy, label, self.scheme), self._taxonomy.names[label]
        return Subject(
            self.scheme, code, name if self.scheme.identifier == OWN or name != code else "", is_main
        )


def _has_main(product: FeedProduct, scheme: Scheme) -> bool:
    return any(own.is_main and own.scheme.identifier == scheme.identifier for own in product.all_subjects)
