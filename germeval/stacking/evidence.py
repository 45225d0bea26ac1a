"""All that the node classifiers and the voters say about a batch, before it is calibrated."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from germeval.features.channels import Batch, Channel
from germeval.lcn.branching import Branching
from germeval.lcn.walk import Candidates, walk
from germeval.lcn.weights import NodeWeights
from germeval.neighbours.indexes import Blinds, Neighbours
from germeval.neighbours.votes import Voter

BEST_CHILD = 0.1
"""The gate of a parent's best child is at least this, so that no path ends for want of a good one."""


@dataclass(frozen=True)
class Evidence:
    candidates: Candidates
    present: np.ndarray
    sizes: np.ndarray
    """Both as in the batch."""
    cosines: np.ndarray
    """(channels, candidates): the margin without its bias, over the length of the weights."""
    neighbours: list[Neighbours]


@dataclass(frozen=True)
class Witnesses:
    """The fitted parts that produce evidence. Held-out and new documents go through the same code."""

    channels: list[Channel]
    weights: list[NodeWeights]
    voters: list[Voter]
    floor: float

    def gather(
        self,
        branching: Branching,
        batch: Batch,
        models: np.ndarray | None = None,
        blinds: Blinds | None = None,
    ) -> Evidence:
        """`models` says which model scores each document: the final one by default."""
        model_of = np.zeros(len(batch.documents), np.int64) if models is None else models

        def margins_at(rows: np.ndarray, parents: np.ndarray) -> np.ndarray:
            pairs = zip(self.weights, batch.matrices, strict=True)
            return np.stack(
                [weights.margins(matrix, rows, parents, model_of[rows]) for weights, matrix in pairs]
            )

        neighbours = [voter.search(batch, blinds) for voter in self.voters]
        suggested = np.zeros((len(batch.documents), len(branching.levels)), bool)
        for voter, found in zip(self.voters, neighbours, strict=True):
            voter.suggest(found, suggested)
        gate = partial(_gate, batch.present.T.astype(np.float32))
        candidates = walk(
            branching, batch.present.sum(axis=1) > 0, margins_at, gate, self.floor, suggested=suggested
        )
        at = model_of[candidates.rows] * len(branching.children) + candidates.edges
        cosines = [
            (margins - weights.biases.take(at)) / (weights.norms.take(at) + np.float32(0.1))
            for margins, weights in zip(candidates.margins, self.weights, strict=True)
        ]
        return Evidence(candidates, batch.present, batch.sizes, np.stack(cosines), neighbours)


def _gate(present: np.ndarray, margins: np.ndarray, rows: np.ndarray, first: np.ndarray) -> np.ndarray:
    """A fixed curve near the calibrated one of a squared-hinge SVM. It is 0 below a margin of -1."""
    weights = present.take(rows, axis=1)
    mean = (margins * weights).sum(axis=0) / weights.sum(axis=0)
    joint = np.maximum(mean, np.where(weights[0] > 0, margins[0], mean))
    gate = np.clip((joint + 1) / np.float32(1.2), 0, 1) ** 2
    if len(first):
        is_best = joint == np.repeat(np.maximum.reduceat(joint, first), np.diff(first, append=len(joint)))
        gate = np.maximum(gate, (is_best & (joint > -1)) * np.float32(BEST_CHILD))
    return gate
