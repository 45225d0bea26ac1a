"""How well probabilities match the share of labels that turn out right."""

from typing import Self

import numpy as np

from germeval.matrices import LabelSets, Probabilities, values_at

N_BINS = 10
MIN_PROBABILITY = 0.05
"""Most (document, label) pairs are near 0 and easy to get right, so they would hide any error."""


class Reliability:
    """Ten bins of equal width over the probabilities above 0.05, filled a batch at a time."""

    def __init__(self) -> None:
        self.counts = np.zeros(N_BINS, np.int64)
        self.expected = np.zeros(N_BINS)
        """The sum of each bin's probabilities."""
        self.right = np.zeros(N_BINS)

    def add(self, truth: LabelSets, probabilities: Probabilities) -> Self:
        above = probabilities.data > MIN_PROBABILITY
        values = probabilities.data[above]
        bins = np.minimum((values * N_BINS).astype(np.int64), N_BINS - 1)
        self.counts += np.bincount(bins, minlength=N_BINS)
        self.expected += np.bincount(bins, values, N_BINS)
        self.right += np.bincount(bins, values_at(truth, probabilities)[above], N_BINS)
        return self

    def merge(self, other: "Reliability") -> None:
        self.counts += other.counts
        self.expected += other.expected
        self.right += other.right

    @property
    def error(self) -> float:
        """The gap between a bin's mean probability and its share of right labels, weighted by its size."""
        return float(np.abs(self.expected - self.right).sum() / max(self.counts.sum(), 1))


def expected_calibration_error(truth: LabelSets, probabilities: Probabilities) -> float:
    """Over ten bins and the probabilities above 0.05. `truth` includes ancestors."""
    return Reliability().add(truth, probabilities).error
