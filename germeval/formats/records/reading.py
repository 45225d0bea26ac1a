"""Documents from records with keys, as JSON Lines, Parquet and data frames hold them."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Any, TypeAlias

from germeval.documents import Document
from germeval.formats.options import ReadOptions
from germeval.formats.remembered import for_header
from germeval.formats.tables.cells import LabelReader
from germeval.formats.tables.headings import chosen_columns, field_of, name_key, take_sample
from germeval.formats.tables.layout import Layout

Entry: TypeAlias = tuple[str, Any, dict[str, Any]]
"""A place, the record's size or its line of JSON, and the record."""
_OWN = ("id", "labels", "main")


def record_documents(
    entries: Iterator[Entry],
    name: str,
    options: ReadOptions,
    *,
    literally: Callable[[str, str], Any] | None = None,
    reports: bool = True,
) -> Iterator[Document]:
    """`literally` parses a line again with its decimals as text, so that the code 86.20 keeps its zero."""
    labels = LabelReader(options.taxonomy)
    head = take_sample(entries, lambda entry: len(entry[1]) if literally else entry[1])
    if not head:
        return
    head = [(place, line, _with_metadata(record, options)) for place, line, record in head]
    keys = tuple(dict.fromkeys(key for *_, record in head for key in record))
    sample = [list(map(record.get, keys)) for *_, record in head]
    first = Layout(keys, options, labels, sample)
    if reports:
        first.report(name, sample)

    @lru_cache(maxsize=1000)
    def layout_of(keys: tuple[str, ...]) -> tuple[Layout, list[int]]:
        layout = Layout(keys, options, labels, like=first)
        return layout, [*layout.label_columns, *layout.used.get("id", [])] if literally else []

    for place, line, record in chain(head, entries):
        if "metadata" in record:
            record = _with_metadata(record, options)
        layout, codes = layout_of(keys := tuple(record))
        cells = list(record.values())
        for i in codes:
            if type(cells[i]) is not str and literally and _holds_float(cells[i]):
                record[keys[i]] = cells[i] = literally(line, place).get(keys[i], cells[i])
        yield layout.document(cells, place, record)
    first.shape.finish(name)


def _with_metadata(record: dict[str, Any], options: ReadOptions) -> dict[str, Any]:
    """Annif keeps further fields under `metadata`. They give no id and no labels, unless the user says so."""
    if type(record.get("metadata")) is not dict:
        return record
    named = chosen_columns(for_header(options, list(record["metadata"])).columns)
    chosen = {name_key(column) for columns in named.values() for column in columns}
    return {
        f"metadata.{key}" if field_of(key) in _OWN and name_key(key) not in chosen else key: value
        for key, value in record.pop("metadata").items()
    } | record


def _holds_float(value: object) -> bool:
    if type(value) is not list:
        return type(value) is float
    for item in value:  # noqa: SIM110 (a generator takes twice as long)
        if type(item) is float or (type(item) is list and float in map(type, item)):
            return True
    return False
