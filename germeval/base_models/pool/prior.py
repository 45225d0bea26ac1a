"""Probabilities from the labels' names alone, made steadier by a document's neighbours in the pool."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from germeval.compute.kernels import highest_entries, kernel, kernel_arrays
from germeval.matrices import Probabilities, entry_rows, row_shares, with_values
from germeval.taxonomy import Taxonomy

ROUNDS = 3
SCORE_SMOOTHING, PROBABILITY_SMOOTHING = 0.6, 0.5
"""The neighbours' share of a document's scores, and of its probabilities."""
AGREEMENT, UNLIKELY = 0.7, 0.01
"""How much a label gains where the neighbours lie on its path, measured from this probability."""
SHARPNESS = 1.1
"""Turns a smoothed score into a logit."""
N_LABELS = 128
"""Labels that a document keeps."""
UNINFORMED, LEAST_BRANCH = 0.3, 0.02
"""The chance that the names tell nothing. It goes to the branches with at least this share of the labels."""
HALF_INFORMED_AT = 50
"""Labelled documents. They show which branches are large, so that chance fades."""


@dataclass(frozen=True)
class NamePrior:
    """A blurb seldom names its genre, but among it and its neighbours some do."""

    taxonomy: Taxonomy
    scores: csr_array
    shares: csr_array
    """Both nodes × labels. `shares` holds the chance that each is the node's most specific label."""
    uninformed: float

    @classmethod
    def fit(cls, taxonomy: Taxonomy, scores: csr_array, links: csr_array, n_labelled: int) -> Self:
        """From the nodes' own scores and links. Each round treats them as it would new documents."""
        uninformed = UNINFORMED * HALF_INFORMED_AT / (HALF_INFORMED_AT + n_labelled)
        prior = cls(taxonomy, scores, csr_array(scores.shape, dtype=np.float32), uninformed)
        for _ in range(ROUNDS):
            smoothed, shares = prior._step(scores, links)
            prior = replace(prior, scores=smoothed, shares=shares)
        return prior

    @classmethod
    def restore(cls, stored: Any, taxonomy: Taxonomy) -> Self:
        return cls(taxonomy, stored.scores.matrix, stored.shares.matrix, stored.uninformed)

    def probabilities(self, scores: csr_array, links: csr_array) -> Probabilities:
        """Of documents with these own scores and links. Each label includes its descendants."""
        by_names = self._step(scores, links)[1] @ self.taxonomy.lineage
        by_size = self._branch_sizes[np.zeros(scores.shape[0], np.int32)]
        return np.float32(self.uninformed) * by_size + np.float32(1 - self.uninformed) * by_names

    @cached_property
    def _branch_sizes(self) -> csr_array:
        """1 × labels: the share of all labels that lie under each large one."""
        sizes = np.bincount(self.taxonomy.lineage.indices) / len(self.taxonomy)
        return csr_array([sizes * (sizes >= LEAST_BRANCH)], dtype=np.float32)

    def _step(self, scores: csr_array, links: csr_array) -> tuple[csr_array, csr_array]:
        smoothed = _mixed(scores, links @ self.scores, SCORE_SMOOTHING)
        around, lineage = links @ self.shares, self.taxonomy.lineage
        closed = around @ lineage
        agreement = np.zeros(smoothed.nnz, np.float32)
        _mean_along_paths(
            support=kernel_arrays(with_values(closed, np.log1p(closed.data / np.float32(UNLIKELY)))),
            wanted=kernel_arrays(smoothed),
            lineage=kernel_arrays(lineage),
            by_label=np.zeros(len(self.taxonomy), np.float32),
            means=agreement,
        )
        logits, rows = SHARPNESS * smoothed.data + AGREEMENT * agreement, entry_rows(smoothed)
        highest = np.zeros(smoothed.shape[0], np.float32)
        np.maximum.at(highest, rows, logits)
        own = row_shares(with_values(smoothed, np.exp(logits - highest[rows])))
        return smoothed, row_shares(_mixed(own, around, PROBABILITY_SMOOTHING))


def _mixed(own: csr_array, others: csr_array, share: float) -> csr_array:
    """The highest values of the weighted mean."""
    # The order of SciPy's result depends on the whole batch, and later sums would round accordingly.
    return highest_entries(
        np.float32(1 - share) * own + np.float32(share) * others, N_LABELS
    ).sorted_indices()


@kernel
def _mean_along_paths(
    support: tuple[np.ndarray, ...],
    wanted: tuple[np.ndarray, ...],
    lineage: tuple[np.ndarray, ...],
    by_label: np.ndarray,
    means: np.ndarray,
) -> None:
    """For each entry of `wanted`, the mean `support` of its label and that label's ancestors."""
    for row in range(len(wanted[0]) - 1):
        for at in range(support[0][row], support[0][row + 1]):
            by_label[support[1][at]] = support[2][at]
        for entry in range(wanted[0][row], wanted[0][row + 1]):
            start, end = lineage[0][wanted[1][entry]], lineage[0][wanted[1][entry] + np.uint32(1)]
            for at in range(start, end):
                means[entry] += by_label[lineage[1][at]] / np.float32(end - start)
        for at in range(support[0][row], support[0][row + 1]):
            by_label[support[1][at]] = 0
