"""Measures of one document's label set (Quevedo, Luaces and Bahamonde 2012, equations 4 to 7).

`a` counts the labels that are given and true, `b` those given but false, and `c` those true but missed.
"""

from dataclasses import dataclass
from math import isfinite

import numpy as np

from germeval.errors import InputError

MEASURES = ("f1", "accuracy", "hamming")
LOWER_IS_BETTER = frozenset({"hamming"})


@dataclass(frozen=True)
class Tversky:
    """Tversky's index a / (a + wrong·b + missed·c). An empty set against an empty truth scores 1."""

    wrong: float
    missed: float

    def __call__(self, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
        return np.where(a + b + c == 0, 1.0, a / np.maximum(a + self.wrong * b + self.missed * c, 1))


def f_beta(beta: float) -> Tversky:
    """The F-measure in which recall counts `beta` times as much as precision."""
    if not (isfinite(beta) and beta >= 0):
        raise InputError(f"Beta is {beta}. Give 0 or more: above 1 favours recall, and below 1 precision.")
    wrong = 1 / (1 + beta * beta)
    return Tversky(wrong, 1 - wrong)


ACCURACY = Tversky(1.0, 1.0)


def mean_measure(measure: str, a: np.ndarray, b: np.ndarray, c: np.ndarray, n_labels: int) -> np.ndarray:
    """One of `MEASURES`, averaged over the documents along the first axis (equations 8 to 10)."""
    if measure == "hamming":
        return (b + c).mean(axis=0) / n_labels
    return {"f1": f_beta(1), "accuracy": ACCURACY}[measure](a, b, c).mean(axis=0)
