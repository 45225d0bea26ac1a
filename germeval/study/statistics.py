"""Comparing methods over many data sets (Demšar 2006; García and Herrera 2008)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
from scipy import stats


@dataclass(frozen=True)
class Pair:
    """Two methods, and the p-values for their difference, adjusted for the number of pairs."""

    better: int
    worse: int
    nemenyi: float
    bergmann: float


@dataclass(frozen=True)
class Comparison:
    average_ranks: np.ndarray
    friedman: float
    friedman_p: float
    critical_difference: float
    """Average ranks that lie further apart differ at the 5% level, by the studentised range."""
    pairs: tuple[Pair, ...]
    """The clearest difference comes first."""


def rank_rows(losses: np.ndarray) -> np.ndarray:
    """Rank 1 for each row's lowest loss. Ties share their mean rank, and rounding error breaks none."""
    return stats.rankdata(losses.round(12), axis=1)


def compare(ranks: np.ndarray) -> Comparison:
    """The Friedman test and its post-hoc tests, from ranks: data sets × methods.

    Friedman's statistic is not corrected for ties. A Nemenyi p-value is the raw one times the number of
    pairs; the thresholding paper prints values that are larger by that factor again. The critical difference
    comes from the studentised range, which is slightly less strict.
    """
    n, k = ranks.shape
    average = ranks.mean(axis=0)
    error = np.sqrt(k * (k + 1) / (6 * n))
    friedman = 12 * n / (k * (k + 1)) * ((average - (k + 1) / 2) ** 2).sum()
    pairs = list(combinations(range(k), 2))
    p = 2 * stats.norm.sf([abs(average[i] - average[j]) / error for i, j in pairs])
    nemenyi, bergmann = np.minimum(len(pairs) * p, 1), _bergmann_hommel(p, k)

    def pair(index: int) -> Pair:
        better, worse = sorted(pairs[index], key=lambda method: average[method])
        return Pair(better, worse, float(nemenyi[index]), float(bergmann[index]))

    return Comparison(
        average,
        float(friedman),
        float(stats.chi2.sf(friedman, k - 1)),
        float(stats.studentized_range.ppf(0.95, k, np.inf) / np.sqrt(2) * error),
        tuple(map(pair, np.argsort(p, kind="stable"))),
    )


def _bergmann_hommel(p: np.ndarray, k: int) -> np.ndarray:
    """A pair's adjusted p-value is the largest |I|·min(p in I) over the exhaustive sets I that hold it."""
    sets = _exhaustive_sets(k)
    bounds = sets.sum(axis=1) * np.where(sets, p, 1).min(axis=1)
    adjusted = (sets * bounds[:, None]).max(axis=0)
    # No pair may come out as more significant than one with a smaller raw p-value.
    return np.minimum(np.where(p <= p[:, None], adjusted, 0).max(axis=1), 1)


@cache
def _exhaustive_sets(k: int) -> np.ndarray:
    """sets × pairs: the pairs that can all be equal at once, which are those within a partition's groups."""
    first, second = np.triu_indices(k, 1)
    groups = np.array(list(_partitions(k)))
    return groups[:, first] == groups[:, second]


def _partitions(k: int) -> Iterator[list[int]]:
    """Each way to group k methods, as the group of each."""
    if k == 1:
        yield [0]
        return
    for groups in _partitions(k - 1):
        for group in range(max(groups) + 2):
            yield [*groups, group]
