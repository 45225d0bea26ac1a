"""Predictions as JSON Lines."""

from collections.abc import Iterable
from typing import BinaryIO

import orjson

from germeval.documents import Document, Prediction
from germeval.taxonomy import PATH_SEPARATOR

_WRITING = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY


def write_jsonl(output: BinaryIO, labelled: Iterable[tuple[Document, Prediction]]) -> None:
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
            record |= {"status": prediction.status, "priority": prediction.priority}
            if prediction.status == "review":
                record["queued"] = True
            own: dict[str, object] = dict(document.fields)
            if document.labels:
                own["labels"] = [PATH_SEPARATOR.join(path) for path in document.labels]
            record |= {f"original_{key}" if key in record else key: value for key, value in own.items()}
        output.write(orjson.dumps(record, option=_WRITING))
