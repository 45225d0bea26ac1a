"""The base models of the stack: node classifiers, nearest-neighbour voters, name matcher and embedding."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from germeval.base_models.embedding.joint import JointEmbedding
from germeval.base_models.lcn.candidates import Candidates
from germeval.base_models.lcn.node_views import NodeViewClassifiers
from germeval.base_models.lcn.shared_views import SharedViewClassifiers
from germeval.base_models.lexical.matcher import NameMatcher, NameMatches
from germeval.base_models.neighbours.indexes import Neighbours
from germeval.base_models.neighbours.votes import Voter
from germeval.documents import Document
from germeval.features.channels import Batch

NEAREST_PER_BEAM = 6
"""Labels that the embedding suggests."""


@dataclass(frozen=True)
class BasePredictions:
    """All that the base models say about a batch."""

    batch: Batch
    candidates: Candidates
    channel_names: list[str]
    neighbours: list[tuple[Voter, Neighbours]]
    matches: NameMatches | None
    embedded: tuple[JointEmbedding, np.ndarray] | None
    """The embedding, and the documents' vectors in it."""


@dataclass(frozen=True)
class BaseModels:
    """Held-out and new documents go through the same code."""

    classifiers: SharedViewClassifiers | NodeViewClassifiers
    voters: list[Voter]
    matcher: NameMatcher | None = None
    embedding: JointEmbedding | None = None

    def transform(self, documents: Sequence[Document]) -> Batch:
        return Batch.of(documents, self.classifiers.channels)

    def final(self) -> "BaseModels":
        """Without the models that left a fold out."""
        return replace(
            self, classifiers=self.classifiers.final(), matcher=self.matcher and self.matcher.only(0)
        )

    def predict(self, batch: Batch, model: int = 0, train_mask: np.ndarray | None = None) -> BasePredictions:
        """For a held-out fold, `model` is the one that left it out, and `train_mask` what that one saw."""
        classifiers, channels = self.classifiers, self.classifiers.channels
        # A learned tree misses many rare labels, which the other base models then supply.
        beam = classifiers.beam * classifiers.branching.has_hidden
        neighbours = [(voter, voter.search(batch, train_mask)) for voter in self.voters]
        suggestions = [voter.suggest(found, beam // 2) for voter, found in neighbours]
        matches = self.matcher.match(batch, model) if self.matcher else None
        if matches:
            suggestions.append(matches.suggest(batch.is_known))
        embedded = (self.embedding, self.embedding.embed(channels, batch)) if self.embedding else None
        if embedded:
            suggestions.append(
                embedded[0].suggest(embedded[1] * batch.is_known[:, None], beam * NEAREST_PER_BEAM)
            )
        candidates = classifiers.candidates(batch, model, suggestions)
        return BasePredictions(batch, candidates, [of.name for of in channels], neighbours, matches, embedded)
