"""From what scikit-learn's users pass as X and y to documents."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from germeval.documents import Document
from germeval.errors import InputError
from germeval.formats import ReadOptions
from germeval.formats.columns import report_columns
from germeval.formats.labels import LabelReader
from germeval.formats.layout import Layout

_MISSING = ("nan", "<NA>", "NaT")
_SAMPLE = 200


def as_documents(X: Any, y: Any, options: ReadOptions) -> list[Document]:
    """X holds texts, dictionaries or Documents, or is a data frame. y replaces any labels that it has."""
    if isinstance(X, str | bytes | os.PathLike | Mapping | Document) or not hasattr(X, "__iter__"):
        raise InputError("X takes many documents: a list, a data frame, or read_documents(path) for a file.")
    labels = LabelReader(options.taxonomy)
    layout = cache(lambda keys: Layout(keys, options, labels))

    def from_record(record: Mapping[Any, Any], place: str) -> Document:
        row = {str(key): _plain(value) for key, value in record.items()}
        return layout(tuple(row)).document(list(row.values()), place, row)

    records = [_as_record(item) for item in _rows(X)]
    _check_columns([record for record in records[:_SAMPLE] if isinstance(record, Mapping)], options, labels)
    documents = [
        record if isinstance(record, Document) else from_record(record, f"X, row {i}")
        for i, record in enumerate(records)
    ]
    documents = [replace(document, id=document.id or str(i)) for i, document in enumerate(documents, 1)]
    if y is None:
        return documents
    given = _label_lists(y)
    if len(given) != len(documents):
        raise InputError(f"X has {len(documents)} documents and y has {len(given)}. Give labels for each.")
    only_labels = Layout(["labels"], replace(options, columns={}), labels)
    return [
        replace(document, labels=only_labels.document([_plain(entry)], f"y, row {i}", {}).labels)
        for i, (document, entry) in enumerate(zip(documents, given, strict=True))
    ]


def indicator_columns(y: Any) -> list[str] | None:
    """The label of each column, if y is a matrix of 0 and 1. A column without a name has its number."""
    if len(getattr(y, "shape", ())) != 2:
        return None
    cells = (y.tocsr().data if issparse(y) else np.ravel(y)).tolist()
    try:
        values = set(map(_plain, set(cells)))
    except TypeError:  # Some cell holds a list of labels.
        return None
    if values == {None} or not values <= {0, 1, None}:
        return None
    if None in values:
        raise InputError("y is a matrix of 0 and 1 with missing values. Fill them in, as with y.fillna(0).")
    return [str(column) for column in getattr(y, "columns", range(y.shape[1]))]


def _label_lists(y: Any) -> list[Any]:
    if (columns := indicator_columns(y)) is None:
        if not hasattr(y, "columns"):
            return list(y)
        return [row[0] if len(row) == 1 else row for row in np.asarray(y)]
    matrix = csr_array(y if issparse(y) else np.asarray(y, bool)) != 0
    return [[columns[i] for i in row] for row in np.split(matrix.indices, matrix.indptr[1:-1])]


def _rows(X: Any) -> Iterable[Any]:
    if not hasattr(X, "columns"):
        return X
    # Column by column, so that each keeps its type: a row of a frame may turn an ISBN into a float.
    return (dict(zip(X.columns, row, strict=True)) for row in zip(*(X[c] for c in X.columns), strict=True))


def _as_record(item: Any) -> Document | Mapping[Any, Any]:
    if isinstance(item, Document | Mapping):
        return item
    if isinstance(item, str) or _plain(item) is None:
        return {"body": item}
    raise InputError(f"X holds a {type(item).__name__}. Give texts, dictionaries or Documents, not features.")


def _check_columns(sample: list[Mapping[Any, Any]], options: ReadOptions, labels: LabelReader) -> None:
    """Stop, as the readers of files do, if the text would be missed."""
    keys = list(dict.fromkeys(key for record in sample for key in record))
    if header := list(map(str, keys)):
        cells = ([record.get(key) for key in keys] for record in sample)
        report_columns("X", header, Layout(header, options, labels).used, options, cells)


def _plain(value: Any) -> Any:
    """A value as JSON would hold it. The many ways of saying "missing" become None."""
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return [_plain(item) for item in value]
    if isinstance(value, str):
        return str(value)
    return None if str(value) in _MISSING else value
