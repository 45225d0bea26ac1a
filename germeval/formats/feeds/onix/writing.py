"""An ONIX feed written back, with the subjects that each record gains from its prediction."""

import logging
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from germeval.documents import Document, Prediction
from germeval.formats.feeds.onix.markup import with_subjects
from germeval.formats.feeds.onix.reading import read_products
from germeval.formats.feeds.onix.schemes import scheme_to_write, subject_code, subject_labels
from germeval.formats.feeds.onix.subjects import FeedProduct, Subject
from germeval.formats.feeds.writing import Change, FeedWriter
from germeval.formats.options import ReadOptions
from germeval.formats.tables.cells import LabelReader
from germeval.schemes import SCHEMES, Selection, code_of
from germeval.schemes.labels import rank_prediction, select_codes
from germeval.schemes.names import PROPRIETARY, WGS, Scheme
from germeval.taxonomy import Taxonomy
from germeval.wording import counted

log = logging.getLogger(__name__)

NO_BLOCK = (
    "the record has no DescriptiveDetail, and one of subjects alone would replace the recipient's titles "
    "and contributors"
)


class OnixWriter(FeedWriter[FeedProduct, Subject]):
    """A main subject among those that it adds may be one that the record has without the mark."""

    record_type = FeedProduct

    def __init__(self, source: Path, options: ReadOptions, taxonomy: Taxonomy) -> None:
        super().__init__(source)
        self.scheme = scheme_to_write(self._survey(read_products), options.scheme, taxonomy)
        self._taxonomy, self._labels = taxonomy, LabelReader(taxonomy)
        self._added = Counter({self.scheme: 0})
        self._rules = SCHEMES.get(self.scheme.key)
        names = {code_of(taxonomy, label): name for label, name in enumerate(taxonomy.names)}
        self._headings = {code: name for code, name in names.items() if name != code}
        self._subject = lru_cache(1 << 14)(self._label_subject)

    def _edit(self, data: bytes, record: FeedProduct, change: Change[Subject]) -> bytes:
        self._added.update(subject.scheme for subject in change.added)
        return with_subjects(data, record, change.added)

    def _report(self, n_added: int, n_records: int) -> None:
        totals = ", ".join(f"{counted(n, 'subject')} of scheme {scheme}" for scheme, n in self._added.items())
        log.info("Added %s to %s.", totals, counted(n_records, "record"))

    def _plan(self, product: FeedProduct, prediction: Prediction) -> Change[Subject]:
        if not prediction.labels:
            return Change()
        if not product.has_block:
            return Change(obstacle=NO_BLOCK)
        subjects: list[Subject] = []
        obstacle = "" if all(prediction.codes.values()) else prediction.breach or ""
        if self._rules is None:
            subjects += self._plain_subjects(product, prediction)
        elif self.scheme.key not in prediction.codes:
            selection = select_codes(self._rules, product, prediction, self._taxonomy)
            subjects += self._coded_subjects(product, self.scheme, selection)
            obstacle = selection.breach or obstacle
        for key, codes in prediction.codes.items():
            subjects += self._coded_subjects(product, Scheme.parse(key), Selection(codes))
        return Change(subjects, obstacle)

    def keeps_own_main(self, document: Document, prediction: Prediction) -> bool:
        """Whether the record marks another main subject already. Nothing is taken out of a record."""
        subjects = self._record(document).all_subjects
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
            self.scheme, code, name if self.scheme.identifier == PROPRIETARY or name != code else "", is_main
        )


def _has_main(product: FeedProduct, scheme: Scheme) -> bool:
    return any(own.is_main and own.scheme.identifier == scheme.identifier for own in product.all_subjects)
