"""Compiling hot loops with numba."""

import logging
import os
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import event
from scipy.sparse import csr_array

from germeval.matrices import keep_entries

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


def group_by(keys: np.ndarray, n_keys: int) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort: where each key's run starts, and the positions of the keys in their sorted order."""
    starts, order = np.zeros(n_keys + 2, np.int64), np.empty(len(keys), np.int64)
    np.cumsum(np.bincount(keys, minlength=n_keys), out=starts[2:])
    _place(keys.astype(np.int64, copy=False), starts[1:], order)
    return starts[:-1], order


@kernel
def _place(keys: np.ndarray, next_place: np.ndarray, order: np.ndarray) -> None:
    for at in range(len(keys)):
        order[next_place[keys[at]]] = at
        next_place[keys[at]] += 1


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


def best_in_rows(rows: np.ndarray, values: np.ndarray, k: int) -> np.ndarray:
    """Whether each value is above 0, and among the `k` highest of its row or equal to the last of them."""
    highest = np.zeros((rows.max(initial=0) + 1, k), np.float32)
    _highest_in_rows(rows.astype(np.int64, copy=False), values.astype(np.float32, copy=False), highest)
    return (values >= highest[:, -1].take(rows)) & (values > 0)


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
    columns, indptr = (
        (kept % values.shape[1]).astype(np.int32),
        np.searchsorted(kept, starts).astype(np.int32),
    )
    return csr_array((flat[kept], columns, indptr), values.shape)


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


@kernel
def _highest_in_rows(rows: np.ndarray, values: np.ndarray, highest: np.ndarray) -> None:
    for at in range(len(rows)):
        if values[at] > highest[rows[at], -1]:
            keep_highest(highest[rows[at]], values[at])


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
