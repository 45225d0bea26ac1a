"""Finding the labels whose vectors are nearest to a document's, without trying them all.

k-means groups the labels into cells, and a search reads only the cells with the nearest centres. So its
time grows with the root of the labels.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from germeval.compute.kernels import group_by, keep_nearest, kernel
from germeval.compute.simd import prefetch

UNIT = 127
"""The length of a vector in int8."""
CELLS_PER_ROOT, PROBED = 5, 24
"""So many cells for the square root of the labels, of which a search reads the second."""
ROUNDS, SAMPLE_PER_CELL = 5, 40
MOST_PAIRS = 4_000_000


@dataclass(frozen=True)
class LabelIndex:
    centres: np.ndarray
    """(cells, dimensions), in int8."""
    cells: np.ndarray
    """(labels)"""

    @classmethod
    def build(cls, vectors: np.ndarray, random: np.random.Generator) -> Self:
        """`vectors` are the labels', in int8."""
        n_cells = int(CELLS_PER_ROOT * len(vectors) ** 0.5)
        sample = vectors[random.permutation(len(vectors))[: n_cells * SAMPLE_PER_CELL]].astype(np.float32)
        centres = sample[:n_cells]
        for _ in range(ROUNDS):
            starts, members = group_by(_nearest_centres(sample, centres), len(centres))
            sums = np.add.reduceat(sample[members], np.unique(starts)[:-1])
            centres = np.rint(sums * (UNIT / np.linalg.norm(sums, axis=1, keepdims=True).clip(1)))
        return cls(centres.astype(np.int8), _nearest_centres(vectors, centres).astype(np.int32))

    @cached_property
    def _members(self) -> tuple[np.ndarray, np.ndarray]:
        return group_by(self.cells, len(self.centres))

    def nearest(self, queries: np.ndarray, vectors: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows of `queries`, and beside each one of its `k` nearest labels. A zero vector has none."""
        labels = np.full((len(queries), k), -1, np.int32)
        scratch = np.empty(PROBED, np.int32), np.empty(PROBED, np.float32), np.empty(k, np.float32)
        _search(queries, self.centres, *self._members, vectors, *scratch, labels)
        return np.nonzero(labels >= 0)[0], labels[labels >= 0]


def _nearest_centres(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Both hold small integers, whose products are exact however BLAS orders them."""
    parts = np.array_split(vectors, 1 + len(vectors) * len(centres) // MOST_PAIRS)
    return np.concatenate([(part.astype(np.float32) @ centres.T).argmax(axis=1) for part in parts])


@kernel
def cosine(vector: np.ndarray, table: np.ndarray, row: int) -> np.float32:
    """With a row of a table in int8."""
    total = np.float32(0)
    for part in range(len(vector)):
        total += vector[part] * np.float32(table[row, part])
    return total / np.float32(UNIT)


@kernel
def _search(
    queries: np.ndarray,
    centres: np.ndarray,
    first_member: np.ndarray,
    members: np.ndarray,
    vectors: np.ndarray,
    cells: np.ndarray,
    cell_cosines: np.ndarray,
    cosines: np.ndarray,
    labels: np.ndarray,
) -> None:
    width = vectors.shape[1]
    for row in range(len(queries)):
        query, nearest = queries[row], labels[row]
        cells[:], cell_cosines[:], cosines[:] = -1, 0, 0
        for cell in range(len(centres)):
            own = cosine(query, centres, cell)
            if own > cell_cosines[-1]:
                keep_nearest(cells, cell_cosines, cell, own)
        for cell in cells:
            if cell < 0:
                break
            for at in range(first_member[cell], first_member[cell + 1]):
                for line in range(0, width, 64):
                    prefetch(vectors, members[at] * width + line)
            for at in range(first_member[cell], first_member[cell + 1]):
                own = cosine(query, vectors, members[at])
                if own > cosines[-1]:
                    keep_nearest(nearest, cosines, members[at], own)
