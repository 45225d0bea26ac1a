"""The table of predictions that CSV, TSV and XLSX share: the user's own columns, then ours."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime, time
from functools import lru_cache
from itertools import islice
from tempfile import TemporaryFile
from typing import Any, Self

import orjson

from germeval.documents import Document, Prediction
from germeval.formats.columns import (
    CLASH_PREFIX,
    PREDICTED_IDS,
    PREDICTED_LABELS,
    REVIEWED_LABELS,
    written_columns,
)
from germeval.formats.labels import LABEL_SEPARATOR, name_with_id
from germeval.formats.layout import as_text
from germeval.taxonomy import PATH_SEPARATOR, Taxonomy

_BATCH = 200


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
    """Takes in all records, since a late one may bring a new column, and keeps them on disk meanwhile.

    `pack` turns cells into what the writer wants back from `rows`.
    """

    def __init__(
        self,
        labelled: Iterable[tuple[Document, Prediction]],
        taxonomy: Taxonomy,
        decimal_mark: str = ".",
        pack: Callable[[list[Any]], Any] = list,
    ) -> None:
        self.labelled, self.taxonomy, self.decimal_mark, self.pack = (
            iter(labelled),
            taxonomy,
            decimal_mark,
            pack,
        )
        self.has_names = taxonomy.labels != taxonomy.names
        self.own: list[str] = []
        self.added = [PREDICTED_LABELS]
        self.n_rows = 0
        self._known_keys: set[tuple[str, ...]] = set()
        self._label_cells = lru_cache(1 << 14)(self._most_specific)

    def __enter__(self) -> Self:
        self._spool = TemporaryFile()
        try:
            while batch := [self._row(*pair) for pair in islice(self.labelled, _BATCH)]:
                pickle.dump(batch, self._spool)  # The file has no name, so it is ours alone to read back.
        except BaseException:
            self._spool.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    @property
    def header(self) -> list[str]:
        taken = {name.lower() for name in self.own}
        return [*(self.own or ["id"]), *(CLASH_PREFIX * (name in taken) + name for name in self.added)]

    def rows(self) -> Iterator[tuple[Any, int, Any]]:
        """The own cells, how many own columns came after them, and the added cells."""
        end = self._spool.tell()
        self._spool.seek(0)
        while self._spool.tell() < end:
            for own, width, added in pickle.load(self._spool):
                yield own, len(self.own) - width, added

    def _row(self, document: Document, prediction: Prediction) -> tuple[Any, int, Any]:
        row = document.row or _as_row(document)
        added = self._added_cells(prediction, row)
        if not self.n_rows:
            self.added = list(added)
        if (keys := tuple(row)) not in self._known_keys:
            self._add_columns(keys)
        self.n_rows += 1
        return self.pack(list(map(row.get, self.own))), len(self.own), self.pack(list(added.values()))

    def _add_columns(self, keys: tuple[str, ...]) -> None:
        # The columns of an earlier run make way for ours, but for an editor's work.
        stale = [key for key in written_columns(keys) if key != REVIEWED_LABELS or key in self.added]
        left_out = {*self.own, *stale}
        self.own += [key for key in keys if key not in left_out]
        if len(self._known_keys) < 1000:
            self._known_keys.add(keys)

    def _added_cells(self, prediction: Prediction, row: Mapping[str, object]) -> dict[str, object]:
        ids, names, joined_ids, editable = self._label_cells(tuple(prediction.labels))
        cells: dict[str, object] = {}
        if prediction.status is None:
            cells[PREDICTED_LABELS] = names
        else:
            cells[REVIEWED_LABELS] = row.get(REVIEWED_LABELS, editable)
        if prediction.status is not None or self.has_names:
            cells[PREDICTED_IDS] = joined_ids
        scores = [round(float(prediction.scores[id]), 3) for id in ids if id in prediction.scores]
        shown = LABEL_SEPARATOR.join(map(str, scores)).replace(".", self.decimal_mark)
        cells["probabilities" if prediction.calibrated else "margins"] = (
            scores[0] if len(scores) == 1 else shown
        )
        main = prediction.main
        cells["main_subject"] = "" if main is None else self.taxonomy.names[self.taxonomy.index[main]]
        if prediction.status is not None:
            cells |= {"status": prediction.status, "priority": prediction.priority}
        return cells

    def _most_specific(self, labels: tuple[str, ...]) -> tuple[list[str], str, str, str]:
        """The ids of the labels that no other implies, and cells of their names, their ids, and both."""
        taxonomy = self.taxonomy
        given = [taxonomy.index[label] for label in labels]
        parents = {parent for label in given for parent in taxonomy.parents[label]}
        ids = [taxonomy.labels[label] for label in given if label not in parents]
        names = [taxonomy.names[label] for label in given if label not in parents]
        join = LABEL_SEPARATOR.join
        return ids, join(names), join(ids), join(map(name_with_id, names, ids))


def _as_row(document: Document) -> dict[str, object]:
    """Columns for a document that came from no table."""
    row: dict[str, object] = {"id": document.id, **document.fields}
    if document.labels:
        row["labels"] = LABEL_SEPARATOR.join(map(PATH_SEPARATOR.join, document.labels))
    return row
