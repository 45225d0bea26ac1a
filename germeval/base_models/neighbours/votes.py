"""Votes for labels from a document's neighbours: training documents, and the labels' own names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.lcn.candidates import Candidates
from germeval.base_models.lcn.walk import Suggestions
from germeval.base_models.neighbours.indexes import (
    DenseIndex,
    Index,
    InvertedIndex,
    Neighbours,
    NumberIndex,
    restore_index,
)
from germeval.base_models.protocol import BaseModel, Evidence, Fold, Inputs, TrainingData
from germeval.compute.kernels import kernel
from germeval.compute.simd import prefetch
from germeval.documents import Document, normal_spelling
from germeval.features.channels import Batch, Channel, View, is_dense
from germeval.matrices import LabelSets, keep_entries
from germeval.taxonomy import Taxonomy

SUGGESTED_NAMES = 3
"""Only its name can make a label with no examples a candidate."""
RARE_SHARE = 0.01
"""Voters compare the terms that at most this share of the items have."""
SPECIFIC = 2
"""In `neighbour_labels`, 1 marks a label that is only implied, and this one that is most specific."""


class VoteInput(IntEnum):
    """A voter's inputs of the stacker. A stored model knows them by name, so none may change."""

    SHARE = 0
    """Of the votes, each of which weighs its squared similarity relative to that of the nearest."""
    NEAREST_WITH_LABEL = 1
    NEAREST_WITH_SPECIFIC_LABEL = 2
    SHARE_OF_PARENT = 3
    PARENT_SHARE = 4
    NEAREST = 5
    TOTAL_WEIGHT = 6


@dataclass(frozen=True)
class Voter:
    view: str | None
    """The view in which training documents are compared, or None where the labels' names vote."""
    channel: int
    k: int
    index: Index
    neighbour_labels: csr_array
    """items × labels"""
    channel_name: str
    visible: np.ndarray | None = None
    """Which training documents may be found, if not all."""

    @cached_property
    def first_input(self) -> str:
        return f"votes.{self.name}.share"

    @property
    def name(self) -> str:
        return f"view.{self.view}" if self.view else f"names.{self.channel_name}"

    @cached_property
    def _searched(self) -> np.ndarray:
        return np.ones(self.neighbour_labels.shape[0], bool) if self.visible is None else self.visible

    def search(self, batch: Batch) -> Neighbours:
        return self.index.search(batch, self.channel, self.k, self._searched)

    def without_examples_of(self, is_hidden: np.ndarray) -> Self:
        """As if no training document had these labels. Their names still vote."""
        kept = keep_entries(self.neighbour_labels, ~is_hidden[self.neighbour_labels.indices])
        return replace(self, neighbour_labels=kept) if self.view else self

    def suggest(self, neighbours: Neighbours, beam: int) -> Suggestions:
        """The labels of each document's nearest neighbours: one document, a few names, or half a beam."""
        n_nearest = beam // 2 or (1 if self.view else SUGGESTED_NAMES)
        return _labels_of_nearest(
            *neighbours, n_nearest, self.neighbour_labels.indptr, self.neighbour_labels.indices
        )

    def write_inputs(
        self, neighbours: Neighbours, candidates: Candidates, inputs: np.ndarray, first: int
    ) -> None:
        """Fill a column of `inputs` for each `VoteInput`, from `first` on."""
        votes, tree = self.neighbour_labels, (candidates.indptr, candidates.labels, candidates.above)
        _tally(*neighbours, votes.indptr, votes.indices, votes.data, *tree, votes.shape[1], inputs, first)


@dataclass(frozen=True)
class Voters(BaseModel):
    key = "voters"

    voters: list[Voter]

    @classmethod
    def fit(cls, data: TrainingData) -> Self | None:
        def share(*views: View) -> float:
            """An embedding knows its views' commoner terms better, and leaves only the rare ones."""
            is_embedded = (
                data.plan.is_embedded
                and data.plan.wide_parents
                and all(view.settings.embedded for view in views)
            )
            return 0.0 if is_embedded else RARE_SHARE

        taxonomy, n_names, voters = data.corpus.taxonomy, data.recipe.names.votes, []
        of_documents = _neighbour_labels(data.corpus.truth, taxonomy)
        for number, channel in enumerate(data.channels):
            for name, view in channel.views.items():
                if view.settings.votes and len(data.corpus):
                    index = _document_index(data.batch, number, channel.columns(name), view, share(view))
                    voters.append(Voter(name, number, view.settings.votes, index, of_documents, channel.name))
            if n_names and channel.reads_only_text:
                index = _name_index(channel, taxonomy, share(*channel.views.values()))
                of_names = _neighbour_labels(taxonomy.lineage, taxonomy)
                voters.append(Voter(None, number, n_names, index, of_names, channel.name))
        return cls(voters) if voters else None

    @property
    def input_names(self) -> list[str]:
        return [f"votes.{voter.name}.{part.name.lower()}" for voter in self.voters for part in VoteInput]

    def predict(self, batch: Batch) -> "Votes":
        return Votes([(voter, voter.search(batch)) for voter in self.voters])

    def for_fold(self, fold: Fold) -> Self:
        return type(self)([replace(of, visible=fold.seen) if of.view else of for of in self.voters])

    def without_examples_of(self, is_hidden: np.ndarray) -> Self:
        return type(self)([voter.without_examples_of(is_hidden) for voter in self.voters])

    def state(self) -> list[dict[str, Any]]:
        return [vars(of) | {"channel": of.channel_name, "labels": of.neighbour_labels} for of in self.voters]

    @classmethod
    def restore(cls, stored: Any, taxonomy: Taxonomy, channels: Sequence[Channel]) -> Self:
        number = {channel.name: at for at, channel in enumerate(channels)}
        return cls(
            [
                Voter(
                    of.view, number[of.channel], of.k, restore_index(of.index), of.labels.matrix, of.channel
                )
                for of in stored
            ]
        )


