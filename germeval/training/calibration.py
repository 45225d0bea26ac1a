"""Fitting the stacker on held-out documents, and measuring it on them."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import vstack

from germeval.base_models.lcn.branching import ROOT
from germeval.base_models.pool.evidence import ESTIMATE
from germeval.compute.tasks import Runner
from germeval.corpus import Corpus
from germeval.decision import HeldOut
from germeval.matrices import LabelSets
from germeval.recipe import CalibrationSettings, Recipe
from germeval.stacking.conditioning import Conditioner
from germeval.stacking.examples import Examples
from germeval.stacking.horizon import LEAST_CORRECTED, Horizon
from germeval.stacking.network import Network, sampling_chances
from germeval.stacking.platt import Sigmoid, fit_logit_line
from germeval.stacking.stacker import Baseline, Stacker
from germeval.stacking.text_support import TextSupport
from germeval.training.folds import assign_folds
from germeval.training.held_out import HeldOutBatches
from germeval.training.out_of_fold import OutOfFoldBatch

BatchLogits = tuple[OutOfFoldBatch, np.ndarray]
"""A batch, and the logits of a member that has not seen it."""

HALF_TRUSTED_AT = 120
"""With so many held-out documents, the networks count as much as the pool's own estimate."""
MANY_CANDIDATES, KEPT_DRAWS = 100_000, 2.5
"""Of more candidates, only a sample of the plain misses is kept, which saves memory and its cache misses."""


class Calibrated(NamedTuple):
    """A stacker, and its probabilities for the random folds, the periods and the answered choices."""

    stacker: Stacker
    at_random: HeldOut | None = None
    forward: HeldOut | None = None
    refined: HeldOut | None = None
    lacking: tuple[HeldOut, np.ndarray] | None = None
    """Those for documents from which fields were taken, and the `Lack` of each."""


def fit_stacker(
    corpus: Corpus, recipe: Recipe, scored: HeldOutBatches, groups: np.ndarray, runner: Runner
) -> Calibrated:
    settings, (meta_features, at_random, periods, horizon) = recipe.calibration, scored
    if not at_random:
        return Calibrated(
            Stacker(meta_features, [], baseline=Baseline(), conditioner=Conditioner.fit(corpus))
        )
    examples, owners = _examples(
        [*at_random, *(b for _, batches in periods for b in batches)],
        corpus,
        np.inf if meta_features.is_conditional else KEPT_DRAWS,
        recipe.seed,
    )

    # The stacker's members each leave out a random part. A period is measured by further members, which
    # have seen nothing of it or after it. The first of several periods is for training only.
    parts = assign_folds(groups, settings.members, recipe.seed + 1)
    measured = periods[1:] or periods
    seen = [parts != part for part in range(settings.members)]
    # One network's luck would move the correction and review's cut-off from seed to seed.
    n_each = ceil(settings.members / 3)
    seen += [split.train_mask(len(corpus)) for split, _ in measured for _ in range(n_each)]
    job = meta_features, examples, owners, _repeats(corpus.weights, recipe.seed), recipe
    plain = [batch for batch in at_random if not batch.is_altered]
    baseline = _fit_baseline(plain, meta_features.names, corpus, settings) if corpus.has_pool else None
    tasks = [] if baseline and baseline.share == 1 else list(enumerate(seen))
    members = list(runner.map(_fit_member, job, tasks, "Calibrating"))

    text_support = TextSupport.fit(
        np.concatenate([batch.inputs.n_known for batch in plain]),
        np.concatenate([batch.inputs.coverage for batch in plain]),
    )
    stacker, later = (
        Stacker(
            meta_features,
            members[: settings.members],
            None,
            text_support,
            baseline=baseline,
            conditioner=Conditioner.fit(corpus),
        ),
        members[settings.members :],
    )
    forward = [
        (batch, replace(stacker, members=later[: number * n_each]).logits(batch.inputs))
        for number, (_, batches) in enumerate(measured, 1)
        for batch in batches
        if not batch.is_altered
    ]
    stacker = replace(stacker, horizon=horizon and _with_correction(horizon, forward, corpus))
    conditional = [batch for batch in at_random if batch.inputs.choices]
    reduced = [batch for batch in at_random if batch.lacks is not None and batch.lacks.any()]
    random, refined, lacking = (
        list(zip(of, runner.map(_logits, (stacker, parts), of), strict=True))
        for of in (plain, conditional, reduced)
    )
    return Calibrated(
        stacker,
        _held_out(stacker, random, corpus),
        _held_out(stacker, forward, corpus),
        _held_out(stacker, refined, corpus),
        _with_lacks(_held_out(stacker, lacking, corpus), reduced, corpus),
    )


def _with_lacks(
    held_out: HeldOut | None, batches: Sequence[OutOfFoldBatch], corpus: Corpus
) -> tuple[HeldOut, np.ndarray] | None:
    is_settled = np.diff(corpus.unknown.indptr) == 0
    lacks = [batch.lacks[is_settled[batch.rows]] for batch in batches if batch.lacks is not None]
    return (held_out, np.concatenate(lacks)) if held_out else None


