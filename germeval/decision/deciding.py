"""A user's choice of rule and limits, applied to both subtasks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from math import isfinite

import numpy as np

from germeval.choices import Choices
from germeval.decision import publisher
from germeval.decision.exclusion import Exclusion
from germeval.decision.measures import f_beta
from germeval.decision.refining import refined_labels
from germeval.decision.rules import RULES, RULES_ALONG_PATHS, RULES_FOR_MARGINS, RuleInputs, apply_rule
from germeval.decision.tuning import Tuning
from germeval.errors import InputError
from germeval.matrices import LabelSets, Scores, entry_rows, keep_entries, values_at
from germeval.schemes import OWN, rules_for, scheme_key
from germeval.taxonomy import Taxonomy


@dataclass(frozen=True)
class Decision:
    """How scores become labels. It is chosen at prediction, with no retraining.

    Parameters
    ----------
    rule : {"threshold", "pt-f1", "pt-accuracy", "pt-hamming", "meta", "best-path"}, default="threshold"
        A threshold, probabilistic thresholding for a measure, a learned number of labels, or one path.
        Where every training document had one path, "threshold" gives the likeliest one, unless `threshold`
        or `allow_empty` is set.
    threshold : float, optional
        Replaces the tuned thresholds of both subtasks.
    max_labels : int, optional
        At most so many of the most specific labels.
    at_least_one : bool, default=False
        Gives each document with a text its best label.
    allow_empty : bool, default=False
        Lets the pt rules give no label.
    beta : float, default=1.0
        Makes pt-f1 aim at F-beta.
    scheme : str, optional
        Whose rules the labels obey, as `ReadOptions` names it: by default those of the model's scheme.
        Thema, WGS, BISAC and BIC have rules. Any other scheme, such as "own" or "gnd", has none.
    exclude : sequence of str, default=()
        Labels that are never given, ranked or explained, by id, name or path. Their descendants still are.
    refine : bool, default=False
        Each document's own labels stand, and the model chooses among those below them, or among the
        successors of a split one. The scores are then conditional on the document's labels.
    """

    rule: str = "threshold"
    threshold: float | None = None
    max_labels: int | None = None
    at_least_one: bool = False
    allow_empty: bool = False
    beta: float = 1.0
    scheme: str | None = None
    exclude: Sequence[str] = ()
    refine: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.exclude, str) or not isinstance(self.exclude, Iterable):
            raise InputError(f"`exclude` is {self.exclude!r}. Give a list of labels.")
        object.__setattr__(self, "exclude", tuple(map(str, self.exclude)))
        if self.rule not in RULES:
            raise InputError(f"Unknown decision rule {self.rule!r}. Choose one of {', '.join(RULES)}.")
        object.__setattr__(self, "scheme", scheme_key(self.scheme) or None)
        if self.threshold is not None and self.rule != "threshold":
            raise InputError(f"The rule {self.rule} takes no threshold. Leave out one of the two.")
        if self.threshold is not None and not isfinite(self.threshold):
            raise InputError(f"The threshold is {self.threshold}. Give a finite number.")
        if self.max_labels is not None and self.max_labels < 1:
            raise InputError(f"The limit on labels is {self.max_labels}. Give 1 or more, or leave it out.")
        if self.at_least_one and self.allow_empty:
            raise InputError("`at_least_one=True` and `allow_empty=True` contradict each other. Choose one.")
        if f_beta(self.beta) != f_beta(1) and self.rule != "pt-f1":
            raise InputError(f"The rule {self.rule} takes no beta. Choose pt-f1, or leave beta out.")

    @property
    def follows_training(self) -> bool:
        """Whether it gives one path, if every training document had one."""
        return self.rule == "threshold" and self.threshold is None and not self.allow_empty

    def check(self, tuning: Tuning) -> None:
        """Refuse a decision that the model's scores cannot support."""
        if self.refine and not tuning.calibrated:
            raise InputError(
                "`refine=True` needs probabilities, and this model gives only margins. "
                "Train with the default recipe."
            )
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
    scores: Scores,
    top_scores: Scores,
    taxonomy: Taxonomy,
    tuning: Tuning,
    decision: Decision,
    lacks: np.ndarray | None = None,
) -> tuple[LabelSets, LabelSets]:
    """Subtask B, with all ancestors that are not excluded, and subtask A. No stored score gives no label."""
    decision.check(tuning)
    rules, exclusion = rules_for(taxonomy, decision.scheme), Exclusion(decision.exclude, taxonomy)
    # Excluded labels go before the rule, or they would take the places of others.
    allowed = exclusion.drop(scores)
    ruled = exclusion.drop_dead_ends(scores) if decision.rule in RULES_ALONG_PATHS else allowed

    def choose(ruled: Scores, fallback: Scores, threshold: float | np.ndarray, n_labels: int) -> LabelSets:
        inputs = RuleInputs(
            threshold=threshold if decision.threshold is None else decision.threshold,
            beta=decision.beta,
            allow_empty=decision.allow_empty,
            taxonomy=taxonomy,
            meta=partial(tuning.meta, n_labels),
        )
        labels = exclusion.drop(apply_rule(decision.rule, ruled, inputs))
        if decision.at_least_one:
            labels = publisher.at_least_one(labels, fallback)
        if decision.max_labels is not None and rules is OWN:
            labels = publisher.at_most(decision.max_labels, labels, fallback, taxonomy)
        return labels

    if decision.follows_training and tuning.path_ends is not None and rules is OWN:
        path = publisher.likeliest_path(scores, tuning.path_ends, taxonomy)
        if decision.at_least_one:
            path = taxonomy.close(publisher.at_least_one(exclusion.drop(path), allowed))
        path = exclusion.drop(path)
        return path, keep_entries(path, path.indices < taxonomy.n_top)
    factors = tuning.factors_for(lacks)
    labels = choose(ruled, allowed, tuning.threshold * factors, len(taxonomy))
    if rules is not OWN:
        if rules.is_mandatory and decision.threshold is None and not decision.allow_empty:
            labels = publisher.at_least_one(labels, allowed)
        labels, top = publisher.within_rules(
            rules, labels, allowed, taxonomy, decision.max_labels, calibrated=tuning.calibrated
        )
    else:
        # A document that belongs below an excluded top label must not get the second best one instead.
        top_scores = exclusion.drop_dead_ends(top_scores)
        top = choose(top_scores, top_scores, tuning.top_threshold * factors, taxonomy.n_top)
        labels = publisher.with_ancestors(labels, taxonomy)
    return exclusion.drop(labels), exclusion.drop(top)


def decide_refined(
    scores: Scores,
    choices: Choices,
    taxonomy: Taxonomy,
    tuning: Tuning,
    decision: Decision,
    lacks: np.ndarray | None = None,
) -> tuple[LabelSets, LabelSets]:
    """As `decide`, which still serves the documents that have no labels of their own."""
    # In a trade scheme a broad code is a valid answer, so a narrower one must be likely.
    must_choose = rules_for(taxonomy, decision.scheme) is OWN
    allowed = Exclusion(decision.exclude, taxonomy).drop_dead_ends(scores)
    labels = refined_labels(allowed, choices, taxonomy, decision.threshold, must_choose=must_choose)
    is_bare = np.diff((choices.given + choices.open).indptr) == 0
    parts = [
        (
            keep_entries(scores, values_at(labels, scores)),
            Decision(threshold=0, scheme=decision.scheme, exclude=decision.exclude),
        ),
        (keep_entries(scores, is_bare[entry_rows(scores)]), decision),
    ]
    refined, others = (
        decide(part, keep_entries(part, part.indices < taxonomy.n_top), taxonomy, tuning, how, lacks)
        for part, how in parts
    )
    return refined[0] + others[0], refined[1] + others[1]
