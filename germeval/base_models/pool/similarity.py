"""The similarity of documents to a fixed list of items, summed over several views."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from germeval.base_models.neighbours.indexes import DENSE_UNIT, MOST_PAIRS, rounded
from germeval.compute.kernels import kernel, kernel_arrays
from germeval.features.channels import Channel, View, is_dense
from germeval.matrices import with_values


class PooledView(NamedTuple):
    channel: int
    columns: slice
    weight: float
    """The squared length of its vectors in that channel."""
    share: float
    """Of the similarity."""
    is_dense: bool
    reads_text: bool


def pooled_views(channels: Sequence[Channel]) -> list[PooledView]:
    """Those with a `pooled` weight, or else all. Two equal documents have the similarity 1."""
    found: dict[str, tuple[int, slice, View]] = {}
    for number, channel in enumerate(channels):
        for name, view in channel.views.items():
            if not (name in found and found[name][2].settings.pooled):  # A copy has no pooled weight.
                found[name] = number, channel.columns(name), view
    is_chosen = any(view.settings.pooled for *_, view in found.values())
    shares = [view.settings.pooled if is_chosen else view.settings.weight for *_, view in found.values()]
    return [
        PooledView(
            number,
            columns,
            view.settings.weight,
            share / sum(shares),
            is_dense(view),
            view.settings.reads_text,
        )
        for (number, columns, view), share in zip(found.values(), shares, strict=True)
        if share
    ]


@dataclass(frozen=True)
class Vectors:
    """A row for each document. The dot product of two rows is their similarity."""

    sparse: csr_array
    dense: np.ndarray
    """Whole numbers in float32, whose products are exact however BLAS splits a batch."""
    dense_share: float

    @classmethod
    def of(cls, views: Sequence[PooledView], matrices: Sequence[csr_array]) -> Self:
        def joined(chosen: list[PooledView]) -> csr_array:
            parts = [
                matrices[view.channel][:, view.columns] * np.float32((view.share / view.weight) ** 0.5)
                for view in chosen
            ]
            return hstack([csr_array((matrices[0].shape[0], 0), dtype=np.float32), *parts], format="csr")

        dense = [view for view in views if view.is_dense]
        return cls(
            joined([view for view in views if not view.is_dense]),
            rounded(joined(dense).toarray()),
            sum(view.share for view in dense),
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        sparse, dense = vstack([part.sparse for part in parts], format="csr"), [part.dense for part in parts]
        return cls(sparse, np.concatenate(dense), parts[0].dense_share)

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return type(self)(self.sparse[rows], self.dense[rows], self.dense_share)

    def with_columns(self, columns: np.ndarray) -> Self:
        """With only these of the sparse features."""
        return type(self)(self.sparse[:, columns], self.dense, self.dense_share)

    def chunks(self, n_columns: int) -> Iterator[tuple[slice, Self]]:
        """So few rows at a time that `n_columns` values for each fit in the cache and in memory."""
        size = 1 + MOST_PAIRS // 4 // max(n_columns, 1)
        for start in range(0, max(len(self), 1), size):
            yield slice(start, start + size), self[start : start + size]


@dataclass(frozen=True)
class SimilarityIndex:
    postings: csr_array
    """features × items"""
    vectors: np.ndarray
    """(items, features), in int8."""

    @classmethod
    def build(cls, items: Vectors) -> Self:
        # As the model file holds them.
        halved = with_values(items.sparse, items.sparse.data.astype(np.float16).astype(np.float32))
        return cls(halved.T.tocsr(), items.dense.astype(np.int8))

    @classmethod
    def restore(cls, stored: Any) -> Self:
        return cls(stored.postings.matrix, stored.vectors)

    def sparse_part(self, queries: Vectors) -> np.ndarray:
        """(queries, items)"""
        return dense_product(queries.sparse, self.postings)

    def dense_part(self, queries: Vectors) -> np.ndarray:
        return queries.dense @ self._floats * np.float32(queries.dense_share / DENSE_UNIT**2)

    def similarities(self, queries: Vectors) -> np.ndarray:
        found = self.sparse_part(queries)
        if queries.dense_share:
            found += self.dense_part(queries)
        return found

    @cached_property
    def _floats(self) -> np.ndarray:
        return self.vectors.T.astype(np.float32)


def dense_product(left: csr_array, right: csr_array) -> np.ndarray:
    """`left @ right` as an array. SciPy would first build a sparse matrix, which takes thrice as long."""
    product = np.zeros((left.shape[0], right.shape[1]), np.float32)
    _multiply(kernel_arrays(left), (_unsigned(right.indptr), _unsigned(right.indices), right.data), product)
    return product


def _unsigned(indices: np.ndarray) -> np.ndarray:
    return indices.astype(np.int32, copy=False).view(np.uint32)


@kernel
def _multiply(left: tuple[np.ndarray, ...], right: tuple[np.ndarray, ...], product: np.ndarray) -> None:
    (indptr, inner, factors), (starts, columns, values) = left, right
    for row in range(len(product)):
        sums = product[row]
        for at in range(indptr[row], indptr[row + 1]):
            factor = factors[at]
            for entry in range(starts[inner[at]], starts[inner[at] + np.uint32(1)]):
                sums[columns[entry]] += factor * values[entry]
