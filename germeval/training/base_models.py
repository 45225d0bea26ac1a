"""Fitting the views and the base models."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.embedding.joint import JointEmbedding
from germeval.base_models.embedding.label_index import UNIT
from germeval.base_models.lcn.branching import Branching
from germeval.base_models.lcn.fitting import Problem, fit_nodes
from germeval.base_models.lcn.learned_tree import centroids, learn_tree, wide_parents
from germeval.base_models.lcn.node_views import NodeViewClassifiers
from germeval.base_models.lcn.shared_views import SharedViewClassifiers
from germeval.base_models.lexical.matcher import NameMatcher
from germeval.base_models.neighbours.votes import fit_voters
from germeval.compute.tasks import Runner
from germeval.corpus import Corpus
from germeval.features.channels import Batch, Channel, fit_channels
from germeval.recipe import Recipe
from germeval.stacking.base_models import BaseModels
from germeval.training.folds import Folds

WIDEST_BEAM, NARROWEST_BEAM = 10, 4
NARROWS_FROM = 15_000
"""Documents. From then on the embedding finds more and more of the labels that a narrower beam loses."""


class TreePlan(NamedTuple):
    """A fold has that of its whole corpus, since the stacker learns from the folds how to weigh the whole."""

    wide_parents: list[int]
    """Those that get a learned tree."""
    beam: int

    @classmethod
    def of(cls, corpus: Corpus, recipe: Recipe) -> Self:
        # The other policies, and TwistBytes' scheme, are references that keep the taxonomy as it is.
        is_allowed = recipe.is_calibrated and recipe.learner.policy == "siblings"
        wide = wide_parents(Branching.of(corpus.taxonomy), corpus.label_counts).tolist() if is_allowed else []
        is_embedded = any(view.embedded and view.weight for view in recipe.views.values())
        share = (
            min(NARROWS_FROM / len(corpus), 1) ** 0.5
            if is_embedded and recipe.calibration.kind == "context"
            else 1
        )
        return cls(wide, max(round(WIDEST_BEAM * share), NARROWEST_BEAM))


def fit_matcher(corpus: Corpus, recipe: Recipe, folds: Folds, runner: Runner) -> NameMatcher | None:
    """One search of the texts serves the whole corpus, then each fold, then each period."""
    if recipe.calibration.kind != "context" or not recipe.calibration.matches:
        return None
    return NameMatcher.fit(corpus, folds.all_train_masks, runner)


def fit_base_models(
    corpus: Corpus,
    recipe: Recipe,
    runner: Runner,
    plan: TreePlan,
    matcher: NameMatcher | None,
    train_mask: np.ndarray | None = None,
) -> tuple[BaseModels, Batch] | None:
    """The base models and the corpus's features, or None if the views find none.

    `train_mask` (documents × models) asks for further classifiers that leave some documents out.
    """
    documents, settings = corpus.documents, recipe.calibration
    train_mask = np.ones((len(corpus), 1), bool) if train_mask is None else train_mask
    branching = Branching.of(corpus.taxonomy, recipe.learner.policy)

    def problem(branching: Branching) -> Problem:
        members = (corpus.truth @ branching.with_hidden).tocsc()
        return Problem(branching, members, train_mask, recipe.learner, recipe.seed, corpus.weights)

    if not recipe.is_calibrated:
        by_node = NodeViewClassifiers.fit(problem(branching), documents, recipe, runner)
        return (BaseModels(by_node, []), Batch.of(documents, [])) if by_node else None
    channels, matrices = fit_channels(documents, recipe.views, recipe.language, runner)
    if not channels:
        return None
    batch = Batch.of(documents, channels, matrices)
    embedding = None
    if plan.wide_parents:
        if settings.kind == "context":
            embedding = JointEmbedding.fit(corpus, channels, batch, recipe.seed)
        vectors = _label_vectors(corpus, channels, batch, embedding)
        branching = learn_tree(branching, plan.wide_parents, corpus.label_counts, vectors, recipe.seed)
    weights = fit_nodes(problem(branching), matrices, runner)
    classifiers = SharedViewClassifiers(branching, channels, weights, settings.floor, plan.beam)
    if settings.kind != "context":
        return BaseModels(classifiers, []), batch
    voters = fit_voters(
        channels, batch, corpus.truth, corpus.taxonomy, settings.names, is_embedded=embedding is not None
    )
    return BaseModels(classifiers, voters, matcher, embedding), batch


def _label_vectors(
    corpus: Corpus, channels: Sequence[Channel], batch: Batch, embedding: JointEmbedding | None
) -> csr_array:
    """Those of the embedding, which knows the rare labels better, or else the mean of each one's texts."""
    if embedding:
        return csr_array(embedding.label_vectors * (corpus.label_counts > 0)[:, None]) * np.float32(1 / UNIT)
    of_text = [of for of, channel in zip(batch.matrices, channels, strict=True) if not channel.is_optional]
    return centroids(corpus.truth, min(of_text or batch.matrices, key=lambda of: of.nnz))
