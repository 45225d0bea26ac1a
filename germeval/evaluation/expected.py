"""A model's score on documents whose labels nobody knows."""

from collections.abc import Sequence

from germeval.documents import Document
from germeval.matrices import values_at
from germeval.model import Model

LEAST_LABELLED = 100
"""With 50, the probabilities overrated the F1 by up to 0.09."""
LEAST_SCORED = 50


def expected_f1(model: Model, documents: Sequence[Document]) -> float | None:
    """The micro-F1 that the model's probabilities expect, or None where that cannot be trusted.

    Picked documents are the doubtful ones, so their held-out F1 is too low, and does not grow with the model.
    """
    if (model.provenance.n_documents or 0) < LEAST_LABELLED or len(documents) < LEAST_SCORED:
        return None
    decided = model.decide(model.score(documents))
    n_right = values_at(decided.scores, decided.labels).sum()
    return float(2 * n_right / max(decided.labels.nnz + decided.scores.sum(), 1))
