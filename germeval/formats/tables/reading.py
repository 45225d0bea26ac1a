"""Documents from the rows of a table, whichever file holds it."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple, TypeAlias

from germeval.documents import Document, clean_text
from germeval.errors import InputError
from germeval.formats.options import ReadOptions
from germeval.formats.remembered import for_header, remembered_names
from germeval.formats.tables.cells import LabelReader
from germeval.formats.tables.headings import (
    COVERED,
    GROUP,
    chosen_columns,
    field_of,
    header_score,
    take_sample,
    written_columns,
)
from germeval.formats.tables.layout import Layout
from germeval.formats.tables.legends import count_legends, is_totals
from germeval.formats.tables.translation import english_header
from germeval.wording import counted

log = logging.getLogger(__name__)

HEADER_ROWS = 30
"""How far down the header may stand."""
_FORMULA = re.compile(r"'*[ \n\xa0]*[-=+@\t\r]")  # A spreadsheet may trim the spaces.
GUARDED_STARTS = frozenset("' \n\xa0-=+@\t\r")
"""A cell that starts otherwise needs no guard."""

Row: TypeAlias = tuple[str, list[str], list[Any]]
"""Its place, its cells as text, and its cells as they were stored. Text files give one list as both."""


class Header(NamedTuple):
    score: int
    position: int
    """The index of the header's last row, or -1 if the table has no header."""
    names: list[str]


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> Header:
    """The first of the rows that name the most fields, with those that divide its headings."""

    def score(row: Sequence[str]) -> int:
        return header_score(row, _named(for_header(options, row)))

    scores = list(map(score, rows[:HEADER_ROWS]))
    if not scores:
        return Header(0, 0, [])
    chosen = [name for names in chosen_columns(_named(options)).values() for name in names]
    if not chosen and not any(scores):
        chosen = remembered_names(options)
    if chosen and all(map(str.isdecimal, chosen)) and max(scores) < 2:
        # One usual name may well be a label. pandas writes the numbers from 0 as a header.
        is_header = all(map(field_of, rows[0])) or list(rows[0]) == list(map(str, range(len(rows[0]))))
        return Header(1, 0, list(rows[0])) if is_header else Header(0, -1, [])
    best = scores.index(max(scores))

    def starting_at(first: int) -> Header:
        last, names = first, _spread(rows[first])
        while last + 1 < len(rows) and (joined := _joined(names, rows[last + 1])):
            last, names = last + 1, joined
        return Header(max(score(names), scores[first]), last, names)

    # A row above counts only if it adds a field. Those below count in any case, as they are not documents.
    headers = map(starting_at, range(best, max(best - 3, -1), -1))
    return max((header for header in headers if header.position >= best), key=lambda header: header.score)


def _spread(row: Sequence[str]) -> list[str]:
    """A merged heading stands over each of its columns."""
    names = list(row)
    for i in range(1, len(names)):
        if names[i] is COVERED:
            names[i] = names[i - 1]
    return names


def _joined(upper: Sequence[str], lower: Sequence[str]) -> list[str] | None:
    """The headings of two rows, if the lower divides some headings of the upper and leaves the others."""
    width = max(len(upper), len(lower))
    tops, below = ([cell.strip() for cell in _fit(row, width)] for row in map(_spread, (upper, lower)))
    if is_unmerged := not any(a and a == b for a, b in pairwise(tops)):
        # A CSV has blanks for the rest of a merged heading.
        tops = list(accumulate(tops, lambda left, cell: cell or left))
    repeats = [
        i for i in range(1, width) if tops[i] and tops[i] == tops[i - 1] and below[i] not in ("", tops[i])
    ]
    divided = {*repeats, *(i - 1 for i in repeats)}
    whole = [i for i in range(width) if i not in divided and below[i]]
    if not (divided and all(below[i] for i in divided)) or any(tops[i] not in ("", below[i]) for i in whole):
        return None
    # One heading from the first column on is a title. Without merged cells, only blanks below show a group.
    if (len(set(tops) - {""}) == 1 and tops[0]) or (is_unmerged and (whole or len(divided) == width)):
        return None
    ours = written_columns(below)
    return [
        f"{top}{GROUP}{own}"
        if i in divided and field_of(own) in (None, "labels", "main") and own not in ours
        else own or top
        for i, (top, own) in enumerate(zip(tops, below, strict=True))
    ]


def _named(options: ReadOptions) -> Mapping[str, Any]:
    return {**options.columns, "levels": options.levels} if options.levels else options.columns


