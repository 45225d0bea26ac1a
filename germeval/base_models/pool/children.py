"""Which of a few open labels fits a document, by their names and by its neighbours with the same choice."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from germeval.base_models.pool.graph import Graph
from germeval.base_models.pool.name_scores import NameScorer
from germeval.base_models.pool.similarity import Vectors, dense_product
from germeval.choices import Choices
from germeval.matrices import entry_rows, values_at, with_values

ROUNDS = 3
SCORE_SMOOTHING, PROBABILITY_SMOOTHING = 0.4, 0.6
"""The neighbours' share of a document's scores, and of its probabilities."""
SHARPNESS = 1.2
"""Turns a smoothed score into a logit."""
CENTRING = 0.3
"""The share of a label's mean score under its parent that is taken off. The rest says that it is common."""


@dataclass(frozen=True)
class ChildPrior:
    centres: np.ndarray
    """(labels)"""
    scores: csr_array
    shares: np.ndarray
    """nodes × labels, with an entry for each label that is open for the node; and a share for each entry."""

    @classmethod
    def fit(cls, graph: Graph, names: NameScorer, nodes: Vectors, choices: Choices) -> Self:
        pattern = with_values(choices.groups, np.zeros(choices.groups.nnz, np.float32))
        prior = cls(np.zeros(pattern.shape[1], np.float32), pattern, pattern.data)
        rows = np.flatnonzero(np.diff(pattern.indptr))
        own, scores, links = choices[rows], [], []
        for part, chunk in nodes[rows].chunks(max(len(graph), names.n_items)):
            allowed = graph.others(graph.fingerprints[rows[part]])
            scores.append(_at(names.all_scores(chunk), own[part]))
            links.append(graph.links(graph.index.similarities(chunk), allowed & prior.are_peers(own[part])))
        raw, linked, labels = np.concatenate(scores), vstack(links, format="csr"), pattern.indices
        means = np.bincount(labels, raw, pattern.shape[1]) / (
            np.bincount(labels, minlength=pattern.shape[1]) + 3
        )
        centres = (CENTRING * means).astype(np.float32)
        prior = cls(centres, with_values(pattern, raw - centres[labels]), own.shares(np.ones(len(raw))))
        for _ in range(ROUNDS):
            smoothed, shares = prior._step(raw, linked, own)
            prior = replace(prior, scores=with_values(pattern, smoothed), shares=shares)
        return prior

    @classmethod
    def restore(cls, stored: Any) -> Self:
        return cls(stored.centres, stored.scores.matrix, stored.shares)

    def are_peers(self, choices: Choices) -> np.ndarray:
        """(documents, nodes): whether both have a label open."""
        return dense_product(choices.open.astype(np.float32), self._nodes_by_label) > 0

    def probabilities(self, all_scores: np.ndarray, links: csr_array, choices: Choices) -> np.ndarray:
        """For each open label, the chance that it is the most specific one of its choice."""
        return self._step(_at(all_scores, choices), links, choices)[1]

    @cached_property
    def _pattern(self) -> csr_array:
        return with_values(self.scores, np.ones(self.scores.nnz, np.float32))

    @cached_property
    def _nodes_by_label(self) -> csr_array:
        return self._pattern.T.tocsr()

    def _step(self, raw: np.ndarray, links: csr_array, choices: Choices) -> tuple[np.ndarray, np.ndarray]:
        def around(values: np.ndarray) -> np.ndarray:
            return values_at(links @ with_values(self.scores, values), choices.groups)

        def mixed(own: np.ndarray, of_nodes: np.ndarray, share: float) -> np.ndarray:
            weight = share * (present > 0)
            return ((1 - weight) * own + weight * around(of_nodes) / present.clip(1e-9)).astype(np.float32)

        present = around(self._pattern.data)
        smoothed = mixed(raw - self.centres[choices.groups.indices], self.scores.data, SCORE_SMOOTHING)
        own = choices.shares(np.exp(SHARPNESS * smoothed.astype(float).clip(-50, 50)))
        return smoothed, choices.shares(mixed(own, self.shares, PROBABILITY_SMOOTHING) + 1e-9)


def _at(values: np.ndarray, choices: Choices) -> np.ndarray:
    return values[entry_rows(choices.groups), choices.groups.indices]
