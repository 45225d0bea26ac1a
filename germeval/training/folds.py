"""Which documents each model leaves out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from germeval.documents import Document, publication_day
from germeval.recipe import CalibrationSettings

OPENING = 100
MOST_EDITIONS = 20
LEAST_NEWEST = 100


def edition_groups(documents: Sequence[Document]) -> np.ndarray:
    """A number for each document, shared by editions: the same title and authors, or the same opening."""
    keys = [_edition_keys(document) for document in documents]
    uses = Counter(chain.from_iterable(keys))
    # What many documents share is a series notice or a placeholder. As a link it would make most of the
    # corpus one group, and leave a fold's model nothing to learn from.
    most = int(np.clip(len(documents) // 10, 2, MOST_EDITIONS))
    first_with: dict[object, int] = {}
    links = []
    for row, (document, own) in enumerate(zip(documents, keys, strict=True)):
        for key in own:
            telling = key if uses[key] <= most else (key, document.text, document.fields.get("authors"))
            links.append(first_with.setdefault(telling, row) if key else row)
    rows = np.arange(len(documents)).repeat(2)
    graph = coo_array((np.ones(len(rows), bool), (rows, links)), shape=(len(documents),) * 2)
    return connected_components(graph, directed=False)[1].astype(np.int64)


def _edition_keys(document: Document) -> tuple[str, str]:
    fields = document.fields
    work = f"{fields['title']}\0{fields.get('authors', '')}" if "title" in fields else ""
    return (fields.get("body") or document.text)[:OPENING].lower(), work.lower()


def assign_folds(groups: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """A random fold for each document, the same for all of a group."""
    return np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % n_folds


@dataclass(frozen=True)
class Folds:
    """Model 0 learns from all documents. The next ones each leave a fold out, and a last one the newest."""

    groups: np.ndarray
    left_out_by: np.ndarray
    """(documents): the model that leaves its fold out, or 0 if none does."""
    is_newest: np.ndarray
    trains: np.ndarray
    """(documents, models)"""

    @classmethod
    def of(cls, documents: Sequence[Document], settings: CalibrationSettings, seed: int) -> Self:
        groups = edition_groups(documents)
        n_folds = max(settings.folds, len(documents) // settings.held_out)
        n_used = int(np.clip(round(n_folds * settings.held_out / len(documents)), 1, n_folds))
        folds = assign_folds(groups, n_folds, seed)
        left_out_by = np.where(folds < n_used, folds + 1, 0)
        trains = [np.ones(len(documents), bool), *(left_out_by != model for model in range(1, n_used + 1))]
        is_newest = _newest(documents, settings)
        if is_newest.any():
            trains.append(~np.isin(groups, groups[is_newest]))
        return cls(groups, left_out_by, is_newest, np.stack(trains, axis=1))


def _newest(documents: Sequence[Document], settings: CalibrationSettings) -> np.ndarray:
    """All that came out after some day; none if too few have a date, or all have the same."""
    days = np.array([publication_day(document) or 0 for document in documents])
    wanted = int(settings.newest * np.count_nonzero(days))
    if wanted >= LEAST_NEWEST:
        boundary = np.sort(days)[-wanted]
        for is_newest in (days >= boundary, days > boundary):
            if LEAST_NEWEST <= is_newest.sum() <= len(days) / 2:
                return is_newest
    return np.zeros(len(days), bool)
