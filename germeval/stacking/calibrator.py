"""From evidence to marginal probabilities that respect the taxonomy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from germeval.compute.kernels import kernel
from germeval.compute.tasks import Runner
from germeval.features.channels import Channel
from germeval.lcn.walk import Candidates
from germeval.matrices import Probabilities
from germeval.recipe import CalibrationSettings
from germeval.stacking.context import Context
from germeval.stacking.examples import Examples
from germeval.stacking.network import Network
from germeval.stacking.platt import Platt, Sigmoid, sigmoid
from germeval.taxonomy import Taxonomy


@dataclass(frozen=True)
class Calibrator:
    """An average of members, each fitted without one part of the held-out documents."""

    layout: Context | Platt
    members: list[Network | Sigmoid]

    def probabilities(
        self, inputs: np.ndarray, candidates: Candidates, taxonomy: Taxonomy, parts: np.ndarray | None = None
    ) -> Probabilities:
        """With `parts`, each document is scored only by the member that left its part out."""
        logits = np.stack([member.logits(inputs, candidates.labels) for member in self.members])
        chosen = (
            logits.mean(axis=0) if parts is None else logits[parts[candidates.rows], np.arange(len(inputs))]
        )
        values = sigmoid(chosen)
        parents = taxonomy.parent_matrix.indptr, taxonomy.parent_matrix.indices
        reached = candidates.indptr, candidates.labels, candidates.above
        _make_marginal(
            values, self.layout.is_conditional, *reached, *parents, np.zeros(len(taxonomy), np.float32)
        )
        return candidates.matrix(values, len(taxonomy))


def fit_calibrator(
    layout: Context | Platt,
    examples: Examples,
    parts: np.ndarray,
    settings: CalibrationSettings,
    seed: int,
    runner: Runner,
) -> Calibrator:
    """`parts` gives the part of each example's document, or -1 for an example that is not to be used."""
    job = layout, examples, parts, settings, seed
    return Calibrator(layout, list(runner.map(_fit_member, job, range(settings.members), "Calibrating")))


def _fit_member(job: tuple[Any, ...], part: int) -> Network | Sigmoid:
    layout, examples, parts, settings, seed = job
    return layout.fit(examples, np.flatnonzero((parts != part) & (parts >= 0)), settings, seed + part)


def missing_field_masks(channels: Sequence[Channel], channel_of_input: np.ndarray) -> np.ndarray:
    """Users paste a blurb that has no ISBN yet. So a share of the examples lacks one optional channel,
    or all of them, and a few lack the text."""
    optional = [number for number, channel in enumerate(channels) if channel.is_optional]
    textual = [number for number in range(len(channels)) if number not in optional]
    lacking: list[list[int]] = [[]]
    if optional and textual:
        lacking = 2 * ([[]] * (3 + len(optional)) + [optional] + [[number] for number in optional]) + [
            textual
        ]
    return np.array([~np.isin(channel_of_input, numbers) for numbers in lacking], np.float32)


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
