"""The base models of the stack: the node classifiers, the nearest-neighbour voters and the name matcher."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from germeval.documents import Document
from germeval.features.channels import Batch
from germeval.lcn.node_views import NodeViewClassifiers
from germeval.lcn.shared_views import SharedViewClassifiers
from germeval.lcn.walk import Candidates
from germeval.lexical.matcher import NameMatcher, NameMatches
from germeval.neighbours.indexes import Neighbours
from germeval.neighbours.votes import Voter


@dataclass(frozen=True)
class BasePredictions:
    """All that the base models say about a batch."""

    batch: Batch
    candidates: Candidates
    channel_names: list[str]
    neighbours: list[tuple[Voter, Neighbours]]
    matches: NameMatches | None


@dataclass(frozen=True)
class BaseModels:
    """Held-out and new documents go through the same code."""

    classifiers: SharedViewClassifiers | NodeViewClassifiers
    voters: list[Voter]
    matcher: NameMatcher | None = None

    def transform(self, documents: Sequence[Document]) -> Batch:
        return Batch.of(documents, self.classifiers.channels)

    def final(self) -> "BaseModels":
        """Without the models that left a fold out."""
        return BaseModels(self.classifiers.final(), self.voters, self.matcher and self.matcher.final())

    def predict(self, batch: Batch, model: int = 0, train_mask: np.ndarray | None = None) -> BasePredictions:
        """For a held-out fold, `model` is the one that left it out, and `train_mask` what that one saw."""
        neighbours = [(voter, voter.search(batch, train_mask)) for voter in self.voters]
        is_wide = self.classifiers.branching.has_hidden
        suggestions = [voter.suggest(found, is_wide=is_wide) for voter, found in neighbours]
        matches = self.matcher and self.matcher.match(batch, model)
        if matches:
            suggestions.append(matches.suggest())
        candidates = self.classifiers.candidates(batch, model, suggestions)
        names = [channel.name for channel in self.classifiers.channels]
        return BasePredictions(batch, candidates, names, neighbours, matches)
