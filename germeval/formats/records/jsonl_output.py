"""Predictions as JSON Lines."""

from collections.abc import Iterable
from typing import BinaryIO

import orjson

from germeval.documents import Document, Prediction
from germeval.formats.review_rows import decided_by, earlier_verdict, keeps_its_row, stamp_of
from germeval.formats.tables.headings import (
    DECIDED_BY,
    EARLIER_VERDICT,
    NEW_LABELS,
    REVIEWED_LABELS,
    STAMP,
    SUGGESTED_LABELS,
    SUGGESTED_MAIN,
)
from germeval.taxonomy import PATH_SEPARATOR, Taxonomy
from germeval.verdicts.approval import EDITOR

_WRITING = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
_VERDICT_KEYS = ("main", "queued", SUGGESTED_MAIN, NEW_LABELS)
"""Those that a record may lack. A field of the same name would be read as one."""


def write_jsonl(
    output: BinaryIO, labelled: Iterable[tuple[Document, Prediction]], taxonomy: Taxonomy
) -> None:
    """Records for review also carry the document, so that `train` can read them once they are corrected."""
    for document, prediction in labelled:
        record: dict[str, object] = {
            "id": prediction.id,
            "labels": prediction.labels,
            "top_labels": prediction.top_labels,
            "scores" if prediction.calibrated else "margins": prediction.scores,
        }
        if prediction.main is not None:
            record["main"] = prediction.main
        if prediction.codes:
            record["codes"] = prediction.codes
        if prediction.breach:
            record["breach"] = prediction.breach
        if prediction.status is not None:
            record = _for_review(record, document, prediction, taxonomy)
        output.write(orjson.dumps(record, option=_WRITING))


def _for_review(
    record: dict[str, object], document: Document, prediction: Prediction, taxonomy: Taxonomy
) -> dict[str, object]:
    if keeps_its_row(document, prediction) and document.row and REVIEWED_LABELS not in document.row:
        return {**document.row, "status": "accepted", DECIDED_BY: EDITOR}
    suggested = prediction.suggested or prediction
    record |= {"status": prediction.status, "priority": prediction.priority}
    if prediction.status == "review":
        record["queued"] = True
    record |= {DECIDED_BY: decided_by(prediction), SUGGESTED_LABELS: suggested.labels}
    if suggested.main is not None:
        record[SUGGESTED_MAIN] = suggested.main
    if prediction.new_labels:
        record[NEW_LABELS] = list(prediction.new_labels.values())
    if earlier := earlier_verdict(prediction):
        record[EARLIER_VERDICT] = earlier
    record |= {**prediction.notes, STAMP: stamp_of(document, prediction, taxonomy)}
    own: dict[str, object] = dict(document.fields)
    if document.labels:
        own["labels"] = [PATH_SEPARATOR.join(path) for path in document.labels]
    taken = {*record, *_VERDICT_KEYS}
    return record | {f"original_{key}" if key in taken else key: value for key, value in own.items()}
