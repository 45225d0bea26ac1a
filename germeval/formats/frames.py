"""Tables and labels in memory: lists, arrays, and the frames of pandas, Polars, Arrow and Hugging Face."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from germeval.corpus import NoLabels
from germeval.errors import InputError
from germeval.formats.label_columns import vector_width
from germeval.formats.label_shapes import Levels
from germeval.formats.labels import LabelReader
from germeval.formats.options import ReadOptions
from germeval.formats.records import record_documents
from germeval.formats.remembered import for_header
from germeval.taxonomy import LabelPath

_MISSING = ("nan", "<NA>", "NaT")
_ALREADY_PLAIN = {str, int, bool, type(None)}
_LISTS = (list, tuple, set, frozenset, np.ndarray)


def column_names(table: Any) -> list[Any] | None:
    """None for anything but a table. Its type is asked, since pandas shows each column as an attribute."""
    attribute = next((name for name in ("column_names", "columns") if hasattr(type(table), name)), None)
    # A streamed data set has no length, and is read row by row.
    return list(getattr(table, attribute)) if attribute and isinstance(table, Sized) else None


def cells_of(column: Any) -> list[Any]:
    """The plain values of a sequence."""
    method = next((name for name in ("to_pylist", "tolist", "to_list") if hasattr(type(column), name)), None)
    cells = getattr(column, method)() if method else list(column)
    return cells if _ALREADY_PLAIN.issuperset(map(type, cells)) else list(map(plain, cells))


def records_of(table: Any) -> Iterator[dict[str, Any]]:
    """Read column by column, so that each keeps its type: a row of a frame may turn an ISBN into a float."""
    names = column_names(table) or []
    keys = list(map(str, names))
    if len(set(keys)) < len(keys):
        raise InputError(f"The frame has two columns called {max(keys, key=keys.count)!r}. Rename one.")
    rows = zip(*(cells_of(table[name]) for name in names), strict=True)
    return (dict(zip(keys, row, strict=True)) for row in rows)


def plain(value: Any) -> Any:
    """A value as JSON would hold it. The many ways of saying "missing" become None."""
    if type(value) in _ALREADY_PLAIN or isinstance(value, Mapping):
        return value
    if isinstance(value, _LISTS):
        return cells_of(value)
    if isinstance(value, str):
        return str(value)
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    if isinstance(value, float):
        # A column of whole numbers with a gap holds floats.
        return None if value != value else int(value) if value.is_integer() else value
    if str(value) in _MISSING:
        return None
    return str(value) if isinstance(value, date | np.datetime64) else value


class GivenLabels:
    """The labels of some documents, in any of the usual shapes. Just one of three attributes is set.

    Attributes
    ----------
    indicators : csr_array or None
        For a matrix of 0 and 1, whose columns are called `names`.
    levels : list of list or None
        For any other table of single values: its rows, each of which is one path from the top.
    cells : list or None
        Otherwise: each document's label, or list of labels.
    """

    def __init__(self, y: Any, options: ReadOptions, name: str = "y") -> None:
        self._options, self._name = options, name
        self.indicators: csr_array | None = None
        self.levels: list[list[Any]] | None = None
        self.cells: list[Any] | None = None
        header = column_names(y)
        self.has_names, self.names = header is not None, list(map(str, header or ()))
        if issparse(y):
            self._take_indicators(y)
        elif header is not None:
            chosen = [
                level for level in map(str, for_header(options, self.names).levels) if level in self.names
            ]
            self._take_table([[r[key] for key in chosen or r] for r in records_of(y)], is_levels=bool(chosen))
        elif isinstance(y, str | bytes | Mapping) or not (isinstance(y, Iterable) or hasattr(y, "__array__")):
            raise InputError(f"{name} is a {type(y).__name__}. Give the labels of each document, in order.")
        else:
            y = y if isinstance(y, Iterable) else np.asarray(y)
            cells = cells_of(y)
            if getattr(y, "ndim", 1) == 2:
                self._take_table(cells)
            elif all(isinstance(cell, list) for cell in cells) and vector_width(cells):
                self._take_indicators(np.array(cells, float))
            else:
                self.cells = cells

    def _take_table(self, rows: list[list[Any]], *, is_levels: bool = False) -> None:
        has_lists = any(isinstance(cell, list | dict) for row in rows for cell in row)
        values = set() if has_lists else {cell for row in rows for cell in row}
        if not is_levels and values - {None} and values <= {0, 1, None}:
            if None in values:
                raise InputError(
                    f"{self._name} is a matrix of 0 and 1 with missing values. Fill them in with 0."
                )
            self._take_indicators(np.array(rows, float))
        elif all(len(row) == 1 for row in rows):
            self.cells = [row[0] for row in rows]
        elif has_lists and not is_levels:
            self.cells = list(rows)
        else:
            self.levels = rows

    def _take_indicators(self, matrix: Any) -> None:
        self.indicators = csr_array(matrix) != 0
        self.names = self.names or list(map(str, range(matrix.shape[1])))

    def paths(self, *, lists_are_paths: bool = False) -> list[tuple[LabelPath, ...]]:
        """Each document's labels, as `Document.labels` holds them."""
        reader = LabelReader(self._options.taxonomy)
        if (matrix := self.indicators) is not None:
            rows = np.split(matrix.indices, matrix.indptr[1:-1])
            return [tuple(reader.label(self.names[i]) for i in row) or NoLabels() for row in rows]
        levels = self.levels
        if lists_are_paths and self.cells and all(isinstance(cell, list) for cell in self.cells):
            levels = self.cells
        if levels is not None:
            keys, read = list(map(repr, levels)), {}
            for i, (key, row) in enumerate(zip(keys, levels, strict=True)):
                if key not in read:  # Far fewer rows differ than there are documents.
                    read[key] = self._path(row, reader, f"{self._name}, row {i}")
            return [read[key] for key in keys]
        entries = ((f"{self._name}, row {i}", 0, {"labels": c}) for i, c in enumerate(self.cells or ()))
        options = replace(self._options, columns={}, levels=())
        return [document.labels for document in record_documents(entries, self._name, options, reports=False)]

    def _path(self, row: list[Any], reader: LabelReader, place: str) -> tuple[LabelPath, ...]:
        if all(type(cell) is int or cell is None for cell in row):
            # Numbers may count anew on each level, so one that repeats its parent's is a label of its own.
            path = tuple(str(cell) for cell in row if cell is not None)
            return (path,) if path else ()
        return Levels(self.names or [f"level {i}" for i, _ in enumerate(row, 1)], reader).labels(row, place)
