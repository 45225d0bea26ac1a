"""95% intervals: of a share, and of the mean of a score over the folds of a cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betaincinv, stdtrit


@dataclass(frozen=True)
class Share:
    """A proportion, with what is needed to compute its confidence interval."""

    part: int
    whole: int
    value: float | None
    """None if `whole` is 0. With weights, it differs from `part / whole`."""
    effective_size: float
    """The number of independent trials that would give as much evidence."""

    @classmethod
    def of(cls, part: int, whole: int) -> Self:
        """A proportion of independent trials."""
        return cls(part, whole, part / whole if whole else None, whole)

    @classmethod
    def of_documents(cls, parts: np.ndarray, wholes: np.ndarray, weights: np.ndarray | float = 1.0) -> Self:
        """A proportion of documents' labels. A weight is the number of documents that one stands for.

        A document's labels tend to be right or wrong together, which a sample with few mistakes cannot show.
        So each document counts as one trial at most, and as less where the sizes are unequal (Kish's
        effective sample size) or the observed variance is larger than that implies (Korn and Graubard).
        """
        sizes, hits = weights * wholes.astype(float), weights * parts.astype(float)
        if not (total := sizes.sum()):
            return cls.of(0, 0)
        value = min(hits.sum() / total, 1.0)
        effective_size = total**2 / (sizes**2).sum()
        if 0 < value < 1 and (variance := ((hits - value * sizes) ** 2).sum() / total**2):
            effective_size = min(effective_size, value * (1 - value) / variance)
        return cls(int(parts.sum()), int(wholes.sum()), float(value), float(effective_size))

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's, at the effective size."""
        if self.value is None:
            return 0.0, 1.0
        hits, misses = self.value * self.effective_size, (1 - self.value) * self.effective_size
        low = betaincinv(hits, misses + 1, 0.025) if hits else 0.0
        high = betaincinv(hits + 1, misses, 0.975) if misses else 1.0
        return float(low), float(high)


def fold_interval(scores: Sequence[float], test_ratio: float) -> dict[str, float]:
    """The mean of two or more folds' scores, their standard deviation, and a 95% interval within 0 and 1.

    Folds share training documents, so the plain t interval is too narrow. Nadeau and Bengio's correction
    widens it by `test_ratio`: the number of test documents for each training document.
    """
    mean, deviation = float(np.mean(scores)), float(np.std(scores, ddof=1))
    margin = float(stdtrit(len(scores) - 1, 0.975)) * deviation * (1 / len(scores) + test_ratio) ** 0.5
    return {"mean": mean, "std": deviation, "low": max(mean - margin, 0.0), "high": min(mean + margin, 1.0)}
