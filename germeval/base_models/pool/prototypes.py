"""What the documents that best match a label's name have in common.

Few blurbs say "regional crime", but those that do share words with the many that do not. In information
retrieval this is called pseudo-relevance feedback.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from germeval.base_models.pool.name_scores import MOST_MEASURED, SPREAD_FLOOR
from germeval.base_models.pool.similarity import SimilarityIndex, Vectors
from germeval.compute.kernels import highest_entries
from germeval.matrices import row_shares

N_DOCUMENTS, N_TERMS = 80, 600
"""A prototype is the mean of so many documents, and keeps so many terms."""
LABELS_AT_ONCE = 256


@dataclass(frozen=True)
class Prototypes:
    index: SimilarityIndex
    centres: np.ndarray
    factors: np.ndarray
    """Both (labels). They standardise each label's similarity over the pool."""

    @classmethod
    def fit(cls, name_scores: csr_array, pool: Vectors) -> Self:
        """`name_scores` is documents × labels."""
        members = row_shares(highest_entries(name_scores.T.tocsr(), N_DOCUMENTS))
        terms = [
            highest_entries(members[start : start + LABELS_AT_ONCE] @ pool.sparse, N_TERMS)
            for start in range(0, members.shape[0], LABELS_AT_ONCE)
        ]
        means = Vectors(vstack(terms, format="csr"), np.rint(members @ pool.dense), pool.dense_share)
        index = SimilarityIndex.build(means)
        found = index.similarities(pool[:: 1 + len(pool) // MOST_MEASURED])
        spreads = found.std(axis=0)
        floor = SPREAD_FLOOR * spreads.sum() / max(np.count_nonzero(spreads), 1)
        return cls(index, found.mean(axis=0), (1 + SPREAD_FLOOR) / (spreads + floor + np.float32(1e-9)))

    @classmethod
    def restore(cls, stored: Any) -> Self:
        return cls(SimilarityIndex.restore(stored.index), stored.centres, stored.factors)

    def scores(self, documents: Vectors) -> np.ndarray:
        """(documents, labels): in about standard deviations above each label's mean."""
        return (self.index.similarities(documents) - self.centres) * self.factors
