"""How far a document's date lies beyond the training data. A catalogue drifts, so that costs certainty."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from germeval.documents import Document, day_of, publication_day
from germeval.features.channels import Batch
from germeval.features.lacks import Lack

STRAGGLERS = 0.02
"""The share of training documents that may be dated after the end: announced titles, and wrong dates."""
FULLY_NEW = 0.25
"""Years after which the training data holds nothing of a document's season."""
LEAST_CORRECTED = -1.5
"""The correction for new titles is fitted to logits above this: to labels that might be written."""


def publication_days(documents: Sequence[Document]) -> np.ndarray:
    """As YYYYMMDD, with 00 for a part that lacks, and 0 for no date."""
    return np.array([publication_day(document) or 0 for document in documents], np.int64)


def end_of_training(days: np.ndarray) -> int:
    return int(np.quantile(days[days > 0], 1 - STRAGGLERS, method="lower"))


def years_after(end: int, days: np.ndarray) -> np.ndarray:
    """0 for a day up to `end`, and for no date."""
    distinct, positions = np.unique(days, return_inverse=True)
    return np.array([max(_as_years(day) - _as_years(end), 0.0) for day in distinct.tolist()])[positions]


@lru_cache(maxsize=1 << 15)
def _years_after(end: int, published: str) -> float | None:
    day = day_of(published)
    return max(_as_years(day) - _as_years(end), 0.0) if day else None


def newness(horizons: np.ndarray) -> np.ndarray:
    """From 0 for a title of the backlist to 1 for one of a later season."""
    return np.minimum(horizons / FULLY_NEW, 1)


def _as_years(day: int) -> float:
    """A bare year or month stands for its middle."""
    year, month, day = day // 10_000, day // 100 % 100, day % 100
    return year + ((month - 1 + (day or 15) / 31) / 12 if month else 0.5)


@dataclass(frozen=True)
class Horizon:
    """What training learned about later documents."""

    end: int
    """The day at which the training data ends, as YYYYMMDD."""
    usual: float
    """The years that a document without a date is taken to lie beyond it."""
    longest: float
    """The stacker has seen no longer horizon, and must not extrapolate."""
    slope: float = 1.0
    intercept: float = 0.0
    """A new title's logits are mapped by this line, for what the stacker fails to foresee."""
    bare: float | None = None
    """In place of `usual`, for a document that has no metadata either. Older models have none."""

    def of(self, batch: Batch) -> np.ndarray:
        undated = self.usual, self.usual if self.bare is None else self.bare
        years = [_years_after(self.end, document.fields.get("published", "")) for document in batch.documents]
        pairs = zip(years, (batch.lacks & Lack.METADATA.value).tolist(), strict=True)
        return np.array(
            [undated[is_bare] if own is None else min(own, self.longest) for own, is_bare in pairs], float
        )

    def corrected(self, logits: np.ndarray, horizons: np.ndarray) -> np.ndarray:
        shift = newness(horizons) * ((self.slope - 1) * np.maximum(logits, LEAST_CORRECTED) + self.intercept)
        return (logits + shift).astype(np.float32)
