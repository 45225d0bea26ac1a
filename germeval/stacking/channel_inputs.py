"""What one channel's classifiers say about each candidate, as inputs of the stacker."""

from enum import IntEnum

import numpy as np

from germeval.base_models.lcn.candidates import Candidates
from germeval.compute.kernels import kernel
from germeval.features.channels import Batch
from germeval.taxonomy import MAX_LEVELS


class ChannelInput(IntEnum):
    """Each is scaled to lie near -1 to 1. A stored model knows them by name, so none may change."""

    PATH_PROBABILITY = 0
    """A rough P(label), from the margins along its path."""
    SHARE_OF_LEVEL = 1
    LOG_PATH_PROBABILITY = 2
    MARGIN = 3
    PARENT_MARGIN = 4
    BEST_SIBLING_MARGIN = 5
    BEST_CHILD_MARGIN = 6
    COSINE = 7
    EXPECTED_LABELS = 8
    """The sum of the document's rough probabilities."""
    KNOWN_FEATURES = 9
    PRESENT = 10


_N_INPUTS = len(ChannelInput)
_PATH_COST, _BEST, _SECOND_BEST = range(3)


def write_channel_inputs(
    candidates: Candidates,
    batch: Batch,
    depths: np.ndarray,
    branch_of_label: np.ndarray,
    n_branches: int,
    inputs: np.ndarray,
    first: int,
) -> None:
    """Fill the columns from `first` on: each branch's probability, and then each channel's inputs."""
    assert candidates.cosines is not None
    tree, labels = (candidates.indptr, candidates.labels, candidates.above), (depths, branch_of_label)
    for channel, own in enumerate(zip(candidates.margins, candidates.costs, candidates.cosines, strict=True)):
        columns = first + n_branches + channel * _N_INPUTS, first, n_branches
        _describe(*own, batch.present, batch.n_known, channel, *tree, *labels, inputs, *columns)


@kernel
def _describe(
    margins: np.ndarray,
    costs: np.ndarray,
    cosines: np.ndarray,
    present: np.ndarray,
    n_known: np.ndarray,
    channel: int,
    indptr: np.ndarray,
    labels: np.ndarray,
    above: np.ndarray,
    depths: np.ndarray,
    branch_of_label: np.ndarray,
    inputs: np.ndarray,
    first: int,
    first_branch: int,
    n_branches: int,
) -> None:
    # For each candidate, the cost of its path and the margins of its two best children. The last row stands
    # for the root.
    family = np.empty((len(margins) + 1, 3), np.float32)
    totals = np.empty(
        MAX_LEVELS + n_branches, np.float32
    )  # The probability of each level, then of each branch.
    for row in range(len(present)):
        if not present[row, channel]:
            continue
        for at in range(len(totals)):
            totals[at] = 0
        family[-1, _PATH_COST], family[-1, _BEST], family[-1, _SECOND_BEST] = 0, -1, -1
        expected, length = np.float32(0), np.log(1.0 + n_known[row, channel]) / 2 - 2
        for entry in range(indptr[row], indptr[row + 1]):
            parent, margin = above[entry], margins[entry]
            family[entry, _PATH_COST] = family[parent, _PATH_COST] + costs[entry]
            family[entry, _BEST] = family[entry, _SECOND_BEST] = -1
            family[parent, _SECOND_BEST] = max(
                family[parent, _SECOND_BEST], min(family[parent, _BEST], margin)
            )
            family[parent, _BEST] = max(family[parent, _BEST], margin)
            probability = np.exp(-family[entry, _PATH_COST])
            inputs[entry, first + ChannelInput.PATH_PROBABILITY.value] = 2 * probability
            totals[depths[labels[entry]]] += probability
            expected += probability
            if branch_of_label[labels[entry]] >= 0:
                totals[MAX_LEVELS + branch_of_label[labels[entry]]] = probability
        for entry in range(indptr[row], indptr[row + 1]):
            parent, margin, own = above[entry], margins[entry], inputs[entry, first:]
            level = totals[depths[labels[entry]]] + np.float32(1e-3)
            rival = family[parent, _SECOND_BEST if margin == family[parent, _BEST] else _BEST]
            own[ChannelInput.SHARE_OF_LEVEL.value] = own[ChannelInput.PATH_PROBABILITY.value] / level
            own[ChannelInput.LOG_PATH_PROBABILITY.value] = -family[entry, _PATH_COST] / 3
            own[ChannelInput.MARGIN.value] = margin
            own[ChannelInput.PARENT_MARGIN.value] = 1 if parent < 0 else margins[parent]
            own[ChannelInput.BEST_SIBLING_MARGIN.value] = rival
            own[ChannelInput.BEST_CHILD_MARGIN.value] = family[entry, _BEST]
            own[ChannelInput.COSINE.value] = 8 * cosines[entry]
            own[ChannelInput.EXPECTED_LABELS.value] = np.sqrt(expected) - 1
            own[ChannelInput.KNOWN_FEATURES.value] = length
            own[ChannelInput.PRESENT.value] = 1
            if channel == 0:
                for branch in range(n_branches):
                    inputs[entry, first_branch + branch] = totals[MAX_LEVELS + branch]
