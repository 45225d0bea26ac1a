"""The table of formats, and telling them apart. A module is imported when its format is first used."""

import io
import re
from collections.abc import Callable, Iterable, Mapping
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, TypeAlias

from germeval.documents import Document, Prediction
from germeval.formats.corpora import answers
from germeval.formats.io.files import format_suffix, input_name, is_workbook, open_input, refuse_foreign
from germeval.formats.io.text import peek_text
from germeval.formats.options import ReadOptions
from germeval.taxonomy import Taxonomy

if TYPE_CHECKING:
    from germeval.formats.feeds.writing import FeedWriter

Format: TypeAlias = str
Labelled: TypeAlias = Iterable[tuple[Document, Prediction]]


class Entry(NamedTuple):
    reader: str
    """Takes a stream of bytes or a folder, its name, and the options."""
    writers: Mapping[str, str] = {}
    """By the suffix of the output."""


_DELIMITED = "tables.delimited_output:write_delimited"
FORMATS = {
    "jsonl": Entry("records.jsonl:read_jsonl", {".jsonl": "records.jsonl_output:write_jsonl"}),
    "delimited": Entry("tables.delimited:read_delimited", {".csv": _DELIMITED, ".tsv": _DELIMITED}),
    "xlsx": Entry("excel.reading:read_xlsx", {".xlsx": "excel.writing:write_xlsx"}),
    "parquet": Entry("records.parquet:read_parquet", {".parquet": "records.parquet:write_parquet"}),
    "answers": Entry(
        "corpora.answers:read_answer_documents",
        {".txt": "corpora.answers:write_answers", ".zip": "corpora.answers:write_submission"},
    ),
    "blurbs": Entry("corpora.blurbs:read_blurbs"),
    "folder": Entry("corpora.annif:read_folder"),
    "marc": Entry("feeds.marc.reading:read_marc"),
    "onix": Entry("feeds.onix.reading:read_onix"),
}
_WRITERS = {suffix: writer for entry in FORMATS.values() for suffix, writer in entry.writers.items()}

ANSWER_SUFFIXES = tuple(FORMATS["answers"].writers)
REVIEW_SUFFIXES = tuple(suffix for suffix in _WRITERS if suffix not in ANSWER_SUFFIXES)
"""The suffixes of the outputs that have a place for a status."""
BINARY_MARC_SUFFIX, QUEUE_SUFFIX = ".mrc", ".xlsx"
FEED_FORMATS = {".xml": ("onix", "marc"), BINARY_MARC_SUFFIX: ("marc",)}
"""The outputs that are their input with subjects added, and the formats which that input may have."""
OUTPUT_SUFFIXES = (*REVIEW_SUFFIXES, *ANSWER_SUFFIXES, *FEED_FORMATS)
FOLDER_SUFFIXES = (".txt", ".tsv", ".key", ".json")
"""The suffixes of the files that belong to a folder of documents."""

# A leader and a directory.
_BINARY_MARC = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,9}[ -~]{24}(?:[ -~]{3}\d{9})+\x1e")
_MARCXML = re.compile(r"<([\w.-]+:)?(leader|controlfield|datafield)[\s>]")
_MARC_WRAPPER = re.compile(r"<([\w.-]+:)?(OAI-PMH|searchRetrieveResponse)[\s>]|loc\.gov/MARC21/slim")


def recognise(stream: io.BufferedReader, path: Path | str) -> Format:
    """Tell the format by content, since .txt and .xml say little and standard input says nothing."""
    name, suffix = input_name(path), format_suffix(path)
    refuse_foreign(stream, name)
    if stream.peek().startswith(b"PAR1\x15"):
        return "parquet"
    if answers.holds_answers(stream, name):
        return "answers"
    if is_workbook(stream):
        return "xlsx"
    start = peek_text(stream)
    if _BINARY_MARC.match(stream.peek()) or (suffix == BINARY_MARC_SUFFIX and start[:1].isdigit()):
        return "marc"
    if re.match(r"\{|\[\s*\{", start) or suffix in (".jsonl", ".ndjson", ".json") or not start:
        return "jsonl"
    if re.search(r"\A<|<book[\s>]|</book>", start) and suffix not in (".csv", ".tsv"):
        if _MARCXML.search(start):
            return "marc"
        if re.search(r"(?i)<([\w.-]+:)?(ONIX|product\b)", start):
            return "onix"
        return "marc" if _MARC_WRAPPER.search(start) else "blurbs"
    return "delimited"


def format_of(path: Path) -> Format | None:
    """None for a folder or a pipe, which cannot be read a second time."""
    if not path.is_file():
        return None
    with open_input(path) as stream:
        return recognise(stream, path)


def shows_status(output: Path | None) -> bool:
    """None stands for JSON Lines on standard output."""
    return output is None or output.suffix.lower() in REVIEW_SUFFIXES


def is_feed(output: Path | None) -> bool:
    return output is not None and output.suffix.lower() in FEED_FORMATS


def feed_planner(output: Path, source: Path, options: ReadOptions, taxonomy: Taxonomy) -> "FeedWriter":
    """The writer of a feed, which also tells beforehand whether a record can take its labels."""
    if format_of(source) == "marc":
        from germeval.formats.feeds.marc.writing import MarcWriter

        return MarcWriter(source, options, taxonomy, is_binary=output.suffix.lower() == BINARY_MARC_SUFFIX)
    from germeval.formats.feeds.onix.writing import OnixWriter

    return OnixWriter(source, options, taxonomy)


def load(function: str) -> Callable[..., Any]:
    return resolve_name(f"germeval.formats.{function}")


def write(suffix: str, output: BinaryIO, labelled: Labelled, **known: Any) -> None:
    """Of what is `known`, a writer gets the parameters that it names."""
    if suffix in FEED_FORMATS:
        source, options, taxonomy = known["sources"][0], known["options"], known["taxonomy"]
        feed_planner(Path(f"feed{suffix}"), Path(source), options, taxonomy).write(output, labelled)
        return
    writer, known = load(_WRITERS[suffix]), known | {"suffix": suffix}
    writer(output, labelled, **{name: known[name] for name in signature(writer).parameters.keys() & known})
