"""Who stands behind a row that `review` or the editors' page wrote.

Each such row records what was suggested and who decided. An editor stands behind it if the record says
so, if its status approves it, or if its labels or its main subject are no longer those suggested.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TypeAlias

from germeval.documents import Document, Prediction
from germeval.formats.options import ReadOptions
from germeval.formats.tables.cells import LabelReader, scalar_text, split_name_and_id
from germeval.formats.tables.headings import (
    CLASH_PREFIX,
    DECIDED_BY,
    MAIN_SUBJECT,
    NEW_LABELS,
    PREDICTED_IDS,
    PREDICTED_LABELS,
    REVIEWED_LABELS,
    SUGGESTED_LABELS,
    SUGGESTED_MAIN,
)
from germeval.formats.tables.main_column import among
from germeval.taxonomy import LabelPath

Row: TypeAlias = Mapping[str, object]
Labels: TypeAlias = tuple[LabelPath, ...]

EDITOR, MODEL, FILE = "editor", "model", "file"
APPROVALS = frozenset(
    "ok okay checked approved correct done yes true x 1 ✓ ✔ "  # noqa: SIM905 (a table)
    "geprüft akzeptiert richtig korrekt passt erledigt ja wahr".split()
)


def decided_by(prediction: Prediction) -> str:
    return EDITOR if prediction.suggested else MODEL if prediction.status == "accepted" else ""


def our_cell(row: Row, column: str) -> object:
    """One of the columns that `review` writes, which make way for a user's of the same name."""
    return row.get(CLASH_PREFIX + column, row.get(column))


def status_of(row: Row) -> str:
    return _word(row, "status")


def _word(row: Row, column: str) -> str:
    return scalar_text(our_cell(row, column)).lower()


def may_hold_verdicts(header: Collection[str], options: ReadOptions) -> bool:
    marks = (REVIEWED_LABELS, SUGGESTED_LABELS, "status", f"{CLASH_PREFIX}status")
    return not options.predictions and any(mark in header for mark in marks)


def is_from_review(row: Row) -> bool:
    """In any other row, a status is the user's own."""
    if REVIEWED_LABELS in row or (SUGGESTED_LABELS in row and DECIDED_BY in row):
        return True
    return "status" in row and ("top_labels" in row or "queued" in row or _is_early_download(row))


def _is_early_download(row: Row) -> bool:
    """Before the page recorded who decided, only the shape of its records told them from a user's."""
    labels = row.get("labels")
    return (
        [key for key in row if key not in ("id", "number")][:2] == ["labels", "status"]
        and next(iter(row)) in ("id", "number")
        and row["status"] in ("checked", "accepted", "review")
        and isinstance(labels, list)
        and all(isinstance(path, list) for path in labels)
    )


def is_correction(document: Document) -> bool:
    """Whether a row that is given as a correction is one. A table of one's own needs no status."""
    row = document.row or {}
    if document.is_checked or is_from_review(row):
        return document.is_checked
    return status_of(row) not in ("review", "") if "status" in row else bool(document.labels)


def known_ids(document: Document) -> list[str]:
    """The ids that its title may have in another file. The page gives a position as `number`."""
    row = document.row or {}
    number = scalar_text(row.get("number")) if document.is_numbered and is_from_review(row) else ""
    return list(dict.fromkeys([number or document.id, document.lasting_id]))


def keeps_verdict(document: Document, prediction: Prediction) -> bool:
    """Whether a review is to write the document's row with the verdict that it came with."""
    return document.is_checked and prediction.suggested is None and is_from_review(document.row or {})


def _is_approved(row: Row) -> bool:
    status, was_queued = status_of(row), _word(row, "queued") in APPROVALS
    if status == "review":  # An editor's labels are queued again if they break a rule.
        return was_queued and _word(row, DECIDED_BY) == EDITOR
    if status != "accepted":
        return status.rstrip(".!") in APPROVALS
    if our_cell(row, DECIDED_BY) is None:  # Files from before that column mark an editor by the priority 0.
        return was_queued or _word(row, "priority") in ("0", "0.0", "0,0")
    return was_queued or _word(row, DECIDED_BY) == EDITOR


