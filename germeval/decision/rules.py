"""The rules that turn scores into label sets. To add one, write its function and enter it in `RULES`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from germeval.decision.measures import MEASURES
from germeval.decision.publisher import best_path
from germeval.decision.threshold import apply_threshold
from germeval.matrices import LabelSets, Scores
from germeval.taxonomy import Taxonomy

if TYPE_CHECKING:
    from germeval.decision.meta import Meta
    from germeval.decision.probabilistic import Loss


@dataclass(frozen=True)
class RuleInputs:
    """What the rules may need beside the scores. Each reads its own part."""

    threshold: float | np.ndarray = 0.5
    beta: float = 1.0
    allow_empty: bool = False
    taxonomy: Taxonomy | None = None
    meta: "Callable[[], Meta] | None" = None
    """Gives the fitted Meta, which may be costly."""
    features: Any = None
    """What Meta counts the labels from, if not the scores."""


def _threshold(scores: Scores, inputs: RuleInputs) -> LabelSets:
    return apply_threshold(scores, inputs.threshold)


def _least_expected_loss(loss: "str | Loss", scores: Scores, inputs: RuleInputs) -> LabelSets:
    from germeval.decision.probabilistic import probabilistic_threshold

    return probabilistic_threshold(scores, loss, beta=inputs.beta, allow_empty=inputs.allow_empty)


def _meta(scores: Scores, inputs: RuleInputs) -> LabelSets:
    from germeval.decision.meta import score_profile  # Only this rule needs scikit-learn.

    assert inputs.meta is not None
    return inputs.meta().choose(scores, score_profile(scores) if inputs.features is None else inputs.features)


def _best_path(scores: Scores, inputs: RuleInputs) -> LabelSets:
    assert inputs.taxonomy is not None
    return best_path(scores, inputs.taxonomy)


RULES: dict[str, Callable[[Scores, RuleInputs], LabelSets]] = {
    "threshold": _threshold,
    **{f"pt-{measure}": partial(_least_expected_loss, measure) for measure in MEASURES},
    "meta": _meta,
    "best-path": _best_path,
}
RULES_FOR_MARGINS = ("threshold", "best-path")
RULES_ALONG_PATHS = ("meta", "best-path")
"""They count or follow the ancestors of a label, so they need the excluded ones too."""


def apply_rule(rule: "str | Loss", scores: Scores, inputs: RuleInputs) -> LabelSets:
    """`rule` is a name, or a loss for probabilistic thresholding."""
    return _least_expected_loss(rule, scores, inputs) if callable(rule) else RULES[rule](scores, inputs)
