"""No output replaces an editor's work: a file from a review is first moved to a numbered backup."""

import logging
import re
from io import BufferedReader
from itertools import islice
from pathlib import Path

from germeval.errors import InputError
from germeval.formats.io.files import open_input
from germeval.formats.io.text import peek_text, read_lines
from germeval.formats.registry import recognise
from germeval.formats.review_rows import is_from_review
from germeval.formats.tables.headings import REVIEWED_LABELS
from germeval.formats.tables.translation import GERMAN_MARK

log = logging.getLogger(__name__)

_RECORDS = 200


def back_up_review(path: Path) -> None:
    if not holds_review(path, if_unreadable=True):  # A file that cannot be read may hold anything.
        return
    log.warning("%s may hold an editor's work, so the earlier file is kept as %s.", path.name, back_up(path))


def back_up(path: Path) -> Path:
    """Move a file to the next numbered name beside it, and return that."""
    # The gap that a deleted backup leaves is not filled, so the highest number is always the latest.
    numbered = re.compile(rf"{re.escape(path.stem)}\.backup-(\d+){re.escape(path.suffix)}", re.IGNORECASE)
    taken = [int(found[1]) for other in path.parent.iterdir() if (found := numbered.fullmatch(other.name))]
    backup = path.with_name(f"{path.stem}.backup-{max(taken, default=0) + 1}{path.suffix}")
    return path.rename(backup)


def holds_review(path: Path, *, if_unreadable: bool = False) -> bool:
    """Whether `review` or the editors' page wrote the file, whatever was done to it since."""
    try:
        with open_input(path) as stream:
            return _holds_review(stream, path)
    except InputError:
        return if_unreadable


def _holds_review(stream: BufferedReader, path: Path) -> bool:
    match recognise(stream, path):
        case "delimited":
            marks, start = (REVIEWED_LABELS, GERMAN_MARK), peek_text(stream)
            return any(mark in start or mark.encode() in stream.peek() for mark in marks)
        case "jsonl":
            from germeval.formats.records.jsonl import json_records

            records = json_records(read_lines(stream, str(path)), 1, str(path))
            return any(is_from_review(record) for *_, record in islice(records, _RECORDS))
        case "parquet":
            from germeval.formats.records.parquet import parquet_records

            return any(is_from_review(record) for *_, record in islice(parquet_records(stream, str(path)), 1))
        case "xlsx":
            from germeval.formats.excel.workbook import Workbook

            return Workbook(stream, str(path)).has_review()
    return False
