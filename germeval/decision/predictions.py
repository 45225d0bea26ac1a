"""Spelling a batch's matrices out, as a `Prediction` for each document."""

from collections.abc import Sequence
from itertools import islice, pairwise

import numpy as np
from scipy.sparse import csr_array

from germeval.decision.results import Decided
from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.matrices import (
    Scores,
    entry_rows,
    keep_entries,
    rank_entries,
    row_lengths,
    sparse_rows,
    values_at,
    with_values,
)
from germeval.schemes.labels import with_breach
from germeval.taxonomy import Taxonomy

UNVISITED_MARGIN = -10.0


def check_top(top: int | None, all_scores: bool) -> None:
    if top is not None and top < 1:
        raise InputError(f"`top` is {top}. Give 1 or more.")
    if top is not None and all_scores:
        raise InputError("`top` and `all_scores=True` both select the scores to write. Choose one.")


def make_predictions(
    documents: Sequence[Document],
    decided: Decided,
    mains: np.ndarray,
    taxonomy: Taxonomy,
    *,
    calibrated: bool,
    all_scores: bool,
    top: int | None,
) -> list[Prediction]:
    """`mains` holds each document's main subject, or -1."""
    check_top(top, all_scores)
    shown = decided.shown_scores(all_scores=all_scores, top=top)
    scores = _scores_by_row(_highest_first(shown) if top else shown, taxonomy)
    if all_scores:
        ids = (id for label, id in enumerate(taxonomy.labels) if label not in decided.excluded)
        unreached = dict.fromkeys(ids, 0.0 if calibrated else UNVISITED_MARGIN)
        scores = [unreached | own for own in scores]
    found = zip(
        documents,
        ids_by_row(decided.labels, taxonomy),
        ids_by_row(decided.top_labels, taxonomy),
        scores,
        taxonomy.id_array[mains].tolist(),
        decided.confidence.mean.tolist(),
        decided.confidence.is_acceptable.tolist(),
        strict=True,
    )
    made = [
        Prediction(d.id, given, tops, own, calibrated, main, confidence=mean, is_acceptable=acceptable)
        for d, given, tops, own, main, mean, acceptable in found
    ]
    if top:
        usual = decided.shown_scores()
        beyond = keep_entries(usual, ~values_at(with_values(shown, np.ones(shown.nnz, bool)), usual))
        rows = np.flatnonzero(np.diff(beyond.indptr))
        for row, own in zip(rows.tolist(), _scores_by_row(beyond[rows], taxonomy), strict=True):
            made[row].beyond_top = own
    return [with_breach(decided.rules, prediction, taxonomy) for prediction in made]


def ids_by_row(matrix: csr_array, taxonomy: Taxonomy) -> list[list[str]]:
    """The ids of the labels that each row stores."""
    ids = taxonomy.id_array[matrix.indices].tolist()
    return [ids[start:end] for start, end in pairwise(matrix.indptr.tolist())]


def _highest_first(scores: Scores) -> Scores:
    order = np.empty(scores.nnz, np.int64)
    order[scores.indptr[entry_rows(scores)] + rank_entries(scores)] = np.arange(scores.nnz)
    return sparse_rows(scores.data[order], scores.indices[order], scores.indptr, scores.shape[1])


def _scores_by_row(scores: Scores, taxonomy: Taxonomy) -> list[dict[str, float]]:
    pairs = zip(taxonomy.id_array[scores.indices].tolist(), scores.data.tolist(), strict=True)
    return [dict(islice(pairs, length)) for length in row_lengths(scores).tolist()]
