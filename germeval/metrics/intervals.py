"""How far the mean of a score over the folds of a cross-validation can be trusted."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit


def fold_interval(scores: Sequence[float], test_ratio: float) -> dict[str, float]:
    """The mean of two or more folds' scores, their standard deviation, and a 95% interval within 0 and 1.

    Folds share training documents, so the plain t interval is too narrow. Nadeau and Bengio's correction
    widens it by `test_ratio`: the number of test documents for each training document.
    """
    mean, deviation = float(np.mean(scores)), float(np.std(scores, ddof=1))
    margin = float(stdtrit(len(scores) - 1, 0.975)) * deviation * (1 / len(scores) + test_ratio) ** 0.5
    return {"mean": mean, "std": deviation, "low": max(mean - margin, 0.0), "high": min(mean + margin, 1.0)}
