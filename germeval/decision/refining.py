"""Choosing among the labels that a document's own leave open."""

from typing import TYPE_CHECKING

import numpy as np

from germeval.choices import Choices
from germeval.matrices import LabelSets, Probabilities, choose_entries, entry_rows, keep_entries, values_at
from germeval.taxonomy import Taxonomy

if TYPE_CHECKING:
    from germeval.decision.results import Scored

LIKELY = 0.4
"""A label with this conditional probability is given even where nothing forces a choice."""


def refined_labels(
    scores: Probabilities, choices: Choices, taxonomy: Taxonomy, threshold: float | None, *, must_choose: bool
) -> LabelSets:
    """The labels that stand, those that are likely, and with `must_choose` the best of each choice."""
    groups, numbers = choices.groups, choices.group_numbers()
    probabilities = values_at(scores, groups)
    chosen = probabilities >= (LIKELY if threshold is None else threshold)
    is_highest = ~values_at(choices.open @ taxonomy.parent_matrix.T, groups)
    rivals = probabilities * is_highest
    order = np.lexsort((-rivals, numbers))
    best = order[np.diff(numbers[order], prepend=-1) > 0]
    is_forced = (groups.data[best] < 0) | must_choose
    chosen[best] |= is_forced & (rivals[best] > 0) & (threshold is None)
    return taxonomy.close(choices.given + choose_entries(groups, chosen))


def without_guesses(scored: "Scored", has_evidence: np.ndarray) -> "Scored":
    """A document without evidence keeps only its standing labels, and its choices go to an editor."""
    scores, support, choices = scored.scores, scored.text_support, scored.choices
    assert choices is not None
    is_settled = has_evidence | (np.diff(choices.groups.indptr) == 0)
    return scored._replace(
        scores=keep_entries(scores, is_settled[entry_rows(scores)] | values_at(choices.given, scores)),
        text_support=keep_entries(support, is_settled[entry_rows(support)]),
    )


def at_stake(labels: LabelSets, choices: Choices, taxonomy: Taxonomy) -> LabelSets:
    """For a document with a choice, only the labels on paths through it. The others are not the model's."""
    has_choice = np.diff(choices.groups.indptr) > 0
    return keep_entries(
        labels, values_at(taxonomy.close(choices.open), labels) | ~has_choice[entry_rows(labels)]
    )
