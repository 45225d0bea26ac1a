"""Fitting the calibrator on held-out documents, and measuring it on them."""

import numpy as np
from scipy.sparse import vstack

from germeval.compute.tasks import Runner
from germeval.corpus import Corpus
from germeval.documents import publication_day
from germeval.features.channels import Batch
from germeval.lcn.branching import ROOT, Branching
from germeval.matrices import Probabilities, values_at
from germeval.model import HeldOut, Newest
from germeval.recipe import Recipe
from germeval.stacking.calibrator import Calibrator, fit_calibrator, missing_field_masks
from germeval.stacking.context import Context
from germeval.stacking.evidence import Witnesses
from germeval.stacking.examples import Examples
from germeval.stacking.platt import Platt
from germeval.taxonomy import Taxonomy
from germeval.training.folds import Folds, assign_folds
from germeval.training.trials import Condition, Setting, Trial


def calibrate(
    corpus: Corpus,
    recipe: Recipe,
    batch: Batch,
    witnesses: Witnesses,
    branching: Branching,
    folds: Folds,
    runner: Runner,
) -> tuple[Calibrator, HeldOut, Newest | None]:
    """The calibrator, with its probabilities for the folds and for the newest documents."""
    settings, taxonomy = recipe.calibration, corpus.taxonomy
    has_context = settings.kind == "context" and folds.groups.max() + 1 >= settings.min_documents
    layout = Context.of(taxonomy, corpus.truth, settings.branches) if has_context else Platt(len(taxonomy))
    setting = Setting(witnesses, branching, batch, layout, folds, _labels_to_hide(corpus, recipe))
    trials = list(
        runner.map(Setting.run, setting, list(setting.plan(settings)), "Scoring held-out documents")
    )

    parts = assign_folds(folds.groups, settings.members, recipe.seed + 1)
    teaching = [trial for trial in trials if trial.condition != "newest"]
    channel_of_input = layout.channel_of_input(len(witnesses.channels), witnesses.voters)
    examples = _examples(teaching, corpus, missing_field_masks(witnesses.channels, channel_of_input))
    part_of_example = np.concatenate(
        [np.where(t.teaches, parts[t.rows][t.candidates.rows], -1) for t in teaching]
    )
    calibrator = fit_calibrator(layout, examples, part_of_example, settings, recipe.seed, runner)

    def held_out(condition: Condition) -> tuple[HeldOut, np.ndarray]:
        chosen = [trial for trial in trials if trial.condition == condition]
        rows = np.concatenate([trial.rows for trial in chosen])
        found = runner.map(_probabilities, (calibrator, taxonomy, parts), chosen)
        return HeldOut(vstack(list(found), format="csr"), corpus.truth[rows]), rows

    at_random, rows = held_out("fold")
    if not folds.is_newest.any():
        return calibrator, at_random, None
    late, _ = held_out("newest")
    since = min(
        publication_day(corpus.documents[row]) or 0 for row in np.flatnonzero(folds.is_newest).tolist()
    )
    return (
        calibrator,
        at_random,
        Newest(late.probabilities, late.truth, since, np.flatnonzero(~folds.is_newest[rows])),
    )


def _labels_to_hide(corpus: Corpus, recipe: Recipe) -> np.ndarray:
    """Some of the labels that have examples and no child with any."""
    is_used = np.bincount(corpus.truth.indices, minlength=len(corpus.taxonomy)) > 0
    lowest = np.setdiff1d(np.flatnonzero(is_used), corpus.taxonomy.parent_matrix[is_used].indices)
    drawn = np.random.default_rng(recipe.seed).permutation(lowest)[
        : round(recipe.calibration.unseen * len(lowest))
    ]
    return np.isin(np.arange(len(is_used)), drawn)


def _probabilities(shared: tuple[Calibrator, Taxonomy, np.ndarray], trial: Trial) -> Probabilities:
    calibrator, taxonomy, parts = shared
    return calibrator.probabilities(trial.inputs, trial.candidates, taxonomy, parts[trial.rows])


def _examples(trials: list[Trial], corpus: Corpus, masks: np.ndarray) -> Examples:
    inputs = np.empty((sum(len(trial.inputs) for trial in trials), masks.shape[1]), np.float32)
    columns, start = [], 0
    for trial in trials:
        # The trial keeps only a view of its inputs, or they would be in memory twice.
        own = inputs[start : (start := start + len(trial.inputs))]
        own[:], trial.inputs = trial.inputs, own
        reached = trial.candidates
        targets = values_at(corpus.truth[trial.rows], reached.matrix(reached.reach, len(corpus.taxonomy)))
        parent_targets = targets[reached.above] | (reached.above == ROOT)
        columns.append((targets, parent_targets, reached.labels, reached.reach))
    targets, parent_targets, labels, reach = map(np.concatenate, zip(*columns, strict=True))
    return Examples(inputs, targets, parent_targets, labels, reach, masks)
