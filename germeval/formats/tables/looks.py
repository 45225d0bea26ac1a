"""How each column that we write looks in a workbook."""

from typing import NamedTuple

from germeval.formats.tables.headings import (
    CODE_COLUMNS,
    EARLIER_VERDICT,
    EDITED_COLUMNS,
    MAIN_SUBJECT,
    NEXT_BEST,
    REVIEWED_LABELS,
    STAMP,
    SUGGESTED_MAIN,
    WRITTEN_LABELS,
)
from germeval.formats.tables.translation import EDITORS_COLUMNS

_WIDTHS = dict.fromkeys((*WRITTEN_LABELS, NEXT_BEST, EARLIER_VERDICT, "alternative"), 45) | {
    MAIN_SUBJECT: 30,
    SUGGESTED_MAIN: 30,
}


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
    language: str | None = None
    """That of its heading."""


def look_of(name: str, is_review: bool, language: str | None = None) -> Look:
    """With a `language`, the workbook is for an editor, and shows only the columns that she uses."""
    if not is_review:
        return Look(_WIDTHS.get(name, 18))
    typed = (*EDITED_COLUMNS, *CODE_COLUMNS.values())
    return Look(
        _WIDTHS.get(name, 18),
        is_typed=name in typed,
        is_open=name in (*typed, "status"),
        is_coloured=name == REVIEWED_LABELS,
        has_choices=name in (REVIEWED_LABELS, MAIN_SUBJECT),
        is_hidden=name in (STAMP, "audit_batch") or (language is not None and name not in EDITORS_COLUMNS),
        language=language,
    )
