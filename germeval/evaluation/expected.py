"""A model's score on documents whose labels nobody knows."""

from collections.abc import Sequence

from scipy.sparse import csr_array

from germeval.decision import Decision
from germeval.documents import Document
from germeval.matrices import LabelSets, values_at
from germeval.model import Model

LEAST_DOCUMENTS = 50
"""The estimate needs so many held-out documents, and as many to score."""
HALF_CORRECTED_AT = 100
"""With so many held-out documents, half of the error that they show is corrected. The rest may be chance."""


def expected_f1(model: Model, documents: Sequence[Document], decision: Decision = Decision()) -> float | None:
    """The micro-F1 that the model's probabilities expect, or None where those cannot be trusted.

    Picked documents are the doubtful ones, so their held-out F1 is too low, and it need not grow with the
    model. They serve only to measure how far the probabilities overrate the F1.
    """
    held_out = model.tuning.held_out
    if held_out is None or min(n_held_out := held_out.truth.shape[0], len(documents)) < LEAST_DOCUMENTS:
        return None
    known, unknown = model.decide_held_out(held_out, decision), model.decide(model.score(documents), decision)
    if not (rated := _f1(known.labels, known.scores)):
        return None
    error = _f1(known.labels, held_out.truth) / rated - 1
    correction = 1 + error * n_held_out / (n_held_out + HALF_CORRECTED_AT)
    return min(_f1(unknown.labels, unknown.scores) * correction, 1.0)


def _f1(labels: LabelSets, truth: csr_array) -> float:
    """`truth` may hold probabilities."""
    return float(2 * values_at(truth, labels).sum() / max(labels.nnz + truth.sum(), 1))
