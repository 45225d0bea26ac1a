"""The thresholds of a model."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.ensemble import BaseModels
from germeval.base_models.protocol import TrainingData
from germeval.decision import HeldOut, Tuning
from germeval.decision.threshold import tune_threshold
from germeval.features.lacks import Lack
from germeval.matrices import Probabilities
from germeval.stacking.stacker import Stacker
from germeval.training.calibration import Calibrated

LEAST_TUNED = 30
"""Held-out documents. With fewer, a model that has a pool takes its thresholds from that."""
SAMPLE = 500
EXTRA_LABELS = 1.35
"""The names' probabilities are those of one path. Documents tend to have more, and a miss costs F1 too."""
LEAST_FACTOR = 0.4
"""Of the threshold for a document that lacks fields. A lower one would give labels that are mere guesses."""


def tune(data: TrainingData, base_models: BaseModels, calibrated: Calibrated) -> Tuning:
    corpus, held_out, n_top = data.corpus, calibrated.at_random, data.corpus.taxonomy.n_top
    if corpus.has_pool and (held_out is None or held_out.truth.shape[0] < LEAST_TUNED):
        probabilities = _score_sample(data, base_models, calibrated.stacker).probabilities
        threshold, top_threshold = (_as_many_as_expected(probabilities[:, :n]) for n in (None, n_top))
        # In a flat list, the likeliest label is a better guess than any threshold gives.
        path_ends = corpus.path_ends() if corpus.taxonomy.is_flat else None
        return Tuning(threshold, top_threshold, True, held_out, None, path_ends, calibrated.refined)
    assert held_out is not None
    threshold, top_threshold = (
        tune_threshold(held_out.probabilities[:, :n], held_out.truth[:, :n]) for n in (None, n_top)
    )
    tuning = Tuning(
        threshold, top_threshold, True, held_out, calibrated.forward, corpus.path_ends(), calibrated.refined
    )
    if calibrated.lacking:
        tuning = replace(tuning, lack_factors=_lack_factors(threshold, *calibrated.lacking))
    if data.unlabelled:
        tuning = _with_typical(tuning, _score_sample(data, base_models, calibrated.stacker), n_top)
    return tuning


def _lack_factors(threshold: float, held_out: HeldOut, lacks: np.ndarray) -> tuple[float, ...]:
    """The best threshold is half the F1 that can be reached, and so is lower where fields are missing."""
    factors = [1.0]
    for lack in (Lack.METADATA, Lack.BODY, Lack.METADATA | Lack.BODY):
        rows = np.flatnonzero(lacks == lack)
        own = tune_threshold(held_out.probabilities[rows], held_out.truth[rows]) if len(rows) else threshold
        measured = np.clip(own / threshold, LEAST_FACTOR, 1)
        factors.append(round(float(1 + (measured - 1) * len(rows) / (len(rows) + LEAST_TUNED)), 3))
    return tuple(factors)


def _score_sample(data: TrainingData, base_models: BaseModels, stacker: Stacker) -> HeldOut:
    """Some documents of the pool, with an empty truth."""
    pool = data.unlabelled or data.batch
    sample = pool.subset(np.arange(len(pool.documents))[:: 1 + len(pool.documents) // SAMPLE])
    probabilities, text_support = stacker.predict(base_models.predict(sample))
    return HeldOut(probabilities, text_support, csr_array(probabilities.shape, dtype=bool))


def _with_typical(tuning: Tuning, typical: HeldOut, n_top: int) -> Tuning:
    """The F1 of picked documents is too low, as they are the doubtful ones.

    The expected F1 of typical ones is too high, as it lacks the labels that were no candidates.
    """
    threshold, top_threshold = (
        round((own + _half_of_expected_f1(typical.probabilities[:, :n])) / 2, 3)
        for own, n in ((tuning.threshold, None), (tuning.top_threshold, n_top))
    )
    return replace(tuning, threshold=threshold, top_threshold=top_threshold, unlabelled=typical)


def _half_of_expected_f1(probabilities: Probabilities) -> float:
    right = np.sort(probabilities.data)[::-1].cumsum(dtype=float)
    return float((right / (np.arange(1, len(right) + 1) + right[-1:])).max(initial=0))


def _as_many_as_expected(probabilities: Probabilities) -> float:
    """The threshold that gives a few more labels than the probabilities add up to. It is at most 0.5.

    Without labelled documents the probabilities may all be too high or too low, which this rule survives.
    """
    falling = np.sort(np.append(probabilities.data, 0.5))[::-1]
    return round(
        float(min(falling[min(int(EXTRA_LABELS * probabilities.data.sum()), probabilities.nnz)], 0.5)), 3
    )
