"""The stacker: from the base models' predictions to marginal probabilities that respect the taxonomy."""

from dataclasses import dataclass

import numpy as np

from germeval.compute.kernels import kernel
from germeval.lcn.walk import Candidates
from germeval.matrices import Probabilities
from germeval.stacking.base_models import BasePredictions
from germeval.stacking.horizon import Horizon
from germeval.stacking.meta_features import MetaFeatures
from germeval.stacking.network import Network
from germeval.stacking.platt import PlattFeatures, Sigmoid, sigmoid
from germeval.stacking.text_support import TextSupport


@dataclass(frozen=True)
class Stacker:
    meta_features: MetaFeatures | PlattFeatures
    members: list[Network | Sigmoid]
    """Their logits are averaged. Each was fitted without one part of the held-out documents."""
    horizon: Horizon | None = None
    """None if too few training documents had a date."""
    text_support: TextSupport = TextSupport()  # noqa: RUF009 (it is frozen)

    def predict_proba(self, predictions: BasePredictions) -> Probabilities:
        documents, candidates = predictions.batch.documents, predictions.candidates
        horizons = self.horizon.of(documents) if self.horizon else np.zeros(len(documents))
        inputs = self.meta_features.transform(predictions, horizons)
        logits = np.mean([member.logits(inputs, candidates.labels) for member in self.members], axis=0)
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
            indptr=candidates.indptr,
            labels=candidates.labels,
            above=candidates.above,
            first_parent=taxonomy.parent_matrix.indptr,
            parents=taxonomy.parent_matrix.indices,
            by_label=np.zeros(len(taxonomy), np.float32),
        )
        return candidates.matrix(values, len(taxonomy))


@kernel
def _make_marginal(
    values: np.ndarray,
    is_conditional: bool,
    indptr: np.ndarray,
    labels: np.ndarray,
    above: np.ndarray,
    first_parent: np.ndarray,
    parents: np.ndarray,
    by_label: np.ndarray,
) -> None:
    """Multiply conditional probabilities along the path, and clip each label to its least probable parent."""
    for row in range(len(indptr) - 1):
        for entry in range(indptr[row], indptr[row + 1]):
            label = labels[entry]
            if is_conditional and above[entry] >= 0:
                values[entry] *= values[above[entry]]
            for at in range(first_parent[label], first_parent[label + 1]):
                values[entry] = min(values[entry], by_label[parents[at]])
            by_label[label] = values[entry]
        for entry in range(indptr[row], indptr[row + 1]):
            by_label[labels[entry]] = 0
