"""The paper's eight strategies, for the probabilities of any classifier over flat labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from germeval.decision.measures import MEASURES, f_beta
from germeval.decision.meta import Meta, score_profile
from germeval.decision.probabilistic import Loss
from germeval.decision.rules import RuleInputs, apply_rule
from germeval.decision.threshold import tune_one_threshold
from germeval.errors import InputError
from germeval.matrices import Probabilities

STRATEGIES = ("base", *(f"{family}-{measure}" for family in ("pt", "ot") for measure in MEASURES), "meta")
ABOVE_HALF = float(np.nextafter(0.5, 1))


@dataclass(frozen=True)
class Strategy:
    """One of `STRATEGIES`, or probabilistic thresholding for a loss of (a, b, c).

    Labels and probabilities are arrays of instances × labels.
    """

    name: str | Loss
    beta: float = 1.0
    allow_empty: bool = False
    threshold: float | None = None
    meta: Meta | None = None

    def __post_init__(self) -> None:
        if not callable(self.name) and self.name not in STRATEGIES:
            raise InputError(
                f"Unknown strategy {self.name!r}. Choose one of {', '.join(STRATEGIES)}, or give a loss."
            )
        if f_beta(self.beta) != f_beta(1) and self.name != "pt-f1":
            raise InputError("Only the strategy pt-f1 takes a beta. Choose it, or leave beta out.")

    def fit(self, truth: np.ndarray, held_out: Callable[[], np.ndarray], features: Any = None) -> Self:
        """Learn what the strategy needs, calling `held_out` only if that is out-of-fold probabilities.

        Meta counts labels from `features`, as in the paper, or without them from the sorted probabilities.
        """
        if self.name == "base":
            return replace(self, threshold=ABOVE_HALF)
        if self.name == "meta":
            inputs = score_profile(_all_stored(held_out())) if features is None else features
            return replace(self, meta=Meta(inputs, csr_array(truth)))
        if isinstance(self.name, str) and self.name.startswith("ot-"):
            measure = self.name.removeprefix("ot-")
            return replace(
                self, threshold=tune_one_threshold(_all_stored(held_out()), csr_array(truth), measure)
            )
        return self

    def choose(self, probabilities: np.ndarray, features: Any = None) -> np.ndarray:
        """The label sets of a fitted strategy. Give `features` if `fit` had them."""
        meta = self.meta
        inputs = RuleInputs(
            threshold=self.threshold or 0.0,
            beta=self.beta,
            allow_empty=self.allow_empty,
            meta=(lambda: meta) if meta else None,
            features=features,
        )
        rule = self.name if self.threshold is None else "threshold"
        return apply_rule(rule, _all_stored(probabilities), inputs).toarray()


def _all_stored(probabilities: np.ndarray) -> Probabilities:
    """Zeros are stored too, as a row with no entry would count as an empty document."""
    n_rows, n_labels = probabilities.shape
    indices, indptr = np.tile(np.arange(n_labels), n_rows), np.arange(n_rows + 1) * n_labels
    return csr_array((probabilities.astype(float).ravel(), indices, indptr), shape=probabilities.shape)
