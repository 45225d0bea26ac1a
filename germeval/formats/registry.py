"""Every format of documents and predictions. To add one, give it a line in each function that concerns it.

A format's module is imported when it is first used, so that a command starts quickly.
"""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, TypeAlias

from germeval.documents import Document, Prediction
from germeval.formats.corpora import answers
from germeval.formats.io.files import format_suffix, input_name, is_workbook, open_input, refuse_foreign
from germeval.formats.io.text import peek_text
from germeval.formats.options import ReadOptions
from germeval.taxonomy import Taxonomy

if TYPE_CHECKING:
    from germeval.formats.feeds.writing import FeedWriter

Format: TypeAlias = Literal[
    "answers", "blurbs", "delimited", "folder", "jsonl", "marc", "onix", "parquet", "xlsx"
]
Reader: TypeAlias = Callable[[Any, str, ReadOptions], Iterator[Document]]
"""Takes a stream of bytes or a folder, and its name."""
Labelled: TypeAlias = Iterable[tuple[Document, Prediction]]

ANSWER_SUFFIXES = (".txt", ".zip")
REVIEW_SUFFIXES = (".jsonl", ".csv", ".tsv", ".xlsx", ".parquet")
"""Of the outputs that have a place for a status."""
BINARY_MARC_SUFFIX, QUEUE_SUFFIX = ".mrc", ".xlsx"
FEED_FORMATS = {".xml": ("onix", "marc"), BINARY_MARC_SUFFIX: ("marc",)}
"""The outputs that are their input with subjects added, and the formats which that input may have."""
OUTPUT_SUFFIXES = (*REVIEW_SUFFIXES, *ANSWER_SUFFIXES, *FEED_FORMATS)
FOLDER_SUFFIXES = (".txt", ".tsv", ".key", ".json")
"""Of the files that belong to a folder of documents."""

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


def reader(format: Format) -> Reader:
    match format:
        case "answers":
            return answers.read_answer_documents
        case "blurbs":
            from germeval.formats.corpora.blurbs import read_blurbs

            return read_blurbs
        case "delimited":
            from germeval.formats.tables.delimited import read_delimited

            return read_delimited
        case "folder":
            from germeval.formats.corpora.annif import read_folder

            return read_folder
        case "jsonl":
            from germeval.formats.records.jsonl import read_jsonl

            return read_jsonl
        case "marc":
            from germeval.formats.feeds.marc import read_marc

            return read_marc
        case "onix":
            from germeval.formats.feeds.onix import read_onix

            return read_onix
        case "parquet":
            from germeval.formats.records.parquet import read_parquet

            return read_parquet
        case "xlsx":
            from germeval.formats.excel.reading import read_xlsx

            return read_xlsx


def shows_status(output: Path | None) -> bool:
    """None stands for JSON Lines on standard output."""
    return output is None or output.suffix.lower() in REVIEW_SUFFIXES


def is_feed(output: Path | None) -> bool:
    return output is not None and output.suffix.lower() in FEED_FORMATS


def feed_planner(output: Path, source: Path, options: ReadOptions, taxonomy: Taxonomy) -> "FeedWriter":
    """The writer of a feed, which also tells beforehand whether a record can take its labels."""
    if format_of(source) == "marc":
        from germeval.formats.feeds.marc import MarcWriter

        return MarcWriter(source, options, taxonomy, is_binary=output.suffix.lower() == BINARY_MARC_SUFFIX)
    from germeval.formats.feeds.onix import OnixWriter

    return OnixWriter(source, options, taxonomy)


def write(
    suffix: str,
    output: BinaryIO,
    labelled: Labelled,
    taxonomy: Taxonomy,
    sources: Sequence[Path],
    options: ReadOptions,
    language: str | None = None,
) -> None:
    match suffix:
        case ".jsonl":
            from germeval.formats.records.jsonl_output import write_jsonl

            write_jsonl(output, labelled, taxonomy)
        case ".csv" | ".tsv":
            from germeval.formats.tables.delimited_output import delimiter_for, write_delimited

            write_delimited(output, labelled, taxonomy, delimiter_for(suffix, sources, options))
        case ".xlsx":
            from germeval.formats.excel.writing import write_xlsx

            write_xlsx(output, labelled, taxonomy, sources, language)
        case ".parquet":
            from germeval.formats.records.parquet import write_parquet

            write_parquet(output, labelled, taxonomy)
        case ".txt":
            answers.write_answers(output, labelled)
        case ".zip":
            answers.write_submission(output, labelled)
        case ".xml" | ".mrc":
            feed_planner(Path(f"feed{suffix}"), Path(sources[0]), options, taxonomy).write(output, labelled)
