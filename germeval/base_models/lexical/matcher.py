"""Names as evidence: which of them a document holds, and how often each was right in training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

import numpy as np

from germeval.base_models.lcn.candidates import Candidates
from germeval.base_models.lcn.walk import Suggestions
from germeval.base_models.lexical.names import Matches, NameIndex
from germeval.base_models.lexical.stems import EXACT, StemTable
from germeval.base_models.protocol import BaseModel, Evidence, Fold, Inputs, TrainingData
from germeval.compute.kernels import best_in_rows, kernel
from germeval.compute.tasks import Runner, batches
from germeval.corpus import Corpus
from germeval.documents import Document
from germeval.features.channels import Batch, Channel, field_texts
from germeval.matrices import LabelSets, row_entries
from germeval.taxonomy import Taxonomy

PARTS = {"title": ("title", "subtitle"), "body": ("body",)}
"""The parts of a document that are searched separately, each with its fields."""
PRIOR_MATCHES = 2.0
"""A name's precision in training is smoothed with this many matches at the mean precision of all names."""
LEAST_TRUST, MOST_SUGGESTED = 0.015, 15
"""A match makes its label a candidate if it has the least trust, and is among the part's most trusted.
An exact match in a short text needs no least trust."""
SHORT_TEXT = 30
"""Words."""


class MatchInput(IntEnum):
    """The stacker's inputs for each part. A stored model knows them by name, so none may change."""

    QUALITY = 0
    """This and the next seven are of the label's most trusted name that was found, or else 0."""
    TRUST = 1
    LOG_TRUST = 2
    TRAINING_MATCHES = 3
    COUNT = 4
    EARLINESS = 5
    SHARE_OF_TEXT = 6
    IS_NESTED = 7
    SHARE_OF_NAME = 8
    """The most of any name's letters that lie in words which were found, wherever they stand."""
    USUALLY_NAMED = 9
    """The share of the label's training documents that hold its commonest name."""
    TOTAL_TRUST = 10
    """Of all names in the text."""
    TRUST_BELOW = 11
    """The highest of the label and its descendants. No label can be more probable than its parent."""


