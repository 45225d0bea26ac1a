"""Kernel ridge regression that corrects the names' probabilities with the labelled documents."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.pool.similarity import dense_product

SIMILARITY_WEIGHT, WALK_WEIGHT, CONSTANT = 1.3, 1.0, 0.03
NOISE = 0.5
"""The ridge: the variance of a label that the kernel does not explain."""
CAUTION = 15
"""Divided by the number of labelled documents, it is added to the ridge. So the first few count less."""
WEIGHT_UNIT, KERNEL_UNIT = 4096, 2**16
"""Both sides are rounded to multiples of one over these. Their products are then exact in float64, and so do
not depend on how BLAS splits a batch."""


def kernel_values(similarities: np.ndarray, walks: csr_array, walks_of_others: csr_array) -> np.ndarray:
    """(documents, others). `walks_of_others` is nodes × others."""
    return SIMILARITY_WEIGHT * similarities + WALK_WEIGHT * dense_product(walks, walks_of_others) + CONSTANT


@dataclass(frozen=True)
class Regression:
    weights: np.ndarray
    """(labelled documents, labels), in int16."""

    @classmethod
    def fit(cls, gram: np.ndarray, residuals: csr_array, seen: np.ndarray) -> Self:
        """`residuals` holds each document's labels less its prior. Only those that are `seen` count."""
        from scipy.linalg import cho_factor, cho_solve
        from threadpoolctl import threadpool_limits

        weights, rows = np.zeros(residuals.shape, np.int16), np.flatnonzero(seen)
        if len(rows):
            own, used = gram[np.ix_(rows, rows)], np.unique(residuals[rows].indices)
            own[np.diag_indices(len(rows))] += NOISE + CAUTION / len(rows)
            with threadpool_limits(1):  # With more threads, BLAS may round differently.
                factor = cho_factor(own.T, overwrite_a=True, check_finite=False)
                solved = cho_solve(factor, residuals[rows][:, used].toarray(), check_finite=False)
            weights[np.ix_(rows, used)] = np.rint(WEIGHT_UNIT * solved).clip(-32767, 32767)
        return cls(weights)

    def corrections(self, values: np.ndarray) -> np.ndarray:
        """(documents, labels), from their kernel values with the labelled documents."""
        exact = np.rint(values * KERNEL_UNIT).astype(float) @ self._floats
        return exact.astype(np.float32) * np.float32(1 / (WEIGHT_UNIT * KERNEL_UNIT))

    @cached_property
    def _floats(self) -> np.ndarray:
        return self.weights.astype(float)


class Examples(NamedTuple):
    """What solving the regression for a fold needs."""

    rows: np.ndarray
    """Of the corpus: a graph's first nodes. The regression learns from as many as `gram` has."""
    gram: np.ndarray
    residuals: csr_array

    def solve(self, seen: np.ndarray | None = None) -> Regression:
        """From the documents of the corpus that are `seen`, by default all."""
        rows = self.rows[: len(self.gram)]
        return Regression.fit(
            self.gram, self.residuals, np.ones(len(rows), bool) if seen is None else seen[rows]
        )
