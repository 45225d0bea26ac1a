"""Tests whether the difference in F1 between two systems is statistically significant."""

from collections import Counter

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from germeval.matrices import LabelSets
from germeval.metrics.overlap import Overlap

RESAMPLES = 10_000
MACRO_RESAMPLES = 2000
"""Fewer, as each costs a pass over all documents."""
MOST_COUNTS = 4_000_000
"""In memory at once."""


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
        return _verdict(*_both_f1(sizes @ kinds), np.subtract(*_both_f1(np.concatenate(totals).T)))


class PairedMacroBootstrap:
    """The same test for macro-F1. That depends on the counts of each label, so all label sets are kept."""

    def __init__(self) -> None:
        self._batches: list[csr_array] = []

    def add(self, truth: LabelSets, given: LabelSets, other: LabelSets) -> None:
        parts = [truth, truth.multiply(given), given, truth.multiply(other), other]
        self._batches.append(hstack(parts, format="csr"))

    def result(self, seed: int = 0) -> dict[str, float]:
        sets = vstack(self._batches, format="csr")
        n, n_labels = sets.shape[0], sets.shape[1] // 5
        # A label that is never true does not count.
        used = np.unique(sets.indices[sets.indices < n_labels])
        sets = sets[:, (used + n_labels * np.arange(5)[:, None]).ravel()].astype(np.float32)

        def both(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            true, *counts = np.split((draws.astype(np.float32) @ sets).astype(float), 5, axis=-1)
            return Overlap(counts[0], counts[1], true).macro_f1, Overlap(counts[2], counts[3], true).macro_f1

        random, step = np.random.default_rng(seed), 1 + MOST_COUNTS // max(sets.shape)
        gaps = []
        for done in range(0, MACRO_RESAMPLES, step):
            turns = range(min(step, MACRO_RESAMPLES - done))
            draws = np.array([np.bincount(random.integers(n, size=n), minlength=n) for _ in turns])
            gaps.append(np.subtract(*both(draws)))
        return _verdict(*both(np.ones(n)), np.concatenate(gaps))


def _verdict(f1: np.ndarray, other_f1: np.ndarray, gaps: np.ndarray) -> dict[str, float]:
    low, high = np.quantile(gaps, [0.025, 0.975])
    rarer_side = min((gaps <= 0).sum(), (gaps >= 0).sum())
    return {
        "f1": float(f1),
        "other_f1": float(other_f1),
        "difference": float(f1 - other_f1),
        "low": float(low),
        "high": float(high),
        "p_value": float(min(1, 2 * (rarer_side + 1) / (len(gaps) + 1))),
    }


def _both_f1(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return Overlap(*counts[:3]).f1, Overlap(*counts[3:]).f1
