"""An input that is open, and whose format is known. A format's module is imported when it is needed."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from germeval.documents import Document
from germeval.errors import InputError
from germeval.formats.answers import holds_answers
from germeval.formats.files import format_suffix, input_name, is_zip, open_input, peek_text
from germeval.formats.options import ReadOptions

_READERS = {
    "answers": "answers.read_answer_documents",
    "blurbs": "blurbs.read_blurbs",
    "delimited": "delimited.read_delimited",
    "folder": "annif.read_folder",
    "jsonl": "jsonl.read_jsonl",
    "onix": "onix.read_onix",
    "xlsx": "xlsx.read_xlsx",
}


@dataclass(frozen=True)
class Source:
    """It can be read once, as it may be a pipe."""

    format: str
    content: Any
    """A stream of bytes, or the path of a folder."""
    name: str

    def documents(self, options: ReadOptions) -> Iterator[Document]:
        return format_function(_READERS[self.format])(self.content, self.name, options)


@contextmanager
def open_source(path: Path | str) -> Iterator[Source]:
    if Path(path).is_dir():
        yield Source("folder", Path(path), str(Path(path)))
        return
    with open_input(path) as stream:
        yield Source(_recognise(stream, path), stream, input_name(path))


def format_function(function: str) -> Callable[..., Any]:
    module, name = function.split(".")
    return getattr(import_module(f"{__package__}.{module}"), name)


def _recognise(stream: io.BufferedReader, path: Path | str) -> str:
    """Tell the format by content, since .txt and .xml say little and standard input says nothing."""
    name, suffix = input_name(path), format_suffix(path)
    if stream.peek().startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name}: this workbook is an old .xls or has a password. Save it as plain .xlsx.")
    if stream.peek().startswith(b"%PDF-"):
        raise InputError(f"{name}: a PDF cannot be read. Save its text in a table or as JSON Lines.")
    if is_zip(stream) and b"opendocument" in stream.peek()[:100]:
        raise InputError(f"{name}: an OpenDocument file cannot be read. Save it as .xlsx or .csv.")
    if holds_answers(stream, name):
        return "answers"
    if is_zip(stream):
        return "xlsx"
    start = peek_text(stream)
    if re.match(r"\{|\[\s*\{", start) or suffix in (".jsonl", ".ndjson", ".json") or not start:
        return "jsonl"
    if re.search(r"\A<|<book[\s>]|</book>", start) and suffix not in (".csv", ".tsv"):
        if re.search(r"(?i)<([\w.-]+:)?(ONIX|product\b)", start):
            return "onix"
        return "blurbs"
    return "delimited"
