"""The sparse documents × labels matrices that the stages hand to each other."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array

LabelSets: TypeAlias = csr_array
"""Boolean. Every stored entry is true, and indices are sorted within a row."""

Scores: TypeAlias = csr_array
"""Margins or probabilities. A label that is not stored was not reached, and is never given."""

Probabilities: TypeAlias = csr_array
"""Scores that are marginal: P(label), never P(label | parent). A label that is not stored has 0."""


def sparse_rows(values: np.ndarray, columns: np.ndarray, indptr: np.ndarray, n_columns: int) -> csr_array:
    """A matrix from arrays that are known to fit, and have no spare room at their ends.

    SciPy's constructor checks them, which would be a quarter of the time for one document.
    """
    matrix = object.__new__(csr_array)
    vars(matrix).update(
        _blank_attributes(len(indptr) - 1, n_columns),
        data=values,
        indices=columns,
        indptr=indptr.astype(columns.dtype, copy=False),
    )
    return matrix


@lru_cache(maxsize=64)
def _blank_attributes(n_rows: int, n_columns: int) -> dict[str, Any]:
    return vars(csr_array((n_rows, n_columns))) | {"indptr": None}


def label_sets(rows: Sequence[Iterable[int]], n_labels: int) -> LabelSets:
    """Build the matrix from each document's label indices."""
    ordered = [sorted(set(row)) for row in rows]
    indptr = np.cumsum([0, *map(len, ordered)])
    indices = np.fromiter(chain.from_iterable(ordered), np.int32, indptr[-1])
    return csr_array((np.ones(len(indices), bool), indices, indptr), shape=(len(ordered), n_labels))


def row_lengths(matrix: csr_array) -> np.ndarray:
    return matrix.indptr[1:] - matrix.indptr[:-1]


def entry_rows(matrix: csr_array) -> np.ndarray:
    """The row of each stored entry."""
    return np.arange(matrix.shape[0], dtype=np.int32).repeat(row_lengths(matrix))


def runs(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`range(start, start + count)` for each pair, one after another."""
    return np.arange(counts.sum()) + (starts - counts.cumsum() + counts).repeat(counts)


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    """The same stored entries with other values."""
    return sparse_rows(values, matrix.indices, matrix.indptr, matrix.shape[1])


def keep_entries(matrix: csr_array, keep: np.ndarray) -> csr_array:
    """The stored entries for which `keep` is true."""
    (kept,) = keep.nonzero()
    indptr = kept.searchsorted(matrix.indptr)
    return sparse_rows(matrix.data[kept], matrix.indices[kept], indptr, matrix.shape[1])


def columns_of(matrix: csr_array, columns: slice) -> csr_array:
    """`matrix[:, columns]`, which for a few rows takes SciPy several times as long."""
    if columns.stop - columns.start == matrix.shape[1]:
        return matrix
    kept = keep_entries(matrix, (matrix.indices >= columns.start) & (matrix.indices < columns.stop))
    return sparse_rows(kept.data, kept.indices - columns.start, kept.indptr, columns.stop - columns.start)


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
    lengths = row_lengths(scores)
    # Rows of one length form a block, which numpy sorts many times faster than one list of (row, score).
    for length in set(lengths.tolist()):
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
