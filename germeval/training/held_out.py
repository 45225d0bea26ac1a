"""Scoring the random folds and the periods, each by base models that have not seen it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from germeval.compute.tasks import Runner
from germeval.corpus import Corpus
from germeval.errors import InputError
from germeval.features.channels import Batch
from germeval.recipe import Recipe
from germeval.stacking.base_models import BaseModels
from germeval.stacking.horizon import Horizon, end_of_training, years_after
from germeval.stacking.meta_features import MetaFeatures
from germeval.stacking.platt import PlattFeatures
from germeval.training.base_models import TreePlan, fit_base_models
from germeval.training.folds import Folds, Split
from germeval.training.out_of_fold import OutOfFoldBatch, OutOfFoldScorer


class HeldOutBatches(NamedTuple):
    """All that the stacker learns from."""

    meta_features: MetaFeatures | PlattFeatures
    at_random: list[OutOfFoldBatch]
    periods: list[tuple[Split, list[OutOfFoldBatch]]]
    horizon: Horizon | None


def score_held_out(
    corpus: Corpus,
    recipe: Recipe,
    fitted: tuple[BaseModels, Batch],
    folds: Folds,
    plan: TreePlan,
    runner: Runner,
) -> HeldOutBatches:
    settings, (base_models, features), days = recipe.calibration, fitted, folds.days
    matcher = base_models.matcher
    meta_features: MetaFeatures | PlattFeatures = PlattFeatures.fit(base_models, corpus.taxonomy)
    if settings.kind == "context" and folds.groups.max() + 1 >= settings.min_documents:
        meta_features = MetaFeatures.fit(base_models, corpus.taxonomy, corpus.truth, settings.branches)

    def refitted(model: int, split: Split, horizons: np.ndarray) -> list[OutOfFoldBatch]:
        """By base models whose vocabulary, IDF and label counts know the training part alone."""
        known, own = corpus.subset(split.train), meta_features
        if not (of_part := fit_base_models(known, recipe, runner, plan, matcher and matcher.only(model))):
            return []
        if isinstance(own, MetaFeatures):
            own = own.with_counts(known.label_counts, len(known))
        return OutOfFoldScorer(corpus, of_part[0], own, horizons).score([(0, split.test)], runner)

    periods = [
        (split, batches)
        for model, split in folds.forward_models.items()
        if (batches := refitted(model, split, years_after(end_of_training(days[split.train]), days)))
    ]
    horizon = _horizon(days, [batch for _, batches in periods for batch in batches])
    horizons = years_after(horizon.end, days).clip(max=horizon.longest) if horizon else days * 0.0
    if plan.wide_parents:
        # No labels are hidden here: the tree and the embedding would still know their examples.
        at_random = [batch for pair in folds.random_models.items() for batch in refitted(*pair, horizons)]
        if not at_random:
            raise InputError(
                "The documents have too few different texts to learn so many labels from. "
                "Name the column that holds the text, or give more documents."
            )
    else:
        hidden = _labels_to_hide(corpus, recipe)
        scorer = OutOfFoldScorer(
            corpus, base_models, meta_features, horizons, features, folds.train_mask, hidden
        )
        at_random = scorer.score([(model, of.test) for model, of in folds.random_models.items()], runner)
    return HeldOutBatches(meta_features, at_random, periods, horizon)


def _horizon(days: np.ndarray, batches: Sequence[OutOfFoldBatch]) -> Horizon | None:
    if not batches:
        return None
    usual, longest = np.quantile(np.concatenate([batch.horizons for batch in batches]), [0.5, 0.95]).tolist()
    return Horizon(end_of_training(days), usual, longest)


def _labels_to_hide(corpus: Corpus, recipe: Recipe) -> np.ndarray:
    """Labels that pass for unseen in one more pass: some that have examples, and no child with any."""
    is_used = corpus.label_counts > 0
    lowest = np.setdiff1d(np.flatnonzero(is_used), corpus.taxonomy.parent_matrix[is_used].indices)
    n_hidden = round(recipe.calibration.unseen * len(lowest))
    return np.isin(np.arange(len(is_used)), np.random.default_rng(recipe.seed).permutation(lowest)[:n_hidden])
