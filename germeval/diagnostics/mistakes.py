"""Where a model and a catalogue disagree: the labels that are mixed up."""

from dataclasses import dataclass

import numpy as np

from germeval.matrices import LabelSets
from germeval.taxonomy import Taxonomy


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
