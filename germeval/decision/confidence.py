"""How sure the labels are as they are written: the most specific ones, without their ancestors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from germeval.compute.kernels import kernel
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
        confidence = cls(np.zeros(labels.shape[0]), np.zeros(labels.shape[0], bool))
        _assess(
            labels=_pattern(labels),
            scored=_pattern(probabilities),
            probabilities=probabilities.data.astype(np.float32, copy=False),
            supported=_pattern(text_support),
            parents=_pattern(taxonomy.parent_matrix),
            written_in=np.full(len(taxonomy), -1),
            below=np.zeros(len(taxonomy)),
            mean=confidence.mean,
            is_acceptable=confidence.is_acceptable,
        )
        return confidence


def _pattern(matrix: LabelSets) -> tuple[np.ndarray, np.ndarray]:
    """In one type, so that the kernel is compiled once."""
    return matrix.indptr.astype(np.int32, copy=False), matrix.indices.astype(np.int32, copy=False)


@kernel
def _assess(
    labels: tuple[np.ndarray, np.ndarray],
    scored: tuple[np.ndarray, np.ndarray],
    probabilities: np.ndarray,
    supported: tuple[np.ndarray, np.ndarray],
    parents: tuple[np.ndarray, np.ndarray],
    written_in: np.ndarray,
    below: np.ndarray,
    mean: np.ndarray,
    is_acceptable: np.ndarray,
) -> None:
    """Each pair is a matrix's indptr and indices. `written_in` holds the last row that wrote each label."""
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
            n_settled += written_in[label] == row and below[label] < NARROWER_LABEL_LIKELY
        mean[row], is_acceptable[row] = total / max(n_written, 1), 0 < n_written == n_settled
