"""The context calibrator: one small network for all labels, from all that is known of a candidate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from germeval.compute.kernels import kernel
from germeval.matrices import LabelSets
from germeval.neighbours import votes
from germeval.neighbours.votes import Voter
from germeval.recipe import CalibrationSettings
from germeval.stacking.evidence import Evidence
from germeval.stacking.examples import Examples
from germeval.stacking.network import Network
from germeval.taxonomy import MAX_LEVELS, Taxonomy

N_CHANNEL_INPUTS = 11


@dataclass(frozen=True)
class Context:
    """Lays out the inputs: those of the label, of the document's branches, of each channel and voter."""

    is_conditional: ClassVar[bool] = False

    label_inputs: np.ndarray
    branch_of_label: np.ndarray
    """(labels): its number among the broad labels whose probabilities every candidate sees, or -1."""
    depths: np.ndarray
    parent_counts: np.ndarray

    @classmethod
    def of(cls, taxonomy: Taxonomy, truth: LabelSets, n_branches: int) -> Self:
        # A label with one example has none in the fold that holds it out. Counting the unseen as one
        # lets the network learn from those cases how likely an unseen label is, as Good and Turing did.
        counts = np.bincount(truth.indices, minlength=len(taxonomy)).clip(1)
        parent_counts = np.array([counts[list(p)].min() if p else truth.shape[0] for p in taxonomy.parents])
        depths = taxonomy.depths
        # The commonest labels, with a bias towards the top: a level down counts as a quarter as common.
        broad = np.argsort(-counts / 4.0**depths, kind="stable")[:n_branches]
        columns = [
            *_frequency_inputs(counts, parent_counts),
            np.ones(len(taxonomy)),
            depths == 0,
            depths == 1,
            depths / (1 + depths.max()),
            np.bincount(taxonomy.parent_matrix.indices, minlength=len(taxonomy)) == 0,
            *taxonomy.lineage[:, broad].toarray().T,
        ]
        branch_of_label = np.full(len(taxonomy), -1, np.int32)
        branch_of_label[broad] = np.arange(len(broad))
        return cls(np.stack(columns, axis=1, dtype=np.float32), branch_of_label, depths, parent_counts)

    def without_examples_of(self, is_hidden: np.ndarray) -> Self:
        inputs = self.label_inputs.copy()
        inputs[is_hidden, :2] = np.transpose(
            _frequency_inputs(np.ones(is_hidden.sum()), self.parent_counts[is_hidden])
        )
        return replace(self, label_inputs=inputs)

    @cached_property
    def n_branches(self) -> int:
        return int(self.branch_of_label.max()) + 1

    def channel_of_input(self, n_channels: int, voters: Sequence[Voter]) -> np.ndarray:
        """The channel without which each input is 0, or -1."""
        of_voters = np.repeat([voter.channel for voter in voters], votes.N_INPUTS)
        of_channels = np.repeat(np.arange(n_channels), N_CHANNEL_INPUTS)
        return np.concatenate(
            [np.full(self.label_inputs.shape[1], -1), np.zeros(self.n_branches), of_channels, of_voters]
        )

    def inputs(self, evidence: Evidence, voters: Sequence[Voter]) -> np.ndarray:
        candidates, n_channels = evidence.candidates, evidence.present.shape[1]
        n_own = self.label_inputs.shape[1]
        first = n_own + self.n_branches
        width = first + n_channels * N_CHANNEL_INPUTS + len(voters) * votes.N_INPUTS
        inputs = np.zeros((len(candidates.labels), width), np.float32)
        inputs[:, :n_own] = self.label_inputs.take(candidates.labels, axis=0)
        lengths = (np.log1p(evidence.sizes.T) / 2 - 2).astype(np.float32, order="C")
        for channel in range(n_channels):
            margins = candidates.margins[channel]
            steps = np.log1p(np.exp(np.float32(-4) * margins.clip(-10, 10)))
            scratch = (
                np.empty((len(margins) + 1, 3), np.float32),
                np.empty(MAX_LEVELS + self.n_branches, np.float32),
            )
            given = (
                margins,
                steps,
                evidence.cosines[channel],
                evidence.present[:, channel].copy(),
                lengths[channel],
            )
            reached = candidates.indptr, candidates.labels, candidates.above
            branches_at = n_own if channel == 0 else -1
            _describe(
                *given, *reached, self.depths, self.branch_of_label, *scratch, inputs, first, branches_at
            )
            first += N_CHANNEL_INPUTS
        for voter, neighbours in zip(voters, evidence.neighbours, strict=True):
            voter.write_inputs(neighbours, candidates, inputs, first)
            first += votes.N_INPUTS
        return inputs

    def fit(self, examples: Examples, rows: np.ndarray, settings: CalibrationSettings, seed: int) -> Network:
        return Network.fit(examples, rows, settings.hidden, settings.epochs, seed)


