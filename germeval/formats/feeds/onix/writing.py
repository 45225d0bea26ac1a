"""An ONIX feed written back, with the subjects that each record gains from its prediction."""

import logging
from collections import Counter
from functools import lru_cache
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
from germeval.schemes.labels import is_removed, rank_prediction, removing, select_codes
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
        return edited(data, record, change)

    def _report(self, n_added: int, n_records: int) -> None:
        totals = ", ".join(f"{counted(n, 'subject')} of scheme {scheme}" for scheme, n in self._added.items())
        log.info("Added %s to %s.", totals, counted(n_records, "record"))

    def _plan(self, product: FeedProduct, prediction: Prediction) -> Change[Subject]:
        if not prediction.labels:
            return Change()
        if not product.has_block:
            return Change(obstacle=NO_BLOCK)
        change = Change[Subject](obstacle="" if all(prediction.codes.values()) else prediction.breach or "")
        if prediction.typed_codes:
            change.obstacle = prediction.breach or ""
        if self._rules is None:
            self._plan_labels(change, product, prediction)
        elif self.scheme.key not in prediction.codes:
            if removed := self._removed_labels(prediction):
                prediction = removing(
                    self._rules, (code_of(self._taxonomy, at) for at in removed), prediction
                )
            codes, breach = select_codes(self._rules, product, prediction, self._taxonomy)
            self._plan_codes(change, product, prediction, self.scheme, [] if breach else codes)
            change.obstacle = breach or change.obstacle
        for key, codes in prediction.codes.items():
            self._plan_codes(change, product, prediction, Scheme.parse(key), codes)
        if not product.is_3:  # Its main subject is another element, so a former one is written anew.
            for own in change.demoted:
                scheme = self.scheme if self.scheme.includes(own.scheme) else own.scheme
                if not any(
                    s.code == own.code and s.scheme == scheme and not s.is_main for s in product.all_subjects
                ):
                    change.added.append(Subject(scheme, own.code, own.heading))
        return change

    def _plan_codes(
        self,
        change: Change[Subject],
        product: FeedProduct,
        prediction: Prediction,
        scheme: Scheme,
        codes: list[str],
    ) -> None:
        """`codes` starts with the main subject."""
        if not codes:
            return
        own = [subject for subject in product.all_subjects if subject.scheme == scheme]
        removed = [
            s for s in own if s.code not in codes and is_removed(SCHEMES[scheme.key], s.code, prediction)
        ]
        kept = [subject for subject in own if subject not in removed]
        change.removed += removed
        if kept and scheme.identifier == WGS:
            return
        headings, present = self._headings if scheme == self.scheme else {}, {s.code for s in kept}
        main, *others = (Subject(scheme, code, headings.get(code, "")) for code in codes)
        is_editors = bool(prediction.suggested or prediction.is_main_chosen or prediction.typed_codes)
        if is_editors or not any(subject.is_main for subject in kept):
            _make_main(change, main, kept)
        else:
            others.insert(0, main)
        change.added += [subject for subject in others if subject.code not in present]

    def _plan_labels(self, change: Change[Subject], product: FeedProduct, prediction: Prediction) -> None:
        """For a scheme without rules: the most specific labels that the record neither has nor implies."""
        taxonomy, scheme, removed = self._taxonomy, self.scheme, self._removed_labels(prediction)
        labels, _ = rank_prediction(prediction, taxonomy, with_doubted=False)
        kept: dict[Subject, set[int | None]] = {}
        for subject in (subject for subject in product.all_subjects if scheme.includes(subject.scheme)):
            meant = set(map(taxonomy.find_one, subject_labels(subject, self._labels)))
            # A heading may name several labels. Those that she kept are then written anew.
            if meant & removed and meant <= removed.union(labels):
                change.removed.append(subject)
            else:
                kept[subject] = meant
        known = {label for meant in kept.values() for label in meant if label is not None}
        covered, spelled = known | taxonomy.ancestors(*known), {subject.code for subject in kept}
        new = [
            at
            for at in labels
            if at not in covered and " ".join(self._subject(at).code.split()) not in spelled
        ]
        has_main = any(
            s.is_main
            for s in product.all_subjects
            if s.scheme.identifier == scheme.identifier and s not in change.removed
        )
        if prediction.main is not None and (prediction.is_main_chosen or not has_main):
            present = next((subject for subject, meant in kept.items() if meant == {labels[0]}), None)
            if (
                labels[0] in new
                or prediction.is_main_chosen
                or (present and prediction.suggested and product.is_3)
            ):
                _make_main(change, present or self._subject(labels[0]), list(kept))
                new = [label for label in new if label != labels[0]]
        change.added += map(self._subject, new)

    def _removed_labels(self, prediction: Prediction) -> set[int]:
        return {self._taxonomy.index[id] for id in prediction.removed if id in self._taxonomy.index}

    def _label_subject(self, label: int) -> Subject:
        code, name = subject_code(self._taxonomy, label, self.scheme), self._taxonomy.names[label]
        return Subject(
            self.scheme, code, name if self.scheme.identifier == PROPRIETARY or name != code else ""
        )


def _make_main(change: Change[Subject], main: Subject, kept: list[Subject]) -> None:
    same = [own for own in kept if own.code == main.code and (main.code or own.heading == main.heading)]
    if not any(own.is_main for own in same):
        change.added.append(next(iter(same), main)._replace(is_main=True))
        change.demoted += [own for own in kept if own.is_main and not own.is_qualifier]
