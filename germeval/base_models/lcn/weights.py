"""Linear classifiers for every edge, packed so that a document's margins cost one pass per parent."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from germeval.compute.kernels import kernel, kernel_arrays, longest_row
from germeval.compute.simd import SIMD_WIDTH, add_scaled, count_bits, load, prefetch, store, zeros

_PAIR = 2 * SIMD_WIDTH


@dataclass(frozen=True)
class NodeFit:
    """What a node learner returns for a block of one parent's children: a classifier per model and child.

    Model 0 is the final one; each other one left some documents out.
    """

    features: np.ndarray
    """(rows): the features that have weights here, in rising order."""
    weights: np.ndarray
    """(rows, models, children), in float32 or int8, to be multiplied by `scales`."""
    scales: np.ndarray
    """(models, children)"""
    biases: np.ndarray
    norms: np.ndarray
    """The length of each weight vector."""


@dataclass(frozen=True)
class NodeWeights:
    """The fits of all blocks in flat arrays."""

    first_block: np.ndarray
    """(parents + 1)"""
    blocks: np.ndarray
    """(blocks + 1, 3): a block's first edge, its first weight, and its row of `present`."""
    present: np.ndarray
    """(_, features / 32, 2): a bit for each feature with weights, and the number of such before it."""
    weights: np.ndarray
    scales: np.ndarray
    """(models, edges)"""
    biases: np.ndarray
    norms: np.ndarray

    @classmethod
    def pack(cls, by_parent: list[list[NodeFit]], n_features: int) -> Self:
        """Empties `by_parent` as it goes, so that the weights are never in memory twice."""
        first_block = np.cumsum([0, *map(len, by_parent)])
        fits = [fit for of_parent in by_parent for fit in of_parent]
        by_parent.clear()
        sizes = np.array(
            [(0, 0, 0), *((f.biases.shape[1], f.weights.size, f.weights.size > 0) for f in fits)]
        )
        blocks = sizes.cumsum(axis=0)
        # Blocks without weights, as under the unused parts of a large taxonomy, share a blank last row.
        present = np.zeros((blocks[-1, 2] + 1, n_features // 32 + 1, 2), np.uint32)
        blocks[:-1][sizes[1:, 1] == 0, 2] = blocks[-1, 2]
        by_edge = np.concatenate([(f.scales, f.biases, f.norms) for f in fits], axis=2, dtype=np.float32)
        # A vector load at the last row reads past its end.
        weights = np.zeros(blocks[-1, 1] + SIMD_WIDTH, np.result_type(*{fit.weights.dtype for fit in fits}))
        for _, start, row in blocks[-2::-1]:
            fit = fits.pop()
            _mark(present[row], fit.features)
            weights[start : start + fit.weights.size] = fit.weights.ravel()
        return cls(first_block, blocks, present, weights, *by_edge)

    def final(self) -> Self:
        """Model 0 alone."""
        n_models, blocks = len(self.scales), self.blocks.copy()
        blocks[:, 1] //= n_models
        weights = np.zeros(blocks[-1, 1] + SIMD_WIDTH, self.weights.dtype)
        for (edge, start, _), (next_edge, end, _) in pairwise(blocks):
            of_all = self.weights[start * n_models : end * n_models].reshape(-1, n_models, next_edge - edge)
            weights[start:end] = of_all[:, 0].ravel()
        by_edge = {name: getattr(self, name)[:1].copy() for name in ("scales", "biases", "norms")}
        return replace(self, blocks=blocks, weights=weights, **by_edge)

    @cached_property
    def first_edge(self) -> np.ndarray:
        """(parents + 1)"""
        return self.blocks[self.first_block, 0]

    def margins(self, matrix: csr_array, rows: np.ndarray, parents: np.ndarray, model: int = 0) -> np.ndarray:
        """For each visit of a row to a parent, the margins of the parent's children, one after another."""
        margins = np.empty((self.first_edge[parents + 1] - self.first_edge[parents]).sum(), np.float32)
        self.write_margins(kernel_arrays(matrix), rows, parents, model, margins)
        return margins

    def write_margins(
        self,
        matrix: tuple[np.ndarray, ...],
        rows: np.ndarray,
        parents: np.ndarray,
        model: int,
        out: np.ndarray,
    ) -> None:
        """The same, for the `kernel_arrays` of the matrix."""
        _margins(*matrix, rows, parents, model, *self._packed, out)

    @cached_property
    def _packed(self) -> tuple[np.ndarray, ...]:
        present = self.present.reshape(len(self.present), -1)
        return self.first_block, self.blocks, present, self.weights, self.scales, self.biases

    def contributions(self, matrix: csr_array, rows: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """What each of these rows adds to the final model's margin on the edge beside it."""
        by_block = self._unbiased_blocks
        blocks = np.searchsorted(by_block.first_edge, edges, "right") - 1
        first_edges = by_block.first_edge[blocks]
        widths = by_block.first_edge[blocks + 1] - first_edges
        margins = by_block.margins(matrix, rows, blocks)
        return margins[np.cumsum(widths) - widths + edges - first_edges].astype(float)

    @cached_property
    def _unbiased_blocks(self) -> Self:
        """Each block as a parent of its own, so that a parent's other blocks cost nothing."""
        return replace(self, first_block=np.arange(len(self.blocks)), biases=np.zeros_like(self.biases))


@kernel
def _mark(present: np.ndarray, features: np.ndarray) -> None:
    for feature in features:
        present[feature >> 5, 0] |= 1 << (feature & 31)
    for word in range(1, len(present)):
        present[word, 1] = present[word - 1, 1] + count_bits(present[word - 1, 0])


@kernel
def _margins(
    indptr: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    parents: np.ndarray,
    model: int,
    first_block: np.ndarray,
    blocks: np.ndarray,
    present: np.ndarray,
    weights: np.ndarray,
    scales: np.ndarray,
    biases: np.ndarray,
    margins: np.ndarray,
) -> None:
    longest, sums = longest_row(indptr), np.empty(_PAIR, np.float32)
    found_at, found_values = np.empty(longest, np.int64), np.empty(longest, np.float32)
    written, two, five, low = 0, np.uint64(2), np.uint64(5), np.uint64(31)
    for visit in range(len(rows)):
        row, parent = rows[visit], parents[visit]
        for block in range(first_block[parent], first_block[parent + 1]):
            edge, index = blocks[block, 0], np.uint64(blocks[block, 2])
            n_children, found = blocks[block + 1, 0] - edge, np.uint64(0)
            has_weights = blocks[block + 1, 1] > blocks[block, 1]
            # No branch on whether the block has the feature: it would be mispredicted half the time.
            for at in range(indptr[row], indptr[row + 1] if has_weights else indptr[row]):
                found_at[found] = at
                found += (present[index, (columns[at] >> five) * two] >> (columns[at] & low)) & np.uint64(1)
            start, stride = blocks[block, 1] + model * n_children, n_children * len(scales)
            for hit in range(found):
                entry = np.uint64(found_at[hit])
                word = (columns[entry] >> five) * two
                before = np.uint32(present[index, word] & ((1 << (columns[entry] & 31)) - 1))
                rank = present[index, word + np.uint64(1)] + count_bits(before)
                found_at[hit], found_values[hit] = start + np.int64(rank) * stride, values[entry]
                prefetch(weights, found_at[hit])
                prefetch(weights, found_at[hit] + n_children - 1)
            for first in range(0, n_children, _PAIR):
                width, left, right = min(_PAIR, n_children - first), zeros(), zeros()
                for hit in range(found):
                    left = add_scaled(left, found_values[hit], load(weights, found_at[hit] + first))
                    if width > SIMD_WIDTH:
                        right = add_scaled(
                            right, found_values[hit], load(weights, found_at[hit] + first + SIMD_WIDTH)
                        )
                store(sums, 0, left)
                store(sums, SIMD_WIDTH, right)
                for lane in range(np.uint64(width)):
                    own = np.uint64(edge + first) + lane
                    margins[np.uint64(written) + lane] = sums[lane] * scales[model, own] + biases[model, own]
                written += width
