"""What the training texts were like, in a few numbers, so that a later batch can be compared with them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np

from germeval.documents import Document
from germeval.features.terms import TAG_MASK, WORDS, hash_terms
from germeval.metrics.overlap import ratio

MOST_TEXTS = 4000
PROFILED_CHARACTERS = 1000
"""The characters of a text that are read."""
N_FUNCTION_WORDS, N_COMMON_WORDS = 100, 1000
"""The commonest words of any corpus are those of its language. The next ones are those of its subject."""
LOW_QUANTILE = 0.1


class Excerpt(NamedTuple):
    """All that a profile needs of a document."""

    opening: str
    body_length: int

    @classmethod
    def of(cls, document: Document) -> Self:
        return cls(document.text[:PROFILED_CHARACTERS], len(document.fields.get("body", "")))


class Oddities(NamedTuple):
    """For each text, whether it is odd in this way. Only the first way that applies counts."""

    short: np.ndarray
    """Its blurb is less than half as long as the training blurb at `LOW_QUANTILE`."""
    foreign: np.ndarray
    """Its share of function words is less than half the median in training."""
    unfamiliar: np.ndarray
    """Its share of common words is below that of the training text at `LOW_QUANTILE`."""


@dataclass(frozen=True, eq=False)
class TextProfile:
    """Three limits below which a text is odd, and how many of the training texts were."""

    common_words: np.ndarray
    """Hashes, the commonest first."""
    least_length: int
    least_function_share: float
    least_common_share: float
    n_texts: int
    n_odd: tuple[int, int, int] = (0, 0, 0)
    """Counts out of `n_texts`, in the order of `Oddities`."""

    @classmethod
    def fit(cls, documents: Sequence[Document]) -> Self | None:
        """From documents with or without labels. None if there are too few to split.

        One half gives the common words and the other half the limits, as a text knows its own words.
        """
        halves: tuple[list[Excerpt], list[Excerpt]] = [], []
        for document in documents[:: 1 + len(documents) // MOST_TEXTS]:
            excerpt = Excerpt.of(document)
            halves[crc32(excerpt.opening.encode(errors="replace")) % 2].append(excerpt)
        if not all(halves):
            return None
        common_words, tested = _commonest_words(halves[0]), halves[1]
        function_shares, common_shares = _shares(tested, common_words)
        lengths = [excerpt.body_length for excerpt in tested if excerpt.body_length]
        has_bodies = 2 * len(lengths) > len(tested)
        profile = cls(
            common_words,
            least_length=int(np.quantile(lengths, LOW_QUANTILE) / 2) + 1 if has_bodies else 0,
            least_function_share=float(np.median(function_shares)) / 2,
            # Among short texts the quantile may be 0, and no share could fall below that.
            least_common_share=max(float(np.quantile(common_shares, LOW_QUANTILE)), 1 / PROFILED_CHARACTERS),
            n_texts=len(tested),
        )
        n_short, n_foreign, n_unfamiliar = (
            int(odd.sum()) for odd in profile._judge(tested, function_shares, common_shares)
        )
        return replace(profile, n_odd=(n_short, n_foreign, n_unfamiliar))

    def oddities(self, excerpts: Sequence[Excerpt]) -> Oddities:
        return self._judge(excerpts, *_shares(excerpts, self.common_words))

    def _judge(
        self, excerpts: Sequence[Excerpt], function_shares: np.ndarray, common_shares: np.ndarray
    ) -> Oddities:
        short = np.array([excerpt.body_length < self.least_length for excerpt in excerpts], bool)
        foreign = ~short & (function_shares < self.least_function_share)
        return Oddities(short, foreign, ~short & ~foreign & (common_shares < self.least_common_share))


def _words(excerpts: Sequence[Excerpt]) -> tuple[np.ndarray, np.ndarray]:
    """The hash of each word, and the number of its text."""
    hashes, starts = hash_terms([each.opening for each in excerpts], WORDS, (1, 1), splits_scripts=True)
    return hashes, np.repeat(np.arange(len(excerpts)), np.diff(starts))


def _commonest_words(excerpts: Sequence[Excerpt]) -> np.ndarray:
    """By the number of texts that have them."""
    hashes, rows = _words(excerpts)
    pairs = np.sort(hashes | rows.astype(np.uint64))
    words, counts = np.unique(pairs[np.diff(pairs, prepend=~pairs[:1]) != 0] & ~TAG_MASK, return_counts=True)
    return words[np.argsort(-counts, kind="stable")[:N_COMMON_WORDS]]


def _shares(excerpts: Sequence[Excerpt], common_words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of each text's words that are function words, and of its other words that are common."""
    hashes, rows = _words(excerpts)
    order = np.argsort(common_words)
    # The last place stands for a hash above all the common ones.
    ordered, ranks = np.append(common_words[order], ~np.uint64(0)), np.append(order, N_COMMON_WORDS)
    places = ordered.searchsorted(hashes)
    is_common = ordered[places] == hashes
    is_function = is_common & (ranks[places] < N_FUNCTION_WORDS)
    n_words = np.bincount(rows, minlength=len(excerpts))
    n_function, n_common = (np.bincount(rows, found, len(excerpts)) for found in (is_function, is_common))
    return ratio(n_function, n_words), 1 - ratio(n_words - n_common, n_words - n_function)
