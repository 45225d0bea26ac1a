"""Where a model and a catalogue disagree: labels that are mixed up, and given labels that look wrong."""

from dataclasses import dataclass

import numpy as np

from germeval.matrices import LabelSets, Probabilities, entry_rows, keep_entries, values_at
from germeval.taxonomy import Taxonomy

LEAST_DOUBT = 0.5


@dataclass(frozen=True)
class Confusion:
    missed: int
    given_instead: int
    documents: int


def confusions(truth: LabelSets, given: LabelSets, taxonomy: Taxonomy, n: int) -> list[Confusion]:
    """The commonest pairs of a most specific label that was missed and one that was given wrongly."""
    missed, wrong = taxonomy.most_specific(truth) > given, taxonomy.most_specific(given) > truth
    pairs = (missed.T.astype(np.int32) @ wrong.astype(np.int32)).tocoo()
    order = np.lexsort((pairs.col, pairs.row, -pairs.data))[:n]
    return [Confusion(int(pairs.row[at]), int(pairs.col[at]), int(pairs.data[at])) for at in order]


def doubtful_documents(truth: LabelSets, probabilities: Probabilities, taxonomy: Taxonomy) -> np.ndarray:
    """The rows whose catalogued labels look wrong, the clearest first.

    The doubt is the probability of the best label that a document lacks, times the improbability of the
    best of its own most specific ones. So a document that is merely filed more broadly is not doubted.
    """
    lacking = keep_entries(probabilities, ~values_at(truth, probabilities))
    own = taxonomy.most_specific(truth)
    rival, support = np.zeros((2, truth.shape[0]))
    np.maximum.at(rival, entry_rows(lacking), lacking.data)
    np.maximum.at(support, entry_rows(own), values_at(probabilities, own))
    doubt = rival * (1 - support) * (np.diff(own.indptr) > 0)
    return np.argsort(-doubt, kind="stable")[: np.count_nonzero(doubt >= LEAST_DOUBT)]
