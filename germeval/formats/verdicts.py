"""What the status of a row from `review`, or from the editors' page, says about who stands behind it."""

from collections.abc import Mapping

from germeval.formats.columns import CLASH_PREFIX, REVIEWED_LABELS

APPROVALS = frozenset(
    "ok okay checked approved correct done yes true x 1 ✓ ✔ "  # noqa: SIM905 (a table)
    "geprüft akzeptiert richtig korrekt passt erledigt ja wahr".split()
)


def verdict_cell(row: Mapping[str, object], column: str) -> str:
    """One of the columns that `review` writes, which make way for a user's of the same name."""
    cell = row.get(CLASH_PREFIX + column, row.get(column))
    return "" if cell is None else str(cell).strip().lower()


def is_from_review(row: Mapping[str, object]) -> bool:
    """In any other row, a status or a priority is the user's own."""
    return REVIEWED_LABELS in row or "top_labels" in row or "queued" in row


def is_approved(row: Mapping[str, object]) -> bool:
    """Whether a person has approved the row. The model too writes "accepted", but never on a queued row."""
    status = verdict_cell(row, "status")
    if not is_from_review(row):
        return status == "checked"  # As the page writes it.
    if status == "accepted":
        return (
            verdict_cell(row, "priority") in ("0", "0.0", "0,0") or verdict_cell(row, "queued") in APPROVALS
        )
    return status.rstrip(".!") in APPROVALS
