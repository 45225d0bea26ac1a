"""A channel: views side by side in one matrix, which has node classifiers of its own.

The title and body form one channel. Each other field forms another, so that a document which lacks
the field loses one opinion and leaves the rest as they were.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from germeval.documents import Document
from germeval.features.dense import EncoderView
from germeval.features.reference import ReferenceView
from germeval.features.tfidf import TermView
from germeval.recipe import TEXT_CHANNEL, ViewSettings
from germeval.tasks import Runner, batches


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

    def transform(self, documents: Sequence[Document]) -> csr_array:
        return _side_by_side([v.transform(view_texts(documents, v.settings)) for v in self.views.values()])


@dataclass(frozen=True)
class Batch:
    """Documents with their features."""

    documents: Sequence[Document]
    matrices: list[csr_array]
    present: np.ndarray
    """(documents, channels): whether the document has the channel's fields."""

    @classmethod
    def of(
        cls,
        documents: Sequence[Document],
        channels: Sequence[Channel],
        matrices: list[csr_array] | None = None,
    ) -> Self:
        present = np.array([channel.finds_fields(documents) for channel in channels], bool).T.copy()
        present[[document.is_empty for document in documents]] = False
        return cls(documents, matrices or [channel.transform(documents) for channel in channels], present)

    def subset(self, rows: np.ndarray) -> "Batch":
        return Batch([self.documents[i] for i in rows], [m[rows] for m in self.matrices], self.present[rows])


def view_texts(documents: Sequence[Document], settings: ViewSettings) -> list[str]:
    names = settings.fields
    if len(names) == 1:
        return [document.fields.get(names[0], "") for document in documents]
    return ["\n".join([d.fields[name] for name in names if name in d.fields]) for d in documents]


def fit_channels(
    documents: Sequence[Document], views: Mapping[str, ViewSettings], language: str, runner: Runner
) -> tuple[list[Channel], list[csr_array]]:
    """The fitted channels and their matrices. A view that finds nothing in the corpus drops out."""
    fitted: dict[str, dict[str, tuple[View, csr_array]]] = {}
    for name, settings in views.items():
        texts = view_texts(documents, settings)
        if settings.weight > 0 and any(texts):
            view, matrix = _fit_view(texts, settings, language, runner)
            if view.n_features:
                channel = settings.channel or (TEXT_CHANNEL if settings.reads_text else name)
                fitted.setdefault(channel, {})[name] = view, matrix
    channels = [Channel(name, {key: view for key, (view, _) in of.items()}) for name, of in fitted.items()]
    return channels, [_side_by_side([matrix for _, matrix in of.values()]) for of in fitted.values()]


def _fit_view(
    texts: Sequence[str], settings: ViewSettings, language: str, runner: Runner
) -> tuple[View, csr_array]:
    if settings.kind == "sklearn":
        return ReferenceView.fit_transform(texts, settings, language)
    if settings.kind == "encoder":
        return EncoderView.fit_transform(texts, settings, runner)
    view = TermView.fit(texts, settings, language, runner)
    return view, vstack(list(runner.map(TermView.transform, view, batches(texts, len))), format="csr")


def _side_by_side(matrices: list[csr_array]) -> csr_array:
    return matrices[0] if len(matrices) == 1 else hstack(matrices, format="csr")