def _frequency_inputs(counts: np.ndarray, parent_counts: np.ndarray) -> list[np.ndarray]:
    return [np.log1p(counts) / 3 - 1, np.log((counts + 0.5) / (parent_counts + 1)) / 2 + 1]


@kernel
def _describe(
    margins: np.ndarray,
    steps: np.ndarray,
    cosines: np.ndarray,
    present: np.ndarray,
    lengths: np.ndarray,
    indptr: np.ndarray,
    labels: np.ndarray,
    above: np.ndarray,
    depths: np.ndarray,
    branch_of_label: np.ndarray,
    family: np.ndarray,
    totals: np.ndarray,
    inputs: np.ndarray,
    first: int,
    branches_at: int,
) -> None:
    """One channel's view of each candidate. `steps` is -log of a rough P(label | parent).

    `family` holds, per candidate, its path's sum of steps and the margins of its two best children.
    Its last row stands for the root. `totals` holds the probability of each level, then of each branch.
    """
    for row in range(len(present)):
        if not present[row]:
            continue
        for at in range(len(totals)):
            totals[at] = 0
        family[-1, 0], family[-1, 1], family[-1, 2] = 0, -1, -1
        expected = np.float32(0)
        for entry in range(indptr[row], indptr[row + 1]):
            parent, margin = above[entry], margins[entry]
            family[entry, 0], family[entry, 1], family[entry, 2] = family[parent, 0] + steps[entry], -1, -1
            family[parent, 2] = max(family[parent, 2], min(family[parent, 1], margin))
            family[parent, 1] = max(family[parent, 1], margin)
            probability = np.exp(-family[entry, 0])
            inputs[entry, first] = 2 * probability
            totals[depths[labels[entry]]] += probability
            expected += probability
            if branch_of_label[labels[entry]] >= 0:
                totals[MAX_LEVELS + branch_of_label[labels[entry]]] = probability
        for entry in range(indptr[row], indptr[row + 1]):
            parent, margin = above[entry], margins[entry]
            inputs[entry, first + 1] = inputs[entry, first] / (
                totals[depths[labels[entry]]] + np.float32(1e-3)
            )
            inputs[entry, first + 2] = -family[entry, 0] / 3
            inputs[entry, first + 3] = margin
            inputs[entry, first + 4] = 1 if parent < 0 else margins[parent]
            inputs[entry, first + 5] = family[parent, 2] if margin == family[parent, 1] else family[parent, 1]
            inputs[entry, first + 6] = family[entry, 1]
            inputs[entry, first + 7] = 8 * cosines[entry]
            inputs[entry, first + 8] = np.sqrt(expected) - 1
            inputs[entry, first + 9] = lengths[row]
            inputs[entry, first + 10] = 1
            if branches_at >= 0:
                for branch in range(len(totals) - MAX_LEVELS):
                    inputs[entry, branches_at + branch] = totals[MAX_LEVELS + branch]
