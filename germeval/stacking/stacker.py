"""The stacker: from the base models' predictions to marginal probabilities that respect the taxonomy."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from germeval.base_models.ensemble import BasePredictions
from germeval.base_models.lcn.candidates import Candidates
from germeval.base_models.pool.evidence import ESTIMATE, PoolEvidence
from germeval.choices import Choices
from germeval.compute.kernels import kernel
from germeval.matrices import LabelSets, Probabilities, choose_entries, entry_rows
from germeval.stacking.conditioning import LEAST_EXAMPLES, Conditioner
from germeval.stacking.horizon import Horizon
from germeval.stacking.meta_features import MetaFeatures
from germeval.stacking.network import Network
from germeval.stacking.platt import PlattFeatures, Sigmoid, sigmoid
from germeval.stacking.text_support import TextSupport, is_likely_by_text

LEAST_IF_NAMED = -5.5
"""The lowest logit (0.4%) of a label that a short text names exactly, so that it can still be ranked."""
CASCADE_BELOW = -3.0
"""To save time, only the first member scores a candidate to which it gives a lower logit (4.7%)."""
PARENT_LIFT = 0.5
"""A parent is raised halfway to a more probable child, which comes down the rest of the way."""


@dataclass
class StackerInputs:
    """All that the stacker needs of a batch, whether its documents are new or held out."""

    candidates: Candidates
    values: np.ndarray
    """(candidates, inputs)"""
    is_named: np.ndarray
    is_likely_by_text: np.ndarray
    """Both for each candidate."""
    horizons: np.ndarray
    n_known: np.ndarray
    coverage: np.ndarray
    """All three for each document; the last two are of its text."""
    choices: Choices | None
    open_shares: np.ndarray | None

    @classmethod
    def of(
        cls, predictions: BasePredictions, meta_features: MetaFeatures | PlattFeatures, horizons: np.ndarray
    ) -> Self:
        candidates, batch = predictions.candidates, predictions.batch
        values, by_text = meta_features.transform(predictions, horizons), is_likely_by_text(predictions)
        open_shares = pool.open_shares if (pool := predictions.find(PoolEvidence)) else None
        return cls(
            candidates,
            values,
            predictions.are_named(),
            by_text,
            horizons,
            batch.n_known_terms,
            batch.coverage,
            batch.choices,
            open_shares,
        )


@dataclass(frozen=True)
class Baseline:
    """The pool's own estimate. It is averaged with networks that had few documents to learn from."""

    share: float = 1.0
    slope: float = 1.0
    intercept: float = 0.0
    """Its logits are recalibrated by this line."""


@dataclass(frozen=True)
class Stacker:
    meta_features: MetaFeatures | PlattFeatures
    members: list[Network | Sigmoid]
    """Their logits are averaged. Each was fitted without one part of the held-out documents."""
    horizon: Horizon | None = None
    """None if too few training documents had a date."""
    text_support: TextSupport = TextSupport()  # noqa: RUF009 (it is frozen)
    lift: float = PARENT_LIFT
    cascade_below: float | None = CASCADE_BELOW
    """Older model files have other values for these two."""
    baseline: Baseline | None = None
    """With the share 1 there need be no members."""
    conditioner: Conditioner | None = None

    def predict(self, predictions: BasePredictions) -> tuple[Probabilities, LabelSets]:
        batch = predictions.batch
        horizons = self.horizon.of(batch) if self.horizon else np.zeros(len(batch.documents))
        inputs = StackerInputs.of(predictions, self.meta_features, horizons)
        return self.finish(self.logits(inputs), inputs)

    def logits(self, inputs: StackerInputs, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Of the `chosen` candidates."""
        values, labels = inputs.values[chosen], inputs.candidates.labels[chosen]
        logits = np.zeros(len(labels), np.float32)
        if self.members:
            logits = self.mean_logits(values, labels)
        if baseline := self.baseline:
            estimates = values[:, self.meta_features.names.index(ESTIMATE)]
            logits += baseline.share * (baseline.slope * estimates + baseline.intercept - logits)
        return np.maximum(logits, LEAST_IF_NAMED, out=logits, where=inputs.is_named[chosen])

    def mean_logits(self, values: np.ndarray, labels: np.ndarray) -> np.ndarray:
        logits = self.members[0].logits(values, labels)
        (likely,) = (logits >= (-np.inf if self.cascade_below is None else self.cascade_below)).nonzero()
        values, labels, total = values.take(likely, axis=0), labels[likely], logits[likely]
        for member in self._further_members:
            total += member.logits(values, labels)
        logits[likely] = total / len(self.members)
        return logits

    @cached_property
    def _further_members(self) -> list[Network | Sigmoid]:
        networks = [member for member in self.members[1:] if isinstance(member, Network)]
        return [Network.summed(networks)] if networks else self.members[1:]

    def finish(self, logits: np.ndarray, inputs: StackerInputs) -> tuple[Probabilities, LabelSets]:
        """The probabilities, and the labels that the text alone speaks for."""
        probabilities = self.probabilities(logits, inputs.candidates, inputs.horizons)
        has_text = self.text_support.suffices(inputs.n_known, inputs.coverage)
        supported = choose_entries(probabilities, inputs.is_likely_by_text & has_text[inputs.candidates.rows])
        if (choices := inputs.choices) is None:
            return probabilities, supported
        taxonomy, conditioner = self.meta_features.taxonomy, self.conditioner
        assert conditioner is not None
        # The text need not speak for a parent that stands, and so for no path through it.
        is_judged = has_text[entry_rows(choices.groups)] & (conditioner.n_examples(choices) >= LEAST_EXAMPLES)
        readable = choose_entries(choices.groups, is_judged)
        return (
            conditioner.probabilities(probabilities, inputs.open_shares, choices, taxonomy),
            (supported > choices.open) + choices.given + readable,
        )

    def probabilities(
        self, logits: np.ndarray, candidates: Candidates, horizons: np.ndarray
    ) -> Probabilities:
        taxonomy = self.meta_features.taxonomy
        values = sigmoid(
            self.horizon.corrected(logits, horizons[candidates.rows]) if self.horizon else logits
        )
        tree, parents = (candidates.indptr, candidates.labels, candidates.above), taxonomy.parent_matrix
        _make_marginal(
            values, self.meta_features.is_conditional, self.lift, *tree, parents.indptr, parents.indices
        )
        return candidates.matrix(values, len(taxonomy))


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
) -> None:
    """Multiply conditional probabilities along the path, and let no label be more probable than a parent.

    Clipping each to its least probable parent does that, and so does raising each to its most probable
    child, and any mix of the two. A label with a parent that is no candidate gets 0.
    """
    entry_of, raised = np.full(len(first_parent), -1, np.int32), np.empty(len(values), values.dtype)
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
