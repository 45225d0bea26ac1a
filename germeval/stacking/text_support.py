"""Whether a document's text alone speaks for a label. Authors and ISBN may suggest one, but not settle it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from germeval.base_models.ensemble import BasePredictions
from germeval.base_models.lcn.candidates import path_costs
from germeval.compute.kernels import kernel

LEAST_LIFT = 2.0
"""The text must make a label so many times as likely as no text would, by the margins along its path."""
LEAST_PROBABILITY, AMPLE_PROBABILITY = 0.01, 0.5
"""Below the first no lift will do, and from the second none is needed."""
POOR_TEXT = 0.1
"""The quantile of the training texts that a new text is measured against."""


@dataclass(frozen=True)
class TextSupport:
    """A placeholder, or a text in another language, has far less that is known than a training text."""

    least_known: float = 0.0
    """Terms of the whole text. A title has further features, which must not make up for a missing blurb."""
    least_coverage: float = 0.0

    @classmethod
    def fit(cls, n_known: np.ndarray, coverage: np.ndarray) -> Self:
        """From the figures of held-out documents."""
        return cls(float(np.quantile(n_known, POOR_TEXT)) / 2, float(np.quantile(coverage, POOR_TEXT)) * 0.75)

    def suffices(self, n_known: np.ndarray, coverage: np.ndarray) -> np.ndarray:
        return (n_known >= self.least_known) & (coverage >= self.least_coverage)


def is_likely_by_text(predictions: BasePredictions) -> np.ndarray:
    candidates = predictions.candidates
    assert candidates.biases is not None
    by_text, by_nothing = (
        _path_probabilities(of[0], candidates.above) for of in (candidates.margins, candidates.biases)
    )
    needed = (LEAST_LIFT * by_nothing).clip(LEAST_PROBABILITY, AMPLE_PROBABILITY)
    return (by_text >= needed) & predictions.batch.present[candidates.rows, 0]


def _path_probabilities(margins: np.ndarray, above: np.ndarray) -> np.ndarray:
    costs = path_costs(margins)
    _add_along_paths(costs, above)
    return np.exp(-costs)


@kernel
def _add_along_paths(costs: np.ndarray, above: np.ndarray) -> None:
    for entry in range(len(costs)):
        if above[entry] >= 0:
            costs[entry] += costs[above[entry]]
