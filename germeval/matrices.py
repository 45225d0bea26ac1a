"""The sparse documents × labels matrices that the stages hand to each other."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

LabelSets: TypeAlias = csr_array
"""Boolean. Every stored entry is true, and indices are sorted within a row."""

Scores: TypeAlias = csr_array
"""Margins or probabilities. A label that is not stored was not reached, and is never given."""

Probabilities: TypeAlias = csr_array
"""Scores that are marginal: P(label), never P(label | parent). A label that is not stored has 0."""


def label_sets(rows: Sequence[Iterable[int]], n_labels: int) -> LabelSets:
    """Build the matrix from each document's label indices."""
    ordered = [sorted(set(row)) for row in rows]
    indptr = np.cumsum([0, *map(len, ordered)])
    indices = np.fromiter(chain.from_iterable(ordered), np.int32, indptr[-1])
    return csr_array((np.ones(len(indices), bool), indices, indptr), shape=(len(ordered), n_labels))


def entry_rows(matrix: csr_array) -> np.ndarray:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def runs(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`range(start, start + count)` for each pair, one after another."""
    return np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)


def row_entries(matrix: csr_array, owners: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each owner beside each column that its row stores. For a few rows, SciPy's indexing is far slower."""
    counts = matrix.indptr[rows + 1] - matrix.indptr[rows]
    return np.repeat(owners, counts), matrix.indices[runs(matrix.indptr[rows], counts)]


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    """The same stored entries with other values."""
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def keep_entries(matrix: csr_array, keep: np.ndarray) -> csr_array:
    """The stored entries for which `keep` is true."""
    indptr = np.concatenate([[0], np.cumsum(keep)])[matrix.indptr].astype(matrix.indptr.dtype)
    return csr_array((matrix.data[keep], matrix.indices[keep], indptr), shape=matrix.shape)


def choose_entries(scores: Scores, chosen: np.ndarray) -> LabelSets:
    """The label sets made of the stored entries for which `chosen` is true."""
    return keep_entries(with_values(scores, chosen), chosen)


def values_at(matrix: csr_array, pattern: csr_array) -> np.ndarray:
    """The value of `matrix` at each stored entry of `pattern`."""
    if pattern.nnz == 0:
        return np.zeros(0, matrix.dtype)
    return matrix[entry_rows(pattern), pattern.indices]


def rank_entries(scores: Scores) -> np.ndarray:
    """Each stored entry's place in its row, from 0 for the highest. Ties go to the lower column."""
    ranks = np.empty(scores.nnz, np.int32)
    lengths = np.diff(scores.indptr)
    # Rows of one length form a block, which numpy sorts many times faster than one list of (row, score).
    for length in np.unique(lengths):
        places = np.arange(length)
        starts = scores.indptr[:-1][lengths == length, None]
        entries = starts + places
        ranks[starts + np.lexsort((scores.indices[entries], -scores.data[entries]))] = places
    return ranks


def row_shares(matrix: csr_array) -> csr_array:
    """Each row divided by its sum."""
    rows = entry_rows(matrix)
    sums = np.bincount(rows, matrix.data, matrix.shape[0]).clip(1e-30).astype(np.float32)
    return with_values(matrix, matrix.data / sums[rows])
