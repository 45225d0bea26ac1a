"""Fitting the views, the node classifiers and the voters."""

import numpy as np

from germeval.compute.tasks import Runner
from germeval.corpus import Corpus
from germeval.features.channels import Batch, fit_channels
from germeval.lcn.branching import Branching
from germeval.lcn.fitting import Problem, fit_nodes
from germeval.lcn.node_views import NodeViewClassifiers
from germeval.lcn.shared_views import SharedViewClassifiers
from germeval.neighbours.votes import fit_voters
from germeval.recipe import Recipe
from germeval.stacking.base_models import BaseModels


def fit_base_models(
    corpus: Corpus, recipe: Recipe, branching: Branching, runner: Runner, train_mask: np.ndarray | None = None
) -> tuple[BaseModels, Batch] | None:
    """The base models and the corpus's features, or None if the views find none.

    `train_mask` (documents × models) asks for further classifiers that leave some documents out.
    """
    documents, settings = corpus.documents, recipe.calibration
    train_mask = np.ones((len(corpus), 1), bool) if train_mask is None else train_mask
    problem = Problem(branching, corpus.truth.tocsc(), train_mask, recipe.learner, recipe.seed)
    if not recipe.is_calibrated:
        by_node = NodeViewClassifiers.fit(problem, documents, recipe, runner)
        return (BaseModels(by_node, []), Batch.of(documents, [])) if by_node else None
    channels, matrices = fit_channels(documents, recipe.views, recipe.language, runner)
    if not channels:
        return None
    batch = Batch.of(documents, channels, matrices)
    classifiers = SharedViewClassifiers(channels, fit_nodes(problem, matrices, runner), settings.floor)
    has_votes = settings.kind == "context"
    voters = fit_voters(channels, batch, corpus.truth, corpus.taxonomy, settings.names) if has_votes else []
    return BaseModels(classifiers, voters), batch
