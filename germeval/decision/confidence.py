"""How sure the labels are as they are written: the most specific ones, without their ancestors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from germeval.compute.kernels import kernel, pattern_of
from germeval.matrices import LabelSets, Probabilities
from germeval.taxonomy import Taxonomy

NARROWER_LABEL_LIKELY = 0.5
"""A more specific label probably applies if the probabilities of a label's children add up to this."""


@dataclass(frozen=True)
class Confidence:
    """Each array has a value for each document."""

    mean: np.ndarray
    """The mean probability of its written labels: the share of them that is expected to be right."""
    is_acceptable: np.ndarray
    """Whether it has labels, its text alone supports each, and no more specific label probably applies."""

    @classmethod
    def of(
        cls, labels: LabelSets, probabilities: Probabilities, text_support: LabelSets, taxonomy: Taxonomy
    ) -> Self:
        """`labels` includes ancestors."""
        patterns = map(pattern_of, (labels, probabilities, text_support, taxonomy.parent_matrix))
        return cls(*_assess(*patterns, probabilities.data.astype(np.float32, copy=False)))


@kernel
def _assess(
    labels: tuple[np.ndarray, np.ndarray],
    scored: tuple[np.ndarray, np.ndarray],
    supported: tuple[np.ndarray, np.ndarray],
    parents: tuple[np.ndarray, np.ndarray],
    probabilities: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair is a matrix's indptr and indices."""
    mean, is_acceptable = np.empty(len(labels[0]) - 1), np.empty(len(labels[0]) - 1, np.bool_)
    written_in = np.full(len(parents[0]), -1, np.int32)  # The last row that wrote each label.
    below = np.empty(len(parents[0]))
    for row in range(len(mean)):
        given = labels[1][labels[0][row] : labels[0][row + 1]]
        for label in given:  # A parent precedes its children.
            written_in[label], below[label] = row, 0
            for at in range(parents[0][label], parents[0][label + 1]):
                written_in[parents[1][at]] = -1
        total = 0.0
        for entry in range(scored[0][row], scored[0][row + 1]):
            label = scored[1][entry]
            total += probabilities[entry] * (written_in[label] == row)
            for at in range(parents[0][label], parents[0][label + 1]):
                below[parents[1][at]] += probabilities[entry]
        n_written = n_settled = 0
        for label in given:
            n_written += written_in[label] == row
        for entry in range(supported[0][row], supported[0][row + 1]):
            label = supported[1][entry]
            n_settled += written_in[label] == row and bool(below[label] < NARROWER_LABEL_LIKELY)
        mean[row], is_acceptable[row] = total / max(n_written, 1), 0 < n_written == n_settled
    return mean, is_acceptable
