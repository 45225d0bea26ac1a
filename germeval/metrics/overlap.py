"""Precision, recall and F1 of label sets."""

from typing import NamedTuple, Self

import numpy as np

from germeval.matrices import LabelSets


def ratio(part: np.ndarray | float, whole: np.ndarray | float) -> np.ndarray:
    """`part / whole`, where 0 / 0 is 0, as in scikit-learn and the organisers' scorer."""
    return part / np.where(whole == 0, 1, whole)


class Overlap(NamedTuple):
    """How many labels are right, given and true: for each document, for each label, or in all."""

    right: np.ndarray
    given: np.ndarray
    true: np.ndarray

    @classmethod
    def by_document(cls, truth: LabelSets, given: LabelSets) -> Self:
        return cls(*(np.diff(sets.indptr) for sets in (truth.multiply(given), given, truth)))

    @classmethod
    def by_label(cls, truth: LabelSets, given: LabelSets) -> Self:
        matrices = (truth.multiply(given), given, truth)
        return cls(*(np.bincount(sets.indices, minlength=truth.shape[1]) for sets in matrices))

    def total(self, where: np.ndarray | slice = slice(None)) -> Self:
        return type(self)(*(counts[where].sum() for counts in self))

    @property
    def f1(self) -> np.ndarray:
        return ratio(2 * self.right, self.given + self.true)

    @property
    def macro_f1(self) -> np.ndarray:
        """The mean F1 of the labels that are ever true. The last axis of the counts is that of the labels."""
        return ratio(self.f1.sum(axis=-1), np.count_nonzero(self.true, axis=-1))

    def scores(self) -> dict[str, np.ndarray]:
        return {
            "precision": ratio(self.right, self.given),
            "recall": ratio(self.right, self.true),
            "f1": self.f1,
        }

    def means(self) -> dict[str, float]:
        return {name: float(values.mean()) for name, values in self.scores().items()}


def micro_scores(truth: LabelSets, given: LabelSets) -> dict[str, float]:
    """Precision, recall and F1 over all (document, label) pairs.

    On sets that are closed under ancestors, these are the hierarchical measures of Kiritchenko et al.
    """
    return Overlap.by_document(truth, given).total().means()


def example_scores(truth: LabelSets, given: LabelSets) -> dict[str, float]:
    """Precision, recall and F1 of each document, averaged."""
    return Overlap.by_document(truth, given).means()
