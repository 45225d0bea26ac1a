"""Sublinear TF-IDF over hashed terms: the compiled views."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import ClassVar, Self

import numpy as np
from scipy.sparse import csr_array

from germeval.compute.kernels import kernel
from germeval.compute.simd import prefetch
from germeval.compute.tasks import Runner, batches
from germeval.documents import split_names
from germeval.features.language import stemmer, stop_list
from germeval.features.terms import (
    NGRAMS,
    PREFIXES,
    TAG_MASK,
    WORDS,
    hash_pairs,
    hash_spans,
    hash_terms,
    split_words,
)
from germeval.matrices import sparse_rows
from germeval.recipe import ViewSettings

_MODES = {"words": WORDS, "characters": NGRAMS, "names": WORDS, "pairs": WORDS, "prefixes": PREFIXES}
_PUNCTUATION = re.compile(r"[^\w\n]|_")
_SLOT_SHIFT = np.uint64(36)


@dataclass(frozen=True)
class TermView:
    """Columns are in falling order of document frequency, so that the busy ones share cache lines."""

    kind: ClassVar[str] = "terms"

    settings: ViewSettings
    language: str
    hashes: np.ndarray
    idf: np.ndarray
    unknown_idf: float
    """A term with no column still counts in a vector's length. Otherwise a training document, whose
    rare terms are all known, would look different from a new one, and calibration would suffer."""
    splits_scripts: bool = False
    """Whether scripts without spaces are cut into pieces, and ı and ς are folded. Older models do neither."""
    stop_words: frozenset[str] = frozenset()

    @classmethod
    def fit(cls, texts: Sequence[str], settings: ViewSettings, language: str, runner: Runner) -> Self:
        splits = settings.kind in ("words", "characters", "pairs")
        stopped = stop_list(language) if settings.stop_words else frozenset()
        job = settings, language, splits, stopped
        counted = list(runner.map(_count_documents, job, batches(texts, len)))
        hashes, frequency = _sum_counts(np.concatenate(counted))
        usable = np.flatnonzero(frequency >= min(settings.min_df, len(texts)))
        order = usable[np.argsort(-frequency[usable], kind="stable")[: settings.max_features]]
        idf = np.log((1 + len(texts)) / (1 + frequency[order])) + 1
        return cls(
            settings,
            language,
            hashes[order],
            idf.astype(np.float32),
            np.log((1 + len(texts)) / 2) + 1,
            splits,
            stopped,
        )

    @property
    def n_features(self) -> int:
        return len(self.hashes)

    @cached_property
    def _table(self) -> np.ndarray:
        table = np.zeros(1 << (3 * self.n_features).bit_length(), np.uint64)
        _fill_table(table, self.hashes)
        return table

    def transform(self, texts: Sequence[str]) -> csr_array:
        hashes, starts = _terms(texts, self.settings, self.language, self.splits_scripts, self.stop_words)
        length = self.settings.weight**0.5
        indptr, columns, values = _weigh(hashes, starts, self._table, self.idf, self.unknown_idf, length)
        if self.settings.max_terms:
            _keep_heaviest(indptr, columns, values, self.settings.max_terms)
        end = indptr[-1]
        return sparse_rows(values[:end], columns[:end].view(np.int32), indptr, len(self.hashes))

    def pieces(self, text: str) -> list[str]:
        """The parts of a text that a person would recognise, and whose terms make up its vector."""
        if self.settings.kind == "names":
            return split_names(text)
        if self.settings.kind == "prefixes":
            return text.splitlines()
        return split_words(text)


def _terms(
    texts: Sequence[str], settings: ViewSettings, language: str, splits_scripts: bool, stopped: frozenset[str]
) -> tuple[np.ndarray, np.ndarray]:
    if settings.kind == "names":
        texts = list(map(_names_as_words, texts))
    elif settings.kind == "prefixes":
        texts = [_as_one_word(text) for text in texts]
    elif settings.stem or settings.stop_words:
        stem = stemmer(language) if settings.stem else str
        words = (map(str.lower, split_words(text)) for text in texts)
        texts = [" ".join(stem(word) for word in text if word not in stopped) for text in words]
    if settings.kind == "spans":
        return hash_spans(texts, settings.lengths)
    terms = hash_terms(texts, _MODES[settings.kind], settings.lengths, splits_scripts=splits_scripts)
    return hash_pairs(*terms, settings.lengths[1]) if settings.kind == "pairs" else terms


@lru_cache(1 << 16)
def _names_as_words(text: str) -> str:
    """Remembered, as several channels and models read the same authors."""
    return _as_one_word("\n".join(split_names(text)))


def _as_one_word(lines: str) -> str:
    """Each line without its spaces and punctuation."""
    joined = lines.replace(" ", "")
    return joined if joined.isalnum() else _PUNCTUATION.sub("", joined)


def _count_documents(
    shared: tuple[ViewSettings, str, bool, frozenset[str]], texts: Sequence[str]
) -> np.ndarray:
    """Each distinct term of the texts, tagged with the number of texts that hold it."""
    hashes, starts = _terms(texts, *shared)
    pairs = hashes | np.repeat(np.arange(len(texts), dtype=np.uint64), np.diff(starts))
    pairs.sort()
    terms = pairs[_run_starts(pairs)] & ~TAG_MASK
    first = _run_starts(terms)
    return terms[first] | np.diff(first, append=len(terms)).astype(np.uint64)


def _sum_counts(tagged: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    tagged.sort()
    terms = tagged & ~TAG_MASK
    first = _run_starts(terms)
    return terms[first], np.add.reduceat((tagged & TAG_MASK).view(np.int64), first)


def _run_starts(ordered: np.ndarray) -> np.ndarray:
    is_new = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    return np.flatnonzero(is_new)


@kernel
def _fill_table(table: np.ndarray, hashes: np.ndarray) -> None:
    """Open addressing. A slot holds a hash tagged with its column + 1, or 0."""
    last = np.uint64(len(table) - 1)
    for column in range(len(hashes)):
        slot = (hashes[column] >> _SLOT_SHIFT) & last
        while table[slot] != 0:
            slot = (slot + np.uint64(1)) & last
        table[slot] = hashes[column] | np.uint64(column + 1)


@kernel
def _weigh(
    hashes: np.ndarray,
    starts: np.ndarray,
    table: np.ndarray,
    idf: np.ndarray,
    unknown_idf: float,
    length: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The arrays of the matrix. The last two have spare room."""
    indptr, counts = np.zeros(len(starts), np.int32), np.zeros(len(idf), np.uint16)
    columns, values = np.empty(len(hashes) + 1, np.uint32), np.empty(len(hashes) + 1, np.float32)
    last = np.uint64(len(table) - 1)
    end = 0
    for text in range(len(starts) - 1):
        begin, squares = end, 0.0
        for at in range(starts[text], starts[text + 1]):
            term, coming = hashes[np.uint64(at)], hashes[np.uint64(min(at + 12, len(hashes) - 1))]
            prefetch(table, (coming >> _SLOT_SHIFT) & last)
            slot = (term >> _SLOT_SHIFT) & last
            while table[slot] != 0 and table[slot] & ~TAG_MASK != term:
                slot = (slot + np.uint64(1)) & last
            if table[slot] == 0:
                squares += unknown_idf * unknown_idf
                continue
            column = (table[slot] & TAG_MASK) - np.uint64(1)
            columns[np.uint64(end)] = column
            end += counts[column] == 0
            counts[column] += counts[column] < 65535
        for at in range(begin, end):
            known = columns[np.uint64(at)]
            value = idf[known]
            if counts[known] > 1:
                value *= np.float32(1) + np.log(np.float32(counts[known]))
            counts[known] = 0
            values[np.uint64(at)] = value
            squares += value * value
        scale = np.float32(length / np.sqrt(squares))
        for at in range(begin, end):
            values[np.uint64(at)] *= scale
        indptr[text + 1] = end
    return indptr, columns, values


