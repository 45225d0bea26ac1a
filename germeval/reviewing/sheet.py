"""A review sheet of documents that a program has chosen."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from germeval.errors import InputError
from germeval.formats import REVIEW_SUFFIXES, Labelled, ReadOptions, shows_status, write_predictions
from germeval.reviewing.cutoff import priority_of
from germeval.taxonomy import Taxonomy


def check_review_sheet(path: Path | None) -> None:
    """Refuse a format that has no place for a status."""
    if not shows_status(path):
        raise InputError(f"{path}: name a file that ends in one of {', '.join(REVIEW_SUFFIXES)}.")


def write_review_sheet(
    path: Path | str | None,
    labelled: Labelled,
    taxonomy: Taxonomy,
    *,
    sources: Sequence[Path] = (),
    options: ReadOptions = ReadOptions(),
) -> None:
    """Write these documents for an editor, in this order. `review` and `train` read the sheet back.

    Parameters
    ----------
    labelled : iterable of (Document, Prediction)
        The labels of each prediction are those that `ok` approves, and its `notes` become further columns.
    path, taxonomy, sources, options
        As for `write_predictions`.
    """
    check_review_sheet(Path(path) if path else None)
    queued = (
        (
            replace(document, sheet_row=None),
            replace(
                prediction,
                status="review",
                priority=priority_of(prediction) if prediction.priority is None else prediction.priority,
            ),
        )
        for document, prediction in labelled
    )
    write_predictions(path, queued, taxonomy, sources=sources, options=options)
