"""Sharing a document's features out among its words, so that a linear margin splits into their parts."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from germeval.documents import Document
from germeval.features.channels import Channel, View
from germeval.lcn.weights import NodeWeights
from germeval.matrices import entry_rows

MOST_MARGINS = 4_000_000
"""Held at once: a long text under a parent of thousands of children is scored in parts."""


class Source(NamedTuple):
    """A word or name in a field. Without `text`, the part of the view `field` that is no single word's."""

    field: str
    text: str | None


@dataclass(frozen=True)
class Shares:
    sources: list[Source]
    matrix: csr_array
    """sources × features. Its rows add up to the document's row."""

    @classmethod
    def of(cls, document: Document, channel: Channel, row: csr_array) -> Self:
        sources: list[Source] = []
        blocks = []
        for name, view in channel.views.items():
            columns = channel.columns(name)
            inside = (row.indices >= columns.start) & (row.indices < columns.stop)
            counts = _count_pieces(document, view)
            rows, features, values = _split(
                view, counts, row.indices[inside] - columns.start, row.data[inside]
            )
            sources += [*counts, Source(name, None)]
            indptr = np.searchsorted(rows, np.arange(len(counts) + 2))
            stored = values.astype(np.float32), features + columns.start, indptr
            blocks.append(csr_array(stored, shape=(len(counts) + 1, row.shape[1])))
        return cls(sources, vstack(blocks, format="csr"))

    def pushes(self, weights: NodeWeights, parent: int, children: list[int]) -> np.ndarray:
        """(sources, children): what each adds to the margins of the parent's children at these positions."""
        unbiased = replace(weights, biases=np.zeros_like(weights.biases))
        n_children = weights.first_edge[parent + 1] - weights.first_edge[parent]
        n_parts = min(1 + len(self.sources) * n_children // MOST_MARGINS, len(self.sources))
        parts = []
        for rows in np.array_split(np.arange(len(self.sources)), n_parts):
            margins = unbiased.margins(self.matrix, rows, np.full_like(rows, parent), np.zeros_like(rows))
            parts.append(margins.reshape(len(rows), n_children)[:, children])
        return np.concatenate(parts, dtype=float)


def _count_pieces(document: Document, view: View) -> dict[Source, int]:
    # An encoder's features belong to the text as a whole: every piece would have all of them.
    if view.settings.kind == "encoder":
        return {}
    return {
        Source(field, piece): count
        for field in view.settings.fields
        if field in document.fields
        for piece, count in Counter(view.pieces(document.fields[field])).items()
    }


def _split(
    view: View, counts: dict[Source, int], features: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each feature goes to the pieces that have it, by how often they occur, or else to one last row."""
    if not (counts and len(features)):
        return np.full(len(features), len(counts)), features, values
    order = np.argsort(features)
    features, values = features[order], values[order]
    own = view.transform([source.text or "" for source in counts])
    at = np.searchsorted(features, own.indices).clip(max=len(features) - 1)
    is_shared = features[at] == own.indices
    rows, at = entry_rows(own)[is_shared], at[is_shared]
    claims = np.fromiter(counts.values(), float)[rows]
    totals = np.bincount(at, claims, len(features))
    unclaimed = np.flatnonzero(totals == 0)
    return (
        np.append(rows, np.full(len(unclaimed), len(counts))),
        features[np.append(at, unclaimed)],
        np.append(values[at] * claims / totals[at], values[unclaimed]),
    )
