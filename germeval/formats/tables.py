"""Documents from the rows of a table, whichever file holds it."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

from germeval.documents import Document, clean_text
from germeval.errors import InputError
from germeval.formats.columns import header_score, report_columns, take_sample
from germeval.formats.labels import LabelReader
from germeval.formats.layout import Layout
from germeval.formats.legends import count_legends
from germeval.formats.options import ReadOptions

log = logging.getLogger(__name__)

HEADER_ROWS = 30
"""How far down the header may stand."""
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Row: TypeAlias = tuple[str, list[str], list[Any]]
"""Its place, its cells as text, and its cells as they were stored. Text files give one list as both."""


class Header(NamedTuple):
    score: int
    position: int


def find_header(rows: Sequence[Sequence[str]], named: Mapping[str, str]) -> Header:
    """The first of the rows that name the most fields. Titles may stand above it."""
    scores = [header_score(row, named) for row in rows[:HEADER_ROWS]] or [0]
    return Header(max(scores), scores.index(max(scores)))


def read_table(
    rows: Iterator[Row], name: str, options: ReadOptions, *, delimited: bool = False
) -> Iterator[Document]:
    """In a `delimited` file a stray delimiter shifts the cells, and an apostrophe guards a formula."""
    head = take_sample(rows, lambda row: sum(map(len, row[1])))
    if not head:
        return
    found = find_header([texts for _, texts, _ in head], options.columns)
    if not found.score:
        shown = ", ".join(repr(cell[:30]) for cell in head[0][1][:10])
        raise InputError(
            f"{name}: found no header with a known column; the table starts with {shown}. Add a header "
            "such as id, title, body, labels, or name your columns, as in --column body=NAME."
        )
    names, sample = head[found.position][1], head[found.position + 1 :]
    header = _column_names(names, [texts for _, texts, _ in sample] if not delimited else [])
    width = len(header)
    layout = Layout(header, options, LabelReader(options.taxonomy, in_table=True))
    fitted = [(place, _fit(texts, width)) for place, texts, _ in sample]
    report_columns(name, header, layout.used, options, [texts for _, texts in fitted])
    del sample[: count_legends(fitted, layout.used)]
    guarded = delimited and bool(layout.written)
    first_short, n_short = "", 0
    for place, texts, values in chain(sample, rows):
        if texts == names:
            continue
        if len(texts) != width:
            if any(map(str.strip, texts[width:])):
                raise InputError(
                    f"{place}: the row has {len(texts)} cells, and the header {width}. Name every column"
                    + (", and put a text that holds the delimiter in double quotes." if delimited else ".")
                )
            if delimited and len(texts) < width:
                first_short, n_short = first_short or place, n_short + 1
            texts, values = _fit(texts, width), _fit(values, width)
        if guarded:
            texts = values = [cell[1:] if cell[:1] == "'" and needs_guard(cell) else cell for cell in texts]
        yield layout.document(texts, place, dict(zip(header, values, strict=True)))
    if n_short:
        log.warning(
            "%s: %d rows, from this one on, have fewer cells than the header. If a line break split a "
            "text, put that text in double quotes.",
            first_short,
            n_short,
        )


def needs_guard(cell: str) -> bool:
    """Whether a spreadsheet would run the cell as a formula, or it looks like one that is guarded."""
    return cell.lstrip("'").startswith(FORMULA_STARTS) and not re.fullmatch(r"-[\d.,]*", cell)


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((i + 1 for i, cell in enumerate(cells) if cell.strip()), default=0)]


def _fit(cells: list[Any], width: int) -> list[Any]:
    return cells[:width] + [""] * (width - len(cells))


def _column_names(names: list[str], sample: list[list[str]]) -> list[str]:
    """A name of its own for each column. A repeated name is numbered, as in "Thema", "Thema 2"."""
    width = max(len(_trimmed(cells)) for cells in [names, *sample])
    header: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for position, cell in enumerate(_fit(names, width), 1):
        unique = name = clean_text(cell) or f"column {position}"
        while unique in header:
            repeats[name] = repeats.get(name, 1) + 1
            unique = f"{name} {repeats[name]}"
        header[unique] = None
    return list(header)
