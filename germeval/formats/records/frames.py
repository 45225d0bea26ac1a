"""Tables in memory: the frames of pandas, Polars, Arrow and Hugging Face, and their columns."""

import re
from collections.abc import Mapping, Sized
from datetime import date
from typing import Any

import numpy as np

from germeval.errors import InputError

_MISSING = ("nan", "<NA>", "NaT")
_ALREADY_PLAIN = {str, int, bool, type(None)}
_LISTS = (list, tuple, set, frozenset, np.ndarray)
_SCALARS = (np.number, np.bool_)
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")
"""Arrow and Hugging Face keep the index of a shuffled or filtered frame in such a column."""


def column_names(table: Any) -> list[Any] | None:
    """None for anything but a table. Its type is asked, since pandas shows each column as an attribute."""
    attribute = next((name for name in ("column_names", "columns") if hasattr(type(table), name)), None)
    # A streamed data set has no length, and is read row by row.
    if not (attribute and isinstance(table, Sized)):
        return None
    return [name for name in getattr(table, attribute) if not _PANDAS_INDEX.fullmatch(str(name))]


def columns_of(table: Any) -> dict[str, Any]:
    """Each keeps its own type, while a row of a frame may turn an ISBN into a float."""
    names = column_names(table) or []
    keys = list(map(str, names))
    if len(set(keys)) < len(keys):
        raise InputError(f"The frame has two columns called {max(keys, key=keys.count)!r}. Rename one.")
    return {key: table[name] for key, name in zip(keys, names, strict=True)}


def values_of(column: Any) -> list[Any]:
    """A sequence as a list, by the quickest way that its library has."""
    for method in ("to_pylist", "tolist", "to_list"):
        if hasattr(type(column), method):
            return getattr(column, method)()
    # Hugging Face's columns give their rows one by one, unless they are sliced.
    return list(column[:] if type(column).__module__.startswith("datasets.arrow_dataset") else column)


def cells_of(column: Any) -> list[Any]:
    """The plain values of a sequence."""
    return plain(values_of(column))


def plain(value: Any) -> Any:
    """A value as JSON would hold it. The many ways of saying "missing" become None."""
    if type(value) is list:
        return value if _ALREADY_PLAIN.issuperset(map(type, value)) else list(map(plain, value))
    if type(value) in _ALREADY_PLAIN:
        return value
    value = value.item() if isinstance(value, _SCALARS) else value
    if isinstance(value, float):
        # A column of whole numbers with a gap holds floats.
        return None if value != value else int(value) if value.is_integer() else value
    if isinstance(value, _LISTS):
        return cells_of(value)
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Mapping):
        return value
    if hasattr(type(value), "as_py"):
        return plain(value.as_py())
    if hasattr(type(value), "to_list"):  # A cell of a Polars column of lists.
        return cells_of(value)
    if str(value) in _MISSING:
        return None
    return str(value) if isinstance(value, date | np.datetime64) else value
