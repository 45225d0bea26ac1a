"""The table of predictions that CSV, TSV and XLSX share: the user's own columns, then ours."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time
from functools import lru_cache
from typing import Any, TypeAlias

import orjson

from germeval.compute.tasks import batches
from germeval.decision.schemes import SCHEMES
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

BATCH = 500
CODE_COLUMNS = {scheme: f"predicted_{scheme}" for scheme in SCHEMES}
BREACH = "rule_breach"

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

    def __init__(self, taxonomy: Taxonomy, decimal_mark: str = ".") -> None:
        self.taxonomy, self.decimal_mark = taxonomy, decimal_mark
        self.names = dict(zip(taxonomy.labels, taxonomy.names, strict=True))
        self.has_names = taxonomy.labels != taxonomy.names
        self.own: list[str] = []
        self.added = [PREDICTED_LABELS]
        self.n_rows = 0
        self._schemes: list[str] = []
        self._label_cells = lru_cache(1 << 14)(self._most_specific)

    @property
    def header(self) -> list[str]:
        taken = {name.lower() for name in self.own}
        return [*(self.own or ["id"]), *(CLASH_PREFIX * (name in taken) + name for name in self.added)]

    def columns(self, labelled: Iterable[tuple[Document, Prediction]]) -> Iterator[list[Column]]:
        """For each batch of records, the columns of the header as it then stands."""
        for batch in batches(labelled, lambda pair: pair[0].size(), BATCH):
            rows = [document.row or _as_row(document) for document, _ in batch]
            if not self.n_rows:
                self.added = self._added_columns(batch[0][1])
                self._schemes = list(batch[0][1].codes)
            self.n_rows += len(batch)
            for keys in dict.fromkeys(map(tuple, rows)):
                self._take_columns(keys)
            self.own = self.own or ["id"]
            added = (self._added_cells(*pair) + self._scheme_cells(pair[1]) for pair in batch)
            yield [*([row.get(name, "") for row in rows] for name in self.own), *zip(*added, strict=True)]

    def widened(self, row: Sequence[Any]) -> list[Any]:
        """An earlier row, with blanks in the columns that came after it."""
        n_own = len(row) - len(self.added)
        return [*row[:n_own], *[""] * (len(self.own) - n_own), *row[n_own:]]

    def _take_columns(self, keys: tuple[str, ...]) -> None:
        # The columns of an earlier run make way for the new ones, but for an editor's work.
        stale = [key for key in written_columns(keys) if key != REVIEWED_LABELS or key in self.added]
        left_out = {*self.own, *stale, *([*CODE_COLUMNS.values(), BREACH] if stale else ())}
        self.own += [key for key in keys if key not in left_out]

    def _added_columns(self, prediction: Prediction) -> list[str]:
        details = ["probabilities" if prediction.calibrated else "margins", "main_subject"]
        coded = [
            *map(CODE_COLUMNS.__getitem__, prediction.codes),
            *[BREACH] * (prediction.breach is not None),
        ]
        if prediction.status is not None:
            return [REVIEWED_LABELS, PREDICTED_IDS, *details, "queued", "status", "priority", *coded]
        return [PREDICTED_LABELS, *[PREDICTED_IDS] * self.has_names, *details, *coded]

    def _scheme_cells(self, prediction: Prediction) -> tuple[str, ...]:
        if self.added[-1] != BREACH and not self._schemes:
            return ()
        codes = ["; ".join(prediction.codes.get(scheme, ())) for scheme in self._schemes]
        return (*codes, prediction.breach or "") if self.added[-1] == BREACH else tuple(codes)

    def _added_cells(self, document: Document, prediction: Prediction) -> tuple[object, ...]:
        ids, names, joined_ids, editable = self._label_cells(tuple(prediction.labels))
        scores = prediction.scores
        # With three decimals, an English spreadsheet would take 0,500 for five hundred.
        shown = LABEL_SEPARATOR.join([f"{scores[id]:.2f}" for id in ids if id in scores])
        probabilities = shown.replace(".", self.decimal_mark)
        main = self.names.get(prediction.main or "", "")
        if prediction.status is not None:
            # An editor's work stays. Old suggestions beside the new ones would pass for such work.
            reviewed = (
                (document.row or {}).get(REVIEWED_LABELS, editable) if document.is_checked else editable
            )
            queued = "yes" if prediction.status == "review" else ""
            return reviewed, joined_ids, probabilities, main, queued, prediction.status, prediction.priority
        return (names, joined_ids, probabilities, main) if self.has_names else (names, probabilities, main)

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
