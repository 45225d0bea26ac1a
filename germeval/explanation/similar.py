"""The training documents that are most similar to a document."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from germeval.base_models.ensemble import BasePredictions
from germeval.base_models.neighbours.votes import SPECIFIC, Votes
from germeval.decision.exclusion import Exclusion
from germeval.decision.predictions import ids_by_row
from germeval.matrices import keep_entries
from germeval.model import Model

_TELLING_FIELDS = {"authors", "body"}
"""A title or an ISBN that looks alike says little about a book, so views without these come last."""


@dataclass(frozen=True)
class Similar:
    """A training document that voted, with its most specific labels."""

    id: str
    title: str
    view: str
    """In which it is similar, such as words, authors or isbn."""
    similarity: float
    labels: list[str]


class _Found(NamedTuple):
    """Sorts into the order in which the documents are listed."""

    is_superficial: bool
    rank: int
    distance: float
    view: str
    item: int
    similarity: float
    labels: list[str]


def similar_documents(
    model: Model, predictions: BasePredictions, n_similar: int, exclusion: Exclusion
) -> list[list[Similar]]:
    """For each document: the nearest by author and by text in turn, and then those of the other views."""
    found: dict[int, list[_Found]] = defaultdict(list)
    titles, views = model.titles, model.recipe.views
    listed: list[dict[int, Similar]] = [{} for _ in predictions.batch.documents]
    votes = predictions.find(Votes)
    if titles is None or votes is None:
        return [[] for _ in listed]
    for voter, nearest in votes.neighbours:
        if voter.view is None:
            continue
        is_superficial = _TELLING_FIELDS.isdisjoint(views[voter.view].fields)
        # All books of an author are equally near by name, so the other views choose among them.
        order = np.lexsort((-_total_similarity(votes, nearest.items), -nearest.similarities))
        items, similarities = (
            np.take_along_axis(of_all, order[:, :n_similar], 1)
            for of_all in (nearest.items, nearest.similarities)
        )
        rows, ranks = np.nonzero(similarities > 0)
        items, similarities = items[rows, ranks], similarities[rows, ranks]
        voted = voter.neighbour_labels[items]
        labels = ids_by_row(exclusion.drop(keep_entries(voted, voted.data == SPECIFIC)), model.taxonomy)
        for row, rank, item, similarity, ids in zip(
            rows.tolist(), ranks.tolist(), items.tolist(), similarities.tolist(), labels, strict=True
        ):
            found[row].append(_Found(is_superficial, rank, -similarity, voter.view, item, similarity, ids))
    for row, of_document in found.items():
        for *_, view, item, similarity, ids in sorted(of_document):
            listed[row].setdefault(
                item, Similar(titles.ids[item], titles.titles[item], view, similarity, ids)
            )
    return [list(of_document.values()) for of_document in listed]


def _total_similarity(votes: Votes, items: np.ndarray) -> np.ndarray:
    """The similarities of these training documents (documents × k), summed over the views that found them."""
    total = np.zeros(items.shape, np.float32)
    for voter, nearest in votes.neighbours:
        if voter.view is not None:
            is_same = items[:, :, None] == nearest.items[:, None, :]
            total += (is_same * nearest.similarities[:, None, :]).sum(axis=2)
    return total