@dataclass(frozen=True)
class NameMatcher(BaseModel):
    key = "matcher"

    index: NameIndex
    lineage: LabelSets
    label_counts: np.ndarray
    """(folds, labels). Fold 0 is the one that predicts."""
    n_matches: np.ndarray
    """(folds, parts, names, qualities): the training documents that hold the name."""
    n_right: np.ndarray
    """Those of them that have its label."""

    @classmethod
    def fit(cls, data: TrainingData) -> Self | None:
        return cls.count(data.corpus, data.train_masks, data.runner) if data.recipe.names.matches else None

    @classmethod
    def count(cls, corpus: Corpus, train_mask: np.ndarray, runner: Runner) -> Self | None:
        """One search serves every fold of `train_mask`. None if the labels have no names."""
        if (index := NameIndex.of(corpus.taxonomy)) is None:
            return None
        shape = train_mask.shape[1], len(PARTS), len(index.labels), EXACT
        n_matches, n_right, first = np.zeros(shape, np.int32), np.zeros(shape, np.int32), 0
        for found in runner.map(_find, index, batches(corpus.documents, Document.size), "Matching names"):
            for part, matches in enumerate(found):
                rows = first + matches.rows
                labels = index.labels[matches.names]
                is_right, is_unknown = (
                    of[rows, labels] if len(rows) else np.zeros(0, bool)
                    for of in (corpus.truth, corpus.unknown)
                )
                for fold, seen in enumerate(train_mask[rows].T & ~is_unknown):
                    for counts, own in ((n_matches, seen), (n_right, seen & is_right)):
                        np.add.at(
                            counts[fold, part], (matches.names[own], matches.qualities[own] - 1), np.int32(1)
                        )
            first += len(found[0].starts) - 1
        label_counts = np.stack([corpus.truth[seen].sum(axis=0) for seen in train_mask.T])
        return cls(index, corpus.taxonomy.lineage, label_counts, n_matches, n_right)

    @property
    def input_names(self) -> list[str]:
        return [f"matches.{part}.{of.name.lower()}" for part in PARTS for of in MatchInput]

    def for_fold(self, fold: Fold) -> Self:
        return self.only(fold.number)

    def final(self) -> Self:
        return self.only(0)

    def only(self, fold: int) -> Self:
        """With this one as fold 0, and no other."""
        counts = {name: getattr(self, name)[[fold]] for name in ("label_counts", "n_matches", "n_right")}
        return replace(self, **counts)

    def without_examples_of(self, is_hidden: np.ndarray) -> Self:
        is_kept = ~is_hidden[self.index.labels, None]
        n_matches = self.n_matches - self.n_right * ~is_kept
        return replace(
            self,
            label_counts=self.label_counts * ~is_hidden,
            n_matches=n_matches,
            n_right=self.n_right * is_kept,
        )

    def predict(self, batch: Batch) -> "NameMatches":
        return NameMatches(self, batch.is_known, _find(self.index, batch.documents))

    def state(self) -> dict[str, Any]:
        return vars(self.index.table) | vars(self.index) | vars(self)

    @classmethod
    def restore(cls, stored: Any, taxonomy: Taxonomy, channels: Sequence[Channel]) -> Self:
        table = StemTable(stored.slots, stored.n_stems)
        index = NameIndex(
            table, stored.labels, stored.first_word, stored.stems, stored.hashes, stored.lengths
        )
        return cls(index, taxonomy.lineage, stored.label_counts, stored.n_matches, stored.n_right)

    @cached_property
    def trust(self) -> np.ndarray:
        """As `n_matches`: the smoothed precision of each name. One that training never met has the mean."""
        rates = self.n_right / self.n_matches.clip(1)
        usual = (rates.sum(axis=2, keepdims=True) + 0.3) / (
            (self.n_matches > 0).sum(axis=2, keepdims=True) + 1
        )
        return ((self.n_right + PRIOR_MATCHES * usual) / (self.n_matches + PRIOR_MATCHES)).astype(np.float32)

    @cached_property
    def usually_named(self) -> np.ndarray:
        """(folds, parts, labels)"""
        named = np.zeros((self.label_counts.shape[1], *self.n_right.shape[:2]), np.float32)
        np.maximum.at(named, self.index.labels, self.n_right.sum(axis=3, dtype=np.float32).transpose(2, 0, 1))
        return ((named.transpose(1, 2, 0) + 0.3) / (self.label_counts[:, None] + 1)).astype(
            np.float32, order="C"
        )

    @cached_property
    def first_name(self) -> np.ndarray:
        """(labels + 1): where each label's names start in the index."""
        return np.searchsorted(self.index.labels, np.arange(self.label_counts.shape[1] + 1))


