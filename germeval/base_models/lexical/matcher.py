"""Names as evidence: which of them a document holds, and how often each was right in training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from germeval.base_models.lcn.candidates import Candidates
from germeval.base_models.lcn.walk import Suggestions
from germeval.base_models.lexical.inputs import MatchInput, describe_matches, describe_names, weigh_matches
from germeval.base_models.lexical.names import Matches, NameIndex
from germeval.base_models.lexical.stems import EXACT, StemTable
from germeval.base_models.protocol import BaseModel, Evidence, Fold, Inputs, TrainingData
from germeval.compute.kernels import pattern_of
from germeval.compute.tasks import Runner, batches
from germeval.corpus import Corpus
from germeval.documents import Document
from germeval.features.channels import Batch, Channel
from germeval.features.texts import FieldTexts
from germeval.matrices import LabelSets
from germeval.taxonomy import Taxonomy

PARTS = {"title": ("title", "subtitle"), "body": ("body",)}
"""The parts of a document that are searched separately, each with its fields."""
_N_INPUTS = len(MatchInput)
PRIOR_MATCHES = 2.0
"""A name's precision in training is smoothed with this many matches at the mean precision of all names."""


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
        parts = []
        for fields, trust in zip(PARTS.values(), self.trust[0], strict=True):
            found = self.index.find(batch.texts[fields])
            given = found.starts, found.names, found.qualities, found.occurrences.n_words, batch.is_known
            parts.append(_Part(found, *weigh_matches(*given, self.index.labels, trust)))
        return NameMatches(self, parts)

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


class _Part(NamedTuple):
    """The matches in one of `PARTS`, with what `weigh_matches` says of them."""

    matches: Matches
    labels: np.ndarray
    trust: np.ndarray
    is_plain: np.ndarray
    suggested_rows: np.ndarray
    suggested_labels: np.ndarray


@dataclass(frozen=True)
class NameMatches(Evidence):
    """The names that were found in a batch."""

    matcher: NameMatcher
    parts: list[_Part]

    def mark_plainly_named(self, candidates: Candidates, is_named: np.ndarray) -> None:
        for part in self.parts:
            if len(plain := part.is_plain.nonzero()[0]):
                entries = candidates.find(part.matches.rows[plain], part.labels[plain])
                is_named[entries[entries >= 0]] = True

    def suggest(self, beam: int) -> list[Suggestions]:
        return [(part.suggested_rows, part.suggested_labels) for part in self.parts]

    def write_inputs(self, candidates: Candidates, inputs: Inputs) -> None:
        matcher, index, first = self.matcher, self.matcher.index, inputs.column["matches.title.quality"]
        pattern, lineage = (
            (candidates.indptr, candidates.labels),
            pattern_of(matcher.lineage),
        )
        names = matcher.first_name, index.first_word, index.stems, index.lengths
        for number, (matches, labels, trust, *_) in enumerate(self.parts):
            found, target = matches.occurrences, (inputs.values, first + number * _N_INPUTS)
            counts, usually_named = matcher.n_matches[0, number], matcher.usually_named[0, number]
            describe_matches(
                matches[:7],
                (labels, trust),
                found.n_words,
                pattern,
                lineage,
                index.first_word,
                counts,
                *target,
            )
            describe_names(found[:2], pattern, names, index.table.n_stems, usually_named, *target)


def _find(index: NameIndex, documents: Sequence[Document]) -> list[Matches]:
    texts = FieldTexts(documents)
    return [index.find(texts[fields]) for fields in PARTS.values()]
