"""A channel: views side by side in one matrix, which has node classifiers of its own.

The title and body form one channel. Each other field forms another, so that a document which lacks
the field loses one opinion and leaves the rest as they were.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol, Self

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from germeval.compute.tasks import Runner, batches
from germeval.documents import Document
from germeval.features.dense import EncoderView
from germeval.features.reference import ReferenceView
from germeval.features.terms import Texts
from germeval.features.tfidf import TermView
from germeval.matrices import keep_entries
from germeval.recipe import TEXT_CHANNEL, ViewSettings


class View(Protocol):
    @property
    def settings(self) -> ViewSettings: ...

    @property
    def n_features(self) -> int: ...

    def transform(self, texts: Sequence[str]) -> csr_array:
        """texts × features, in float32. A row depends on its own text alone."""

    def pieces(self, text: str) -> list[str]:
        """The words or names of a text, to which an explanation credits the features."""


@dataclass(frozen=True)
class Channel:
    name: str
    views: dict[str, View]

    @property
    def is_optional(self) -> bool:
        """Whether a new document may well lack all that this channel reads."""
        return not any(view.settings.reads_text for view in self.views.values())

    def finds_fields(self, documents: Sequence[Document]) -> list[bool]:
        """Whether each document has anything that this channel reads, known to it or not."""
        names = {name for view in self.views.values() for name in view.settings.fields}
        return [not names.isdisjoint(document.fields) for document in documents]

    def columns(self, view: str) -> slice:
        """Where a view stands in the channel's matrix."""
        ends = np.cumsum([0, *(each.n_features for each in self.views.values())]).tolist()
        position = list(self.views).index(view)
        return slice(ends[position], ends[position + 1])

    def transform(self, documents: Sequence[Document], ready: Mapping[str, csr_array] = {}) -> csr_array:
        """`ready` holds the matrices of views that fitting has already made."""
        texts_of = cache(lambda fields: Texts(field_texts(documents, fields)))
        matrices = [
            ready[name] if name in ready else view.transform(texts_of(view.settings.fields))
            for name, view in self.views.items()
        ]
        return matrices[0] if len(matrices) == 1 else hstack(matrices, format="csr")


@dataclass(frozen=True)
class Batch:
    """Documents with their features."""

    documents: Sequence[Document]
    matrices: list[csr_array]
    sizes: np.ndarray
    """(documents, channels): how many of a document's features are known from other documents."""
    present: np.ndarray
    """(documents, channels): whether the channel has an opinion. It has none on an author or a publisher
    that training never saw, so those count as missing."""

    @classmethod
    def of(
        cls, documents: Sequence[Document], channels: Sequence[Channel], fitted: list[csr_array] | None = None
    ) -> Self:
        """`fitted` holds the matrices if these are the very documents that the channels were fitted on."""
        matrices = fitted or [channel.transform(documents) for channel in channels]
        sizes = np.empty((len(documents), len(channels)), np.int64)
        present = np.empty(sizes.shape, bool)
        for number, (channel, matrix) in enumerate(zip(channels, matrices, strict=True)):
            if fitted and channel.is_optional:
                is_shared = np.bincount(matrix.indices, minlength=matrix.shape[1]) > 1
                matrix = keep_entries(matrix, is_shared[matrix.indices])
            sizes[:, number] = np.diff(matrix.indptr)
            present[:, number] = sizes[:, number] if channel.is_optional else channel.finds_fields(documents)
        present[[document.is_empty for document in documents]] = False
        return cls(documents, matrices, sizes, present)

    def subset(self, rows: np.ndarray) -> "Batch":
        documents, matrices = [self.documents[i] for i in rows], [matrix[rows] for matrix in self.matrices]
        return Batch(documents, matrices, self.sizes[rows], self.present[rows])


def field_texts(documents: Sequence[Document], names: Sequence[str]) -> list[str]:
    if len(names) == 1:
        return [document.fields.get(names[0], "") for document in documents]
    return ["\n".join(filter(None, map(document.fields.get, names))) for document in documents]


def fit_channels(
    documents: Sequence[Document], views: Mapping[str, ViewSettings], language: str, runner: Runner
) -> tuple[list[Channel], list[csr_array]]:
    """The fitted channels and their matrices. A view that finds nothing in the corpus drops out."""
    fitted: dict[str, dict[str, View]] = {}
    ready: dict[str, csr_array] = {}
    for name, settings in views.items():
        texts = field_texts(documents, settings.fields) if settings.weight > 0 else []
        if not any(texts):
            continue
        view: View
        if settings.kind == "sklearn":
            view, ready[name] = ReferenceView.fit_transform(texts, settings, language)
        elif settings.kind == "encoder":
            view, ready[name] = EncoderView.fit_transform(texts, settings, runner)
        else:
            view = TermView.fit(texts, settings, language, runner)
        if view.n_features:
            channel = settings.channel or (TEXT_CHANNEL if settings.reads_text else name)
            fitted.setdefault(channel, {})[name] = view
    # The first channel guides the walk, and is the one that no document should lack.
    channels = sorted((Channel(name, of) for name, of in fitted.items()), key=lambda of: of.is_optional)
    pieces, start = [], 0
    for batch in batches(documents, Document.size):
        pieces.append((batch, {name: matrix[start : start + len(batch)] for name, matrix in ready.items()}))
        start += len(batch)
    parts = zip(*runner.map(_transform, channels, pieces, "Reading the texts"), strict=True)
    return channels, [vstack(of_channel, format="csr") for of_channel in parts]


def _transform(
    channels: list[Channel], piece: tuple[list[Document], Mapping[str, csr_array]]
) -> list[csr_array]:
    return [channel.transform(*piece) for channel in channels]
