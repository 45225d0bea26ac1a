"""Scoring training documents with the models that left them out, and calibrating on the result."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import vstack

from germeval.calibration.calibrator import Calibrator, fit_calibrator, missing_field_masks
from germeval.calibration.context import Context
from germeval.calibration.evidence import Witnesses
from germeval.calibration.examples import Examples
from germeval.calibration.neighbours import Blinds
from germeval.calibration.platt import Platt
from germeval.corpus import Corpus
from germeval.documents import publication_day
from germeval.features.channels import Batch
from germeval.lcn.branching import ROOT, Branching
from germeval.lcn.walk import Candidates
from germeval.matrices import Probabilities, values_at
from germeval.model import HeldOut, Newest
from germeval.recipe import Recipe
from germeval.tasks import Runner
from germeval.taxonomy import Taxonomy
from germeval.training.folds import Folds, assign_folds

LEAST_TASKS = 8
"""Enough to keep a few cores busy on a small corpus."""


@dataclass(frozen=True)
class _Job:
    witnesses: Witnesses
    branching: Branching
    batch: Batch
    layout: Context | Platt
    folds: Folds


@dataclass
class _Scored:
    rows: np.ndarray
    as_newest: bool
    candidates: Candidates
    inputs: np.ndarray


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
    in_folds = np.flatnonzero(folds.left_out_by)
    in_folds = in_folds[np.argsort(folds.left_out_by[in_folds], kind="stable")]
    newest = np.flatnonzero(folds.is_newest)
    newest = newest[:: 1 + len(newest) // settings.held_out]
    size = min(branching.batch_size, 1 + len(in_folds) // LEAST_TASKS)
    pieces = [
        (rows[at : at + size], rows is newest)
        for rows in (in_folds, newest)
        for at in range(0, len(rows), size)
    ]
    job = _Job(witnesses, branching, batch, layout, folds)
    scored = list(runner.map(_score, job, pieces, "Scoring held-out documents"))

    parts = assign_folds(folds.groups, settings.members, recipe.seed + 1)
    random = [piece for piece in scored if not piece.as_newest]
    masks = missing_field_masks(
        witnesses.channels, layout.channel_of_input(len(witnesses.channels), witnesses.voters)
    )
    part_of_example = np.concatenate([parts[piece.rows][piece.candidates.rows] for piece in random])
    calibrator = fit_calibrator(
        layout, _examples(random, corpus, masks), part_of_example, settings, recipe.seed, runner
    )

    def held_out(chosen: list[_Scored]) -> HeldOut:
        found = runner.map(_probabilities, (calibrator, taxonomy, parts), chosen)
        return HeldOut(
            vstack(list(found), format="csr"), corpus.truth[np.concatenate([p.rows for p in chosen])]
        )

    if not len(newest):
        return calibrator, held_out(random), None
    late, earlier_rows = held_out(scored[len(random) :]), np.flatnonzero(~folds.is_newest[in_folds])
    since = min(publication_day(corpus.documents[row]) or 0 for row in np.flatnonzero(folds.is_newest))
    return calibrator, held_out(random), Newest(late.probabilities, late.truth, since, earlier_rows)


def _score(job: _Job, piece: tuple[np.ndarray, bool]) -> _Scored:
    (rows, as_newest), folds = piece, job.folds
    models = np.full(len(rows), folds.trains.shape[1] - 1) if as_newest else folds.left_out_by[rows]
    visible = np.where(folds.trains[:, -1], folds.groups, -1) if as_newest else folds.groups
    evidence = job.witnesses.gather(
        job.branching, job.batch.subset(rows), models, Blinds(folds.groups[rows], visible)
    )
    return _Scored(rows, as_newest, evidence.candidates, job.layout.inputs(evidence, job.witnesses.voters))


def _probabilities(shared: tuple[Calibrator, Taxonomy, np.ndarray], piece: _Scored) -> Probabilities:
    calibrator, taxonomy, parts = shared
    return calibrator.probabilities(piece.inputs, piece.candidates, taxonomy, parts[piece.rows])


def _examples(scored: list[_Scored], corpus: Corpus, masks: np.ndarray) -> Examples:
    inputs = np.empty((sum(len(piece.inputs) for piece in scored), masks.shape[1]), np.float32)
    columns, start = [], 0
    for piece in scored:
        # The piece keeps only a view of its inputs, or they would be in memory twice.
        own = inputs[start : (start := start + len(piece.inputs))]
        own[:], piece.inputs = piece.inputs, own
        reached = piece.candidates
        targets = values_at(corpus.truth[piece.rows], reached.matrix(reached.reach, len(corpus.taxonomy)))
        parent_targets = targets[reached.above] | (reached.above == ROOT)
        columns.append((targets, parent_targets, reached.labels, reached.reach))
    targets, parent_targets, labels, reach = map(np.concatenate, zip(*columns, strict=True))
    return Examples(inputs, targets, parent_targets, labels, reach, masks)
