"""Labels in memory, in the shapes that scikit-learn, HiClass and the frames' libraries give them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from germeval.corpus import NoLabels
from germeval.errors import InputError
from germeval.formats.options import ReadOptions
from germeval.formats.records.frame_documents import frame_documents
from germeval.formats.records.frames import cells_of, column_names, columns_of
from germeval.formats.remembered import for_header
from germeval.formats.tables.cells import LabelReader
from germeval.formats.tables.label_columns import vector_width
from germeval.formats.tables.label_shapes import Levels
from germeval.taxonomy import LabelPath
from germeval.wording import counted

_SINGLE = {str, int, float, bool, type(None)}


class GivenLabels:
    """The labels of some documents, in any of the usual shapes. Just one of three attributes is set.

    Attributes
    ----------
    indicators : csr_array or None
        For a matrix of 0 and 1, whose columns are called `names`.
    levels : list of tuple or None
        For any other table of single values: its rows, each of which is one path from the top.
    cells : list or None
        Otherwise: each document's label, or list of labels.
    has_lists : bool
        Whether any cell or level holds more than a single value.
    """

    def __init__(self, y: Any, options: ReadOptions, name: str = "y") -> None:
        self._options, self._name = options, name
        self.indicators: csr_array | None = None
        self.levels: list[tuple[Any, ...]] | None = None
        self.cells: list[Any] | None = None
        self.has_lists, self.has_names = False, column_names(y) is not None
        columns = columns_of(y)
        self.names = list(columns)
        if issparse(y):
            self._refuse_scores(set(csr_array(y).data.tolist()))
            self._take_indicators(y)
        elif self.has_names:
            chosen = [level for level in map(str, for_header(options, self.names).levels) if level in columns]
            self.names = chosen or self.names
            self._take_table([columns[key] for key in self.names], is_levels=bool(chosen))
        elif isinstance(y, str | bytes | Mapping) or not (isinstance(y, Iterable) or hasattr(y, "__array__")):
            raise InputError(f"{name} is a {type(y).__name__}. Give the labels of each document, in order.")
        elif getattr(y := y if isinstance(y, Iterable) else np.asarray(y), "ndim", 1) == 2:
            self._take_table(list(np.asarray(y).T))
        else:
            cells = cells_of(y)
            self._check_types(cells)
            self._refuse_scores(chain.from_iterable(c if type(c) is list else (c,) for c in cells))
            if all(isinstance(cell, list) for cell in cells) and vector_width(cells):
                self._take_indicators(np.array(cells, float))
            else:
                self.cells = cells

    def _take_table(self, given: Sequence[Any], *, is_levels: bool = False) -> None:
        if not is_levels and given and all(map(_holds_zeros_and_ones, given)):
            self._take_indicators(np.array(list(map(np.asarray, given)), bool).T)
            return
        columns = list(map(cells_of, given))
        self._check_types(chain.from_iterable(columns))
        values = set() if self.has_lists else set().union(*columns)
        self._refuse_scores(values)
        if len(columns) > 1 and not is_levels and values == {-1, 1}:
            raise InputError(f"{self._name} is a matrix of -1 and 1. Give 0 and 1, as in {self._name} > 0.")
        if not is_levels and values - {None} and values <= {0, 1, None}:
            if None in values:
                raise InputError(
                    f"{self._name} is a matrix of 0 and 1 with missing values. Fill them in with 0."
                )
            self._take_indicators(np.array(columns, bool).T)
        elif len(columns) == 1:
            self.cells = columns[0]
        elif not columns or (self.has_lists and not is_levels):
            self.cells = list(map(list, zip(*columns, strict=True)))
        else:
            self.levels = list(zip(*columns, strict=True))

    def _check_types(self, cells: Iterable[Any]) -> None:
        """The readers of files pass over what JSON cannot hold, so such labels would be lost."""
        if others := [cell for cell in cells if type(cell) not in _SINGLE]:
            self.has_lists = True
            for cell in others:
                if not isinstance(cell, list | Mapping | int):
                    raise InputError(
                        f"{self._name} holds {cell!r:.60}, of the type {type(cell).__name__}. "
                        "Give each label as text or as a number."
                    )
            self._check_types(chain.from_iterable(cell for cell in others if isinstance(cell, list)))

    def _refuse_scores(self, values: Iterable[Any]) -> None:
        """Each would be read as a label of its own."""
        has_fraction = False
        for value in values:
            if value is not None and not (isinstance(value, int | float) and 0 <= value <= 1):
                return
            has_fraction |= value not in (0, 1, None)
        if has_fraction and (self._options.taxonomy is None or self._options.taxonomy.is_inferred):
            raise InputError(
                f"{self._name} has continuous values, such as probabilities. Give labels, or 0 and 1; write "
                "codes such as 0.5 as text."
            )

    def name_like(self, names: Sequence[str], other: str) -> None:
        """Give the columns of a matrix of 0 and 1 that has no names those of the `other` matrix."""
        if self.indicators is None or self.has_names:
            return
        if len(names) != len(self.names):
            raise InputError(
                f"{self._name} has {counted(len(self.names), 'column')} of 0 and 1, and {other} has "
                f"{len(names):,}. Give the same columns, or name them."
            )
        self.names = list(names)

    def _take_indicators(self, matrix: Any) -> None:
        self.indicators = csr_array(matrix) != 0
        self.names = self.names or list(map(str, range(matrix.shape[1])))

    def paths(self, *, lists_are_paths: bool = False) -> list[tuple[LabelPath, ...]]:
        """Each document's labels, as `Document.labels` holds them."""
        reader = LabelReader(self._options.taxonomy)
        if (matrix := self.indicators) is not None:
            labels = list(map(reader.label, self.names))
            marked = [labels[i] for i in matrix.indices.tolist()]
            return [tuple(marked[start:end]) or NoLabels() for start, end in pairwise(matrix.indptr.tolist())]
        levels = self.levels
        if lists_are_paths and self.cells and all(isinstance(cell, list) for cell in self.cells):
            levels = self.cells
        if levels is not None:
            keys: Sequence[object] = list(map(repr, levels)) if self.has_lists else levels
            read = {}
            for i, (key, row) in enumerate(zip(keys, levels, strict=True)):
                if key not in read:  # Far fewer rows differ than there are documents.
                    read[key] = self._path(row, reader, f"{self._name}, row {i}")
            return [read[key] for key in keys]
        options = replace(self._options, columns={}, levels=())
        documents = frame_documents({"labels": self.cells or []}, self._name, options, reports=False)
        return [document.labels for document in documents]

    def _path(self, row: Sequence[Any], reader: LabelReader, place: str) -> tuple[LabelPath, ...]:
        filled = [cell for cell in row if cell not in (None, "")]
        # A given taxonomy has codes of its own, and a short path may be padded with its last one.
        is_open = reader.taxonomy is None or reader.taxonomy.is_inferred
        if all(type(cell) is int or (is_open and type(cell) is str and cell.isdecimal()) for cell in filled):
            # Numbers may count anew on each level, so one that repeats its parent's is a label of its own.
            return (tuple(map(str, filled)),) if filled else ()
        # A level names one class, and a name may hold a semicolon.
        row = [[cell] if type(cell) is str and ";" in cell and "|" not in cell else cell for cell in row]
        return Levels(self.names or [f"level {i}" for i, _ in enumerate(row, 1)], reader).labels(row, place)


def _holds_zeros_and_ones(column: Any) -> bool:
    """By NumPy, as a matrix with thousands of columns is too large to be taken apart cell by cell."""
    values = np.asarray(column)
    return (
        values.dtype.kind in "biuf"
        and values.ndim == 1
        and len(values) > 0
        and bool(((values == 0) | (values == 1)).all())
    )
