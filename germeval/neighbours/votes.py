"""Votes for labels from a document's neighbours: training documents, and the labels' own names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from germeval.compute.kernels import kernel
from germeval.documents import make_document
from germeval.features.channels import Batch, Channel
from germeval.lcn.walk import Candidates
from germeval.matrices import LabelSets, runs
from germeval.neighbours.indexes import Blinds, DenseIndex, Index, InvertedIndex, Neighbours, NumberIndex
from germeval.recipe import ViewSettings
from germeval.taxonomy import Taxonomy

N_INPUTS = 7
SUGGESTED_NAMES = 3
"""Only its name can make a label with no examples a candidate."""
SPECIFIC = 2
"""In a ballot, 1 marks a label that is only implied, and this one that is most specific."""


@dataclass(frozen=True)
class Voter:
    view: str | None
    """The view in which training documents are compared, or None where the labels' names vote."""
    channel: int
    k: int
    index: Index
    ballots: csr_array
    """items × labels"""

    def search(self, batch: Batch, blinds: Blinds | None = None) -> Neighbours:
        if blinds is None or self.view is None:
            blinds = Blinds.none(len(batch.documents), self.ballots.shape[0])
        found = self.index.search(batch, self.channel, self.k, blinds)
        return Neighbours(found.items, found.similarities * batch.present[:, self.channel, None])

    def suggest(self, neighbours: Neighbours, suggested: np.ndarray) -> None:
        """Mark the labels of each document's nearest neighbours in `suggested` (documents × labels)."""
        rows, ranks = np.nonzero(neighbours.similarities[:, : 1 if self.view else SUGGESTED_NAMES] > 0)
        # For one document, SciPy's own indexing would take a fifth of the whole prediction.
        items, indptr = neighbours.items[rows, ranks], self.ballots.indptr
        counts = indptr[items + 1] - indptr[items]
        suggested[np.repeat(rows, counts), self.ballots.indices[runs(indptr[items], counts)]] = True

    def write_inputs(
        self, neighbours: Neighbours, candidates: Candidates, inputs: np.ndarray, first: int
    ) -> None:
        """Fill N_INPUTS columns of `inputs`, from `first` on."""
        ballots = self.ballots.indptr, self.ballots.indices, self.ballots.data
        scratch = np.full(self.ballots.shape[1], -1, np.int32)
        reached = candidates.indptr, candidates.labels, candidates.above
        _tally(neighbours.items, neighbours.similarities, *ballots, *reached, scratch, inputs, first)


def fit_voters(
    channels: Sequence[Channel], batch: Batch, truth: LabelSets, taxonomy: Taxonomy, n_names: int
) -> list[Voter]:
    ballots = _ballots(truth, taxonomy)
    voters = []
    for number, channel in enumerate(channels):
        for name, view in channel.views.items():
            if view.settings.votes:
                index = _document_index(batch, number, channel.columns(name), view.settings)
                voters.append(Voter(name, number, view.settings.votes, index, ballots))
        if n_names and not channel.is_optional:
            voters.append(
                Voter(
                    None,
                    number,
                    n_names,
                    _name_index(channel, taxonomy),
                    _ballots(taxonomy.lineage, taxonomy),
                )
            )
    return voters


def _document_index(batch: Batch, channel: int, columns: slice, settings: ViewSettings) -> Index:
    if settings.kind == "prefixes" and (by_number := NumberIndex.build(batch, settings)):
        return by_number
    kind = DenseIndex if settings.kind == "encoder" else InvertedIndex
    return kind.build(batch.matrices[channel], columns, settings.weight)


def _name_index(channel: Channel, taxonomy: Taxonomy) -> Index:
    """Each label as a tiny document. An encoder can use the path too; for TF-IDF it would drown the name."""

    def vectors(names: Iterable[str]) -> csr_array:
        return channel.transform([make_document("", {"title": name}) for name in names])

    own = vectors(taxonomy.names)
    columns = slice(0, own.shape[1])
    if any(view.settings.kind != "encoder" for view in channel.views.values()):
        return InvertedIndex.build(own, columns, 1.0)
    paths = (
        ", ".join(taxonomy.names[step] for step in taxonomy.path(label)) for label in range(len(taxonomy))
    )
    both = (own + vectors(paths)).toarray()
    # Names resemble each other far more than any text, which taking off their mean undoes.
    return DenseIndex.build(csr_array(both - both.mean(axis=0)), columns, 1.0)


def _ballots(closed: LabelSets, taxonomy: Taxonomy) -> csr_array:
    marks = closed.astype(np.int8) + taxonomy.most_specific(closed).astype(np.int8)
    return csr_array((marks.data, marks.indices.astype(np.int32), marks.indptr.astype(np.int32)), marks.shape)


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
    entry_of: np.ndarray,
    inputs: np.ndarray,
    first: int,
) -> None:
    """A neighbour's vote weighs its squared similarity, relative to that of the nearest."""
    for row in range(len(items)):
        if similarities[row, 0] <= 0:
            continue
        for entry in range(indptr[row], indptr[row + 1]):
            entry_of[labels[entry]] = entry
        total = 0.0
        for rank in range(items.shape[1]):
            similarity, item = similarities[row, rank], items[row, rank]
            if similarity <= 0:
                break
            weight, closeness = (similarity / similarities[row, 0]) ** 2, 2 * np.sqrt(similarity)
            total += weight
            for vote in range(first_vote[item], first_vote[item + 1]):
                entry = entry_of[voted_labels[vote]]
                if entry >= indptr[row]:
                    inputs[entry, first] += weight
                    inputs[entry, first + 1] = max(inputs[entry, first + 1], closeness)
                    if marks[vote] == SPECIFIC:
                        inputs[entry, first + 2] = max(inputs[entry, first + 2], closeness)
        nearest, agreement = np.sqrt(similarities[row, 0]), np.log1p(total) / 2
        # Children first, while a parent's column still holds its raw votes.
        for entry in range(indptr[row + 1] - 1, indptr[row] - 1, -1):
            votes = inputs[entry, first]
            parent_votes = total if above[entry] < 0 else inputs[above[entry], first]
            inputs[entry, first] = 2 * np.sqrt(votes / total)
            inputs[entry, first + 3] = 2 * votes / (parent_votes + 0.3)
            inputs[entry, first + 4] = parent_votes / total
            inputs[entry, first + 5] = nearest
            inputs[entry, first + 6] = agreement
