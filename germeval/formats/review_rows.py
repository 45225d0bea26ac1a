"""The cells and keys that `review` and the editors' page add to a row, read back."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TypeAlias

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats.options import ReadOptions
from germeval.formats.tables.cells import LabelReader, scalar_text, split_name_and_id
from germeval.formats.tables.headings import (
    CLASH_PREFIX,
    CODE_COLUMNS,
    DECIDED_BY,
    EARLIER_VERDICT,
    MAIN_SUBJECT,
    NEW_LABELS,
    NEXT_BEST,
    PREDICTED_IDS,
    PREDICTED_LABELS,
    REVIEWED_LABELS,
    STAMP,
    SUGGESTED_LABELS,
    SUGGESTED_MAIN,
    our_column,
)
from germeval.formats.tables.main_column import among
from germeval.formats.tables.translation import english_status
from germeval.places import file_of
from germeval.schemes import SCHEMES
from germeval.taxonomy import PATH_SEPARATOR, LabelPath, Taxonomy
from germeval.verdicts.approval import APPROVALS, EDITOR, FILE, MODEL, ReviewRow, means_label
from germeval.verdicts.stamp import Stamp, read_stamp
from germeval.verdicts.verdict import Codes, Labels, Verdict, verdict_id

log = logging.getLogger(__name__)

Row: TypeAlias = Mapping[str, object]


def decided_by(prediction: Prediction) -> str:
    return EDITOR if prediction.suggested else MODEL if prediction.status == "accepted" else ""


def our_cell(row: Row, column: str) -> object:
    """One of the columns that `review` writes, which make way for a user's of the same name."""
    return row.get(our_column(column, row))


def status_of(row: Row) -> str:
    return english_status(_word(row, "status"))


def _word(row: Row, column: str) -> str:
    return scalar_text(our_cell(row, column)).lower()


def may_hold_verdicts(header: Collection[str], options: ReadOptions) -> bool:
    marks = (REVIEWED_LABELS, SUGGESTED_LABELS, DECIDED_BY, "status", f"{CLASH_PREFIX}status")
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


def written_position(document: Document) -> str:
    """The page's JSON gives the position of a document without an id as `number`."""
    row = document.row or {}
    return scalar_text(row.get("number")) if document.is_numbered and is_from_review(row) else ""


def keeps_its_row(document: Document, prediction: Prediction) -> bool:
    """Whether a review is to write the document's row with the verdict that it came with."""
    return document.is_checked and prediction.suggested is None and is_from_review(document.row or {})


def stamp_of(document: Document, prediction: Prediction, taxonomy: Taxonomy, main_cell: str = "") -> str:
    verdict, earlier = prediction.verdict, prediction.earlier
    if verdict:
        main = taxonomy.index.get(prediction.main or "")
        verdict = replace(
            verdict, main=next((p for p in verdict.labels if taxonomy.find_one(p) == main), None)
        )
    elif earlier:
        verdict = Verdict(is_withdrawn=True, id=earlier.id, replaces=earlier.replaces)
    codes = {scheme: tuple(codes) for scheme, codes in prediction.codes.items() if codes}
    if before := scalar_text(our_cell(document.row or {}, STAMP)):  # Its own labels may not have been read.
        is_foreign = read_stamp(before, document.place).has_foreign_labels
    else:
        is_foreign = bool(document.labels) and not any(map(taxonomy.find, document.labels))
    return Stamp(verdict, main_cell if prediction.verdict else "", codes, prediction.notes, is_foreign).text()


def withdrawal_in(document: Document) -> Verdict | None:
    """An unchecked row names the verdicts that were taken back on the page."""
    text = scalar_text(our_cell(document.row or {}, STAMP))
    verdict = read_stamp(text, document.place).verdict if text and not document.verdict else None
    return verdict if verdict and verdict.is_withdrawn and verdict.replaces else None


def earlier_verdict(prediction: Prediction) -> str:
    earlier = None if prediction.verdict else prediction.earlier
    return earlier.describe() if earlier and not earlier.is_withdrawn else ""


