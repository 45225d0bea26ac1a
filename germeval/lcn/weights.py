"""Linear classifiers for every edge, packed so that a document's margins cost one pass per parent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from germeval.kernels import kernel
from germeval.lanes import LANES, add_scaled, count_bits, load, store, zeros


@dataclass(frozen=True)
class NodeFit:
    """What a node learner returns for one parent: a classifier per model and child.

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

    def final(self) -> "NodeFit":
        return NodeFit(self.features, self.weights[:, :1], self.scales[:1], self.biases[:1], self.norms[:1])


@dataclass(frozen=True)
class NodeWeights:
    """The fits of all parents in flat arrays."""

    present: np.ndarray
    """(parents, features / 32, 2): a bit for each feature with a row, and the number of rows before it."""
    weights: np.ndarray
    first_weight: np.ndarray
    first_edge: np.ndarray
    scales: np.ndarray
    """(models, edges)"""
    biases: np.ndarray
    norms: np.ndarray

    @classmethod
    def pack(cls, fits: Sequence[NodeFit], n_features: int) -> Self:
        present = np.zeros((len(fits), n_features // 32 + 1, 2), np.uint32)
        first_weight = np.cumsum([0, *(fit.weights.size for fit in fits)])
        # A vector load at the last row reads past its end.
        weights = np.zeros(first_weight[-1] + LANES, fits[0].weights.dtype)
        for parent, fit in enumerate(fits):
            _mark(present[parent], fit.features)
            weights[first_weight[parent] : first_weight[parent + 1]].reshape(fit.weights.shape)[:] = (
                fit.weights
            )
        first_edge = np.cumsum([0, *(fit.biases.shape[1] for fit in fits)])
        by_edge = np.concatenate(
            [(fit.scales, fit.biases, fit.norms) for fit in fits], axis=2, dtype=np.float32
        )
        return cls(present, weights, first_weight, first_edge, *by_edge)

    def margins(
        self, matrix: csr_array, rows: np.ndarray, parents: np.ndarray, models: np.ndarray
    ) -> np.ndarray:
        """For each visit of a row to a parent, the margins of the parent's children, one after another."""
        margins = np.empty((self.first_edge[parents + 1] - self.first_edge[parents]).sum(), np.float32)
        longest = (matrix.indptr[rows + 1] - matrix.indptr[rows]).max(initial=0)
        scratch = np.empty(longest, np.int64), np.empty(longest, np.float32), np.empty(LANES, np.float32)
        packed = self.present, self.weights, self.first_weight, self.first_edge, self.scales, self.biases
        _margins(*kernel_arrays(matrix), rows, parents, models, *packed, *scratch, margins)
        return margins


def kernel_arrays(matrix: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A matrix in the one set of types that the kernels are compiled for. Unsigned indexing is quicker."""
    columns = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return matrix.indptr.astype(np.uint64), columns, matrix.data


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
    models: np.ndarray,
    present: np.ndarray,
    weights: np.ndarray,
    first_weight: np.ndarray,
    first_edge: np.ndarray,
    scales: np.ndarray,
    biases: np.ndarray,
    found_at: np.ndarray,
    found_values: np.ndarray,
    sums: np.ndarray,
    margins: np.ndarray,
) -> None:
    written = 0
    for visit in range(len(rows)):
        row, parent, model = rows[visit], np.uint64(parents[visit]), models[visit]
        edge = first_edge[parent]
        n_children = first_edge[parents[visit] + 1] - edge
        stride = n_children * len(scales)
        found = np.uint64(0)
        # No branch on whether the parent has the feature: it would be mispredicted half the time.
        for at in range(indptr[row], indptr[row + 1]):
            word, bit = np.uint64(columns[at] >> 5), columns[at] & 31
            bits = present[parent, word, 0]
            found_at[found] = (
                present[parent, word, 1] + count_bits(np.uint32(bits & ((1 << bit) - 1)))
            ) * stride
            found_values[found] = values[at]
            found += np.uint64((bits >> bit) & 1)
        for first in range(0, n_children, LANES):
            start = first_weight[parent] + model * n_children + first
            total = zeros()
            for at in range(found):
                total = add_scaled(total, found_values[at], load(weights, start + found_at[at]))
            store(sums, 0, total)
            for child in range(first, min(first + LANES, n_children)):
                margins[written] = (
                    sums[child - first] * scales[model, edge + child] + biases[model, edge + child]
                )
                written += 1
