"""The labels on which the model loses most, with what they were confused with, and examples."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from germeval.corpus import Corpus
from germeval.documents import Document
from germeval.matrices import LabelSets
from germeval.metrics.intervals import Share
from germeval.metrics.overlap import Overlap
from germeval.model import Model

MOST_LABELS = 300
N_SHOWN = 3
FEW_EXAMPLES = 20
MAIN_CAUSE_SHARE = 1 / 3
"""An answer that occurs in this share of a label's mistakes is their main cause."""
LEAST_MAIN_CAUSE = 3
DOMINANCE_RATIO = 1.5
"""One kind of mistake prevails if it is this many times as common as the other."""


class LabelCounts(NamedTuple):
    """Documents at or below a label. Every part of the report counts a label's mistakes from these."""

    right: int
    given: int
    true: int

    @classmethod
    def of(cls, by_label: Overlap, label: int) -> Self:
        return cls(*(int(counts[label]) for counts in by_label))

    @property
    def precision(self) -> Share:
        return Share.of(self.right, self.given)

    @property
    def recall(self) -> Share:
        return Share.of(self.right, self.true)

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.given + self.true)

    @property
    def f1_interval(self) -> tuple[float, float]:
        """F1 is 2j / (1 + j), where j is the share of agreement where either side has the label."""
        low, high = Share.of(self.right, self.given + self.true - self.right).interval
        return 2 * low / (1 + low), 2 * high / (1 + high)


class Answer(NamedTuple):
    """What the other side said in place of a label."""

    label: int | None
    """None where it gave no label at all."""
    times: int
    is_ancestor: bool
    """Whether it stopped on the way to the label."""


@dataclass(frozen=True)
class Mistakes:
    """The documents in which a label was missed, or those in which it was given wrongly."""

    count: int
    answers: list[Answer]
    """The commonest first."""
    examples: list[tuple[Document, list[int]]]
    """Each with the most specific labels of the other side."""


@dataclass(frozen=True)
class WeakLabel:
    label: int
    counts: LabelCounts
    n_trained_on: int | None
    missed: Mistakes
    wrong: Mistakes

    @property
    def main_answer(self) -> Answer | None:
        """The label that explains many of its mistakes, if one does."""
        answers = [each for each in (*self.missed.answers, *self.wrong.answers) if each.label is not None]
        least = max(LEAST_MAIN_CAUSE, MAIN_CAUSE_SHARE * (self.missed.count + self.wrong.count))
        return max(
            (each for each in answers if each.times >= least), key=lambda answer: answer.times, default=None
        )

    @property
    def cause(self) -> Literal["few", "too_broad", "too_narrow", "rival", "missed", "wrong", "both"]:
        if self.n_trained_on is not None and self.n_trained_on < FEW_EXAMPLES:
            return "few"
        if (answer := self.main_answer) is None:
            if self.missed.count >= DOMINANCE_RATIO * self.wrong.count:
                return "missed"
            return "wrong" if self.wrong.count >= DOMINANCE_RATIO * self.missed.count else "both"
        if not answer.is_ancestor:
            return "rival"
        return "too_broad" if answer in self.missed.answers else "too_narrow"


def weak_labels(model: Model, gold: Corpus, given: LabelSets) -> list[WeakLabel]:
    """By their mistakes times 1 − F1, so that neither a rare label nor a large and good one leads."""
    taxonomy, trained_on = gold.taxonomy, model.provenance.label_counts
    catalogued, suggested = taxonomy.most_specific(gold.truth), taxonomy.most_specific(given)
    missed_in, wrong_in = (gold.truth > given).T.tocsr(), (given > gold.truth).T.tocsr()
    only_catalogued, only_suggested = catalogued > given, suggested > gold.truth
    overlap = Overlap.by_label(gold.truth, given)
    loss = (overlap.true + overlap.given - 2 * overlap.right) * (1 - overlap.f1)

    def mistakes(label: int, rows: np.ndarray, other_side: LabelSets, only_there: LabelSets) -> Mistakes:
        said, ancestors = other_side[rows], taxonomy.ancestors(label)
        times: Counter[int | None] = Counter(
            at for at in only_there[rows].indices.tolist() if at not in ancestors
        )
        times.update(at for at in said.indices.tolist() if at in ancestors)
        times[None] = int((np.diff(said.indptr) == 0).sum())
        answers = [Answer(at, n, at in ancestors) for at, n in times.most_common(N_SHOWN) if n]
        examples = [(gold.documents[row], other_side[[row]].indices.tolist()) for row in rows[:N_SHOWN]]
        return Mistakes(len(rows), answers, examples)

    def n_trained_on(label: int) -> int | None:
        own = model.taxonomy.index.get(taxonomy.labels[label])
        if own is None:
            return 0
        return None if trained_on is None else int(trained_on[own])

    return [
        WeakLabel(
            label,
            LabelCounts.of(overlap, label),
            n_trained_on(label),
            missed=mistakes(label, missed_in[[label]].indices, suggested, only_suggested),
            wrong=mistakes(label, wrong_in[[label]].indices, catalogued, only_catalogued),
        )
        for label in np.argsort(-loss, kind="stable")[: min(MOST_LABELS, np.count_nonzero(loss))].tolist()
    ]
