"""Whether the gap in micro-F1 between two systems is more than the luck of the test set."""

from collections import Counter

import numpy as np

from germeval.matrices import LabelSets
from germeval.metrics.overlap import Overlap

RESAMPLES = 10_000


class PairedBootstrap:
    """Resamples documents with replacement, the same ones for both systems.

    Micro-F1 depends only on each document's counts of right, given and true labels. Documents with the
    same counts are pooled and drawn as one multinomial, so neither time nor memory follows their number.
    """

    def __init__(self) -> None:
        self._documents: Counter[tuple[int, ...]] = Counter()

    def add(self, truth: LabelSets, given: LabelSets, other: LabelSets) -> None:
        counts = np.column_stack([*Overlap.by_document(truth, given), *Overlap.by_document(truth, other)])
        self._documents.update(map(tuple, counts.tolist()))

    def result(self, seed: int = 0) -> dict[str, float]:
        """The first system's F1 minus the other's, its 95% interval, and a two-sided p-value."""
        kinds, sizes = map(np.array, zip(*sorted(self._documents.items()), strict=True))
        random, n = np.random.default_rng(seed), sizes.sum()
        totals = [random.multinomial(n, sizes / n, 100) @ kinds for _ in range(RESAMPLES // 100)]
        gaps = np.subtract(*_both_f1(np.concatenate(totals).T))
        f1, other_f1 = _both_f1(sizes @ kinds)
        low, high = np.quantile(gaps, [0.025, 0.975])
        rarer_side = min((gaps <= 0).sum(), (gaps >= 0).sum())
        return {
            "f1": float(f1),
            "other_f1": float(other_f1),
            "difference": float(f1 - other_f1),
            "low": float(low),
            "high": float(high),
            "p_value": float(min(1, 2 * (rarer_side + 1) / (RESAMPLES + 1))),
        }


def _both_f1(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return Overlap(*counts[:3]).f1, Overlap(*counts[3:]).f1
