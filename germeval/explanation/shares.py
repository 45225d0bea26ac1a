"""Sharing the features of documents out among their words, so that a linear margin splits into parts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from germeval.documents import Document
from germeval.features.channels import Channel, View
from germeval.matrices import entry_rows, keep_entries


@dataclass(frozen=True)
class Shares:
    """One view of a batch, by its pieces: each distinct word or name in each field of each document."""

    texts: list[str]
    fields: list[str]
    rows: np.ndarray
    """(pieces): the document of each, in rising order."""
    matrix: csr_array
    """pieces × the channel's features."""
    rest: csr_array
    """documents × the channel's features: what belongs to no single piece."""

    @classmethod
    def of(cls, documents: Sequence[Document], channel: Channel, name: str, whole: csr_array) -> Self:
        """A feature in the channel's matrix `whole` goes to the pieces with it, by how often they occur."""
        view, columns = channel.views[name], channel.columns(name)
        whole = keep_entries(whole, (whole.indices >= columns.start) & (whole.indices < columns.stop))
        texts, fields, rows, counts = _count_pieces(documents, view)
        if not (texts and whole.nnz):
            return cls(texts, fields, rows, csr_array((len(texts), whole.shape[1]), dtype=np.float32), whole)
        own, width = view.transform(texts), np.int64(whole.shape[1])
        pieces, features = entry_rows(own), own.indices + columns.start
        keys, wanted = entry_rows(whole) * width + whole.indices, rows[pieces] * width + features
        order = np.argsort(keys)
        at = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
        is_shared = keys[at] == wanted
        pieces, at = pieces[is_shared], at[is_shared]
        totals = np.bincount(at, counts[pieces], len(keys))
        values = (whole.data[at] * counts[pieces] / totals[at]).astype(np.float32)
        stored = values, features[is_shared], np.searchsorted(pieces, np.arange(len(texts) + 1))
        return cls(
            texts, fields, rows, csr_array(stored, (len(texts), width)), keep_entries(whole, totals == 0)
        )


def _count_pieces(
    documents: Sequence[Document], view: View
) -> tuple[list[str], list[str], np.ndarray, np.ndarray]:
    """The text, the field, the document and the number of occurrences of each."""
    texts: list[str] = []
    fields: list[str] = []
    counts: list[int] = []
    ends = [0]
    for document in documents:
        for field in view.settings.fields:
            if field in document.fields:
                found = Counter(view.pieces(document.fields[field]))
                texts += found
                counts += found.values()
                fields += [field] * len(found)
        ends.append(len(texts))
    return texts, fields, np.repeat(np.arange(len(documents)), np.diff(ends)), np.array(counts, float)
