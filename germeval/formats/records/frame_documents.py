"""Documents from a table in memory. The columns that are not needed stay unread."""

from collections.abc import Collection, Mapping
from copy import copy
from functools import cache
from typing import Any

import numpy as np

from germeval.documents import Document, MatrixRow
from germeval.formats.options import ReadOptions
from germeval.formats.records.frames import cells_of, plain, values_of
from germeval.formats.records.reading import record_documents
from germeval.formats.tables.cells import LabelReader
from germeval.formats.tables.layout import Layout
from germeval.places import Place

_SAMPLE = 200


def frame_documents(
    columns: Mapping[str, Any],
    name: str,
    options: ReadOptions,
    *,
    only: Collection[str] | None = None,
    vectors: Collection[str] = (),
    reports: bool = True,
) -> list[Document]:
    """What `record_documents` makes of the rows.

    With `only`, a document needs no more than those fields: no labels and no `row`, and the other columns
    stay unread. The numbers in the fields `vectors` are not spelled out as text.
    """
    keys, given = tuple(columns), list(columns.values())
    places = [Place(name, i, "row") for i in range(len(given[0]) if given else 0)]
    if not places:
        return []
    if "metadata" in keys:  # Its cells may hold further keys, and others in each row.
        rows = zip(places, zip(*map(cells_of, given), strict=True), strict=True)
        entries = ((place, 0, dict(zip(keys, row, strict=True))) for place, row in rows)
        return list(record_documents(entries, name, options, reports=reports))
    sample = list(zip(*(cells_of(column[:_SAMPLE]) for column in given), strict=True))
    layout = Layout(keys, options, LabelReader(options.taxonomy), sample)
    if reports:
        layout.report(name, sample)

    in_vectors = {i: field for field, i in layout.fields if field in vectors}

    @cache
    def cells(i: int) -> list[Any]:
        return list(map(_vector, values_of(given[i]))) if i in in_vectors else cells_of(given[i])

    if only is None:
        rows = zip(places, zip(*map(cells, range(len(keys))), strict=True), strict=True)
        documents = [layout.document(row, place, dict(zip(keys, row, strict=True))) for place, row in rows]
        layout.shape.finish(name)
    else:
        part = copy(layout)
        part.keep_fields({"id", *only})
        needed, blank = {i for _, i in (*part.fields, *part.spares)}, [None] * len(places)
        table = (cells(i) if i in needed else blank for i in range(len(keys)))
        documents = list(map(part.unlabelled, zip(*table, strict=True), places))
        if part.fields != layout.fields:  # Whether a document is empty depends on all its fields.
            for at in [at for at, document in enumerate(documents) if document.is_empty]:
                documents[at] = layout.unlabelled([cells(i)[at] for i in range(len(keys))], places[at])
    for i, field in in_vectors.items():
        for document, cell in zip(documents, cells(i), strict=True):
            if isinstance(cell, MatrixRow):
                document.fields[field] = cell
    return documents


def _vector(cell: Any) -> Any:
    """Anything but finite numbers stays text, for the view to read or refuse."""
    if not isinstance(cell, list | tuple | np.ndarray):
        return plain(cell)
    try:
        values = np.asarray(cell, np.float32)
    except (TypeError, ValueError):
        return str(cell)
    if values.ndim != 1 or not np.isfinite(values).all():
        return str(values.tolist())
    (filled,) = values.nonzero()
    return MatrixRow(filled, values[filled], len(values)) if len(values) else None
