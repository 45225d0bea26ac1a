"""Finding the labels whose vectors are nearest to a document's, without trying them all.

k-means groups the labels into cells, and a search reads only the cells with the nearest centres. So its
time grows with the root of the labels.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from germeval.compute.kernels import group_by, keep_nearest, kernel

DIMENSIONS = 128
UNIT = 127
"""The length of a vector in int8."""
CELLS_PER_ROOT, PROBED = 5, 24
"""So many cells for the square root of the labels, of which a search reads the second."""
ROUNDS, SAMPLE_PER_CELL = 3, 24
MOST_PAIRS = 4_000_000


@dataclass(frozen=True)
class LabelIndex:
    vectors: np.ndarray
    """(labels, dimensions), in int8."""
    centres: np.ndarray
    """(cells, dimensions), in int8."""
    cells: np.ndarray
    """(labels)"""

    @classmethod
    def build(cls, vectors: np.ndarray, random: np.random.Generator) -> Self:
        n_cells = int(CELLS_PER_ROOT * len(vectors) ** 0.5)
        sample = vectors[random.permutation(len(vectors))[: n_cells * SAMPLE_PER_CELL]].astype(np.float32)
        centres = sample[:n_cells]
        for _ in range(ROUNDS):
            starts, members = group_by(_nearest_centres(sample, centres), len(centres))
            sums = np.add.reduceat(sample[members], np.unique(starts)[:-1])
            centres = np.rint(sums * (UNIT / np.linalg.norm(sums, axis=1, keepdims=True).clip(1)))
        return cls(vectors, centres.astype(np.int8), _nearest_centres(vectors, centres).astype(np.int32))

    @cached_property
    def _by_cell(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        first_member, members = group_by(self.cells, len(self.centres))
        return first_member, members, self.vectors[members]

    def nearest(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows of `queries`, and beside each one of its `k` nearest labels. A zero vector has none."""
        labels = np.full((len(queries), k), -1, np.int32)
        products, best = np.empty(len(self.centres) + len(self.cells), np.float32), np.empty(k, np.float32)
        cells = np.empty(PROBED, np.int32), np.empty(PROBED, np.float32)
        _search(
            np.rint(UNIT * queries).astype(np.int16),
            self.centres,
            *self._by_cell,
            products,
            cells,
            best,
            labels,
        )
        return np.nonzero(labels >= 0)[0], labels[labels >= 0]


def _nearest_centres(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Both hold small integers, whose products are exact however BLAS orders them."""
    parts = np.array_split(vectors, 1 + len(vectors) * len(centres) // MOST_PAIRS)
    return np.concatenate([(part.astype(np.float32) @ centres.T).argmax(axis=1) for part in parts])


@kernel
def _search(
    queries: np.ndarray,
    centres: np.ndarray,
    first_member: np.ndarray,
    members: np.ndarray,
    vectors: np.ndarray,
    products: np.ndarray,
    cells: tuple[np.ndarray, np.ndarray],
    best: np.ndarray,
    labels: np.ndarray,
) -> None:
    """`vectors` are those of `members`, and `cells` holds the nearest cells with their products."""
    for row in range(len(queries)):
        query, nearest = queries[row], labels[row]
        cells[0][:], cells[1][:], best[:] = -1, 0, 0
        _multiply(query, centres, products)
        for cell in range(len(centres)):
            if products[cell] > cells[1][-1]:
                keep_nearest(cells[0], cells[1], cell, products[cell])
        for cell in cells[0]:
            if cell < 0:
                break
            first, end = first_member[cell], first_member[cell + 1]
            _multiply(query, vectors[first:end], products)
            for at in range(end - first):
                if products[at] > best[-1]:
                    keep_nearest(nearest, best, members[first + at], products[at])


@kernel
def _multiply(query: np.ndarray, table: np.ndarray, products: np.ndarray) -> None:
    for row in range(len(table)):
        total = np.int32(0)
        for part in range(DIMENSIONS):  # As a constant, it lets the compiler unroll the loop.
            total = np.int32(total + np.int32(query[part]) * np.int32(table[row, part]))
        products[row] = total
