"""The confidence from which held-out documents reach a precision, or how many more labels that needs."""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple, Self

import numpy as np

from germeval.decision import Decision, HeldOut
from germeval.decision.results import Decided
from germeval.matrices import LabelSets, entry_rows, values_at
from germeval.model import Model
from germeval.stacking.platt import fit_logit_line, logit, sigmoid
from germeval.taxonomy import Taxonomy

SAFETY_MARGIN = 3.5
"""The precision of n documents must exceed the target by SAFETY_MARGIN / sqrt(n) logits.
That is between one and two standard errors of the fitted curve's height."""
MIN_ACCEPTED_DOCUMENTS = 10
"""A cut-off must be supported by at least this many held-out documents."""
MIN_TYPICAL_DOCUMENTS = 100
"""With fewer unlabelled documents, the held-out ones estimate the distribution of confidence better."""
MIN_FITTED_CONFIDENCE = 0.5
"""Documents of a lower confidence say little about those that are accepted."""
MIN_CONFIDENCE = 0.5
"""However many sure documents could make up for it, one that is probably wrong is never accepted."""
GAIN_PER_DOUBLING = 0.25
"""About how far the logit of the surest tenth's precision rises with twice the labelled documents."""
MAX_GROWTH_FACTOR = 30
USUALLY_NEEDED, OWN_ESTIMATE_FROM = 400, 500
"""A review usually needs 400 labelled documents. That figure is blended with the model's own estimate,
which alone counts from 500 labelled documents on."""


def count_written(labels: LabelSets, truth: LabelSets, taxonomy: Taxonomy) -> tuple[np.ndarray, np.ndarray]:
    """For each document, how many labels are written and how many of them are right."""
    written = taxonomy.most_specific(labels)
    return np.diff(written.indptr), np.bincount(
        entry_rows(written), values_at(truth, written), labels.shape[0]
    )


@dataclass(frozen=True)
class Acceptance:
    """The labelled documents that could be accepted, from the most confident to the least."""

    confidence: np.ndarray
    written: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, decided: Decided, truth: LabelSets, taxonomy: Taxonomy) -> Self:
        written, right = count_written(decided.labels, truth, taxonomy)
        order = np.argsort(-decided.confidence.mean, kind="stable")
        order = order[decided.confidence.is_acceptable[order]]
        return cls(decided.confidence.mean[order], written[order], right[order])

    def lowest_cut(self, precision: float, typical: Self | None = None) -> float | None:
        """The lowest confidence from which the documents together reach the precision.

        Precision is read from a smoothed curve, so that a few lucky documents cannot move the cut.
        Where these documents were picked, they only give the curve, and the `typical` ones are read from it.
        """
        typical = typical or self
        holds = self._expected(precision, typical) >= sigmoid(
            self._needed_logit(precision, len(self.confidence))
        )
        holding = typical.confidence[holds & (typical.confidence >= min(MIN_CONFIDENCE, precision))]
        if not len(holding) or precision == 1:
            return None
        # Few picked documents are sure, so those up to halfway below the cut also count as support.
        supporting = holding[-1] if typical is self else min(holding[-1], (holding[-1] + MIN_CONFIDENCE) / 2)
        return (
            float(holding[-1])
            if np.count_nonzero(self.confidence >= supporting) >= MIN_ACCEPTED_DOCUMENTS
            else None
        )

    def growth_needed(self, precision: float, typical: Self, n_typical: int) -> float | None:
        """By about what factor the labelled documents must grow. None if `MAX_GROWTH_FACTOR` would not do."""
        if not (len(self.confidence) and len(typical.confidence)) or precision == 1:
            return None
        surest = self._expected(precision, typical)[: max(n_typical // 10, MIN_ACCEPTED_DOCUMENTS)][-1]
        factors = np.geomspace(1.2, MAX_GROWTH_FACTOR, 20)
        reached = logit(surest) + GAIN_PER_DOUBLING * np.log2(factors)
        suffices = reached >= self._needed_logit(precision, factors * len(self.confidence))
        return float(factors[suffices][0]) if suffices.any() else None

    def _expected(self, precision: float, typical: Self) -> np.ndarray:
        """The precision of the surest typical document, of the surest two, and so on."""
        logits, fitted = logit(self.confidence), self.confidence >= min(MIN_FITTED_CONFIDENCE, precision / 2)
        slope, intercept = fit_logit_line(logits[fitted], (self.right / self.written)[fitted])
        right = typical.written * sigmoid(slope * logit(typical.confidence) + intercept)
        return np.cumsum(right) / np.cumsum(typical.written)

    @staticmethod
    def _needed_logit(precision: float, n_documents: np.ndarray | int) -> np.ndarray:
        return np.log(precision / max(1 - precision, 1e-9)) + SAFETY_MARGIN / np.sqrt(
            np.maximum(n_documents, 1)
        )


class Measured(NamedTuple):
    cut: float | None
    accepted: tuple[int, int]
    """How many documents reach it, and of how many."""
    more_labels: int | None = None


def measure(
    model: Model,
    held_out: HeldOut | None,
    precision: float,
    decision: Decision,
    unlabelled: HeldOut | None = None,
) -> Measured:
    if held_out is None:
        return Measured(None, (0, 0), USUALLY_NEEDED)
    acceptance = typical = Acceptance.of(
        model.decide_held_out(held_out, decision), held_out.truth, model.taxonomy
    )
    n_held_out = n_typical = held_out.truth.shape[0]
    if unlabelled and unlabelled.truth.shape[0] >= MIN_TYPICAL_DOCUMENTS:
        typical = Acceptance.of(model.decide_held_out(unlabelled, decision), unlabelled.truth, model.taxonomy)
        n_typical = unlabelled.truth.shape[0]
    if (cut := acceptance.lowest_cut(precision, typical)) is not None:
        return Measured(cut, (int((typical.confidence >= cut).sum()), n_typical))
    n_labelled = n_held_out if held_out.choices else model.provenance.n_documents or n_held_out
    growth, trust = (
        acceptance.growth_needed(precision, typical, n_typical),
        min(n_labelled / OWN_ESTIMATE_FROM, 1),
    )
    if precision == 1 or (growth is None and trust == 1):
        return Measured(None, (0, n_held_out))
    own, usual = (growth or MAX_GROWTH_FACTOR) * n_labelled, max(USUALLY_NEEDED, 1.25 * n_labelled)
    return Measured(None, (0, n_held_out), _rounded(own**trust * usual ** (1 - trust) - n_labelled))


def _rounded(n_labels: float) -> int:
    """Up to a multiple of 50, or of 500 from a thousand on."""
    step = 50 if n_labels < 1000 else 500
    return step * max(ceil(n_labels / step), 1)
