"""What `review` delivers on documents whose labels are known."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any, Self

import numpy as np

from germeval.corpus import Corpus
from germeval.documents import Prediction
from germeval.matrices import LabelSets
from germeval.reviewing.acceptance import count_written
from germeval.reviewing.cutoff import Cutoff


def accepted_rows(cutoff: Cutoff | None, gold: Corpus, predictions: Sequence[Prediction]) -> np.ndarray:
    pairs = zip(predictions, gold.documents, strict=True)
    return np.flatnonzero([cutoff is None or cutoff.accepts(*pair) for pair in pairs])


@dataclass(frozen=True)
class Delivery:
    """Counts, which add up over folds. All but the first are about the accepted documents."""

    documents: int = 0
    accepted: int = 0
    exactly_right: int = 0
    written: int = 0
    right: float = 0
    expected_right: float = 0

    @classmethod
    def of(
        cls, cutoff: Cutoff | None, gold: Corpus, predictions: Sequence[Prediction], labels: LabelSets
    ) -> Self:
        """`labels` holds the predicted ones, in the gold's columns. Without a cut-off all are accepted."""
        rows = accepted_rows(cutoff, gold, predictions)
        labels, truth = labels[rows], gold.truth[rows]
        written, right = count_written(labels, truth, gold.taxonomy)
        expected = (written * np.array([predictions[row].confidence for row in rows.tolist()])).sum()
        n_exact = np.count_nonzero(np.diff((labels != truth).indptr) == 0)
        return cls(
            len(gold), len(rows), int(n_exact), int(written.sum()), float(right.sum()), float(expected)
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def share(self) -> float:
        return self.accepted / max(self.documents, 1)

    @property
    def precision(self) -> float | None:
        """The precision of the most specific labels. None if no document was accepted."""
        return self.right / self.written if self.written else None

    def result(self) -> dict[str, Any]:
        return {
            "accepted": self.accepted,
            "share_accepted": self.share,
            "precision": self.precision,
            "expected_precision": self.expected_right / self.written if self.written else None,
            "exactly_right": self.exactly_right / self.accepted if self.accepted else None,
        }
