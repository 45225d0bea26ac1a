"""Recognising a file from a review, which no output may replace without a backup."""

import logging
import re
from io import BufferedReader
from itertools import islice
from pathlib import Path

from germeval.backups import back_up
from germeval.errors import InputError
from germeval.formats.io.files import open_input
from germeval.formats.io.text import peek_text, read_lines
from germeval.formats.registry import recognise
from germeval.formats.review_rows import is_from_review
from germeval.formats.tables.headings import REVIEWED_LABELS
from germeval.formats.tables.translation import GERMAN_MARK

log = logging.getLogger(__name__)

_N_INSPECTED_RECORDS = 200
_MARK = re.compile(rf"{REVIEWED_LABELS}|{re.escape(GERMAN_MARK)}|(?i:reviewed.labels.*decided.by)")


def back_up_review(path: Path) -> None:
    if not holds_review(path, if_unreadable=True):  # A file that cannot be read may hold anything.
        return
    log.warning("%s may hold an editor's work, so the earlier file is kept as %s.", path.name, back_up(path))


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
            return bool(_MARK.search(peek_text(stream)) or _MARK.search(stream.peek().decode("latin-1")))
        case "jsonl":
            from germeval.formats.records.jsonl import json_records

            records = json_records(read_lines(stream, str(path)), 1, str(path))
            return any(is_from_review(record) for *_, record in islice(records, _N_INSPECTED_RECORDS))
        case "parquet":
            from germeval.formats.records.parquet import parquet_records

            return any(is_from_review(record) for *_, record in islice(parquet_records(stream, str(path)), 1))
        case "xlsx":
            from germeval.formats.excel.workbook import Workbook

            return Workbook(stream, str(path)).has_review()
    return False
