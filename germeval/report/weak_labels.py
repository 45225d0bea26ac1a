"""The labels on which the model loses most, with what they were confused with, and examples."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from germeval.corpus import Corpus
from germeval.documents import Document
from germeval.matrices import LabelSets
from germeval.metrics.overlap import Overlap
from germeval.model import Model

MOST_LABELS = 300
N_SHOWN = 3
FEW_EXAMPLES = 20
RIVALS_SHARE = 1 / 3
"""Of a label's mistakes, from which on one other label is their main cause."""


@dataclass(frozen=True)
class Mistakes:
    """The documents in which a label was missed, or those in which it was given wrongly."""

    count: int
    others: list[tuple[int, int]]
    """The labels that stood in its place, each with how often."""
    examples: list[tuple[Document, list[int]]]
    """Each with the most specific labels of the other side."""


@dataclass(frozen=True)
class WeakLabel:
    label: int
    f1: float
    n_trained_on: int | None
    missed: Mistakes
    wrong: Mistakes

    @property
    def rival(self) -> int | None:
        label, times = max([*self.missed.others, *self.wrong.others], key=lambda at: at[1], default=(None, 0))
        return label if times >= max(3, RIVALS_SHARE * (self.missed.count + self.wrong.count)) else None

    @property
    def cause(self) -> Literal["few", "rival", "missed", "wrong"]:
        if self.n_trained_on is not None and self.n_trained_on < FEW_EXAMPLES:
            return "few"
        if self.rival is not None:
            return "rival"
        return "missed" if self.missed.count >= self.wrong.count else "wrong"


def weak_labels(model: Model, gold: Corpus, given: LabelSets) -> list[WeakLabel]:
    """By their mistakes times 1 − F1, so that neither a rare label nor a large and good one leads.

    Only most specific labels count, as a mistake would else stand again at each ancestor.
    """
    taxonomy, counts = gold.taxonomy, model.provenance.label_counts
    catalogued, suggested = taxonomy.most_specific(gold.truth), taxonomy.most_specific(given)
    missed, wrong = catalogued > given, suggested > gold.truth
    missed_in, wrong_in = missed.T.tocsr(), wrong.T.tocsr()
    f1 = Overlap(*Overlap.by_label(gold.truth, given)).f1
    loss = (np.diff(missed_in.indptr) + np.diff(wrong_in.indptr)) * (1 - f1)

    def mistakes(rows: np.ndarray, in_its_place: LabelSets, other_side: LabelSets) -> Mistakes:
        others, times = np.unique(in_its_place[rows].indices, return_counts=True)
        commonest = [(int(others[at]), int(times[at])) for at in np.argsort(-times, kind="stable")[:N_SHOWN]]
        examples = [(gold.documents[row], other_side[[row]].indices.tolist()) for row in rows[:N_SHOWN]]
        return Mistakes(len(rows), commonest, examples)

    def n_trained_on(label: int) -> int | None:
        own = model.taxonomy.index.get(taxonomy.labels[label])
        return 0 if own is None else None if counts is None else int(counts[own])

    return [
        WeakLabel(
            label,
            float(f1[label]),
            n_trained_on(label),
            missed=mistakes(missed_in[[label]].indices, wrong, suggested),
            wrong=mistakes(wrong_in[[label]].indices, missed, catalogued),
        )
        for label in np.argsort(-loss, kind="stable")[: min(MOST_LABELS, np.count_nonzero(loss))].tolist()
    ]
