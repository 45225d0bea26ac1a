"""Rows below a header that are not documents: legends that explain the columns, and totals at the end."""

import logging
import re
from collections.abc import Mapping, Sequence

from germeval.formats.tables.headings import header_score

log = logging.getLogger(__name__)

_MAX_LEGEND_ROWS = 3
_NOTE = re.compile(
    r"\([^()]*\)|\[[^\[\]]*\]|[-=:_ ]+|(max\.? ?)?\d+[ -]?(stellig|zeichen|ziffern|digits|char\w*)"
    r"|([tdmjy]{2,4}[-./]){1,2}[tdmjy]{2,4}|(frei)?text|string|code|zahl|number|integer|pflicht(feld)?"
    r"|required|optional",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"((grand )?totals?|sum|(gesamt)?(summe|ergebnis)|(ins)?gesamt):?", re.IGNORECASE)
_AMOUNT = re.compile(r"[-€$£ ]*\d{1,9}([., ]\d+)*[ €%]*")  # Too short for an ISBN.


def is_totals(cells: Sequence[str], above: Sequence[str]) -> bool:
    """Whether a table's last row is a word such as "Total" with amounts, and unlike the row above it."""
    first, *others = [text for cell in cells if (text := cell.strip())] or [""]

    def in_words(row: Sequence[str]) -> list[int]:
        return [i for i, cell in enumerate(row) if any(map(str.isalpha, cell))]

    is_sum = _TOTAL.fullmatch(first) and all(map(_AMOUNT.fullmatch, others))
    return bool(is_sum) and in_words(cells) != in_words(above)


def count_legends(rows: Sequence[tuple[str, Sequence[str]]], used: Mapping[str, Sequence[int]]) -> int:
    """How many of the first (place, cells) are not documents. `used` holds each field's columns."""
    columns = [i for of_field in used.values() for i in of_field]
    filled = [[cell for i in columns if (cell := cells[i].strip(" \t\r\n-–"))] for _, cells in rows]
    for n, (place, cells) in enumerate(rows[:_MAX_LEGEND_ROWS]):
        # One note may be a title, such as "[Untitled]". With none, the row has units in other columns alone.
        is_legend = len(filled[n]) > 1 or (not filled[n] and all(filled[_MAX_LEGEND_ROWS:] or filled[-1:]))
        if not (is_legend and all(_NOTE.fullmatch(cell) or header_score([cell], {}) for cell in filled[n])):
            _warn_of_words_for_an_isbn(rows[n:], used.get("isbn", []))
            return n
        log.warning("%s: skipped, as %.60r explains the columns.", place, " | ".join(filter(None, cells)))
    return len(rows[:_MAX_LEGEND_ROWS])


def _warn_of_words_for_an_isbn(rows: Sequence[tuple[str, Sequence[str]]], columns: Sequence[int]) -> None:
    """A legend in free words cannot be told from a book that has no ISBN yet."""
    for i in columns[:1]:
        in_words = [bool(re.search(r"[^\W\d]{2}", cells[i].replace("ISBN", ""))) for _, cells in rows]
        if in_words[0] and len(rows) > 1 and not any(in_words[1:]):
            place, cells = rows[0]
            log.warning(
                "%s: %.60r is not an ISBN. If the row explains the columns, delete it.", place, cells[i]
            )
