"""Every format of documents and predictions. To add one, give it a line in each function that concerns it.

A format's module is imported when it is first used, so that a command starts quickly.
"""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypeAlias

from germeval.documents import Document, Prediction
from germeval.formats import answers
from germeval.formats.files import format_suffix, input_name, is_zip, refuse_foreign
from germeval.formats.options import ReadOptions
from germeval.formats.text import peek_text
from germeval.taxonomy import Taxonomy

Format: TypeAlias = Literal["answers", "blurbs", "delimited", "folder", "jsonl", "onix", "parquet", "xlsx"]
Reader: TypeAlias = Callable[[Any, str, ReadOptions], Iterator[Document]]
"""Takes a stream of bytes or a folder, and its name."""
Labelled: TypeAlias = Iterable[tuple[Document, Prediction]]

ANSWER_SUFFIXES = (".txt", ".zip")
REVIEW_SUFFIXES = (".jsonl", ".csv", ".tsv", ".xlsx", ".parquet")
"""Of the outputs that have a place for a status."""
FEED_SUFFIX, QUEUE_SUFFIX = ".xml", ".xlsx"
OUTPUT_SUFFIXES = (*REVIEW_SUFFIXES, *ANSWER_SUFFIXES, FEED_SUFFIX)
FOLDER_SUFFIXES = (".txt", ".tsv", ".key", ".json")
"""Of the files that belong to a folder of documents."""


def recognise(stream: io.BufferedReader, path: Path | str) -> Format:
    """Tell the format by content, since .txt and .xml say little and standard input says nothing."""
    name, suffix = input_name(path), format_suffix(path)
    refuse_foreign(stream, name)
    if stream.peek().startswith(b"PAR1\x15"):
        return "parquet"
    if answers.holds_answers(stream, name):
        return "answers"
    if is_zip(stream):
        return "xlsx"
    start = peek_text(stream)
    if re.match(r"\{|\[\s*\{", start) or suffix in (".jsonl", ".ndjson", ".json") or not start:
        return "jsonl"
    if re.search(r"\A<|<book[\s>]|</book>", start) and suffix not in (".csv", ".tsv"):
        return "onix" if re.search(r"(?i)<([\w.-]+:)?(ONIX|product\b)", start) else "blurbs"
    return "delimited"


def reader(format: Format) -> Reader:
    match format:
        case "answers":
            return answers.read_answer_documents
        case "blurbs":
            from germeval.formats.blurbs import read_blurbs

            return read_blurbs
        case "delimited":
            from germeval.formats.delimited import read_delimited

            return read_delimited
        case "folder":
            from germeval.formats.annif import read_folder

            return read_folder
        case "jsonl":
            from germeval.formats.jsonl import read_jsonl

            return read_jsonl
        case "onix":
            from germeval.formats.onix import read_onix

            return read_onix
        case "parquet":
            from germeval.formats.parquet import read_parquet

            return read_parquet
        case "xlsx":
            from germeval.formats.xlsx import read_xlsx

            return read_xlsx


def shows_status(output: Path | None) -> bool:
    """None stands for JSON Lines on standard output."""
    return output is None or output.suffix.lower() in REVIEW_SUFFIXES


def is_feed(output: Path | None) -> bool:
    return output is not None and output.suffix.lower() == FEED_SUFFIX


def write(
    suffix: str,
    output: BinaryIO,
    labelled: Labelled,
    taxonomy: Taxonomy,
    sources: Sequence[Path],
    options: ReadOptions,
) -> None:
    match suffix:
        case ".jsonl":
            from germeval.formats.jsonl_output import write_jsonl

            write_jsonl(output, labelled)
        case ".csv" | ".tsv":
            from germeval.formats.delimited_output import delimiter_for, write_delimited

            write_delimited(output, labelled, taxonomy, delimiter_for(suffix, sources, options))
        case ".xlsx":
            from germeval.formats.xlsx_output import write_xlsx

            write_xlsx(output, labelled, taxonomy, sources)
        case ".parquet":
            from germeval.formats.parquet import write_parquet

            write_parquet(output, labelled)
        case ".txt":
            answers.write_answers(output, labelled)
        case ".zip":
            answers.write_submission(output, labelled)
        case ".xml":
            from germeval.formats.onix import write_onix

            write_onix(output, Path(sources[0]), labelled, taxonomy, options)
