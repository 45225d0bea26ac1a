"""Documents in and predictions out, in every format. A format's module is imported when it is needed."""

import io
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats.answers import holds_answers
from germeval.formats.files import (
    STANDARD_INPUT,
    atomic_write,
    format_suffix,
    input_name,
    is_zip,
    open_input,
    peek_text,
)
from germeval.formats.options import ReadOptions
from germeval.taxonomy import Taxonomy

__all__ = ["ReadOptions", "check_output", "read_documents", "write_predictions"]

log = logging.getLogger(__name__)

OUTPUT_SUFFIXES = (".jsonl", ".csv", ".tsv", ".xlsx", ".txt", ".zip", ".xml")
_DEFAULTS = ReadOptions()
_READERS = {
    "answers": "answers.read_answer_documents",
    "blurbs": "blurbs.read_blurbs",
    "delimited": "delimited.read_delimited",
    "jsonl": "jsonl.read_jsonl",
    "xlsx": "xlsx.read_xlsx",
}


def read_documents(
    paths: Path | str | Sequence[Path | str], options: ReadOptions = _DEFAULTS
) -> Iterator[Document]:
    """Stream the documents of files in any mix of formats. One with no id gets its position, from 1."""
    position = 0
    for path in [paths] if isinstance(paths, str | Path) else paths:
        before = position
        for document in _read(Path(path), options):
            position += 1
            if not document.id:
                document.id = str(position)
                if document.row is not None:
                    document.row = {"id": None, **document.row} | {"id": document.id}
            yield document
        if position == before:
            log.warning("%s: it holds no documents.", input_name(path))


def write_predictions(
    path: Path | str | None,
    labelled: Iterable[tuple[Document, Prediction]],
    taxonomy: Taxonomy,
    *,
    sources: Sequence[Path] = (),
    options: ReadOptions = _DEFAULTS,
) -> None:
    """Stream to a file in the format of its extension, or as JSON Lines to standard output."""
    if path is None or str(path) == STANDARD_INPUT:
        _load("jsonl.write_jsonl")(sys.stdout.buffer, labelled)
        sys.stdout.buffer.flush()
        return
    check_output(path, sources)
    with atomic_write(path) as output:
        match suffix := Path(path).suffix.lower():
            case ".jsonl":
                _load("jsonl.write_jsonl")(output, labelled)
            case ".txt":
                _load("answers.write_answers")(output, labelled)
            case ".zip":
                _load("answers.write_submission")(output, labelled)
            case ".xml":
                _load("onix.write_onix")(output, Path(sources[0]), labelled, taxonomy, options)
            case ".xlsx":
                _load("xlsx.write_xlsx")(output, labelled, taxonomy)
            case _:
                delimiter = "\t" if suffix == ".tsv" else _load("delimited.delimiter_for")(sources, options)
                _load("delimited.write_delimited")(output, labelled, taxonomy, delimiter)


def check_output(path: Path | str | None, sources: Sequence[Path] = ()) -> None:
    """Refuse an output that could not be written, before any work is done."""
    if path is None or str(path) == STANDARD_INPUT:
        return
    path = Path(path)
    if path.suffix.lower() not in OUTPUT_SUFFIXES or path.is_dir():
        raise InputError(f"{path}: name a file that ends in one of {', '.join(OUTPUT_SUFFIXES)}.")
    if path.exists() and any(Path(source).exists() and path.samefile(source) for source in sources):
        raise InputError(f"{path}: the output would overwrite an input. Choose another name.")
    if path.suffix.lower() == ".xml" and not (len(sources) == 1 and _is_onix_file(Path(sources[0]))):
        raise InputError(
            f"{path}: .xml is the ONIX input with subjects added, so it needs exactly one ONIX file as "
            "input, and not standard input. Write .jsonl, .csv or .xlsx instead."
        )


def _is_onix_file(path: Path) -> bool:
    if not path.is_file():
        return False
    with open_input(path) as stream:
        return _recognise(stream, path) == "onix"


def _read(path: Path, options: ReadOptions) -> Iterator[Document]:
    if path.is_dir():
        yield from _load("annif.read_folder")(path, options)
        return
    with open_input(path) as stream:
        kind = _recognise(stream, path)
        if kind != "onix":
            yield from _load(_READERS[kind])(stream, input_name(path), options)
            return
    yield from _load("onix.read_onix")(path, options)


def _recognise(stream: io.BufferedReader, path: Path) -> str:
    """Tell the format by content, since .txt and .xml say little and standard input says nothing."""
    name, suffix = input_name(path), format_suffix(path)
    if stream.peek().startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name}: this workbook is an old .xls or has a password. Save it as plain .xlsx.")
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


def _load(function: str) -> Callable[..., Any]:
    module, name = function.split(".")
    return getattr(import_module(f"{__name__}.{module}"), name)
