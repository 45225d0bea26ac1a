"""What the pool says about each candidate, as inputs of the stacker."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.lcn.branching import ROOT
from germeval.base_models.lcn.candidates import Candidates
from germeval.base_models.lcn.walk import Suggestions
from germeval.base_models.protocol import Evidence, Inputs
from germeval.compute.kernels import highest_entries
from germeval.matrices import entry_rows

ESTIMATE = "pool.logit"
INPUT_NAMES = [
    ESTIMATE,
    *("pool.probability", "pool.share_of_parent", "pool.lead", "pool.total"),
    *("pool.prior_logit", "pool.prior", "pool.name_score"),
]
LEAST_SUGGESTED, MOST_SUGGESTED = 0.015, 40
FLOOR = 0.005
"""The regression's estimates may leave the range of probabilities. They stay this far inside it."""


@dataclass(frozen=True)
class PoolEvidence(Evidence):
    name_scores: csr_array
    prior: csr_array
    estimates: csr_array
    """Each is documents × labels. The estimates are the prior as the regression corrects it."""
    is_known: np.ndarray
    open_shares: np.ndarray | None
    """For each label that the batch's choices leave open, its share of its choice."""

    def suggest(self, beam: int) -> list[Suggestions]:
        best = highest_entries(self.estimates, MOST_SUGGESTED)
        rows = entry_rows(best)
        chosen = (best.data >= LEAST_SUGGESTED) & self.is_known[rows]
        return [(rows[chosen], best.indices[chosen])]

    def write_inputs(self, candidates: Candidates, inputs: Inputs) -> None:
        estimates, prior = (candidates.take(matrix).clip(0, 1) for matrix in (self.estimates, self.prior))
        rows, above = candidates.rows, candidates.above
        of_parent = np.where(above == ROOT, 1, estimates[above])
        families = np.where(above == ROOT, len(above) + rows, above)
        columns = (
            _logit(estimates),
            2 * estimates,
            estimates / (np.maximum(of_parent, estimates) + FLOOR),
            2 * (estimates - _best_rivals(estimates, families)),
            np.sqrt(np.bincount(rows, np.square(estimates)))[rows],
            _logit(prior) / 2,
            2 * prior,
            np.log1p(candidates.take(self.name_scores)),
        )
        first = inputs.column[ESTIMATE]
        inputs.values[:, first : first + len(columns)] = np.stack(columns, axis=1)


def _logit(probabilities: np.ndarray) -> np.ndarray:
    return np.log((probabilities + FLOOR) / (1 + 4 * FLOOR - probabilities))


def _best_rivals(values: np.ndarray, families: np.ndarray) -> np.ndarray:
    """For each value, the highest other one of its family, or 0."""
    best, second = np.zeros((2, families.max(initial=0) + 1), np.float32)
    np.maximum.at(best, families, values)
    is_best = values == best[families]
    np.maximum.at(second, families, values * ~is_best)
    return np.where(is_best, second[families], best[families])