class VerdictReader:
    """Gives the document of a reviewed row its labels and its main subject, and says whose they are."""

    def __init__(self, options: ReadOptions, labels: LabelReader) -> None:
        self._taxonomy, self._all_checked, self._labels = options.taxonomy, options.all_checked, labels
        self._typed = LabelReader(options.taxonomy, with_ids=True, in_table=True)
        self._plain = LabelReader(None)

    def apply(self, document: Document, row: Row, listed: Labels) -> None:
        """`listed` are the labels in the row's own label columns, without a main subject."""
        if not is_from_review(row):
            document.is_checked = status_of(row) == "checked"
            return
        is_table = REVIEWED_LABELS in row
        reviewed, is_changed = self._of_table(document, row) if is_table else self._of(document, row, listed)
        has_own = bool(document.labels) if is_table else _word(row, DECIDED_BY) == FILE
        is_editors = _is_approved(row) or (is_changed and (is_table or not has_own))
        is_untouched = bool(reviewed.labels) and status_of(row) in ("", "review", "accepted")
        document.is_checked = is_editors or (self._all_checked and is_untouched)
        # A suggestion that nobody checked does not displace the user's own labels.
        if document.is_checked or not has_own:
            document.labels, document.main = reviewed.labels, reviewed.main
            document.new_labels, document.is_suggestion = reviewed.new_labels, not is_editors

    def _of(self, document: Document, row: Row, listed: Labels) -> tuple[Document, bool]:
        """For a record with keys. One without a copy of the suggestions shows no change."""
        suggested = self._labels.value(row.get(SUGGESTED_LABELS), document.place)
        has_copy = SUGGESTED_LABELS in row
        main, suggested_main = (self._first(row.get(key), document) for key in ("main", SUGGESTED_MAIN))
        is_chosen = has_copy and main not in (None, suggested_main)
        reviewed = self._reviewed(document, row, listed, main, is_chosen)
        return reviewed, is_chosen or (has_copy and set(reviewed.labels) != set(suggested))

    def _of_table(self, document: Document, row: Row) -> tuple[Document, bool]:
        place, cell = document.place, row[REVIEWED_LABELS]
        given = self._typed.value(cell, place)
        if PREDICTED_LABELS in row:  # From `predict`, which keeps only what an editor checked.
            return replace(document, labels=given, main=None), bool(given)
        # A sheet whose suggestions were deleted shows no change. A table of one's own is all changes.
        lost = given if "queued" in row else ()
        suggested = self._labels.value(row[PREDICTED_IDS], place) if PREDICTED_IDS in row else lost
        ids = dict(split_name_and_id(" > ".join(path)) for path in self._plain.value(cell, place))
        if _word(row, DECIDED_BY) == EDITOR or set(ids.values()) == {" > ".join(p) for p in suggested}:
            given = tuple(map(self._by_id, given))
        name = scalar_text(our_cell(row, MAIN_SUBJECT))
        main = self._first(ids.get(name, name), document)
        if (copy := our_cell(row, SUGGESTED_MAIN)) is not None:
            is_chosen = name not in ("", scalar_text(copy))
        else:  # Without the copy, only a main subject that was never suggested shows a change.
            is_chosen = bool(main and self._is_stranger(main, suggested))
        reviewed = self._reviewed(document, row, given, main, is_chosen)
        return reviewed, is_chosen or set(reviewed.labels) != set(suggested)

    def _reviewed(
        self, document: Document, row: Row, given: Labels, main: LabelPath | None, is_chosen: bool
    ) -> Document:
        """New labels and a main subject that was chosen join the others. The model's main adds none."""
        declared = self._typed.value(our_cell(row, NEW_LABELS), document.place)
        new = tuple(among(path, given, None) or path for path in declared)
        placed = {path[-1:]: path for path in new if path not in given}
        labels = tuple(dict.fromkeys([*(placed.get(path, path) for path in given), *new]))
        if main and (found := among(main, labels, self._taxonomy)):
            main = found
        elif main and is_chosen:
            labels += (main,)
        else:
            main = None
        return replace(document, labels=labels, main=main, new_labels=new)

    def _first(self, cell: object, document: Document) -> LabelPath | None:
        return next(iter(self._typed.value(cell, document.place)), None)

    def _by_id(self, path: LabelPath) -> LabelPath:
        """Where nobody has typed since we wrote it, a name that is no label's has since been changed."""
        name, id = split_name_and_id(path[-1])
        is_known = self._taxonomy and (self._taxonomy.find(path) or self._taxonomy.find((name,)))
        return path if is_known or len(path) > 1 else (id,)

    def _is_stranger(self, main: LabelPath, suggested: Labels) -> bool:
        """Whether the taxonomy knows it and all the suggestions, and it is none of them."""
        if (taxonomy := self._taxonomy) is None:
            return False
        return all(map(taxonomy.find, (main, *suggested))) and not among(main, suggested, taxonomy)
