"""Fitting the views and the base models."""

import numpy as np

from germeval.compute.tasks import Runner
from germeval.corpus import Corpus
from germeval.embedding.joint import JointEmbedding
from germeval.features.channels import Batch, fit_channels
from germeval.lcn.branching import Branching
from germeval.lcn.fitting import Problem, fit_nodes
from germeval.lcn.learned_tree import learn_tree, wide_parents
from germeval.lcn.node_views import NodeViewClassifiers
from germeval.lcn.shared_views import SharedViewClassifiers
from germeval.lexical.matcher import NameMatcher
from germeval.neighbours.votes import fit_voters
from germeval.recipe import Recipe
from germeval.stacking.base_models import BaseModels
from germeval.training.folds import Folds


def learns_tree(corpus: Corpus, recipe: Recipe) -> bool:
    """The other policies, and TwistBytes' scheme, are references that keep the taxonomy as it is."""
    is_allowed = recipe.is_calibrated and recipe.learner.policy == "siblings"
    return is_allowed and len(wide_parents(Branching.of(corpus.taxonomy), corpus.label_counts)) > 0


def fit_matcher(corpus: Corpus, recipe: Recipe, folds: Folds, runner: Runner) -> NameMatcher | None:
    """One search of the texts serves the whole corpus, then each fold, then each period."""
    if recipe.calibration.kind != "context" or not recipe.calibration.matches:
        return None
    earlier = [period.train_mask(len(corpus)) for period in folds.periods]
    return NameMatcher.fit(corpus, np.column_stack([folds.train_mask, *earlier]), runner)


def fit_base_models(
    corpus: Corpus,
    recipe: Recipe,
    runner: Runner,
    train_mask: np.ndarray | None = None,
    whole: Corpus | None = None,
    matcher: NameMatcher | None = None,
) -> tuple[BaseModels, Batch] | None:
    """The base models and the corpus's features, or None if the views find none.

    `train_mask` (documents × models) asks for further classifiers that leave some documents out.
    If `corpus` is a fold of `whole`, that says which parents are wide: the stacker learns from the folds,
    so they must have the same kinds of base model as the whole.
    """
    whole = whole or corpus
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
    if learns_tree(whole, recipe):
        of_text = [
            matrix for matrix, channel in zip(matrices, channels, strict=True) if not channel.is_optional
        ]
        wide = wide_parents(branching, whole.label_counts)
        sparsest = min(of_text or matrices, key=lambda of: of.nnz)
        branching = learn_tree(branching, wide, corpus.truth, sparsest, recipe.seed)
    weights = fit_nodes(problem(branching), matrices, runner)
    classifiers = SharedViewClassifiers(branching, channels, weights, settings.floor, settings.beam)
    if settings.kind != "context":
        return BaseModels(classifiers, []), batch
    embedding = JointEmbedding.fit(corpus, channels, batch, recipe.seed) if branching.has_hidden else None
    voters = fit_voters(
        channels, batch, corpus.truth, corpus.taxonomy, settings.names, is_embedded=embedding is not None
    )
    return BaseModels(classifiers, voters, matcher, embedding), batch
