"""The base models of the stack: the node classifiers and the nearest-neighbour voters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from germeval.documents import Document
from germeval.features.channels import Batch
from germeval.lcn.branching import Branching
from germeval.lcn.node_views import NodeViewClassifiers
from germeval.lcn.shared_views import SharedViewClassifiers
from germeval.lcn.walk import Candidates
from germeval.neighbours.indexes import Neighbours
from germeval.neighbours.votes import Voter


@dataclass(frozen=True)
class BasePredictions:
    """All that the base models say about a batch."""

    batch: Batch
    candidates: Candidates
    channel_names: list[str]
    neighbours: list[tuple[Voter, Neighbours]]


@dataclass(frozen=True)
class BaseModels:
    """Held-out and new documents go through the same code."""

    classifiers: SharedViewClassifiers | NodeViewClassifiers
    voters: list[Voter]

    def transform(self, documents: Sequence[Document]) -> Batch:
        return Batch.of(documents, self.classifiers.channels)

    def predict(
        self, branching: Branching, batch: Batch, model: int = 0, train_mask: np.ndarray | None = None
    ) -> BasePredictions:
        """For a held-out fold, `model` is the one that left it out, and `train_mask` what that one saw."""
        neighbours = [(voter, voter.search(batch, train_mask)) for voter in self.voters]
        suggested = np.zeros((len(batch.documents), len(branching.levels)), bool)
        for voter, found in neighbours:
            voter.suggest(found, suggested)
        candidates = self.classifiers.candidates(branching, batch, model, suggested)
        names = [channel.name for channel in self.classifiers.channels]
        return BasePredictions(batch, candidates, names, neighbours)
