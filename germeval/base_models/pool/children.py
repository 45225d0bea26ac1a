"""Which of the labels that a document's own leave open fits it. Each choice has a small model of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from germeval.base_models.pool.family import SMOOTHING, Family, Members, softmax
from germeval.base_models.pool.name_scores import N_SCORED, NameScorer
from germeval.base_models.pool.prototypes import Prototypes
from germeval.base_models.pool.similarity import PooledView, Vectors
from germeval.base_models.protocol import TrainingData
from germeval.choices import Choices
from germeval.compute.kernels import highest_in_rows
from germeval.fingerprints import fingerprints_of
from germeval.matrices import entry_rows, keep_entries, values_at
from germeval.taxonomy import Taxonomy

NAME_WEIGHT, PROTOTYPE_WEIGHT, RELATED_WEIGHT = 0.6, 0.6, 3.5
"""They turn the three scores into a logit."""
HIGH_LOGIT = 4.5
"""Beyond it a logit grows slowly, as a rare name may score very high on a few shared letters."""
N_RELATED = 64
ENCODER_WEIGHT = 1.0
"""Lower than among all labels, since an encoder finds the names of siblings much alike."""
LARGEST_FAMILY, MOST_NODES = 2000, 60_000
"""Documents that are kept for one choice, and for all together."""


@dataclass(frozen=True)
class Children:
    prototypes: Prototypes
    related: csr_array
    """labels × labels: how alike their names are. A crime novel that also has the label "Fantasy" is
    probably a "Fantasy thriller"."""
    families: dict[int, Family]
    """By their values in `Choices.groups`."""

    @classmethod
    def fit(cls, data: TrainingData, views: list[PooledView], names: NameScorer, pool: Vectors) -> Self:
        corpus = data.corpus
        groups, has_answer = corpus.questions.groups, np.diff(corpus.unknown.indptr) == 0
        is_asked = np.isin(np.arange(groups.shape[1]), groups.indices)
        chunks = (chunk for _, chunk in pool.chunks(names.n_items))
        scores = [highest_in_rows(names.all_scores(of, ENCODER_WEIGHT) * is_asked, N_SCORED) for of in chunks]
        prototypes = Prototypes.fit(vstack(scores, format="csr"), pool)
        children = cls(prototypes, _related(names, corpus.taxonomy), {})
        standing = corpus.truth > corpus.questions.open

        answers = values_at(corpus.taxonomy.most_specific(corpus.truth), groups)
        faced, random = list(_faced(groups)), np.random.default_rng(data.recipe.seed)
        most = _family_size([len(choice.rows) for choice in faced])
        for key, rows, entries, own in faced:
            labels = np.unique(own.indices)
            given = _table(own, answers[entries], labels, 0)
            # Examples come first. A document that stops at the parent says nothing about its children.
            is_example = given.any(axis=1) & has_answer[rows]
            kept = np.lexsort((random.random(len(rows)), ~is_example))[:most]
            examples, own = kept[is_example[kept]], own[kept]
            vectors = Vectors.of(views, [matrix[rows[kept]] for matrix in data.batch.matrices])
            members = Members(
                vectors,
                fingerprints_of([corpus.documents[row] for row in rows[kept].tolist()]),
                _table(
                    own, children._logits(names, vectors, Choices(standing[rows[kept]], own)), labels, -np.inf
                ),
            )
            children.families[key] = Family.fit(labels, members, rows[examples], given[examples])
        return children

    @classmethod
    def restore(cls, stored: Any) -> Self:
        families = {choice: Family.restore(family) for choice, family in stored.families.items()}
        return cls(Prototypes.restore(stored.prototypes), stored.related.matrix, families)

    def learned_from(self, seen: np.ndarray) -> Self:
        return replace(self, families={key: of.learned_from(seen) for key, of in self.families.items()})

    def final(self) -> Self:
        return replace(self, families={key: replace(of, examples=None) for key, of in self.families.items()})

    def shares(
        self, names: NameScorer, vectors: Vectors, fingerprints: np.ndarray, choices: Choices
    ) -> np.ndarray:
        """For each open label, the chance that it is the most specific one of its choice."""
        groups = choices.groups
        logits = self._logits(names, vectors, choices)
        # For a choice that no training document faced, no neighbour confirms the names.
        odds = (1 - SMOOTHING) * choices.shares(np.exp(logits)) + SMOOTHING * choices.shares(
            np.ones(len(logits))
        )
        for key, rows, entries, own in _faced(groups):
            if family := self.families.get(key):
                odds[entries] = _estimates(family, vectors[rows], fingerprints[rows], own, logits[entries])
        return choices.shares(odds + 1e-30)

    def _logits(self, names: NameScorer, vectors: Vectors, choices: Choices) -> np.ndarray:
        """For each open label."""
        logits = []
        for rows, chunk in vectors.chunks(names.n_items):
            own, by_name = choices.groups[rows], names.all_scores(chunk, ENCODER_WEIGHT)
            both = NAME_WEIGHT * by_name + PROTOTYPE_WEIGHT * self.prototypes.scores(chunk)
            logits.append(both[entry_rows(own), own.indices])
        by_others = choices.given.astype(np.float32) @ self.related
        total = np.concatenate(logits) + RELATED_WEIGHT * values_at(by_others, choices.groups)
        return np.minimum(total, HIGH_LOGIT + np.log1p(np.maximum(total - HIGH_LOGIT, 0)))


def _related(names: NameScorer, taxonomy: Taxonomy) -> csr_array:
    """A label says nothing about those on its own path."""
    alike = names.cosines_of_names(N_RELATED)
    return keep_entries(alike, ~values_at(csr_array(taxonomy.lineage + taxonomy.lineage.T), alike))


class _Faced(NamedTuple):
    """The documents that face one choice."""

    key: int
    rows: np.ndarray
    entries: np.ndarray
    """Their positions among the entries of `Choices.groups`."""
    open: csr_array
    """rows × labels"""


def _faced(groups: csr_array) -> Iterator[_Faced]:
    owners, order = entry_rows(groups), np.argsort(groups.data, kind="stable")
    keys, starts = np.unique(groups.data[order], return_index=True)
    for key, entries in zip(keys.tolist(), np.split(order, starts[1:]), strict=False):
        rows, firsts = np.unique(owners[entries], return_index=True)
        stored = groups.data[entries], groups.indices[entries], np.append(firsts, len(entries))
        yield _Faced(key, rows, entries, csr_array(stored, (len(rows), groups.shape[1])))


def _estimates(
    family: Family, vectors: Vectors, fingerprints: np.ndarray, pattern: csr_array, logits: np.ndarray
) -> np.ndarray:
    """For each entry of `pattern`. A label that no training document had open keeps its chance by name."""
    labels = np.union1d(family.labels, pattern.indices)
    table = _table(pattern, logits, labels, -np.inf)
    estimates, columns = softmax(table), np.searchsorted(labels, family.labels)
    rows = np.flatnonzero(np.isfinite(table[:, columns]).any(axis=1))
    members = Members(vectors[rows], fingerprints[rows], table[np.ix_(rows, columns)])
    estimates[np.ix_(rows, columns)] = family.estimates(members)
    return estimates[entry_rows(pattern), np.searchsorted(labels, pattern.indices)]


def _table(pattern: csr_array, values: np.ndarray, labels: np.ndarray, blank: float) -> np.ndarray:
    """(documents, `labels`), from a value for each entry of `pattern`."""
    table = np.full((pattern.shape[0], len(labels)), blank, np.float32)
    table[entry_rows(pattern), np.searchsorted(labels, pattern.indices)] = values
    return table


def _family_size(sizes: list[int]) -> int:
    """The most documents that each family may keep."""
    most = LARGEST_FAMILY
    while most > 1 and np.minimum(sizes, most).sum() > MOST_NODES:
        most = int(0.9 * most)
    return most
