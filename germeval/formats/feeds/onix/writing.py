"""An ONIX feed written back, with the subjects that each record gains from its prediction."""

import logging
from collections import Counter
from functools import lru_cache, partial
from pathlib import Path

from germeval.documents import Prediction
from germeval.formats.feeds.onix.markup import edited
from germeval.formats.feeds.onix.reading import read_products
from germeval.formats.feeds.onix.schemes import scheme_to_write, subject_code, subject_labels
from germeval.formats.feeds.onix.subjects import FeedProduct, Subject
from germeval.formats.feeds.writing import Change, FeedWriter
from germeval.formats.options import ReadOptions
from germeval.formats.tables.cells import LabelReader
from germeval.schemes import SCHEMES, code_of
from germeval.schemes.labels import is_removed, rank_prediction, removed_labels, removing, select_codes
from germeval.schemes.names import PROPRIETARY, WGS, Scheme
from germeval.taxonomy import Taxonomy
from germeval.wording import counted

log = logging.getLogger(__name__)

NO_BLOCK = (
    "the record has no DescriptiveDetail, and adding one with only subjects would replace the recipient's "
    "titles and contributors"
)


class OnixWriter(FeedWriter[FeedProduct, Subject]):
    """A main subject among those that it adds may be one that the record has without the mark."""

    record_type = FeedProduct

    def __init__(self, source: Path, options: ReadOptions, taxonomy: Taxonomy) -> None:
        super().__init__(source)
        survey = self._survey(partial(read_products, with_fields=False))
        self.scheme = scheme_to_write(survey, options.scheme, taxonomy)
        self._taxonomy, self._labels = taxonomy, LabelReader(taxonomy)
        self._added = Counter({self.scheme: 0})
        self._rules = SCHEMES.get(self.scheme.key)
        names = {code_of(taxonomy, label): name for label, name in enumerate(taxonomy.names)}
        self._headings = {code: name for code, name in names.items() if name != code}
        self._subject = lru_cache(1 << 14)(self._label_subject)

    def _edit(self, data: bytes, record: FeedProduct, change: Change[Subject]) -> bytes:
        self._added.update(subject.scheme for subject in change.added)
        return edited(data, record, change)

    def _report(self, n_added: int, n_records: int) -> None:
        totals = ", ".join(f"{counted(n, 'subject')} of scheme {scheme}" for scheme, n in self._added.items())
        log.info("Added %s to %s.", totals, counted(n_records, "record"))

    def _plan(self, product: FeedProduct, prediction: Prediction) -> Change[Subject]:
        if not prediction.labels:
            return Change()
        if not product.has_block:
            return Change(obstacle=NO_BLOCK)
        lacks_codes = prediction.typed_codes or not all(prediction.codes.values())
        change = Change[Subject](obstacle=(prediction.breach or "") if lacks_codes else "")
        if self._rules is None:
            self._plan_labels(change, product, prediction)
        elif self.scheme.key not in prediction.codes:
            removed = [code_of(self._taxonomy, label) for label in removed_labels(prediction, self._taxonomy)]
            prediction = removing(self._rules, removed, prediction)
            codes, breach = select_codes(self._rules, product, prediction, self._taxonomy)
            self._plan_codes(change, product, prediction, self.scheme, [] if breach else codes)
            change.obstacle = breach or change.obstacle
        for key, codes in prediction.codes.items():
            self._plan_codes(change, product, prediction, Scheme.parse(key), codes)
        return change

    def _plan_codes(
        self, change: Change, product: FeedProduct, prediction: Prediction, scheme: Scheme, codes: list[str]
    ) -> None:
        """`codes` starts with the main subject."""
        if not codes:
            return
        rules, own = SCHEMES[scheme.key], [s for s in product.all_subjects if s.scheme == scheme]
        kept = [s for s in own if s.code in codes or not is_removed(rules, s.code, prediction)]
        change.removed += [subject for subject in own if subject not in kept]
        if kept and scheme.identifier == WGS:
            return
        headings, present = self._headings if scheme == self.scheme else {}, {s.code for s in kept}
        new = [Subject(scheme, code, headings.get(code, "")) for code in codes]
        is_editors = prediction.suggested or prediction.is_main_chosen or prediction.typed_codes
        if is_editors or not any(subject.is_main for subject in kept):
            _make_main(change, new.pop(0), kept, is_3=product.is_3)
        change.added += [subject for subject in new if subject.code not in present]

    def _plan_labels(self, change: Change, product: FeedProduct, prediction: Prediction) -> None:
        """For a scheme without rules: the most specific labels that the record neither has nor implies."""
        taxonomy, removed = self._taxonomy, removed_labels(prediction, self._taxonomy)
        labels, _ = rank_prediction(prediction, taxonomy, with_doubted=False)
        kept: dict[Subject, set[int | None]] = {}
        for subject in (subject for subject in product.all_subjects if self.scheme.includes(subject.scheme)):
            meant = set(map(taxonomy.find_one, subject_labels(subject, self._labels)))
            # A heading may name several labels. Those that she kept are then written anew.
            if meant & removed and meant <= removed.union(labels):
                change.removed.append(subject)
            else:
                kept[subject] = meant
        known = {label for meant in kept.values() for label in meant if label is not None}
        covered, spelled = known | taxonomy.ancestors(*known), {subject.code for subject in kept}
        new = [self._subject(label) for label in labels if label not in covered]
        new = [subject for subject in new if " ".join(subject.code.split()) not in spelled]
        main = next((s for s, meant in kept.items() if meant == {labels[0]}), self._subject(labels[0]))
        marked = {s.scheme.identifier for s in product.all_subjects if s.is_main and s not in change.removed}
        may_mark = main in new or (main in kept and prediction.suggested and product.is_3)
        is_vacant = self.scheme.identifier not in marked
        if prediction.main is not None and (prediction.is_main_chosen or (is_vacant and may_mark)):
            _make_main(change, main._replace(scheme=self.scheme), list(kept), is_3=product.is_3)
            new = [subject for subject in new if subject != main]
        change.added += new

    def _label_subject(self, label: int) -> Subject:
        code, name = subject_code(self._taxonomy, label, self.scheme), self._taxonomy.names[label]
        has_heading = self.scheme.identifier == PROPRIETARY or name != code
        return Subject(self.scheme, code, name if has_heading else "")


def _make_main(change: Change[Subject], main: Subject, kept: list[Subject], *, is_3: bool) -> None:
    same = [own for own in kept if own.code == main.code and (main.code or own.heading == main.heading)]
    if any(own.is_main for own in same):
        return
    former = [own for own in kept if own.is_main and not own.is_qualifier]
    change.added.append(next(iter(same), main)._replace(is_main=True))
    change.demoted += former
    if not is_3:  # Its main subject is another element, so a former one is written anew.
        plain = {own.code for own in kept if not own.is_main}
        change.added += [
            Subject(main.scheme, own.code, own.heading) for own in former if own.code not in plain
        ]
