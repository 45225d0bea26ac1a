"""Reading JSON Lines: one object a line, for documents and for predictions."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Any, BinaryIO

import orjson

from germeval.documents import Document
from germeval.errors import InputError
from germeval.formats.columns import report_columns, take_sample
from germeval.formats.files import read_lines
from germeval.formats.labels import LabelReader
from germeval.formats.layout import Layout
from germeval.formats.options import ReadOptions


def read_jsonl(stream: BinaryIO, name: str, options: ReadOptions) -> Iterator[Document]:
    """A document's `row` is its whole record, so that of a prediction holds `top_labels` and `scores`."""
    return parse_lines(read_lines(stream, name), 1, name, options)


def parse_lines(lines: Iterable[str], first: int, name: str, options: ReadOptions) -> Iterator[Document]:
    """Any stretch of a file, from the line numbered `first`. The start of the file reports the keys."""
    labels = LabelReader(options.taxonomy)

    @lru_cache(maxsize=1000)
    def layout_of(keys: tuple[str, ...]) -> tuple[Layout, list[int]]:
        layout = Layout(keys, options, labels)
        return layout, [*layout.own_labels, *layout.used.get("id", [])]

    records = _records(lines, first, name)
    if head := take_sample(records, lambda entry: len(entry[1])) if first == 1 else []:
        keys = tuple(dict.fromkeys(key for *_, record in head for key in record))
        sample = (list(map(record.get, keys)) for *_, record in head)
        report_columns(name, keys, layout_of(keys)[0].used, options, sample)
    for place, line, record in chain(head, records):
        layout, codes = layout_of(keys := tuple(record))
        cells = list(record.values())
        for i in codes:
            if type(cells[i]) is not str and _holds_float(cells[i]):
                record[keys[i]] = cells[i] = _parse_literally(line, place).get(keys[i], cells[i])
        yield layout.document(cells, place, record)


def _records(lines: Iterable[str], first: int, name: str) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for number, line in enumerate(lines, first):
        place = f"{name}, line {number}"
        try:
            record = orjson.loads(line)
        except orjson.JSONDecodeError:
            if line.isspace():
                continue
            record = _parse_literally(line, place)
        if type(record) is not dict:
            raise InputError(f"{place}: this is not a JSON object. {_remedy(line)}")
        if "metadata" in record and type(record["metadata"]) is dict:  # Annif keeps further fields there.
            record = record.pop("metadata") | record
        yield place, line, record


def _remedy(line: str) -> str:
    if line.lstrip().startswith("["):
        return "The file is one JSON array; `jq -c '.[]'` turns that into JSON Lines."
    return "Write one whole {...} on each line."


def _holds_float(value: object) -> bool:
    if type(value) is not list:
        return type(value) is float
    kinds = set(map(type, value))
    return float in kinds or (list in kinds and any(float in map(type, v) for v in value if type(v) is list))


def _parse_literally(line: str, place: str) -> Any:
    """Slower than orjson, but 86.20 stays "86.20", and the NaN that Python writes is an empty value."""
    try:
        record = json.loads(
            line.lstrip("\ufeff"), parse_float=str, parse_constant=lambda _: None, strict=False
        )
        orjson.dumps(record)  # Refuses half a surrogate pair, which no output could hold.
    except (ValueError, RecursionError, TypeError) as error:
        problem = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
        raise InputError(f"{place}: this is not valid JSON ({problem}). {_remedy(line)}") from None
    return record