@dataclass(frozen=True)
class Votes(Evidence):
    neighbours: list[tuple[Voter, Neighbours]]

    def suggest(self, beam: int) -> list[Suggestions]:
        return [voter.suggest(found, beam) for voter, found in self.neighbours]

    def write_inputs(self, candidates: Candidates, inputs: Inputs) -> None:
        for voter, found in self.neighbours:
            voter.write_inputs(found, candidates, inputs.values, inputs.column[voter.first_input])


def _document_index(batch: Batch, channel: int, columns: slice, view: View, share: float) -> Index:
    settings = view.settings
    if settings.kind == "prefixes" and (by_number := NumberIndex.build(batch, settings)):
        return by_number
    if is_dense(view):
        return DenseIndex.build(batch.matrices[channel], columns)
    return InvertedIndex.build(batch.matrices[channel], columns, settings.weight, share)


def _name_index(channel: Channel, taxonomy: Taxonomy, share: float) -> Index:
    """Each label as a tiny document. An encoder can use the path too; for TF-IDF it would drown the name."""

    def vectors(names: Iterable[str]) -> csr_array:
        return channel.transform([Document("", {"title": normal_spelling(name)}) for name in names])

    own = vectors(taxonomy.names)
    columns = slice(0, own.shape[1])
    if any(view.settings.kind != "encoder" for view in channel.views.values()):
        return InvertedIndex.build(own, columns, 1.0, share)
    both = (own + vectors(taxonomy.path_names)).toarray()
    # Names resemble each other far more than any text, which taking off their mean undoes.
    return DenseIndex.build(csr_array(both - both.mean(axis=0)), columns)


def _neighbour_labels(closed: LabelSets, taxonomy: Taxonomy) -> csr_array:
    marks = closed.astype(np.int8) + taxonomy.most_specific(closed).astype(np.int8)
    return csr_array((marks.data, marks.indices.astype(np.int32), marks.indptr.astype(np.int32)), marks.shape)


@kernel
def _labels_of_nearest(
    items: np.ndarray,
    similarities: np.ndarray,
    n_nearest: int,
    first_vote: np.ndarray,
    voted_labels: np.ndarray,
) -> Suggestions:
    count, n_nearest = 0, min(n_nearest, items.shape[1])
    for row in range(len(items)):
        for rank in range(n_nearest):
            if similarities[row, rank] > 0:
                count += first_vote[items[row, rank] + 1] - first_vote[items[row, rank]]
    rows, labels, count = np.empty(count, np.int64), np.empty(count, np.int64), 0
    for row in range(len(items)):
        for rank in range(n_nearest):
            if similarities[row, rank] > 0:
                for vote in range(first_vote[items[row, rank]], first_vote[items[row, rank] + 1]):
                    rows[count], labels[count], count = row, voted_labels[vote], count + 1
    return rows, labels


@kernel
def _tally(
    items: np.ndarray,
    similarities: np.ndarray,
    first_vote: np.ndarray,
    voted_labels: np.ndarray,
    marks: np.ndarray,
    indptr: np.ndarray,
    labels: np.ndarray,
    above: np.ndarray,
    n_labels: int,
    inputs: np.ndarray,
    first: int,
) -> None:
    entry_of = np.full(n_labels, -1, np.int32)
    share, two = np.uint64(first + VoteInput.SHARE.value), np.float32(2)
    with_label = np.uint64(first + VoteInput.NEAREST_WITH_LABEL.value)
    with_specific = np.uint64(first + VoteInput.NEAREST_WITH_SPECIFIC_LABEL.value)
    for row in range(len(items)):
        if similarities[row, 0] <= 0:
            continue
        for entry in range(indptr[row], indptr[row + 1]):
            entry_of[labels[entry]] = entry
        for item in items[row]:
            prefetch(voted_labels, first_vote[item])
        total = np.float32(0)
        for rank in range(items.shape[1]):
            similarity, item = similarities[row, rank], items[row, rank]
            if similarity <= 0:
                break
            weight, closeness = np.square(similarity / similarities[row, 0]), two * np.sqrt(similarity)
            total += weight
            for vote in range(np.uint64(first_vote[item]), np.uint64(first_vote[item + 1])):
                if entry_of[np.uint32(voted_labels[vote])] >= indptr[row]:
                    at = np.uint64(entry_of[np.uint32(voted_labels[vote])])
                    inputs[at, share] += weight
                    inputs[at, with_label] = max(inputs[at, with_label], closeness)
                    specific = closeness * np.float32(marks[vote] == SPECIFIC)
                    inputs[at, with_specific] = max(inputs[at, with_specific], specific)
        nearest, total_weight = np.sqrt(similarities[row, 0]), np.log1p(total) / two
        # Children first, while a parent's share still holds its raw votes.
        for entry in range(indptr[row + 1] - 1, indptr[row] - 1, -1):
            own, parent = inputs[np.uint64(entry), first:], above[np.uint64(entry)]
            votes, parent_votes = own[VoteInput.SHARE.value], total if parent < 0 else inputs[parent, share]
            own[VoteInput.SHARE.value] = two * np.sqrt(votes / total)
            own[VoteInput.SHARE_OF_PARENT.value] = two * votes / (parent_votes + np.float32(0.3))
            own[VoteInput.PARENT_SHARE.value] = parent_votes / total
            own[VoteInput.NEAREST.value], own[VoteInput.TOTAL_WEIGHT.value] = nearest, total_weight
