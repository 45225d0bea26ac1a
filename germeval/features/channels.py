"""A channel: views side by side in one matrix, which has node classifiers of its own.

The first channel reads the text alone. Each other field forms a channel too, so that a document which lacks
the field loses that channel's margins and leaves the rest as they were.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from germeval.choices import Choices
from germeval.compute.kernels import kernel, kernel_arrays, side_by_side
from germeval.compute.tasks import Runner, batches
from germeval.documents import TEXT_FIELDS, Document
from germeval.features.dense import EncoderView
from germeval.features.lacks import lacks_of
from germeval.features.reference import ReferenceView
from germeval.features.texts import FieldTexts
from germeval.features.tfidf import TermView
from germeval.features.vectors import VectorView
from germeval.matrices import row_lengths
from germeval.recipe import TEXT_CHANNEL, ViewSettings

LEAST_KNOWN, LEAST_COVERAGE = 5, 0.1
"""A text that reaches neither counts as none: a few letters of "tbd" may be known by chance."""
FEW_BODIES = 0.1
"""A share of the training documents."""


class View(Protocol):
    @property
    def settings(self) -> ViewSettings: ...

    @property
    def n_features(self) -> int: ...

    def transform(self, texts: Sequence[str]) -> csr_array:
        """texts × features, in float32. A row depends on its own text alone."""

    def pieces(self, text: str) -> list[str]:
        """The words or names of a text, to which an explanation credits the features."""


def is_dense(view: View) -> bool:
    return isinstance(view, EncoderView) or (isinstance(view, VectorView) and view.whitening is not None)


@dataclass(frozen=True)
class Channel:
    name: str
    views: dict[str, View]
    least_known: int = LEAST_KNOWN
    """In the first channel: a text with so many known features has something to go by."""
    reads_body_apart: bool = False
    """Where training saw bare titles, a blurb would drown the title. It then adds a vector of its own."""

    @cached_property
    def fields(self) -> frozenset[str]:
        return frozenset(name for view in self.views.values() for name in view.settings.fields)

    @cached_property
    def is_optional(self) -> bool:
        """Whether a new document may well lack all that this channel reads."""
        return self.fields.isdisjoint(TEXT_FIELDS)

    @property
    def reads_only_text(self) -> bool:
        return all(view.settings.reads_text for view in self.views.values())

    @property
    def n_features(self) -> int:
        return sum(view.n_features for view in self.views.values())

    def columns(self, view: str) -> slice:
        """Where a view stands in the channel's matrix."""
        ends = np.cumsum([0, *(each.n_features for each in self.views.values())]).tolist()
        position = list(self.views).index(view)
        return slice(ends[position], ends[position + 1])

    def transform(self, documents: Sequence[Document]) -> csr_array:
        return transform_channels([self], documents)[0]


def metadata_fields(channels: Sequence[Channel]) -> frozenset[str]:
    return frozenset().union(*[channel.fields for channel in channels if channel.is_optional])


def transform_channels(channels: Sequence[Channel], documents: Sequence[Document]) -> list[csr_array]:
    """A matrix for each."""
    return _matrices(channels, FieldTexts(documents), {})


def _matrices(
    channels: Sequence[Channel], texts: FieldTexts, ready: Mapping[str, csr_array]
) -> list[csr_array]:
    """`ready` holds the matrices of views that fitting has already made."""
    made: dict[str, tuple[csr_array, float]] = {}
    matrices = []
    for channel in channels:
        parts, factors = [], []
        for name, view in channel.views.items():
            settings = view.settings
            if name not in made:  # A view that is in several channels differs only in its weight.
                matrix = ready[name] if name in ready else _view_matrix(view, texts, channel.reads_body_apart)
                made[name] = matrix, settings.weight
            parts.append(made[name][0])
            factors.append((settings.weight / made[name][1]) ** 0.5)
        matrices.append(side_by_side(parts, factors))
    return matrices


def _view_matrix(view: View, texts: FieldTexts, reads_body_apart: bool) -> csr_array:
    fields = view.settings.fields
    if not (reads_body_apart and isinstance(view, TermView) and "body" in fields and len(fields) > 1):
        return view.transform(texts[fields])
    others = view.transform(texts[tuple(name for name in fields if name != "body")])
    # SciPy's sum is in an order that depends on the whole batch, and later sums would round accordingly.
    return (others + view.transform(texts[("body",)])).sorted_indices()


