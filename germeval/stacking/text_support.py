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
    costs = candidates.costs[0], path_costs(candidates.biases[0])
    return _are_likely(*costs, candidates.above, candidates.rows, predictions.batch.present)


@kernel
def _are_likely(
    costs: np.ndarray, blank_costs: np.ndarray, above: np.ndarray, rows: np.ndarray, present: np.ndarray
) -> np.ndarray:
    """The costs of each step are those of the text, and those of no text. The latter are overwritten."""
    are_likely, sums = np.empty(len(costs), np.bool_), np.empty(len(costs), np.float32)
    for entry in range(len(costs)):
        sums[entry] = costs[entry]
        if above[entry] >= 0:
            sums[entry] += sums[above[entry]]
            blank_costs[entry] += blank_costs[above[entry]]
        most = max(
            min(blank_costs[entry] - np.log(LEAST_LIFT), -np.log(LEAST_PROBABILITY)),
            -np.log(AMPLE_PROBABILITY),
        )
        are_likely[entry] = sums[entry] <= most and present[rows[entry], 0]
    return are_likely
