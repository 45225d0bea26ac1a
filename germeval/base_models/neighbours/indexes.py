"""Finding the training documents, or the label names, that are nearest to a document."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from scipy.sparse import csr_array

from germeval.compute.kernels import keep_nearest, kernel, kernel_arrays, longest_row
from germeval.compute.simd import SIMD_WIDTH, prefetch
from germeval.features.channels import Batch
from germeval.recipe import ViewSettings

MOST_POSTINGS = 150
"""A feature of more items says little and would cost much, so the index leaves it out."""
DENSE_UNIT = 127
MOST_PAIRS = 4_000_000
_AHEAD = 2
"""Lists of postings that are on their way from memory while one is read."""


class Neighbours(NamedTuple):
    items: np.ndarray
    """(queries, k), nearest first."""
    similarities: np.ndarray
    """(queries, k): up to 1, and 0 where fewer than k were found."""


class Index(Protocol):
    def search(self, batch: Batch, channel: int, k: int, train_mask: np.ndarray) -> Neighbours:
        """The `k` nearest items for each document, among those for which `train_mask` is true.

        A document that lacks the channel has none.
        """


@dataclass(frozen=True)
class InvertedIndex:
    """Cosine similarity over the rarer features of some columns."""

    kind: ClassVar[str] = "inverted"

    first_column: int
    postings: csr_array
    """features × items"""

    @classmethod
    def build(cls, matrix: csr_array, columns: slice, weight: float, share: float = 0.0) -> Self:
        """A feature that no more than this `share` of the items have is kept in any case."""
        own = matrix[:, columns].copy()
        is_rare = np.bincount(own.indices, minlength=own.shape[1]) <= max(MOST_POSTINGS, share * own.shape[0])
        own.data *= is_rare[own.indices] / np.float32(weight)
        own.data = own.data.astype(np.float16).astype(np.float32)  # As the model file holds them.
        own.eliminate_zeros()
        postings = own.T.tocsr()
        return cls(columns.start, postings)

    @cached_property
    def _lists(self) -> tuple[np.ndarray, ...]:
        return self.postings.indptr.view(np.uint32), self.postings.indices.view(np.uint32), self.postings.data

    def search(self, batch: Batch, channel: int, k: int, train_mask: np.ndarray) -> Neighbours:
        queries = *kernel_arrays(batch.matrices[channel]), self.first_column, batch.present, channel
        return Neighbours(*_search(*queries, *self._lists, train_mask, k))


@dataclass(frozen=True)
class DenseIndex:
    """Cosine similarity of dense vectors. They are rounded to small integers, whose products are exact
    in float32, so that the neighbours do not depend on how BLAS splits a batch."""

    kind: ClassVar[str] = "dense"

    first_column: int
    vectors: np.ndarray
    """(items, features), in int8."""

    @classmethod
    def build(cls, matrix: csr_array, columns: slice) -> Self:
        return cls(columns.start, rounded(matrix[:, columns].toarray()).astype(np.int8))

    @cached_property
    def _floats(self) -> np.ndarray:
        return self.vectors.T.astype(np.float32)

    def search(self, batch: Batch, channel: int, k: int, train_mask: np.ndarray) -> Neighbours:
        queries = rounded(
            batch.matrices[channel][:, self.first_column : self.first_column + len(self._floats)].toarray()
        )
        k = min(k, len(self.vectors))
        items, similarities = np.empty((len(queries), k), np.int32), np.empty((len(queries), k), np.float32)
        step = 1 + MOST_PAIRS // len(self.vectors)
        for rows in (slice(at, at + step) for at in range(0, len(queries), step)):
            products = queries[rows] @ self._floats
            products *= train_mask
            best = np.argpartition(-products, k - 1, axis=1)[:, :k]
            items[rows], similarities[rows] = (
                best,
                np.take_along_axis(products, best, 1).clip(0) / DENSE_UNIT**2,
            )
        best = np.argsort(-similarities, axis=1, kind="stable")
        similarities *= batch.present[:, channel, None]
        return Neighbours(np.take_along_axis(items, best, 1), np.take_along_axis(similarities, best, 1))


def rounded(vectors: np.ndarray) -> np.ndarray:
    """Each row at the length `DENSE_UNIT`, in whole numbers."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)
    return np.rint(vectors * (DENSE_UNIT / lengths)).clip(-127, 127)