def read_table(
    rows: Iterator[Row],
    name: str,
    options: ReadOptions,
    *,
    delimited: bool = False,
    on_columns: Callable[[set[int]], None] | None = None,
) -> Iterator[Document]:
    """In a `delimited` file a stray delimiter shifts the cells, and an apostrophe guards a formula.

    `on_columns` is told which columns are read.
    """
    rows = _without_totals(rows)
    head = take_sample(rows, lambda row: sum(map(len, row[1])))
    if not head:
        return
    found = find_header([english_header(texts) for _, texts, _ in head[: 2 * HEADER_ROWS]], options)
    if not found.score and found.position >= 0:
        shown = ", ".join(repr(cell[:30]) for cell in head[0][1][:10])
        raise InputError(
            f"{name}: found no header with a known column; the table starts with {shown}. Add a header "
            'such as id, title, body, labels, or name the columns, as in `columns={"body": NAME}`. In a '
            'file without a header, give their positions, as in `columns={"body": 1, "labels": 2}`.'
        )
    sample = head[found.position + 1 :]
    names = head[found.position][1] if found.position >= 0 else []
    header = _column_names(found.names, [] if delimited and names else [texts for _, texts, _ in sample])
    width, labels = len(header), LabelReader(options.taxonomy, in_table=True)
    fitted = [(place, _fit(texts, width)) for place, texts, _ in sample]
    n_legends = count_legends(fitted, Layout(header, options, labels).used) if names else 0
    del sample[:n_legends]
    cells = [texts for _, texts in fitted[n_legends:] if texts != names and not texts[0].startswith("```")]
    layout = Layout(header, options, labels, cells)
    if on_columns:
        on_columns({i for columns in layout.used.values() for i in columns})
    layout.report(name, cells)
    doubtful = _doubtful_numbers(labels, (row[i] for row in cells for i in layout.label_columns if delimited))
    guarded = delimited and bool(layout.written)
    first_short, n_short = "", 0
    for place, texts, values in chain(sample, rows):
        if texts == names or (len(texts) == 1 and texts[0].startswith("```")):
            continue
        if len(texts) != width:
            if any(map(str.strip, texts[width:])):
                raise InputError(
                    f"{place}: the row has {len(texts)} cells, but the header has {width}. Name every column"
                    + (", and put a text that holds the delimiter in double quotes." if delimited else ".")
                )
            if delimited and len(texts) < width:
                first_short, n_short = first_short or place, n_short + 1
            texts, values = _fit(texts, width), _fit(values, width)
        if guarded:
            texts = values = [cell[1:] if cell[:1] == "'" and needs_guard(cell) else cell for cell in texts]
        for i in layout.label_columns if doubtful or not delimited else ():
            if delimited or type(values[i]) in (int, float):
                values[i] = texts[i]  # A number in a label column is a code.
                if codes := doubtful.pop(texts[i], None):
                    meant = " or ".join(codes)
                    log.warning("%s: the number %s may be %s. Store codes as text.", place, texts[i], meant)
        yield layout.document(texts, place, dict(zip(header, values, strict=True)))
    layout.shape.finish(name)
    if n_short:
        log.warning(
            "%s: %s fewer cells than the header, and this is the first. If a line break split a text, put "
            "that text in double quotes.",
            first_short,
            counted(n_short, "row has", "rows have"),
        )


def _doubtful_numbers(labels: LabelReader, texts: Iterable[str]) -> dict[str, list[str]]:
    """Those that fit several codes, unless `texts` have a zero that a spreadsheet would have dropped."""
    padded = {code for codes in labels.numbers.values() for code in codes} - labels.numbers.keys()
    if not padded.isdisjoint(texts):
        return {}
    return {number: codes for number, codes in labels.numbers.items() if len(codes) > 1}


def _without_totals(rows: Iterator[Row]) -> Iterator[Row]:
    above, last = None, next(rows, None)
    for row in rows:
        if last:
            yield last
        above, last = last, row
    if above and last and is_totals(last[1], above[1]):
        log.warning("%s: skipped, as %.60r is a row of totals.", last[0], " | ".join(filter(None, last[1])))
    elif last:
        yield last


def needs_guard(cell: str) -> bool:
    """Whether a spreadsheet would run the cell as a formula, or it looks like one that is guarded."""
    return bool(_FORMULA.match(cell)) and not re.fullmatch(r"-[\d.,]*", cell)


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((i + 1 for i, cell in enumerate(cells) if cell.strip()), default=0)]


def _fit(cells: list[Any], width: int) -> list[Any]:
    return cells[:width] + [""] * (width - len(cells))


def _column_names(names: list[str], sample: list[list[str]]) -> list[str]:
    """A name of its own for each column. A repeated name is numbered, as in "Thema", "Thema 2"."""
    width = max(len(_trimmed(cells) if names else cells) for cells in [names, *sample])
    header: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for position, cell in enumerate(_fit(names, width), 1):
        unique = name = clean_text(cell) or f"column {position}"
        while unique in header:
            repeats[name] = repeats.get(name, 1) + 1
            unique = f"{name} {repeats[name]}"
        header[unique] = None
    return list(header)
