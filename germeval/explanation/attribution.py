"""What a margin is made of: the bias, each field, and the words that push it most."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.lcn.weights import NodeWeights
from germeval.compute.tasks import batches
from germeval.documents import Document
from germeval.explanation.shares import Shares
from germeval.features.channels import Channel
from germeval.matrices import runs

MOST_CONTRIBUTIONS = 200_000
"""How many contributions of a word to a margin are held in memory at once."""


@dataclass(frozen=True)
class Word:
    text: str
    """A word, a name or a number, as the document first spells it."""
    field: str
    """Where it first stands."""
    weight: float


class Attribution(NamedTuple):
    """The fields of `Step` from its margin on."""

    margin: float
    bias: float
    words_for: list[Word]
    words_against: list[Word]
    other_words: float
    fields: dict[str, float]
    whole_text: float


class Classifiers(NamedTuple):
    """Those of one channel, and what they see of a batch."""

    channel: Channel
    weights: NodeWeights
    matrix: csr_array
    present: np.ndarray
    """(documents): whether they have an opinion."""


class Attributor:
    """The words of a batch. A word is all the pieces of one document that differ at most in letter case."""

    def __init__(self, documents: Sequence[Document], classifiers: Sequence[Classifiers]) -> None:
        self._classifiers = classifiers
        self._views = [
            (Shares.of(documents, classifier.channel, name, classifier.matrix), classifier)
            for classifier in classifiers
            for name in classifier.channel.views
        ]
        shares = [view for view, _ in self._views]
        self._texts = list(chain.from_iterable(view.texts for view in shares))
        self._field_names, self._field_of = _numbered(
            list(chain.from_iterable(view.fields for view in shares))
        )
        _, spellings = _numbered(list(map(str.lower, self._texts)))
        rows = np.concatenate([view.rows for view in shares])
        keys = rows * len(spellings) + spellings
        _, self._first_piece, self._word_of = np.unique(keys, return_index=True, return_inverse=True)
        self._first_word = np.searchsorted(rows[self._first_piece], np.arange(len(documents) + 1))

    def attributions(self, rows: np.ndarray, edges: np.ndarray, n_words: int) -> Iterator[Attribution]:
        """For the margin of each of these documents on the edge beside it."""
        sizes = np.diff(self._first_word)[rows].tolist()
        for part in batches(range(len(rows)), sizes.__getitem__, len(rows), MOST_CONTRIBUTIONS):
            yield from self._attributions(rows[part], edges[part], n_words)

    def _attributions(self, rows: np.ndarray, edges: np.ndarray, n_words: int) -> Iterator[Attribution]:
        visits, pieces, contributions = self._contributions(rows, edges)
        n_fields = len(self._field_names)
        cells, shape = visits * n_fields + self._field_of[pieces], (len(rows), n_fields)
        by_field = np.bincount(cells, contributions, len(rows) * n_fields).reshape(shape).tolist()
        has_field = np.bincount(cells, minlength=len(rows) * n_fields).reshape(shape).tolist()
        biases = sum(
            classifier.weights.biases[0, edges].astype(float) * classifier.present[rows]
            for classifier in self._classifiers
        )
        rests = sum(
            classifier.weights.contributions(shares.rest, rows, edges) * classifier.present[rows]
            for shares, classifier in self._views
        )
        listed = self._strongest(rows, visits, pieces, contributions, n_words)
        parts = np.ravel(biases).tolist(), listed, by_field, has_field, np.ravel(rests).tolist()
        for bias, (in_favour, against), sums, has, rest in zip(*parts, strict=True):
            fields: dict[str, float] = dict(compress(zip(self._field_names, sums, strict=True), has))
            of_words = sum(fields.values(), 0.0)
            others = of_words - sum([word.weight for word in in_favour + against])
            yield Attribution(bias + of_words + rest, bias, in_favour, against, others, fields, rest)

    def _contributions(self, rows: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each visit to an edge with each piece of its document, and what the piece adds to the margin."""
        found, first_piece = [], 0
        for shares, classifier in self._views:
            starts = np.searchsorted(shares.rows, rows)
            counts = (np.searchsorted(shares.rows, rows + 1) - starts) * classifier.present[rows]
            visits, pieces = np.repeat(np.arange(len(rows)), counts), runs(starts, counts)
            found.append(
                (
                    visits,
                    pieces + first_piece,
                    classifier.weights.contributions(shares.matrix, pieces, edges[visits]),
                )
            )
            first_piece += len(shares.texts)
        return tuple(map(np.concatenate, zip(*found, strict=True)))

    def _strongest(
        self,
        rows: np.ndarray,
        visits: np.ndarray,
        pieces: np.ndarray,
        contributions: np.ndarray,
        n_words: int,
    ) -> Iterator[tuple[list[Word], list[Word]]]:
        """For each visit, the words for and the words against."""
        first_words = self._first_word[rows]
        counts = self._first_word[rows + 1] - first_words
        ends = np.cumsum(counts)
        starts = ends - counts
        weights = np.bincount((starts - first_words)[visits] + self._word_of[pieces], contributions, ends[-1])
        firsts = self._first_piece[runs(first_words, counts)]
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            ranked = start + np.lexsort((firsts[start:end], weights[start:end]))
            highest, lowest = ranked[::-1][:n_words], ranked[:n_words]
            in_favour, against = highest[weights[highest] > 0], lowest[weights[lowest] < 0]
            yield (
                self._words(firsts[in_favour], weights[in_favour]),
                self._words(firsts[against], weights[against]),
            )

    def _words(self, pieces: np.ndarray, weights: np.ndarray) -> list[Word]:
        found = zip(pieces.tolist(), self._field_of[pieces].tolist(), weights.tolist(), strict=True)
        return [Word(self._texts[piece], self._field_names[field], weight) for piece, field, weight in found]


def _numbered(texts: list[str]) -> tuple[list[str], np.ndarray]:
    """The distinct texts, and the number among them of each text."""
    numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, texts), np.int64, len(texts))