class ReviewRowReader:
    """Gives the document of a reviewed row its labels, its main subject and its verdict."""

    def __init__(self, options: ReadOptions, labels: LabelReader) -> None:
        self._taxonomy, self._all_checked, self._labels = options.taxonomy, options.all_checked, labels
        self._typed = LabelReader(options.taxonomy, with_ids=True, in_table=True)
        self._written = LabelReader(options.taxonomy, in_table=True)
        self._plain, self._is_first_row = LabelReader(None), True

    def apply(self, document: Document, row: Row, listed: Labels) -> None:
        """`listed` are the labels in the row's own label columns, without a main subject."""
        if self._is_first_row:
            self._is_first_row = False
            _check_columns(row, file_of(document.place))
        if not is_from_review(row):
            if status_of(row) == "checked":
                document.verdict = Verdict(document.labels, document.main, id=verdict_id(document.labels))
            return
        place, is_table = document.place, REVIEWED_LABELS in row
        stamp = read_stamp(text, place) if (text := scalar_text(our_cell(row, STAMP))) else None
        found = self._of_table(row, stamp, place) if is_table else self._of_record(row, stamp, place, listed)
        found.stamp, found.status, found.decided_by = stamp, status_of(row), _word(row, DECIDED_BY)
        found.was_queued = _word(row, "queued") in APPROVALS
        if our_cell(row, DECIDED_BY) is None and _word(row, "priority") in ("0", "0.0", "0,0"):
            found.decided_by = EDITOR  # So files from before that column mark an editor's rows.
        if stamp and stamp.codes is not None:
            found.typed_codes = _typed_codes(row, stamp.codes, place)
            found.cells = found.cells, found.typed_codes
        document.verdict = verdict = found.verdict(self._taxonomy, self._all_checked)
        has_own = bool(document.labels) if is_table else found.decided_by == FILE
        # A suggestion that nobody checked does not displace the user's own labels.
        if verdict or not has_own or (stamp and stamp.has_foreign_labels):
            document.labels, document.main = found.labels, found.main
            document.is_suggestion = verdict is None or verdict.is_assumed

    def _of_record(self, row: Row, stamp: Stamp | None, place: str, listed: Labels) -> ReviewRow:
        """A record without a copy of the suggestions shows no change."""
        suggested, has_copy = self._labels.value(row.get(SUGGESTED_LABELS), place), SUGGESTED_LABELS in row
        main, suggested_main = (
            next(iter(self._labels.value([row.get(key)], place)), None) for key in ("main", SUGGESTED_MAIN)
        )
        if written := stamp and stamp.standing:
            is_typed = main is not None and not means_label(main, written.main or (), self._taxonomy)
        else:
            is_typed = has_copy and main not in (None, suggested_main)
        declared = self._labels.value(row.get(NEW_LABELS), place)
        found = self._joined(listed, declared, main, is_typed, suggested)
        found.is_changed &= has_copy and _word(row, DECIDED_BY) != FILE
        found.cells = [row.get(key) for key in ("labels", "main", NEW_LABELS)]
        return found

    def _of_table(self, row: Row, stamp: Stamp | None, place: str) -> ReviewRow:
        cell = row[REVIEWED_LABELS]
        given = self._typed.value(cell, place)
        if PREDICTED_LABELS in row:  # From `predict`, which keeps only what an editor checked.
            return ReviewRow(given, None, (), (), is_main_typed=False, is_changed=bool(given), cells=cell)
        # A sheet whose suggestions were deleted shows no change. A table of one's own is all changes.
        lost = given if _is_our_sheet(row) else ()
        suggested = self._written.value(row[PREDICTED_IDS], place) if PREDICTED_IDS in row else lost
        ids = dict(split_name_and_id(PATH_SEPARATOR.join(path)) for path in self._plain.value(cell, place))
        if _word(row, DECIDED_BY) == EDITOR or set(ids.values()) == set(map(PATH_SEPARATOR.join, suggested)):
            given = tuple(map(self._by_id, given))
        name = scalar_text(our_cell(row, MAIN_SUBJECT))
        main = self._main(name, ids, given, place)
        if stamp and stamp.standing:
            is_typed = name not in ("", stamp.main)
        elif (copy := our_cell(row, SUGGESTED_MAIN)) is not None:
            is_typed = name not in ("", scalar_text(copy))
        else:  # Without the copy, only a main subject that was never suggested shows a change.
            is_typed = bool(main and self._is_stranger(main, suggested))
        declared = our_cell(row, NEW_LABELS)
        found = self._joined(given, self._typed.value(declared, place), main, is_typed, suggested)
        found.cells = scalar_text(cell), name, scalar_text(declared)
        return found

    def _main(self, cell: str, ids: Mapping[str, str], given: Labels, place: str) -> LabelPath | None:
        """The cell holds a name, whose id may stand beside it among the labels."""
        names = [PATH_SEPARATOR.join(path) for path in self._plain.value(cell, place)]
        if names and (id := ids.get(names[0], names[0])) != names[0] and (id,) in given:
            return (id,)
        return next(iter(self._typed.value(cell, place)), None)

    def _joined(
        self, given: Labels, declared: Labels, main: LabelPath | None, is_typed: bool, suggested: Labels
    ) -> ReviewRow:
        """New labels and a main subject that was typed join the others. One that was left adds none."""
        new = tuple(among(path, given, None) or path for path in declared)
        placed = {path[-1:]: path for path in new if path not in given}
        labels = tuple(dict.fromkeys([*(placed.get(path, path) for path in given), *new]))
        if main and (found := among(main, labels, self._taxonomy)):
            main = found
        elif main and is_typed:
            labels += (main,)
        else:
            main = None
        return ReviewRow(labels, main, new, suggested, is_typed, set(labels) != set(suggested))

    def _by_id(self, path: LabelPath) -> LabelPath:
        """In a cell that nobody has edited, an unknown name belongs to a label that was renamed since."""
        name, id = split_name_and_id(path[-1])
        taxonomy = self._taxonomy
        is_renamed = taxonomy and id in taxonomy.index and not (taxonomy.find(path) or taxonomy.find((name,)))
        return (id,) if is_renamed and len(path) == 1 else path

    def _is_stranger(self, main: LabelPath, suggested: Labels) -> bool:
        """Whether the taxonomy knows it and all the suggestions, and it is none of them."""
        if (taxonomy := self._taxonomy) is None:
            return False
        return all(map(taxonomy.find, (main, *suggested))) and not among(main, suggested, taxonomy)


