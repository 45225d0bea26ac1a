"""Compiling hot loops with numba."""

import logging
import os
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from numba.core import event
from scipy.sparse import csr_array

from germeval.matrices import keep_entries, sparse_rows

log = logging.getLogger(__name__)

# Sums may be reordered and fused, which makes SIMD possible. Infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, release the GIL while running, and cache on disk if a folder is writable."""
    options: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    # Wrappers for C callers would only add to the time that the first run spends compiling.
    options["no_cfunc_wrapper"] = True
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # numba's way to say that it found no such folder.
        return numba.njit(**options)(function)


def kernel_arrays(matrix: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A matrix in the one set of types that the kernels are compiled for. Unsigned indexing is quicker."""
    columns = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return matrix.indptr.astype(np.uint64), columns, matrix.data


def pattern_of(matrix: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Its indptr and indices in one type, so that a kernel is compiled once."""
    return matrix.indptr.astype(np.int32, copy=False), matrix.indices.astype(np.int32, copy=False)


@kernel
def group_by(keys: np.ndarray, n_keys: int) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort: where each key's run starts, and the positions of the keys in their sorted order."""
    starts, order = np.zeros(n_keys + 2, np.int64), np.empty(len(keys), np.int64)
    for at in range(len(keys)):
        starts[keys[at] + 2] += 1
    for key in range(n_keys):
        starts[key + 2] += starts[key + 1]
    for at in range(len(keys)):
        order[starts[keys[at] + 1]] = at
        starts[keys[at] + 1] += 1
    return starts[:-1], order


@kernel
def longest_row(indptr: np.ndarray) -> int:
    longest = 0
    for row in range(len(indptr) - 1):
        longest = max(longest, int(np.int64(indptr[row + 1] - indptr[row])))
    return longest


@kernel
def keep_highest(highest: np.ndarray, value: float) -> int:
    """Insert a value into a falling list, whose last one drops out. Returns its place."""
    place = len(highest) - 1
    while place > 0 and highest[place - 1] < value:
        highest[place] = highest[place - 1]
        place -= 1
    highest[place] = value
    return place


@kernel
def keep_nearest(items: np.ndarray, similarities: np.ndarray, item: int, similarity: float) -> None:
    """The same, with an item beside each value."""
    place = keep_highest(similarities, similarity)
    for later in range(len(items) - 1, place, -1):
        items[later] = items[later - 1]
    items[place] = item


def side_by_side(matrices: Sequence[csr_array], factors: Sequence[float]) -> csr_array:
    """SciPy's `hstack` of the matrices, each times its factor. On a few rows it is ten times as quick."""
    if len(matrices) == 1 and factors[0] == 1:
        return matrices[0]
    indptr = sum([matrix.indptr for matrix in matrices[1:]], matrices[0].indptr).astype(np.int32)
    columns, values = np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.float32)
    ends, n_columns = indptr[:-1].copy(), 0
    for matrix, factor in zip(matrices, factors, strict=True):
        _append_rows(*kernel_arrays(matrix), n_columns, factor, ends, columns, values)
        n_columns += matrix.shape[1]
    return sparse_rows(values, columns, indptr, n_columns)


@kernel
def _append_rows(
    indptr: np.ndarray,
    own_columns: np.ndarray,
    own_values: np.ndarray,
    first_column: int,
    factor: float,
    ends: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
) -> None:
    for row in range(len(ends)):
        start, end = indptr[row], np.uint64(ends[row])
        for step in range(indptr[row + 1] - start):
            columns[end + step] = own_columns[start + step] + first_column
            values[end + step] = own_values[start + step] * np.float32(factor)
        ends[row] += indptr[row + 1] - start


def highest_entries(matrix: csr_array, k: int) -> csr_array:
    """The `k` highest values of each row that are above 0. Of equal ones, the first are kept."""
    keep = np.zeros(matrix.nnz, bool)
    _mark_highest(matrix.indptr.astype(np.int64), matrix.data.astype(np.float32, copy=False), k, keep)
    return keep_entries(matrix, keep)


def highest_in_rows(values: np.ndarray, k: int) -> csr_array:
    """The same for a dense array."""
    flat, starts = values.astype(np.float32, copy=False).ravel(), np.arange(len(values) + 1) * values.shape[1]
    keep = np.zeros(len(flat), bool)
    _mark_highest(starts, flat, k, keep)
    kept = np.flatnonzero(keep)
    columns = (kept % values.shape[1]).astype(np.int32)
    return sparse_rows(flat[kept], columns, kept.searchsorted(starts), values.shape[1])


@kernel
def _mark_highest(indptr: np.ndarray, values: np.ndarray, k: int, keep: np.ndarray) -> None:
    for row in range(len(indptr) - 1):
        own, kept, room = values[indptr[row] : indptr[row + 1]], keep[indptr[row] : indptr[row + 1]], k
        # Bisection counts in SIMD. It ends with at most k values above `high`, and the rest tied below it.
        low, high, squares, n_above = np.float32(0), np.float32(0), np.float32(0), np.int32(0)
        for at in range(len(own)):
            squares, n_above = squares + own[at] * own[at], np.int32(n_above + (own[at] > 0))
        if n_above > k:
            high = np.float32(1.01) * np.sqrt(squares / np.float32(k))
        for _ in range(24 if n_above > k else 0):
            middle, n_above = (low + high) / np.float32(2), np.int32(0)
            for at in range(len(own)):
                n_above = np.int32(n_above + (own[at] > middle))
            low, high = (middle, high) if n_above > k else (low, middle)
            if n_above == k:
                break
        for at in range(len(own)):
            kept[at] = own[at] > high
            room -= kept[at]
        for at in range(len(own) if room and high else 0):
            if room and low < own[at] <= high:
                kept[at], room = True, room - 1


class _CompileNotice(event.Listener):
    """Says once why a run is slower than usual."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].__module__.startswith("germeval"):
            self.given = True
            where = os.environ.get("NUMBA_CACHE_DIR") or "the installation folder or your home folder"
            log.info("Compiling for this machine. Later runs skip this if %s is writable.", where)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
