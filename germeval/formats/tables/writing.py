"""The table of predictions that CSV, TSV and XLSX share: the user's own columns, then ours."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, time
from itertools import starmap
from typing import Any, TypeAlias

import orjson

from germeval.compute.tasks import batches
from germeval.documents import Document, Prediction
from germeval.formats.tables.added_columns import AddedColumns
from germeval.formats.tables.cells import LABEL_SEPARATOR, quoted
from germeval.formats.tables.headings import PREDICTED_LABELS, field_of, written_columns
from germeval.formats.tables.layout import as_text
from germeval.formats.tables.translation import heading
from germeval.taxonomy import PATH_SEPARATOR, Taxonomy

BATCH = 500

Column: TypeAlias = Sequence[Any]


def cell_text(value: object, decimal_mark: str = ".") -> str:
    """A value from a workbook or from JSON, as a table shows it."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else str(value).replace(".", decimal_mark)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, list):
        return LABEL_SEPARATOR.join(map(_item_text, value))
    if isinstance(value, dict):
        return orjson.dumps(value).decode()
    return "" if value is None else str(value)


def _item_text(item: object) -> str:
    if isinstance(item, list):
        return PATH_SEPARATOR.join(map(as_text, item))
    return (
        str(item.get("uri") or item.get("name") or cell_text(item))
        if isinstance(item, dict)
        else as_text(item)
    )


class Sheet:
    """A late record may bring a new column, so the header is final only after the last batch."""

    def __init__(self, taxonomy: Taxonomy, decimal_mark: str = ".", language: str | None = None) -> None:
        self.taxonomy, self.decimal_mark, self.language = taxonomy, decimal_mark, language
        self.own: list[str] = []
        self.added: AddedColumns | None = None
        self.n_rows = 0

    @property
    def added_names(self) -> list[str]:
        return self.added.names if self.added else [PREDICTED_LABELS]

    @property
    def header(self) -> list[str]:
        return [*(self.own or ["id"]), *(heading(name, self.own, self.language) for name in self.added_names)]

    def columns(self, labelled: Iterable[tuple[Document, Prediction]]) -> Iterator[list[Column]]:
        """For each batch of records, the columns of the header as it then stands."""
        for batch in batches(labelled, lambda pair: pair[0].size(), BATCH):
            rows = [document.row or _as_row(document) for document, _ in batch]
            self.added = self.added or AddedColumns(
                self.taxonomy, *batch[0], self.decimal_mark, self.language
            )
            self.n_rows += len(batch)
            for keys in dict.fromkeys(map(tuple, rows)):
                # The columns of an earlier run make way for the new ones.
                left_out = {*self.own, *written_columns(keys)}
                self.own += [key for key in keys if key not in left_out]
            self.own = self.own or ["id"]
            added = starmap(self.added.cells, batch)
            yield [*(_own_column(name, rows) for name in self.own), *zip(*added, strict=True)]

    def widened(self, row: Sequence[Any]) -> list[Any]:
        """An earlier row, with blanks in the columns that came after it."""
        n_own = len(row) - len(self.added_names)
        return [*row[:n_own], *[""] * (len(self.own) - n_own), *row[n_own:]]


def _own_column(name: str, rows: Sequence[Mapping[str, object]]) -> Column:
    cells = [row.get(name, "") for row in rows]
    if field_of(name) != "labels":
        return cells
    return [LABEL_SEPARATOR.join(map(quoted, map(_item_text, c))) if type(c) is list else c for c in cells]


def _as_row(document: Document) -> dict[str, object]:
    """Columns for a document that came from no table."""
    row: dict[str, object] = {"id": document.id, **document.fields}
    if document.labels:
        row["labels"] = LABEL_SEPARATOR.join(quoted(PATH_SEPARATOR.join(path)) for path in document.labels)
    return row
