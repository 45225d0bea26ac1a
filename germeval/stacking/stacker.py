"""The stacker: from the base models' predictions to marginal probabilities that respect the taxonomy."""

from dataclasses import dataclass

import numpy as np

from germeval.base_models.lcn.candidates import Candidates
from germeval.compute.kernels import kernel
from germeval.matrices import Probabilities
from germeval.stacking.base_models import BasePredictions
from germeval.stacking.horizon import Horizon
from germeval.stacking.meta_features import MetaFeatures
from germeval.stacking.network import Network
from germeval.stacking.platt import PlattFeatures, Sigmoid, sigmoid
from germeval.stacking.text_support import TextSupport

LEAST_IF_NAMED = -5.5
"""The lowest logit (0.4%) of a label that a short text names exactly, so that it can still be ranked."""


@dataclass(frozen=True)
class Stacker:
    meta_features: MetaFeatures | PlattFeatures
    members: list[Network | Sigmoid]
    """Their logits are averaged. Each was fitted without one part of the held-out documents."""
    horizon: Horizon | None = None
    """None if too few training documents had a date."""
    text_support: TextSupport = TextSupport()  # noqa: RUF009 (it is frozen)
    lift: float = 0.0
    """How far a parent is raised to a more probable child. The child comes down the rest of the way."""
    hopeless: float | None = None
    """Where the first member's logit is below this, as most are, the others are not asked."""

    def predict_proba(self, predictions: BasePredictions) -> Probabilities:
        documents, candidates = predictions.batch.documents, predictions.candidates
        horizons = self.horizon.of(documents) if self.horizon else np.zeros(len(documents))
        inputs = self.meta_features.transform(predictions, horizons)
        logits = mean_logits(self.members, inputs, candidates.labels, self.hopeless)
        if predictions.matches:
            np.maximum(
                logits, LEAST_IF_NAMED, out=logits, where=predictions.matches.plainly_named(candidates)
            )
        return self.probabilities(logits, candidates, horizons)

    def probabilities(
        self, logits: np.ndarray, candidates: Candidates, horizons: np.ndarray
    ) -> Probabilities:
        taxonomy = self.meta_features.taxonomy
        values = sigmoid(
            self.horizon.corrected(logits, horizons[candidates.rows]) if self.horizon else logits
        )
        _make_marginal(
            values=values,
            is_conditional=self.meta_features.is_conditional,
            lift=self.lift,
            indptr=candidates.indptr,
            labels=candidates.labels,
            above=candidates.above,
            first_parent=taxonomy.parent_matrix.indptr,
            parents=taxonomy.parent_matrix.indices,
            entry_of=np.full(len(taxonomy), -1),
            raised=np.empty_like(values),
        )
        return candidates.matrix(values, len(taxonomy))


def mean_logits(
    members: list[Network | Sigmoid], inputs: np.ndarray, labels: np.ndarray, hopeless: float | None = None
) -> np.ndarray:
    logits = members[0].logits(inputs, labels)
    doubtful = np.flatnonzero(logits >= (-np.inf if hopeless is None else hopeless))
    inputs, labels = inputs.take(doubtful, axis=0), labels[doubtful]
    others = [member.logits(inputs, labels) for member in members[1:]]
    logits[doubtful] = np.mean([logits[doubtful], *others], axis=0)
    return logits


@kernel
def _make_marginal(
    values: np.ndarray,
    is_conditional: bool,
    lift: float,
    indptr: np.ndarray,
    labels: np.ndarray,
    above: np.ndarray,
    first_parent: np.ndarray,
    parents: np.ndarray,
    entry_of: np.ndarray,
    raised: np.ndarray,
) -> None:
    """Multiply conditional probabilities along the path, and let no label be more probable than a parent.

    Clipping each to its least probable parent does that, and so does raising each to its most probable
    child, and any mix of the two. A label with a parent that is no candidate gets 0.
    """
    for row in range(len(indptr) - 1):
        for entry in range(indptr[row], indptr[row + 1]):
            label = labels[entry]
            if is_conditional and above[entry] >= 0:
                values[entry] *= values[above[entry]]
            entry_of[label], raised[entry] = entry, values[entry]
            for at in range(first_parent[label], first_parent[label + 1]):
                parent = entry_of[parents[at]]
                if parent >= indptr[row]:
                    values[entry] = min(values[entry], values[parent])
                else:
                    entry_of[label] = -1
                    values[entry] = raised[entry] = 0
        for entry in range(indptr[row + 1] - 1, indptr[row] - 1, -1):
            for at in range(first_parent[labels[entry]], first_parent[labels[entry] + 1]):
                parent = entry_of[parents[at]]
                if parent >= indptr[row]:
                    raised[parent] = max(raised[parent], raised[entry])
            values[entry] = (1 - lift) * values[entry] + lift * raised[entry]
