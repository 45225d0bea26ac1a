"""How much a document resembles each label's name, synonyms, path and notes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from germeval.base_models.neighbours.indexes import rounded
from germeval.base_models.pool.similarity import PooledView, SimilarityIndex, Vectors
from germeval.compute.kernels import highest_entries, highest_in_rows, kernel
from germeval.compute.tasks import Runner, batches
from germeval.documents import Document, normal_spelling
from germeval.features.channels import Channel, transform_channels
from germeval.matrices import row_shares
from germeval.taxonomy import Taxonomy

N_SCORED = 128
"""A document keeps the scores of so many labels. The others count as average."""
ENCODER_WEIGHT = 3.0
"""Of the encoder's scores, beside those of the terms."""
SYNONYMS_WEIGHT, NOTES_WEIGHT = 0.7, 0.5
"""Beside 1 for the name and for the path."""
SPREAD_FLOOR = 2.0
"""Times the mean spread of all labels. It keeps a rare name's one chance match from standing out."""
MOST_MEASURED = 1000
"""Documents on which each label's mean and spread are measured."""


@dataclass(frozen=True)
class NameScorer:
    """Some names are near every text, so each label's similarity is standardised over the pool."""

    index: SimilarityIndex
    """The postings have an item for each label's path and notes, and then one for each name or synonym. The
    dense vectors have one for each label."""
    spelled: np.ndarray
    """The label of each name or synonym."""
    centres: np.ndarray
    factors: np.ndarray
    """Both (2, labels): for the terms, and for the encoder."""

    @classmethod
    def fit(
        cls,
        taxonomy: Taxonomy,
        channels: Sequence[Channel],
        views: Sequence[PooledView],
        pool: Vectors,
        runner: Runner,
    ) -> Self:
        def vectors(texts: Sequence[str], chosen: Sequence[PooledView] = views) -> Vectors:
            return _vectors(texts, channels, chosen, runner)

        synonyms: list[list[str]] = [[] for _ in taxonomy.names]
        for synonym, label in taxonomy.synonyms:
            synonyms[label].append(synonym)
        names, paths = vectors(taxonomy.names), vectors(taxonomy.path_names)
        joined, notes = (
            vectors([", ".join(own) for own in synonyms]),
            vectors(taxonomy.notes or [""] * len(taxonomy)),
        )
        # Encoding each synonym of a large vocabulary would take too long.
        each = vectors(
            [synonym for synonym, _ in taxonomy.synonyms], [view for view in views if not view.is_dense]
        )
        context = (
            paths.sparse
            + np.float32(SYNONYMS_WEIGHT) * joined.sparse
            + np.float32(NOTES_WEIGHT) * notes.sparse
        )
        dense = names.dense + paths.dense + SYNONYMS_WEIGHT * joined.dense + NOTES_WEIGHT * notes.dense
        # Names resemble each other far more than any text, which taking off their mean undoes.
        items = Vectors(
            vstack([context, names.sparse, each.sparse], format="csr"), rounded(dense - dense.mean(axis=0)), 0
        )
        spelled = np.array([*range(len(taxonomy)), *(label for _, label in taxonomy.synonyms)], np.int32)
        scorer = cls(SimilarityIndex.build(items), spelled, *np.zeros((2, 2, len(taxonomy)), np.float32))
        return scorer._standardised(pool[:: 1 + len(pool) // MOST_MEASURED])

    @classmethod
    def restore(cls, stored: Any) -> Self:
        return cls(SimilarityIndex.restore(stored.index), stored.spelled, stored.centres, stored.factors)

    @property
    def n_items(self) -> int:
        return self.index.postings.shape[1]

    def scores(self, documents: Vectors) -> csr_array:
        return highest_in_rows(self.all_scores(documents), N_SCORED)

    def all_scores(self, documents: Vectors, encoder_weight: float = ENCODER_WEIGHT) -> np.ndarray:
        """(documents, labels): in standard deviations above each label's mean."""
        weights = np.array([1, encoder_weight], np.float32) * self.factors.any(axis=1)
        factors = self.factors * (weights / (np.linalg.norm(weights) + np.float32(1e-9)))[:, None]
        parts = zip(self._similarities(documents), self.centres, factors, strict=False)
        by_terms, *by_encoder = ((found - centre) * factor for found, centre, factor in parts)
        return sum(by_encoder, by_terms)

    def cosines_of_names(self, k: int) -> csr_array:
        """labels × labels: for each name, the `k` that share the most terms with it."""
        n_labels = self.centres.shape[1]
        names = row_shares(self.index.postings[:, n_labels : 2 * n_labels].T.tocsr().power(2)).sqrt()
        columns, starts = names.T.tocsr(), range(0, n_labels, 500)
        return vstack([highest_entries(names[at : at + 500] @ columns, k) for at in starts], format="csr")

    def _similarities(self, documents: Vectors) -> list[np.ndarray]:
        by_terms = np.zeros((len(documents), self.centres.shape[1]), np.float32)
        _add_best_spelling(self.index.sparse_part(documents), self.spelled, by_terms)
        return [by_terms, self.index.dense_part(documents)] if documents.dense_share else [by_terms]

    def _standardised(self, sample: Vectors) -> Self:
        moments = np.zeros((2, *self.centres.shape))
        for _, chunk in sample.chunks(self.n_items):
            for part, found in enumerate(self._similarities(chunk)):
                moments[:, part] += found.sum(axis=0), np.square(found).sum(axis=0)
        centres, squares = moments / len(sample)
        spreads = np.sqrt((squares - centres**2).clip(0))
        factors = 1 / (spreads + SPREAD_FLOOR * spreads.mean(axis=1, keepdims=True) + 1e-9)
        overall = np.sqrt(np.square(spreads * factors).mean(axis=1))
        factors *= ((overall > 0) / (overall + 1e-9))[:, None]
        return replace(self, centres=centres.astype(np.float32), factors=factors.astype(np.float32))


def _vectors(
    texts: Sequence[str], channels: Sequence[Channel], views: Sequence[PooledView], runner: Runner
) -> Vectors:
    """Each text as a tiny document."""
    documents = [Document("", {"title": normal_spelling(text)} if text else {}) for text in texts]
    read = sorted({view.channel for view in views if view.reads_text})
    found = list(
        runner.map(
            transform_channels, [channels[at] for at in read], list(batches(documents, Document.size, 500))
        )
    )
    matrices = [csr_array((len(texts), channel.n_features), dtype=np.float32) for channel in channels]
    for at, parts in zip(read, zip(*found, strict=True), strict=False):
        matrices[at] = vstack(parts, format="csr")
    return Vectors.of(views, matrices)


@kernel
def _add_best_spelling(by_item: np.ndarray, spelled: np.ndarray, by_label: np.ndarray) -> None:
    """A label's similarity is that of its context plus that of its nearest name or synonym."""
    n_labels = by_label.shape[1]
    for row in range(len(by_label)):
        best, own = by_label[row], by_item[row]
        for at in range(len(spelled)):
            named = np.uint32(spelled[at])
            best[named] = max(best[named], own[np.uint64(n_labels + at)])
        for label in range(n_labels):
            best[label] += own[label]