def _fit_baseline(
    batches: Sequence[OutOfFoldBatch], names: list[str], corpus: Corpus, settings: CalibrationSettings
) -> Baseline:
    logits = np.concatenate([batch.inputs.values[:, names.index(ESTIMATE)] for batch in batches])
    n_learned_from = max(sum(len(batch.rows) for batch in batches) - settings.min_documents, 0)
    return Baseline(HALF_TRUSTED_AT / (HALF_TRUSTED_AT + n_learned_from), *_fit_line(logits, batches, corpus))


def _with_correction(horizon: Horizon, forward: Sequence[BatchLogits], corpus: Corpus) -> Horizon:
    logits = np.concatenate([logits for _, logits in forward])
    slope, intercept = _fit_line(logits, [batch for batch, _ in forward], corpus, LEAST_CORRECTED)
    return replace(horizon, slope=slope, intercept=intercept)


def _fit_line(
    logits: np.ndarray, batches: Sequence[OutOfFoldBatch], corpus: Corpus, least: float = -np.inf
) -> tuple[float, float]:
    targets, is_unknown = (
        np.concatenate([_at_candidates(labels, batch) for batch in batches])
        for labels in (corpus.truth, corpus.unknown)
    )
    used = (logits > least) & ~is_unknown
    return fit_logit_line(logits[used], targets[used])


def _examples(
    batches: Sequence[OutOfFoldBatch], corpus: Corpus, n_draws: float, seed: int
) -> tuple[Examples, np.ndarray]:
    """The examples, and the document of each. Of many plain misses, those of `n_draws` epochs are kept."""
    is_large = sum(len(batch.train_mask) for batch in batches) > MANY_CANDIDATES
    random, columns, chosen = np.random.default_rng(seed), [], []
    for batch in batches:
        candidates, targets = batch.inputs.candidates, _at_candidates(corpus.truth, batch)
        shares = (sampling_chances(targets, candidates.reach) * (n_draws if is_large else np.inf)).clip(max=1)
        is_usable = batch.train_mask & ~_at_candidates(corpus.unknown, batch)
        chosen.append(kept := np.flatnonzero(is_usable & (random.random(len(shares)) < shares)))
        parent_targets = targets[candidates.above] | (candidates.above == ROOT)
        parts = (
            targets,
            parent_targets,
            candidates.labels,
            candidates.reach,
            shares,
            batch.rows[candidates.rows],
        )
        columns.append([part[kept] for part in parts])
    targets, parent_targets, labels, reach, shares, owners = map(np.concatenate, zip(*columns, strict=True))
    inputs, start = np.empty((len(targets), batches[0].inputs.values.shape[1]), np.float32), 0
    for batch, kept in zip(batches, chosen, strict=True):
        batch.inputs.values.take(kept, axis=0, out=inputs[start : (start := start + len(kept))], mode="clip")
    return Examples(inputs, targets, parent_targets, labels, reach, shares), owners


def _at_candidates(labels: LabelSets, batch: OutOfFoldBatch) -> np.ndarray:
    """`labels` has a row for each document of the corpus."""
    return batch.inputs.candidates.take(labels[batch.rows])


def _repeats(weights: np.ndarray, seed: int) -> np.ndarray:
    """How often the stacker sees each document: its weight relative to the mean, rounded at random."""
    relative = weights * (len(weights) / weights.sum())
    return np.floor(relative + np.random.default_rng(seed).random(len(weights))).astype(np.int64)


def _fit_member(job: tuple[Any, ...], task: tuple[int, np.ndarray]) -> Network | Sigmoid:
    (meta_features, examples, owners, repeats, recipe), (number, seen) = job, task
    rows = np.flatnonzero(seen[owners])
    rows = rows.repeat(repeats[owners[rows]])
    return meta_features.fit_member(examples, rows, recipe.calibration, recipe.seed * 100 + number)


def _logits(shared: tuple[Stacker, np.ndarray], batch: OutOfFoldBatch) -> np.ndarray:
    """From the member that left each document's part out."""
    (stacker, parts), inputs = shared, batch.inputs
    if not stacker.members:
        return stacker.logits(inputs)
    logits, part_of = np.empty(len(inputs.values), np.float32), parts[batch.rows][inputs.candidates.rows]
    for part, member in enumerate(stacker.members):
        own = np.flatnonzero(part_of == part)
        logits[own] = replace(stacker, members=[member]).logits(inputs, own)
    return logits


def _held_out(stacker: Stacker, scored: Sequence[BatchLogits], corpus: Corpus) -> HeldOut | None:
    """Of the documents whose labels are all known. Only they tell a right label from a wrong one."""
    rows = np.concatenate([np.zeros(0, int), *(batch.rows for batch, _ in scored)])
    if not len(known := np.flatnonzero(np.diff(corpus.unknown.indptr)[rows] == 0)):
        return None
    finished = zip(*(stacker.finish(logits, batch.inputs) for batch, logits in scored), strict=True)
    probabilities, text_support = (vstack(parts, format="csr")[known] for parts in finished)
    choices = vars(corpus.questions[rows]) if scored[0][0].inputs.choices else {}
    return HeldOut(probabilities, text_support, corpus.truth[rows[known]], **choices)
