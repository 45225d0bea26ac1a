"""All base models together. Held-out and new documents go through the same code."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.embedding.joint import JointEmbedding
from germeval.base_models.embedding.label_index import UNIT
from germeval.base_models.lcn.branching import Branching
from germeval.base_models.lcn.candidates import Candidates
from germeval.base_models.lcn.fitting import Problem, fit_nodes
from germeval.base_models.lcn.learned_tree import BEAM, centroids, learn_tree
from germeval.base_models.lcn.node_views import NodeViewClassifiers
from germeval.base_models.lcn.shared_views import SharedViewClassifiers
from germeval.base_models.lexical.matcher import NameMatcher
from germeval.base_models.neighbours.votes import Voters
from germeval.base_models.pool.model import Pool
from germeval.base_models.protocol import BaseModel, Evidence, Fold, TrainingData
from germeval.documents import Document
from germeval.features.channels import Batch
from germeval.matrices import entry_rows

KINDS: tuple[type[BaseModel], ...] = (Voters, NameMatcher, JointEmbedding, Pool)
"""In the order in which they write their inputs. A later one may read those of an earlier one."""

Kind = TypeVar("Kind")


@dataclass(frozen=True)
class BasePredictions:
    """All that the base models say about a batch."""

    batch: Batch
    candidates: Candidates
    channel_names: list[str]
    evidence: list[Evidence]

    def find(self, kind: type[Kind]) -> Kind | None:
        return _first_of(kind, self.evidence)

    def are_named(self) -> np.ndarray:
        """For each candidate, whether a short text names it word for word."""
        is_named = np.zeros(len(self.candidates.labels), bool)
        for evidence in self.evidence:
            evidence.mark_plainly_named(self.candidates, is_named)
        return is_named


@dataclass(frozen=True)
class BaseModels:
    classifiers: SharedViewClassifiers | NodeViewClassifiers
    """Their walk down the taxonomy gathers the candidates, with those that the others suggest."""
    others: list[BaseModel]

    @classmethod
    def fit(cls, data: TrainingData) -> Self | None:
        """None if the views find no features."""
        recipe = data.recipe
        if not recipe.is_calibrated:
            problem = _problem(data, Branching.of(data.corpus.taxonomy, recipe.learner.policy), 1)
            by_node = NodeViewClassifiers.fit(problem, data.corpus.documents, recipe, data.runner)
            return cls(by_node, []) if by_node else None
        if not data.channels:
            return None
        others = _present(kind.fit(data) for kind in KINDS if recipe.calibration.kind == "context")
        return cls(_fit_classifiers(data, others), others)

    def for_fold(self, fold: Fold) -> Self:
        """Those that have seen only the fold's documents."""
        assert isinstance(self.classifiers, SharedViewClassifiers)
        others = _present(model.for_fold(fold) for model in self.others)
        return type(self)(
            self.classifiers.of_fold(fold.number) or _fit_classifiers(fold.data, others), others
        )

    def without_examples_of(self, is_hidden: np.ndarray) -> Self:
        assert isinstance(self.classifiers, SharedViewClassifiers)
        others = _present(model.without_examples_of(is_hidden) for model in self.others)
        return type(self)(self.classifiers.without_examples_of(is_hidden), others)

    def final(self) -> Self:
        """Without what only the folds needed."""
        return type(self)(self.classifiers.final(), [model.final() for model in self.others])

    def find(self, kind: type[Kind]) -> Kind | None:
        return _first_of(kind, self.others)

    def transform(self, documents: Sequence[Document]) -> Batch:
        return Batch.of(documents, self.classifiers.channels)

    def predict(self, batch: Batch) -> BasePredictions:
        classifiers, evidence = self.classifiers, [model.predict(batch) for model in self.others]
        # A learned tree misses many rare labels, which the other base models then supply.
        beam = classifiers.beam * classifiers.branching.has_hidden
        suggestions = [found for of in evidence for found in of.suggest(beam)]
        if batch.choices:
            suggestions.append((entry_rows(batch.choices.groups), batch.choices.groups.indices))
        candidates = classifiers.candidates(batch, suggestions)
        return BasePredictions(batch, candidates, [of.name for of in classifiers.channels], evidence)


def _present(models: Iterable[BaseModel | None]) -> list[BaseModel]:
    return [model for model in models if model is not None]


def _first_of(kind: type[Kind], items: Iterable[object]) -> Kind | None:
    return next((item for item in items if isinstance(item, kind)), None)


def _problem(data: TrainingData, branching: Branching, n_folds: int) -> Problem:
    corpus, recipe = data.corpus, data.recipe
    members = (corpus.truth @ branching.with_hidden).tocsc()
    unknown = (corpus.unknown @ branching.with_hidden).tocsc() if corpus.choices else None
    masks = data.train_masks[:, :n_folds]
    return Problem(branching, members, masks, recipe.learner, recipe.seed, corpus.weights, unknown)


def _fit_classifiers(data: TrainingData, others: Sequence[BaseModel]) -> SharedViewClassifiers:
    corpus, recipe, wide = data.corpus, data.recipe, data.plan.wide_parents
    branching = Branching.of(corpus.taxonomy, recipe.learner.policy)
    if wide:
        vectors = _label_vectors(data, _first_of(JointEmbedding, others))
        branching = learn_tree(branching, wide, corpus.label_counts, vectors, recipe.seed)
    # A learned tree has seen its documents' labels, so under one each fold needs classifiers of its own.
    problem = _problem(data, branching, 1 if wide else data.train_masks.shape[1])
    weights = fit_nodes(problem, data.batch.matrices, data.runner)
    return SharedViewClassifiers(branching, data.channels, weights, recipe.learner.floor, BEAM)


def _label_vectors(data: TrainingData, embedding: JointEmbedding | None) -> csr_array:
    """Those of the embedding, which knows the rare labels better, or else the mean of each one's texts."""
    corpus, matrices = data.corpus, data.batch.matrices
    if embedding:
        return csr_array(embedding.label_vectors * (corpus.label_counts > 0)[:, None]) * np.float32(1 / UNIT)
    of_text = [
        matrix for matrix, channel in zip(matrices, data.channels, strict=True) if not channel.is_optional
    ]
    return centroids(corpus.truth, min(of_text or matrices, key=lambda matrix: matrix.nnz))
