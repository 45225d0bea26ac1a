"""Reading JSON Lines: one object a line, for documents and for predictions."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, BinaryIO

import orjson

from germeval.documents import Document
from germeval.errors import InputError
from germeval.formats.io.text import read_lines
from germeval.formats.options import ReadOptions
from germeval.formats.records.reading import Entry, record_documents
from germeval.places import Place

MAX_DEPTH = 200


def read_jsonl(stream: BinaryIO, name: str, options: ReadOptions) -> Iterator[Document]:
    """A document's `row` is its whole record, so that of a prediction holds `top_labels` and `scores`."""
    entries = json_records(read_lines(stream, name, options.encoding), 1, name)
    return record_documents(map(_within_depth, entries), name, options, literally=parse_literally)


def json_records(lines: Iterable[str], first: int, name: str) -> Iterator[Entry]:
    """Any stretch of a file, from the line numbered `first`."""
    number, is_blank = 0, True
    for number, line in enumerate(lines, first):
        place = Place(name, number)
        try:
            record = orjson.loads(line)
        except orjson.JSONDecodeError:
            if line.isspace():
                continue
            record = parse_literally(line, place)
        if type(record) is not dict:
            raise InputError(f"{place}: this is not a JSON object. {_remedy(line)}")
        is_blank = False
        yield place, line, record
    if is_blank and first == 1 and number > 1:
        raise InputError(f"{name}: it holds nothing but empty lines. Give a file of documents.")


def _within_depth(entry: Entry) -> Entry:
    """No writer could hold a deeper record. Most lines show at a glance that they are shallow."""
    place, line, record = entry
    if line.find("{", 1) < 0 and (
        line.rfind("]") - line.find("[") < MAX_DEPTH or line.count("[") < MAX_DEPTH
    ):
        return entry
    level: Iterable[Any] = record.values()
    for _ in range(MAX_DEPTH):
        nested = [value for value in level if type(value) is list or type(value) is dict]
        if not nested:
            return entry
        level = chain.from_iterable([value.values() if type(value) is dict else value for value in nested])
    raise InputError(f"{place}: the record exceeds the limit of {MAX_DEPTH} nested values. Flatten it.")


def _remedy(line: str) -> str:
    if line.lstrip().startswith("["):
        return "The file is one JSON array; `jq -c '.[]'` turns that into JSON Lines."
    return "Write one whole {...} on each line."


def parse_literally(line: str, place: str) -> Any:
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
