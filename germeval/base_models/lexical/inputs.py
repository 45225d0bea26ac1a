"""What the names that were found say about each candidate: the loops of the name matcher."""

from enum import IntEnum

import numpy as np

from germeval.base_models.lexical.stems import EXACT
from germeval.compute.kernels import keep_highest, kernel

LEAST_TRUST, MOST_SUGGESTED = 0.015, 15
"""A match makes its label a candidate if it has the least trust, and is among the part's most trusted.
An exact match in a short text needs no least trust."""
SHORT_TEXT = 30
"""Words."""


class MatchInput(IntEnum):
    """The stacker's inputs for each part. A stored model knows them by name, so none may change."""

    QUALITY = 0
    """This and the next seven are of the label's most trusted name that was found, or else 0."""
    TRUST = 1
    LOG_TRUST = 2
    TRAINING_MATCHES = 3
    COUNT = 4
    EARLINESS = 5
    SHARE_OF_TEXT = 6
    IS_NESTED = 7
    SHARE_OF_NAME = 8
    """The most of any name's letters that lie in words which were found, wherever they stand."""
    USUALLY_NAMED = 9
    """The share of the label's training documents that hold its commonest name."""
    TOTAL_TRUST = 10
    """Of all names in the text."""
    TRUST_BELOW = 11
    """The highest of the label and its descendants. No label can be more probable than its parent."""


@kernel
def weigh_matches(
    starts: np.ndarray,
    names: np.ndarray,
    qualities: np.ndarray,
    n_words: np.ndarray,
    is_known: np.ndarray,
    label_of: np.ndarray,
    trust_of: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """Each match's label, its trust, and whether it is plain; then the rows and labels that are suggested.

    In a document of which nothing else is known, only a name that stands word for word counts.
    """
    labels, trust = np.empty(len(names), np.int32), np.empty(len(names), np.float32)
    is_plain, highest = np.empty(len(names), np.bool_), np.empty(MOST_SUGGESTED, np.float32)
    rows, suggested, count = np.empty(len(names), np.int64), np.empty(len(names), np.int64), 0
    for row in range(len(n_words)):
        for place in range(MOST_SUGGESTED):
            highest[place] = 0
        for is_chosen in (False, True):  # The first turn finds the least trust that is among the highest.
            for at in range(starts[row], starts[row + 1]):
                labels[at], trust[at] = label_of[names[at]], trust_of[names[at], qualities[at] - 1]
                is_plain[at] = qualities[at] == EXACT and n_words[row] <= SHORT_TEXT
                if trust[at] < highest[-1] or not (
                    is_plain[at] or (trust[at] >= LEAST_TRUST and is_known[row])
                ):
                    continue
                if is_chosen:
                    rows[count], suggested[count], count = row, labels[at], count + 1
                else:
                    keep_highest(highest, trust[at])
    return labels, trust, is_plain, rows[:count], suggested[:count]


@kernel
def describe_matches(
    matches: tuple[np.ndarray, ...],
    weighed: tuple[np.ndarray, np.ndarray],
    n_words: np.ndarray,
    candidates: tuple[np.ndarray, np.ndarray],
    lineage: tuple[np.ndarray, np.ndarray],
    first_word: np.ndarray,
    n_matches: np.ndarray,
    inputs: np.ndarray,
    first: int,
) -> None:
    """The inputs that come from the matches. `matches` holds the arrays of `Matches`."""
    starts, _, names, qualities, counts, positions, are_nested = matches
    (matched, trust), (indptr, labels), (first_above, above) = weighed, candidates, lineage
    entry_of = np.full(len(first_above), -1, np.int32)
    for row in range(len(n_words)):
        total = 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            entry_of[labels[entry]] = entry
        for at in range(starts[row], starts[row + 1]):
            total, name, entry = total + trust[at], names[at], entry_of[matched[at]]
            if (
                entry < indptr[row]
                or inputs[entry, first + MatchInput.TRUST.value] >= np.float32(3) * trust[at]
            ):
                continue
            own = inputs[entry, first:]
            own[MatchInput.QUALITY.value], own[MatchInput.TRUST.value] = qualities[at] / 2, 3 * trust[at]
            own[MatchInput.LOG_TRUST.value] = np.log(trust[at] + 0.001) / 2 + 2
            own[MatchInput.TRAINING_MATCHES.value] = np.log(1.0 + n_matches[name, qualities[at] - 1]) / 3
            own[MatchInput.COUNT.value] = np.log(float(counts[at]))
            own[MatchInput.EARLINESS.value] = 2 / np.sqrt(1.0 + positions[at])
            share = (first_word[name + 1] - first_word[name]) / n_words[row]
            own[MatchInput.SHARE_OF_TEXT.value], own[MatchInput.IS_NESTED.value] = (
                2 * np.sqrt(share),
                are_nested[at],
            )
            for link in range(first_above[matched[at]], first_above[matched[at] + 1]):
                upper, column = entry_of[above[link]], first + MatchInput.TRUST_BELOW.value
                if upper >= indptr[row]:
                    inputs[upper, column] = max(inputs[upper, column], 2 * np.sqrt(trust[at]))
        total = np.log(1 + total)
        for entry in range(indptr[row], indptr[row + 1]):
            inputs[entry, first + MatchInput.TOTAL_TRUST.value] = total


@kernel
def describe_names(
    found: tuple[np.ndarray, np.ndarray],
    candidates: tuple[np.ndarray, np.ndarray],
    names: tuple[np.ndarray, ...],
    n_stems: int,
    usually_named: np.ndarray,
    inputs: np.ndarray,
    first: int,
) -> None:
    """The inputs that a candidate has without a match."""
    (first_found, found_stems), (indptr, labels), (first_name, first_word, stems, lengths) = (
        found,
        candidates,
        names,
    )
    found_in = np.full(n_stems, -1, np.int32)  # The last row of each stem.
    for row in range(len(indptr) - 1):
        for at in range(first_found[row], first_found[row + 1]):
            found_in[found_stems[at]] = row
        for entry in range(indptr[row], indptr[row + 1]):
            inputs[entry, first + MatchInput.USUALLY_NAMED.value] = 2 * usually_named[labels[entry]]
            if first_found[row] == first_found[row + 1]:
                continue
            share = 0.0
            for name in range(first_name[labels[entry]], first_name[labels[entry] + 1]):
                n_found = n_letters = 0
                for word in range(first_word[name], first_word[name + 1]):
                    n_letters += lengths[word]
                    n_found += lengths[word] * (found_in[stems[word]] == row)
                share = max(share, n_found / n_letters)
            inputs[entry, first + MatchInput.SHARE_OF_NAME.value] = share