@dataclass(frozen=True)
class NameMatches(Evidence):
    """The names that were found in a batch, for each of `PARTS`."""

    matcher: NameMatcher
    is_known: np.ndarray
    """(documents): whether the model knows anything else of it."""
    parts: list[Matches]

    @cached_property
    def _labels(self) -> list[np.ndarray]:
        return [self.matcher.index.labels.take(matches.names) for matches in self.parts]

    @cached_property
    def _trust(self) -> list[np.ndarray]:
        return [
            trust.take(matches.names * EXACT + matches.qualities - 1)
            for trust, matches in zip(self.matcher.trust[0], self.parts, strict=True)
        ]

    def plainly_named(self, candidates: Candidates) -> np.ndarray:
        is_named = np.zeros(len(candidates.labels) + 1, bool)
        for matches, labels in zip(self.parts, self._labels, strict=True):
            plain = np.flatnonzero(_are_plain(matches))
            is_named[candidates.find(matches.rows[plain], labels[plain])] = True
        return is_named[:-1]

    def suggest(self, beam: int) -> list[Suggestions]:
        """In a document of which nothing else is known, only a name that stands word for word counts."""
        found = []
        for matches, labels, trust in zip(self.parts, self._labels, self._trust, strict=True):
            is_trusted = _are_plain(matches) | ((trust >= LEAST_TRUST) & self.is_known[matches.rows])
            best = np.flatnonzero(best_in_rows(matches.rows, trust * is_trusted, MOST_SUGGESTED))
            found.append((matches.rows[best], labels[best]))
        return found

    def write_inputs(self, candidates: Candidates, inputs: Inputs) -> None:
        matcher, index = self.matcher, self.matcher.index
        values, first = inputs.values, inputs.column["matches.title.quality"]
        for part, (matches, trust) in enumerate(zip(self.parts, self._trust, strict=True)):
            own, found = values[:, first + part * len(MatchInput) :], matches.occurrences
            best, below = np.full(len(values), -1), np.zeros(len(values) + 1, np.float32)
            _most_trusted(candidates.find(matches.rows, self._labels[part]), trust, best)
            entries = np.flatnonzero(best >= 0)
            at, rows = best[entries], candidates.rows[entries]
            names, qualities = matches.names[at], matches.qualities[at]
            n_words = index.first_word[names + 1] - index.first_word[names]
            n_matches = matcher.n_matches[0, part, names, qualities - 1]
            columns = {
                MatchInput.QUALITY: qualities / 2,
                MatchInput.TRUST: 3 * trust[at],
                MatchInput.LOG_TRUST: np.log(trust[at] + 0.001) / 2 + 2,
                MatchInput.TRAINING_MATCHES: np.log1p(n_matches) / 3,
                MatchInput.COUNT: np.log(matches.counts[at]),
                MatchInput.EARLINESS: 2 / np.sqrt(1 + matches.positions[at]),
                MatchInput.SHARE_OF_TEXT: 2 * np.sqrt(n_words / found.n_words[rows]),
                MatchInput.IS_NESTED: matches.are_nested[at],
            }
            own[entries, : len(columns)] = np.stack(list(columns.values()), axis=1, dtype=np.float32)
            named, above = row_entries(matcher.lineage, np.arange(len(entries)), candidates.labels[entries])
            np.maximum.at(below, candidates.find(rows[named], above), trust[at[named]])
            totals = np.bincount(matches.rows, trust, len(matches.starts) - 1)
            _describe_names(
                found=(found.starts, found.stems),
                candidates=(candidates.indptr, candidates.labels),
                names=(matcher.first_name, index.first_word, index.stems, index.lengths),
                evidence=(matcher.usually_named[0, part], np.log1p(totals), 2 * np.sqrt(below)),
                found_in=np.full(index.table.n_stems, -1, np.int32),
                inputs=values,
                first=first + part * len(MatchInput),
            )


def _find(index: NameIndex, documents: Sequence[Document]) -> list[Matches]:
    return [index.find(field_texts(documents, fields)) for fields in PARTS.values()]


def _are_plain(matches: Matches) -> np.ndarray:
    return (matches.qualities == EXACT) & (matches.occurrences.n_words[matches.rows] <= SHORT_TEXT)


@kernel
def _most_trusted(entries: np.ndarray, trust: np.ndarray, best: np.ndarray) -> None:
    """For each candidate, its first match with the highest trust. `entries` holds each match's candidate."""
    for match in range(len(entries)):
        entry = entries[match]
        if entry >= 0 and (best[entry] < 0 or trust[match] > trust[best[entry]]):
            best[entry] = match


@kernel
def _describe_names(
    found: tuple[np.ndarray, np.ndarray],
    candidates: tuple[np.ndarray, np.ndarray],
    names: tuple[np.ndarray, ...],
    evidence: tuple[np.ndarray, np.ndarray, np.ndarray],
    found_in: np.ndarray,
    inputs: np.ndarray,
    first: int,
) -> None:
    """The inputs that a candidate has without a match. `found_in` holds the last row of each stem."""
    (first_found, found_stems), (indptr, labels) = found, candidates
    (first_name, first_word, stems, lengths), (usually_named, total_trust, trust_below) = names, evidence
    for row in range(len(indptr) - 1):
        for at in range(first_found[row], first_found[row + 1]):
            found_in[found_stems[at]] = row
        for entry in range(indptr[row], indptr[row + 1]):
            share = 0.0
            for name in range(first_name[labels[entry]], first_name[labels[entry] + 1]):
                n_found = n_letters = 0
                for word in range(first_word[name], first_word[name + 1]):
                    n_letters += lengths[word]
                    n_found += lengths[word] * (found_in[stems[word]] == row)
                share = max(share, n_found / n_letters)
            inputs[entry, first + MatchInput.SHARE_OF_NAME.value] = share
            inputs[entry, first + MatchInput.USUALLY_NAMED.value] = 2 * usually_named[labels[entry]]
            inputs[entry, first + MatchInput.TOTAL_TRUST.value] = total_trust[row]
            inputs[entry, first + MatchInput.TRUST_BELOW.value] = trust_below[entry]
