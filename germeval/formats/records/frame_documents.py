"""Documents from a table in memory. It is read column by column, which spares most of the work on a row."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from germeval.documents import MAX_TEXT, Document, MatrixRow, clean_text, too_long
from germeval.formats.options import ReadOptions
from germeval.formats.records.frames import cells_of, plain, values_of
from germeval.formats.records.reading import record_documents
from germeval.formats.tables.cells import LabelReader
from germeval.formats.tables.layout import Layout, field_texts, with_spare
from germeval.formats.tables.values import identify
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

    in_fields = {i: field for field, i in layout.fields}
    table: dict[int, list[Any]] = {}

    def cells(i: int) -> list[Any]:
        if i not in table:
            table[i] = (
                list(map(_vector, values_of(given[i]))) if in_fields.get(i) in vectors else cells_of(given[i])
            )
        return table[i]

    texts = {
        field: field_texts(field, cells(i))
        for field, i in layout.fields
        if only is None or field in only or field == "id"
    }
    for field, i in layout.spares:
        if field in texts:
            texts[field] = list(map(partial(with_spare, field), texts[field], cells(i)))
    documents = _documents(texts, places, vectors)
    if only is None:
        has_labels = layout.label_columns or layout.verdicts
        for document, row in zip(documents, zip(*map(cells, range(len(keys))), strict=True), strict=True):
            document.row = dict(zip(keys, row, strict=True))
            if has_labels:
                layout.add_labels(document, row)
        layout.shape.finish(name)
    elif len(texts) < len(layout.fields):
        # Whether a document is empty depends on all its fields.
        for at in [at for at, document in enumerate(documents) if document.is_empty]:
            documents[at] = layout.document([cells(i)[at] for i in range(len(keys))], places[at], {})
    return documents


def _documents(
    texts: dict[str, list[str]], places: Sequence[str], vectors: Collection[str]
) -> list[Document]:
    """As `Layout.document` makes each of them."""
    if sum(max(map(len, column)) for column in texts.values()) > MAX_TEXT:
        for place, *row in zip(places, *texts.values(), strict=True):
            if sum(map(len, row)) > MAX_TEXT:
                raise too_long(place)
    ids = texts.pop("id", None)
    records: list[dict[str, str]] = [{} for _ in places]
    for field, column in texts.items():
        cleaned = column if field in vectors else map(clean_text, column)
        for fields, text in zip(records, cleaned, strict=True):
            if text:
                fields[field] = text
    if ids is None and texts.keys().isdisjoint(("isbn", "published")):
        return [Document("", fields, (), place) for fields, place in zip(records, places, strict=True)]
    rows = zip(map(clean_text, ids or [""] * len(places)), records, places, strict=True)
    return [Document(identify(id, fields, place), fields, (), place) for id, fields, place in rows]


def _vector(cell: Any) -> Any:
    """Anything but finite numbers stays text, for the view to read or refuse."""
    if not isinstance(cell, list | tuple | np.ndarray):
        return clean_text(cell) if isinstance(cell, str) else plain(cell)
    try:
        values = np.asarray(cell, np.float32)
    except (TypeError, ValueError):
        return str(cell)
    if values.ndim != 1 or not np.isfinite(values).all():
        return str(values.tolist())
    (filled,) = values.nonzero()
    return MatrixRow(filled, values[filled], len(values)) if len(values) else None