@dataclass(frozen=True)
class Batch:
    """Documents with their features."""

    documents: Sequence[Document]
    matrices: list[csr_array]
    n_known: np.ndarray
    """(documents, channels): how many of a document's features are known from training."""
    n_known_terms: np.ndarray
    """(documents): the same in the first view of the first channel, which reads the whole text."""
    coverage: np.ndarray
    """(documents): the share of that view's squared length that lies in known features."""
    present: np.ndarray
    """(documents, channels): whether the channel has anything to go by. An author, a publisher or a whole
    text that training never saw counts as missing."""
    is_known: np.ndarray
    """(documents): whether any channel is present."""
    lacks: np.ndarray
    """(documents): the `Lack` of each."""
    texts: FieldTexts
    choices: Choices | None = None
    """Where the documents' own labels stand: what those leave open."""

    @classmethod
    def of(
        cls,
        documents: Sequence[Document],
        channels: Sequence[Channel],
        matrices: list[csr_array] | None = None,
    ) -> Self:
        texts = FieldTexts(documents)
        matrices = matrices or _matrices(channels, texts, {})
        n_known = np.zeros((len(documents), len(channels)), np.int64)
        for number, matrix in enumerate(matrices):
            n_known[:, number] = row_lengths(matrix)
        present, coverage = n_known > 0, np.zeros(len(documents))
        n_known_terms = np.zeros(len(documents), np.int64)
        if channels:
            first = next(iter(channels[0].views.values()))
            _measure_rows(*kernel_arrays(matrices[0]), first.n_features, n_known_terms, coverage)
            coverage /= first.settings.weight
            has_text = (n_known[:, 0] >= channels[0].least_known) | (coverage >= LEAST_COVERAGE)
            for number, channel in enumerate(channels):
                if not channel.is_optional:
                    present[:, number] = has_text
            if channels[0].reads_body_apart:
                _count_titles_alone(documents, channels, n_known)
        lacks = lacks_of(documents, metadata_fields(channels))
        if empty := [row for row, document in enumerate(documents) if document.is_empty]:
            present[empty] = False
        is_known = present.sum(axis=1) > 0
        return cls(documents, matrices, n_known, n_known_terms, coverage, present, is_known, lacks, texts)

    def subset(self, rows: np.ndarray) -> Self:
        documents = [self.documents[row] for row in rows.tolist()]
        return type(self)(
            documents,
            [matrix[rows] for matrix in self.matrices],
            self.n_known[rows],
            self.n_known_terms[rows],
            self.coverage[rows],
            self.present[rows],
            self.is_known[rows],
            self.lacks[rows],
            FieldTexts(documents),
        )


def _count_titles_alone(
    documents: Sequence[Document], channels: Sequence[Channel], n_known: np.ndarray
) -> None:
    """Leave the body of a document with a title out of `n_known`.

    A stacker that saw bare titles would take it for an absurdly long one, and lower all its probabilities.
    """
    rows = [row for row, document in enumerate(documents) if {"title", "body"} <= document.fields.keys()]
    if not rows:
        return
    bare = [Document("", {**documents[row].fields, "body": ""}) for row in rows]
    for number, channel in enumerate(channels):
        if "body" in channel.fields and all(isinstance(view, TermView) for view in channel.views.values()):
            n_known[rows, number] = row_lengths(channel.transform(bare))


@kernel
def _measure_rows(
    indptr: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    n_columns: int,
    counts: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Count each row's entries in the first `n_columns` columns, and sum their squares."""
    for row in range(len(sums)):
        count, total = 0, np.float32(0)
        for at in range(indptr[row], indptr[row + 1]):
            total += values[at] * values[at] * np.float32(columns[at] < n_columns)
            count += columns[at] < n_columns
        counts[row], sums[row] = count, total


def fit_channels(
    documents: Sequence[Document], views: Mapping[str, ViewSettings], language: str, runner: Runner
) -> tuple[list[Channel], list[csr_array]]:
    """The fitted channels and their matrices. A view that finds nothing in the corpus drops out."""
    fitted: dict[str, dict[str, View]] = {}
    ready: dict[str, csr_array] = {}
    all_texts = FieldTexts(documents)
    for name, settings in views.items():
        texts = list(all_texts[settings.fields]) if settings.weight > 0 else []
        if not any(texts):
            continue
        view: View
        if settings.kind == "sklearn":
            view, ready[name] = ReferenceView.fit_transform(texts, settings, language)
        elif settings.kind == "encoder":
            view, ready[name] = EncoderView.fit_transform(texts, settings, runner)
        elif settings.kind == "vectors":
            view = VectorView.fit(texts, settings)
        else:
            view = TermView.fit(texts, settings, language, runner)
        if view.n_features:
            channel = settings.channel or (TEXT_CHANNEL if settings.reads_text else name)
            fitted.setdefault(channel, {})[name] = view
    for name, view in [entry for of_channel in fitted.values() for entry in of_channel.items()]:
        for channel, weight in view.settings.also_in.items():
            if weight and channel in fitted and isinstance(view, TermView):
                copied = view.settings.model_copy(
                    update={"weight": weight, "votes": 0, "embedded": 0, "pooled": 0, "also_in": {}}
                )
                fitted[channel].setdefault(name, replace(view, settings=copied))
    # The first channel guides the walk, and is the one that no document should lack.
    has_few_bodies = sum(map(bool, all_texts[("body",)])) < FEW_BODIES * len(documents)
    channels = [Channel(name, views, reads_body_apart=has_few_bodies) for name, views in fitted.items()]
    channels.sort(key=lambda of: (of.is_optional, not of.reads_only_text, of.name != TEXT_CHANNEL))
    pieces, start = [], 0
    for batch in batches(documents, Document.size):
        pieces.append((batch, {name: matrix[start : start + len(batch)] for name, matrix in ready.items()}))
        start += len(batch)
    parts = zip(*runner.map(_transform, channels, pieces, "Reading the texts"), strict=True)
    matrices = [vstack(of_channel, format="csr") for of_channel in parts]
    if channels:
        # Where the training texts have only a few terms, fewer known ones must do.
        usual = np.median(np.diff(matrices[0].indptr))
        channels[0] = replace(channels[0], least_known=int(np.clip(np.ceil(usual / 3), 1, LEAST_KNOWN)))
    return channels, matrices


def _transform(
    channels: list[Channel], piece: tuple[list[Document], Mapping[str, csr_array]]
) -> list[csr_array]:
    return _matrices(channels, FieldTexts(piece[0]), piece[1])
