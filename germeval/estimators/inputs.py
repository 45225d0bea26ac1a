"""From what scikit-learn's users pass as X and y to documents."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from germeval.corpus import NoLabels
from germeval.documents import Document
from germeval.errors import InputError
from germeval.formats import ReadOptions
from germeval.formats.label_columns import vector_width
from germeval.formats.labels import LabelReader
from germeval.formats.misreads import checked
from germeval.formats.records import record_documents
from germeval.formats.relabel import Relabeller
from germeval.formats.remembered import for_header
from germeval.taxonomy import PATH_SEPARATOR, LabelPath
from germeval.wording import counted

_MISSING = ("nan", "<NA>", "NaT")


def as_documents(X: Any, y: Any, options: ReadOptions) -> list[Document]:
    """X holds texts, dictionaries or Documents, or is a data frame. y replaces any labels that it has."""
    if isinstance(X, str | bytes | os.PathLike | Mapping | Document) or not hasattr(X, "__iter__"):
        raise InputError("X takes many documents: a list, a data frame, or read_documents(path) for a file.")
    records = [_as_record(item) for item in _rows(X)]
    entries = (
        (f"X, row {i}", 0, {str(key): _plain(value) for key, value in record.items()})
        for i, record in enumerate(records)
        if not isinstance(record, Document)
    )
    of_x = options if y is None else replace(options, levels=())
    read = iter(list(checked(record_documents(entries, "X", of_x), options)))
    documents = [record if isinstance(record, Document) else next(read) for record in records]
    documents = [replace(document, id=document.id or str(i)) for i, document in enumerate(documents, 1)]
    if y is not None:
        given = _labels(y, options)
        if len(given) != len(documents):
            raise InputError(
                f"X has {counted(len(documents), 'document')} and y has {len(given):,}. Give labels for each."
            )
        for document, labels in zip(documents, given, strict=True):
            document.labels, document.main = labels, document.main if document.main in labels else None
            document.is_suggestion = False
    return list(Relabeller(options).documents(documents)) if options.relabel else documents


def indicator_columns(y: Any, options: ReadOptions) -> list[str] | None:
    """The classes, if y is a matrix of 0 and 1. A column without a name has its number."""
    columns = _indicator_columns(y)
    if columns is None or not options.relabel:
        return columns
    new, reader = Relabeller(options).replace, LabelReader(options.taxonomy)
    return list(
        dict.fromkeys(PATH_SEPARATOR.join(path) for name in columns for path in new(reader.label(name)))
    )


def _indicator_columns(y: Any) -> list[str] | None:
    if isinstance(y, list | tuple):
        return list(map(str, range(vector_width(map(_plain, y))))) or None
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


def _labels(y: Any, options: ReadOptions) -> list[tuple[LabelPath, ...]]:
    if (columns := _indicator_columns(y)) is not None:
        matrix, reader = (
            csr_array(y if issparse(y) else np.asarray(y, float)) != 0,
            LabelReader(options.taxonomy),
        )
        rows = np.split(matrix.indices, matrix.indptr[1:-1])
        return [tuple(reader.label(columns[i]) for i in row) or NoLabels() for row in rows]
    if hasattr(y, "columns") and for_header(options, list(map(str, y.columns))).levels:
        records: Iterable[Any] = _rows(y)
    elif hasattr(y, "columns"):
        records = ({"labels": row[0] if len(row) == 1 else row} for row in np.asarray(y))
    else:
        records = ({"labels": entry} for entry in y)
    entries = (
        (f"y, row {i}", 0, {str(k): _plain(v) for k, v in record.items()}) for i, record in enumerate(records)
    )
    return [
        document.labels
        for document in record_documents(entries, "y", replace(options, columns={}), reports=False)
    ]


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


def _plain(value: Any) -> Any:
    """A value as JSON would hold it. The many ways of saying "missing" become None."""
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return [_plain(item) for item in value]
    if isinstance(value, str):
        return str(value)
    if str(value) in _MISSING:
        return None
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    # A column of whole numbers with a gap holds floats.
    return int(value) if isinstance(value, float) and value.is_integer() else value
