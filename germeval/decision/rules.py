"""Choosing a rule, and applying it to both subtasks."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, isfinite
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from germeval.decision import publisher
from germeval.decision.measures import MEASURES, f_beta
from germeval.decision.schemes import OWN, SCHEMES, rules_for
from germeval.decision.threshold import apply_threshold
from germeval.errors import InputError
from germeval.matrices import LabelSets, Probabilities, Scores
from germeval.taxonomy import Taxonomy

if TYPE_CHECKING:
    from germeval.decision.meta import Meta

RULES = ("threshold", *(f"pt-{measure}" for measure in MEASURES), "meta", "best-path")
RULES_FOR_MARGINS = ("threshold", "best-path")
MAX_META_DOCUMENTS = 10_000
_FITTING_META = Lock()
"""Or each thread would fit it for itself."""


@dataclass(frozen=True, eq=False)
class Tuning:
    """What training learned for decisions. `held_out` comes from models that did not see those documents."""

    threshold: float
    top_threshold: float
    calibrated: bool
    held_out: Probabilities | None = None
    held_out_truth: LabelSets | None = None

    def meta(self, n_labels: int) -> "Meta":
        """The Meta rule for the first `n_labels` labels, fitted on first use."""
        from germeval.decision.meta import Meta, score_profile  # Only this rule needs scikit-learn.

        if self.held_out is None or self.held_out_truth is None or self.held_out.nnz == 0:
            raise InputError("The rule meta needs held-out scores, and this model has none. Use threshold.")
        with _FITTING_META:
            if n_labels not in self._metas:
                rows = np.flatnonzero(np.diff(self.held_out.indptr))
                rows = rows[:: ceil(len(rows) / MAX_META_DOCUMENTS)]
                profile = score_profile(self.held_out[rows][:, :n_labels])
                self._metas[n_labels] = Meta(profile, self.held_out_truth[rows][:, :n_labels])
        return self._metas[n_labels]

    @cached_property
    def _metas(self) -> "dict[int, Meta]":
        return {}


@dataclass(frozen=True)
class Decision:
    """How scores become labels. It is chosen at prediction, with no retraining."""

    rule: str = "threshold"
    threshold: float | None = None
    """Replaces the tuned thresholds of both subtasks."""
    max_labels: int | None = None
    """Counts the most specific labels only."""
    at_least_one: bool = False
    allow_empty: bool = False
    """Lets the pt rules give no label."""
    beta: float = 1.0
    """Makes pt-f1 aim at F-beta."""
    scheme: str | None = None
    """Whose rules the labels obey: thema, wgs, bisac, bic, or own for none. By default the model's."""

    def __post_init__(self) -> None:
        if self.rule not in RULES:
            raise InputError(f"Unknown decision rule {self.rule!r}. Choose one of {', '.join(RULES)}.")
        if self.scheme not in (None, OWN.name, *SCHEMES):
            raise InputError(f"Unknown `scheme` {self.scheme!r}. Choose {', '.join(SCHEMES)} or own.")
        if self.threshold is not None and self.rule != "threshold":
            raise InputError(f"The rule {self.rule} takes no threshold. Leave out one of the two.")
        if self.threshold is not None and not isfinite(self.threshold):
            raise InputError(f"The threshold is {self.threshold}. Give a finite number.")
        if self.max_labels is not None and self.max_labels < 1:
            raise InputError(f"The limit on labels is {self.max_labels}. Give 1 or more, or leave it out.")
        if self.at_least_one and self.allow_empty:
            raise InputError("At least one label and allowing none contradict each other. Choose one.")
        if f_beta(self.beta) != f_beta(1) and self.rule != "pt-f1":
            raise InputError(f"The rule {self.rule} takes no beta. Choose pt-f1, or leave beta out.")

    def check(self, tuning: Tuning) -> None:
        """Refuse a decision that the model's scores cannot support."""
        if not tuning.calibrated and self.rule not in RULES_FOR_MARGINS:
            raise InputError(
                f"The rule {self.rule} needs probabilities, and this model gives only margins. "
                f"Choose {' or '.join(RULES_FOR_MARGINS)}, or train with the default recipe."
            )
        if tuning.calibrated and self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError(
                f"The threshold is {self.threshold}, but this model gives probabilities. Give 0 to 1."
            )


def decide(
    scores: Scores, top_scores: Scores, taxonomy: Taxonomy, tuning: Tuning, decision: Decision
) -> tuple[LabelSets, LabelSets]:
    """Subtask B, closed under ancestors, and subtask A. A document with no stored score gets no labels."""
    decision.check(tuning)
    rules = rules_for(taxonomy, decision.scheme)

    def choose(scores: Scores, threshold: float, n_labels: int) -> LabelSets:
        if decision.rule == "threshold":
            labels = apply_threshold(scores, threshold if decision.threshold is None else decision.threshold)
        elif decision.rule == "best-path":
            labels = publisher.best_path(scores, taxonomy)
        elif decision.rule == "meta":
            from germeval.decision.meta import score_profile

            labels = tuning.meta(n_labels).choose(scores, score_profile(scores))
        else:
            from germeval.decision.probabilistic import probabilistic_threshold

            loss = decision.rule.removeprefix("pt-")
            labels = probabilistic_threshold(
                scores, loss, beta=decision.beta, allow_empty=decision.allow_empty
            )
        if decision.at_least_one:
            labels = publisher.at_least_one(labels, scores)
        if decision.max_labels is not None and rules is OWN:
            labels = publisher.at_most(decision.max_labels, labels, scores, taxonomy)
        return labels

    if rules is not OWN:
        labels = choose(scores, tuning.threshold, len(taxonomy))
        if rules.is_mandatory and decision.threshold is None and not decision.allow_empty:
            labels = publisher.at_least_one(labels, scores)
        return publisher.within_rules(rules, labels, scores, taxonomy, decision.max_labels)
    return (
        publisher.with_ancestors(choose(scores, tuning.threshold, len(taxonomy)), taxonomy),
        choose(top_scores, tuning.top_threshold, taxonomy.n_top),
    )
