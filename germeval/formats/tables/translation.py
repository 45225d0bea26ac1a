"""The headings and statuses of a review sheet in an editor's language. Either language reads back."""

from collections.abc import Sequence

from germeval.formats.tables.headings import (
    BREACH,
    CODE_COLUMNS,
    DECIDED_BY,
    EARLIER_VERDICT,
    MAIN_SUBJECT,
    NEW_LABELS,
    NEXT_BEST,
    REVIEW_COLUMNS,
    REVIEWED_LABELS,
    name_key,
    written_name,
)
from germeval.schemes import SCHEMES

# None is a heading that a user's own column is likely to have.
_GERMAN_HEADINGS = {
    REVIEWED_LABELS: "Kategorien (bitte prüfen)",
    "audit": "Stichprobe (bitte prüfen)",
    NEXT_BEST: "Weitere Vorschläge",
    NEW_LABELS: "Neue Kategorien",
    MAIN_SUBJECT: "Hauptkategorie (bitte prüfen)",
    EARLIER_VERDICT: "Frühere Entscheidung",
    "status": "Prüfstatus (ok, wenn richtig)",
    BREACH: "Verletzte Regel",
} | {column: f"{SCHEMES[scheme].title} (bitte prüfen)" for scheme, column in CODE_COLUMNS.items()}
_ENGLISH_HEADINGS = {german: english for english, german in _GERMAN_HEADINGS.items()}
_SPELLINGS = {name_key(name): name for name in (*REVIEW_COLUMNS, *CODE_COLUMNS.values(), *_ENGLISH_HEADINGS)}
_GERMAN_STATUSES = {"review": "zu prüfen", "accepted": "automatisch", "checked": "geprüft"}
_ENGLISH_STATUSES = {"zu prüfen": "review", "automatisch": "accepted"}
GERMAN_MARK = _GERMAN_HEADINGS[REVIEWED_LABELS]
EDITORS_COLUMNS = frozenset(_GERMAN_HEADINGS)
"""A workbook for an editor hides our other columns."""


def heading(column: str, own: Sequence[str], language: str | None) -> str:
    return (language == "de" and _GERMAN_HEADINGS.get(column)) or written_name(column, own)


def status_in(language: str | None, status: str | None, is_editors: bool) -> str | None:
    if language != "de" or not status:
        return status
    return _GERMAN_STATUSES["checked" if is_editors and status == "accepted" else status]


def english_header(header: list[str]) -> list[str]:
    """Any other header comes back as it is."""
    header = _respelled(header)
    if GERMAN_MARK not in header:
        return header
    start = header.index(GERMAN_MARK)
    own = [*header[:start], *(name for name in header[start:] if name not in _ENGLISH_HEADINGS)]
    return header[:start] + [
        written_name(_ENGLISH_HEADINGS[name], own) if name in _ENGLISH_HEADINGS else name
        for name in header[start:]
    ]


def _respelled(header: list[str]) -> list[str]:
    """A spreadsheet or a script may have turned all our headings into "Reviewed Labels" and the like."""
    if REVIEWED_LABELS in header or GERMAN_MARK in header:
        return header
    ours = [_SPELLINGS.get(name_key(name)) if len(name) < 40 else None for name in header]
    start = next((at for at, name in enumerate(ours) if name in (REVIEWED_LABELS, GERMAN_MARK)), None)
    if start is None or DECIDED_BY not in ours:
        return header
    return header[:start] + [name or own for name, own in zip(ours[start:], header[start:], strict=True)]


def english_status(status: str) -> str:
    return _ENGLISH_STATUSES.get(status, status)
