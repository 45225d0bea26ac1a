"""The labels that the walk reached, with what the node classifiers say about them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.lcn.branching import ROOT
from germeval.compute.kernels import kernel
from germeval.matrices import entry_rows, sparse_rows

STEEPNESS = np.float32(4)
"""Of the sigmoid that makes a margin a rough P(label | parent)."""
WIDEST_MARGIN = 10
_LONGEST_ODDS = np.exp(STEEPNESS * WIDEST_MARGIN)


def path_costs(margins: np.ndarray) -> np.ndarray:
    """-log of a rough P(label | parent)."""
    return np.log(_odds_against(margins) + 1)  # NumPy's log1p is several times slower.


def _odds_against(margins: np.ndarray) -> np.ndarray:
    return np.exp(-STEEPNESS * np.minimum(np.maximum(margins, -WIDEST_MARGIN), WIDEST_MARGIN))


@dataclass
class Candidates:
    """By document and then by label, so parents come first."""

    indptr: np.ndarray
    labels: np.ndarray
    edges: np.ndarray
    """The last edge of each one's best path."""
    above: np.ndarray
    """The position of the candidate at the upper end of that edge, or ROOT."""
    reach: np.ndarray
    """The product of the gates along the path: a rough marginal probability."""
    margins: np.ndarray
    """(channels, candidates), each local: it compares the label with its siblings."""
    cosines: np.ndarray | None = None
    """(channels, candidates): the margin without its bias, over the length of the weights."""
    biases: np.ndarray | None = None
    """(channels, candidates): the margin that a document without features would get."""

    @cached_property
    def rows(self) -> np.ndarray:
        return np.arange(len(self.indptr) - 1).repeat(self.indptr[1:] - self.indptr[:-1])

    @cached_property
    def costs(self) -> np.ndarray:
        """The `path_costs` of the margins."""
        return path_costs(self.margins)

    def find(self, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The position of each row's label, or -1 if it is no candidate. Sorted rows are quickest."""
        return _positions(
            self.indptr, self.labels, rows.astype(np.int32, copy=False), labels.astype(np.int64)
        )

    def take(self, matrix: csr_array) -> np.ndarray:
        """The value of a documents × labels matrix at each candidate."""
        values = np.zeros(len(self.labels) + 1, matrix.dtype)
        values[self.find(entry_rows(matrix), matrix.indices)] = matrix.data
        return values[:-1]

    def matrix(self, values: np.ndarray, n_labels: int) -> csr_array:
        return sparse_rows(values, self.labels, self.indptr, n_labels)

    def without_hidden(self, n_labels: int) -> "Candidates":
        """The labels alone. One under hidden nodes gets a margin for the product of the steps to it."""
        assert self.cosines is not None and self.biases is not None
        is_label = np.append(self.labels < n_labels, True)  # The last is for ROOT.
        kept, positions = np.flatnonzero(is_label[:-1]), np.append(0, np.cumsum(is_label))
        both, above = np.concatenate([self.margins, self.biases]), self.above[kept]
        is_direct, joined = is_label[above], np.empty((len(both), len(kept)), np.float32)
        _join_steps(_odds_against(both), is_label, self.above, kept, above, joined)
        joined = np.where(is_direct, both.take(kept, axis=1), np.log(joined) / -STEEPNESS)
        margins, biases = np.split(joined, 2)
        return replace(
            self,
            indptr=positions[self.indptr].astype(np.int32),
            labels=self.labels[kept],
            edges=self.edges[kept],
            above=np.where(above == ROOT, ROOT, positions[above]),
            reach=self.reach[kept],
            margins=margins,
            cosines=self.cosines.take(kept, axis=1),
            biases=biases,
        )


@kernel
def _positions(indptr: np.ndarray, labels: np.ndarray, rows: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Replace each wanted label by its position."""
    highest = 0
    for label in labels:
        highest = max(highest, label)
    entry_of = np.full(highest + 2, -1, np.int32)
    for at in range(len(rows)):
        start, end = indptr[rows[at]], indptr[rows[at] + 1]
        if at == 0 or rows[at] != rows[at - 1]:
            for entry in range(start, end):
                entry_of[labels[entry]] = entry
        position = entry_of[min(wanted[at], highest + 1)]
        wanted[at] = position if start <= position < end else -1
    return wanted


@kernel
def _join_steps(
    odds: np.ndarray,
    is_label: np.ndarray,
    above: np.ndarray,
    kept: np.ndarray,
    labels_above: np.ndarray,
    joined: np.ndarray,
) -> None:
    """For each of `kept`, the odds against all steps from the nearest label above it, and that label."""
    for series in range(len(odds)):
        for at in range(len(kept)):
            total, upper = odds[series, kept[at]], above[kept[at]]
            while not is_label[upper]:
                total = min(total + odds[series, upper] * (total + np.float32(1)), _LONGEST_ODDS)
                upper = above[upper]
            joined[series, at], labels_above[at] = max(total, np.float32(1e-6)), upper