@kernel
def _keep_heaviest(indptr: np.ndarray, columns: np.ndarray, values: np.ndarray, most: int) -> None:
    """Shorten the rows in place. Each keeps its length as a vector, which says how much of it is known.

    The terms that go are the common ones, which cost the classifiers most and tell them least.
    """
    start = end = np.uint64(0)
    for text in range(len(indptr) - 1):
        begin, stop = end, np.uint64(indptr[text + 1])
        wanted, squares = max(most, int(np.int64(stop - start)) // 4), np.float32(0)
        for at in range(start, stop):
            squares += values[at] * values[at]
        # Bisection counts in SIMD, where selecting would mispredict a branch for every other term.
        low, high = np.float32(0), np.sqrt(squares / np.float32(wanted))
        for _ in range(8 if stop - start > wanted else 0):
            middle, n_above = (low + high) / np.float32(2), np.int32(0)
            for at in range(start, stop):
                n_above = np.int32(n_above + (values[at] >= middle))
            low, high = (middle, high) if n_above >= wanted else (low, middle)
        for at in range(start, stop):
            columns[end], values[end] = columns[at], values[at]
            end += np.uint64(values[at] >= low)
        kept = np.float32(0)
        for at in range(begin, end):
            kept += values[at] * values[at]
        scale = np.sqrt(squares / kept)
        for at in range(begin, end):
            values[at] *= scale
        start, indptr[text + 1] = stop, end
