"""How each column that we write looks in a workbook."""

from typing import NamedTuple

from germeval.formats.tables.headings import (
    EDITED_COLUMNS,
    MAIN_SUBJECT,
    NEXT_BEST,
    REVIEWED_LABELS,
    SUGGESTED_MAIN,
    WRITTEN_LABELS,
)

_WIDTHS = dict.fromkeys((*WRITTEN_LABELS, NEXT_BEST), 45) | {MAIN_SUBJECT: 30, SUGGESTED_MAIN: 30}


class Look(NamedTuple):
    width: int = 18
    """In characters."""
    is_typed: bool = False
    """Formatted as text, or Excel makes a date of 01.10."""
    is_open: bool = False
    """Unlocked, as the sheet may be protected."""
    is_coloured: bool = False
    has_choices: bool = False
    is_hidden: bool = False


def look_of(name: str, is_review: bool) -> Look:
    if not is_review:
        return Look(_WIDTHS.get(name, 18))
    return Look(
        _WIDTHS.get(name, 18),
        is_typed=name in EDITED_COLUMNS,
        is_open=name in (*EDITED_COLUMNS, "status"),
        is_coloured=name == REVIEWED_LABELS,
        has_choices=name in (REVIEWED_LABELS, MAIN_SUBJECT),
    )