@dataclass(frozen=True)
class NumberIndex:
    """Nearness by number. A publisher gives the books of a series, or of a season, neighbouring ISBNs."""

    kind: ClassVar[str] = "numbers"

    settings: ViewSettings
    numbers: np.ndarray
    items: np.ndarray

    @classmethod
    def build(cls, batch: Batch, settings: ViewSettings) -> Self | None:
        """None if the field does not hold numbers."""
        numbers = _numbers(batch, settings)
        items = np.argsort(numbers, kind="stable")[(numbers < 0).sum() :]
        filled = sum(map(bool, batch.texts[settings.fields]))
        return cls(settings, numbers[items], items.astype(np.int32)) if len(items) > filled / 2 else None

    def search(self, batch: Batch, channel: int, k: int, train_mask: np.ndarray) -> Neighbours:
        numbers = _numbers(batch, self.settings)
        queries = numbers, self.numbers.searchsorted(numbers), batch.present, channel
        return Neighbours(*_search_numbers(*queries, self.numbers, self.items, train_mask, k))


def restore_index(stored: Any) -> Index:
    """From its part of the model file's schema."""
    if stored.kind == InvertedIndex.kind:
        return InvertedIndex(stored.first_column, stored.postings.matrix)
    if stored.kind == DenseIndex.kind:
        return DenseIndex(stored.first_column, stored.vectors)
    return NumberIndex(stored.settings, stored.numbers, stored.items)


def _numbers(batch: Batch, settings: ViewSettings) -> np.ndarray:
    texts = batch.texts[settings.fields]
    return np.array([int(text) if text.isdecimal() and len(text) < 19 else -1 for text in texts], np.int64)


@kernel
def _search(
    indptr: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    first_column: int,
    present: np.ndarray,
    channel: int,
    first_posting: np.ndarray,
    posted_items: np.ndarray,
    posted_values: np.ndarray,
    train_mask: np.ndarray,
    k: int,
) -> tuple[np.ndarray, np.ndarray]:
    nearest, similarities = np.zeros((len(present), k), np.int32), np.zeros((len(present), k), np.float32)
    n_features, sums = len(first_posting) - 1, np.zeros(len(train_mask), np.float32)
    # Where the postings of each of a query's features start and end, and its entry.
    lists = np.empty((longest_row(indptr) + 1, 3), np.uint64)
    for query in range(len(nearest)):
        if not present[query, channel]:
            continue
        n_lists = 0
        for at in range(indptr[query], indptr[query + 1]):
            feature = np.uint64(columns[at] - first_column)
            if feature < n_features:
                start, end = first_posting[feature], first_posting[feature + np.uint64(1)]
                lists[n_lists, 0], lists[n_lists, 1], lists[n_lists, 2] = start, end, at
                n_lists += end > start
        for turn in range(-_AHEAD, n_lists):
            if turn + _AHEAD < n_lists:
                for posting in range(lists[turn + _AHEAD, 0], lists[turn + _AHEAD, 1], SIMD_WIDTH):
                    prefetch(posted_items, posting)
                    prefetch(posted_values, posting)
            if turn >= 0:
                value = values[lists[turn, 2]]
                for posting in range(lists[turn, 0], lists[turn, 1]):
                    sums[posted_items[posting]] += value * posted_values[posting]
        # Reading the lists again is quicker than noting the items that were touched.
        found, closeness, least = nearest[query], similarities[query], np.float32(0)
        for turn in range(n_lists):
            for posting in range(lists[turn, 0], lists[turn, 1]):
                item = posted_items[posting]
                similarity, sums[item] = sums[item], 0
                if similarity > least and train_mask[item]:
                    keep_nearest(found, closeness, item, similarity)
                    least = closeness[-1]
    return nearest, similarities


@kernel
def _search_numbers(
    queries: np.ndarray,
    places: np.ndarray,
    present: np.ndarray,
    channel: int,
    numbers: np.ndarray,
    items: np.ndarray,
    train_mask: np.ndarray,
    k: int,
) -> tuple[np.ndarray, np.ndarray]:
    """`places` holds where each query would stand among the sorted `numbers`."""
    nearest, similarities = np.zeros((len(present), k), np.int32), np.zeros((len(present), k), np.float32)
    for row in range(len(queries)):
        if queries[row] < 0 or not present[row, channel]:
            continue
        query, found, closeness, count = queries[row], nearest[row], similarities[row], 0
        low, high = places[row] - 1, places[row]
        while count < k and (low >= 0 or high < len(numbers)):
            if high == len(numbers) or (low >= 0 and query - numbers[low] <= numbers[high] - query):
                at, low = low, low - 1
            else:
                at, high = high, high + 1
            if train_mask[items[at]]:
                found[count], closeness[count] = items[at], 1 / np.sqrt(1 + abs(numbers[at] - query) / 50)
                count += 1
    return nearest, similarities
