"""Scoring the random folds and the periods, each by base models that have not seen it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from germeval.base_models.ensemble import BaseModels
from germeval.base_models.protocol import Fold, TrainingData
from germeval.errors import InputError
from germeval.stacking.horizon import FULLY_NEW, Horizon, end_of_training, years_after
from germeval.stacking.meta_features import MetaFeatures
from germeval.stacking.platt import PlattFeatures
from germeval.training.folds import Folds, Split
from germeval.training.out_of_fold import OutOfFoldBatch, OutOfFoldScorer


class HeldOutBatches(NamedTuple):
    """All that the stacker learns from."""

    meta_features: MetaFeatures | PlattFeatures
    at_random: list[OutOfFoldBatch]
    periods: list[tuple[Split, list[OutOfFoldBatch]]]
    horizon: Horizon | None


def score_held_out(data: TrainingData, base_models: BaseModels, folds: Folds) -> HeldOutBatches:
    corpus, settings, days = data.corpus, data.recipe.calibration, folds.days
    meta_features: MetaFeatures | PlattFeatures = PlattFeatures.fit(base_models, corpus.taxonomy)
    if settings.kind == "context" and (corpus.has_pool or folds.n_works >= settings.min_documents):
        meta_features = MetaFeatures.fit(base_models, corpus.taxonomy, corpus.truth, settings.branches)

    def scored(number: int, split: Split, horizons: np.ndarray) -> list[OutOfFoldBatch]:
        fold, features = Fold(data, number), meta_features
        is_refitted = bool(data.plan.wide_parents)
        if is_refitted and not (len(split.train) or corpus.has_pool):
            return []
        # In a random fold of a corpus that needs no pool, the whole corpus's counts differ little.
        differs = corpus.has_pool or is_refitted or number in folds.forward_models
        if differs and isinstance(features, MetaFeatures):
            features = features.with_counts(corpus.truth[split.train].sum(axis=0), len(split.train))
        scorer = OutOfFoldScorer(
            corpus.documents,
            data.batch.matrices,
            fold.known_features,
            base_models.for_fold(fold),
            features,
            horizons,
            _labels_to_hide(fold),
            settings.kind == "context",
        )
        batches = scorer.score(split.test, data.runner)
        if any(corpus.choices) and number in folds.random_models:
            n_asked, n_unknown = (
                np.diff(of.indptr)[split.test] for of in (corpus.questions.groups, corpus.unknown)
            )
            batches += scorer.score_choices(
                split.test[(n_asked > 0) & (n_unknown == 0)], corpus.questions, data.runner
            )
        return batches

    periods = [
        (split, batches)
        for number, split in folds.forward_models.items()
        if (batches := scored(number, split, years_after(end_of_training(days[split.train]), days)))
    ]
    horizon = _horizon(days, [batch for _, batches in periods for batch in batches])
    horizons = years_after(horizon.end, days).clip(max=horizon.longest) if horizon else days * 0.0
    at_random = [batch for pair in folds.random_models.items() for batch in scored(*pair, horizons)]
    if not (at_random or corpus.has_pool):
        raise InputError(
            "The documents have too few different texts to learn so many labels from. "
            "Name the column that holds the text, or give more documents."
        )
    return HeldOutBatches(meta_features, at_random, periods, horizon)


def _horizon(days: np.ndarray, batches: Sequence[OutOfFoldBatch]) -> Horizon | None:
    if not batches:
        return None
    horizons = np.concatenate([batch.inputs.horizons for batch in batches])
    usual, longest = np.quantile(horizons, [0.5, 0.95]).tolist()
    # A bare text may as well be from the backlist, and less of what is known about it goes out of date.
    return Horizon(end_of_training(days), usual, longest, bare=min(usual, FULLY_NEW / 2))


def _labels_to_hide(fold: Fold) -> np.ndarray:
    """Labels that pass for unseen in one more pass: some that have examples, and no child with any."""
    corpus, recipe = fold.whole.corpus, fold.whole.recipe
    is_used = corpus.label_counts > 0
    # A learned tree would still know the hidden labels' examples. With a pool, most labels have none anyway.
    if fold.whole.plan.wide_parents or corpus.has_pool:
        return np.zeros_like(is_used)
    lowest = np.setdiff1d(np.flatnonzero(is_used), corpus.taxonomy.parent_matrix[is_used].indices)
    n_hidden = round(recipe.calibration.unseen * len(lowest))
    return np.isin(np.arange(len(is_used)), np.random.default_rng(recipe.seed).permutation(lowest)[:n_hidden])
