"""The thresholds of a model."""

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.ensemble import BaseModels
from germeval.base_models.protocol import TrainingData
from germeval.decision import HeldOut, Tuning
from germeval.decision.threshold import tune_threshold
from germeval.matrices import Probabilities
from germeval.training.calibration import Calibrated

LEAST_TUNED = 30
"""Held-out documents. With fewer, a model that has a pool takes its thresholds from that."""
SAMPLE = 500
EXTRA_LABELS = 1.35
"""The names' probabilities are those of one path. Documents tend to have more, and a miss costs F1 too."""


def tune(data: TrainingData, base_models: BaseModels, calibrated: Calibrated) -> Tuning:
    corpus, n_top, (stacker, held_out, forward, refined) = data.corpus, data.corpus.taxonomy.n_top, calibrated
    has_few = corpus.has_pool and (held_out is None or held_out.truth.shape[0] < LEAST_TUNED)
    if has_few or data.unlabelled:
        pool = data.unlabelled or data.batch
        sample = pool.subset(np.arange(len(pool.documents))[:: 1 + len(pool.documents) // SAMPLE])
        probabilities, text_support = stacker.predict(base_models.predict(sample))
    if has_few:
        threshold, top_threshold = (_as_many_as_expected(probabilities[:, :n]) for n in (None, n_top))
        # In a flat list, the likeliest label is a better guess than any threshold gives.
        path_ends = corpus.path_ends() if corpus.taxonomy.is_flat else None
        return Tuning(threshold, top_threshold, True, held_out, None, path_ends, refined)
    assert held_out is not None
    threshold, top_threshold = (
        tune_threshold(held_out.probabilities[:, :n], held_out.truth[:, :n]) for n in (None, n_top)
    )
    typical = None
    if data.unlabelled:
        typical = HeldOut(probabilities, text_support, csr_array(probabilities.shape, dtype=bool))
        # The F1 of picked documents is too low, as they are the doubtful ones. The expected F1 is too high,
        # as it lacks the labels that were no candidates.
        threshold = round((threshold + _half_of_expected_f1(probabilities)) / 2, 3)
        top_threshold = round((top_threshold + _half_of_expected_f1(probabilities[:, :n_top])) / 2, 3)
    return Tuning(threshold, top_threshold, True, held_out, forward, corpus.path_ends(), refined, typical)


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