def _is_our_sheet(row: Row) -> bool:
    """As against a table of one's own that has a column `reviewed_labels`."""
    return "queued" in row or DECIDED_BY in row or NEXT_BEST in row or status_of(row) == "review"


def _check_columns(row: Row, file: str) -> None:
    """Say what is lost if a column of a review sheet was deleted or renamed."""
    if PREDICTED_LABELS in row or SUGGESTED_LABELS in row:
        return
    if REVIEWED_LABELS not in row:
        if DECIDED_BY in row and (PREDICTED_IDS in row or NEXT_BEST in row):
            raise InputError(
                f"{file}: this review sheet has no column {REVIEWED_LABELS}, so its verdicts cannot be "
                "read. Restore that heading. To read the sheet as an ordinary table, delete the column "
                f"{DECIDED_BY}."
            )
        return
    if not _is_our_sheet(row):
        return
    losses = {
        PREDICTED_IDS: "a corrected row counts only if its status is ok",
        "status": "no row can be approved with ok",
    }
    if SUGGESTED_MAIN in row:
        losses[MAIN_SUBJECT] = "a main subject that was typed is not read"
    # The sheets of earlier releases have neither the stamp nor `earlier_verdict`.
    if EARLIER_VERDICT in row or any(row.get(column) for column in CODE_COLUMNS.values()):
        losses[STAMP] = "trade codes that were typed are not read, and no subject is removed from a feed"
    for column, loss in losses.items():
        if our_column(column, row) not in row:
            log.warning("%s has no column %s, so %s.", file, column, loss)


def _typed_codes(row: Row, as_written: Codes, place: str) -> Codes:
    """The codes of each scheme whose cell is no longer as it was written."""
    in_record, typed = row.get("codes"), {}
    for scheme, column in CODE_COLUMNS.items():
        cell = in_record.get(scheme) if isinstance(in_record, dict) else None
        if REVIEWED_LABELS in row and our_column(column, row) in row:
            cell = our_cell(row, column) or ""
        text = "; ".join(map(scalar_text, cell)) if isinstance(cell, list) else scalar_text(cell)
        written = as_written.get(scheme, ())
        if cell is None or text == "; ".join(written):
            continue
        if (codes := tuple(SCHEMES[scheme].parse(text, place))) != written:
            typed[scheme] = codes
    return typed
