"""An editor's work on a review queue, read back and put in the place of the model's suggestions."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from germeval.corpus import describe_mismatch
from germeval.documents import Document, Prediction, file_of
from germeval.errors import InputError
from germeval.formats.columns import REVIEWED_LABELS
from germeval.formats.labels import LABEL_SEPARATOR, LabelReader, name_with_id
from germeval.formats.sheets import cell_text
from germeval.formats.verdicts import is_from_review, verdict_cell
from germeval.taxonomy import LabelPath, Taxonomy

log = logging.getLogger(__name__)

OPENING = 60


@dataclass
class _Correction:
    labels: list[int]
    marks: set[str]
    place: str
    is_edited: bool
    """False for a row that may stand as the model wrote it."""
    is_used: bool = False


class Corrections:
    """The rows that an editor has checked: those whose labels were changed, or whose status approves them.

    With `all_checked`, untouched rows count too. Of several rows for one document, the last file's count,
    but an untouched row never undoes an edit.
    """

    def __init__(self, rows: Iterable[Document], taxonomy: Taxonomy, *, all_checked: bool = False) -> None:
        self._taxonomy = taxonomy
        self._cells = LabelReader(taxonomy, with_ids=True)
        self._by_id: dict[str, list[_Correction]] = {}
        untouched: Counter[str] = Counter()
        for row in rows:
            labels, is_edited = self._read(row)
            status = verdict_cell(row.row or {}, "status") or "review"
            if is_edited or (all_checked and status in ("review", "accepted")):
                correction = _Correction(labels, _marks(row), row.place, is_edited)
                self._by_id.setdefault(row.id, []).append(correction)
            else:
                untouched[status] += 1
        if n_queued := untouched.pop("review", 0):
            log.warning(
                "%d rows are untouched, so they stay under review. Where the suggestions are right, "
                "change the status to ok, or pass --all-checked.",
                n_queued,
            )
        if n_accepted := untouched.pop("accepted", 0):
            log.warning(
                "%d rows say accepted, as the model wrote it, so they do not count as checked and are "
                "judged anew. Where an editor has checked one, change the status to ok.",
                n_accepted,
            )
        if untouched:
            log.warning(
                "%d rows have a status that is no approval, such as %r, so they do not count as checked. "
                "Correct their labels, or change the status to ok.",
                *(untouched.total(), next(iter(untouched))),
            )

    def apply(self, document: Document, prediction: Prediction) -> Prediction | None:
        """The editor's labels as a prediction, or None if there are none to add to the model's verdict."""
        # Ids may repeat, and may be mere positions in another file, so the text must agree too.
        found = [
            correction
            for id in dict.fromkeys([document.id, document.lasting_id] if self._by_id else [])
            for correction in self._by_id.get(id, ())
            if not correction.marks or correction.marks & _marks(document)
        ]
        if not found:
            return None
        for correction in found:
            correction.is_used = True
        found = [correction for correction in found if correction.is_edited] or found
        taxonomy, last_file = self._taxonomy, file_of(found[-1].place)
        chosen = [label for each in found if file_of(each.place) == last_file for label in each.labels]
        implied = taxonomy.ancestors(*chosen)
        closed = sorted(implied.union(chosen))
        ids = [taxonomy.labels[label] for label in closed]
        if ids == prediction.labels and prediction.status == "accepted" and not found[-1].is_edited:
            return None
        specific = [taxonomy.labels[label] for label in chosen if label not in implied]
        return Prediction(
            document.id,
            ids,
            top_labels=[taxonomy.labels[label] for label in closed if label < taxonomy.n_top],
            scores=dict.fromkeys(ids, 1.0),
            main=prediction.main if prediction.main in specific else next(iter(specific), None),
            status="accepted" if ids else "review",
            priority=0.0 if ids else 1.0,
        )

    def beside(
        self, document: Document, suggested: Prediction, corrected: Prediction
    ) -> tuple[Document, Prediction]:
        """For a table, which has a column for the editor's labels and others for what the model said."""
        taxonomy = self._taxonomy
        labels = [taxonomy.index[label] for label in corrected.labels]
        implied = taxonomy.ancestors(*labels)
        cells = [name_with_id(taxonomy.names[at], taxonomy.labels[at]) for at in labels if at not in implied]
        row = {**(document.row or {"id": document.id, **document.fields})}
        row[REVIEWED_LABELS] = LABEL_SEPARATOR.join(cells)
        verdict = replace(
            suggested, main=corrected.main, status=corrected.status, priority=corrected.priority
        )
        return replace(document, row=row, is_checked=True), verdict

    def warn_of_unused(self) -> None:
        if unused := [each.place for of_id in self._by_id.values() for each in of_id if not each.is_used]:
            log.warning(
                "%d corrections fit no document by id and text, the first at %s. "
                "Give the input that the queue came from.",
                *(len(unused), unused[0]),
            )

    def _read(self, row: Document) -> tuple[list[int], bool]:
        cells = row.row or {}
        if REVIEWED_LABELS in cells:
            return self._match(self._cells.cell(cell_text(cells[REVIEWED_LABELS])), row.place), row.is_checked
        if not (row.labels or "status" in cells):
            return [], False
        return self._match(row.labels, row.place), row.is_checked or _holds_own_labels(cells)

    def _match(self, paths: Iterable[LabelPath], place: str) -> list[int]:
        return [label_of(path, self._taxonomy, place) for path in paths]


def label_of(path: LabelPath, taxonomy: Taxonomy, place: str) -> int:
    """The one label of a trained model that somebody means. Unlike in training, none can be added."""
    if len(found := taxonomy.find(path)) != 1:
        problem = describe_mismatch(path, taxonomy, "Name one of the model's labels.")
        raise InputError(f"{place}: {problem}")
    return found[0]


def _holds_own_labels(cells: Mapping[str, object]) -> bool:
    """Whether a record that no status approves has labels from a person all the same."""
    if "status" not in cells:  # A plain table of labels needs none.
        return True
    status = verdict_cell(cells, "status")
    if not is_from_review(cells):
        return status not in ("review", "")
    return False


def _marks(document: Document) -> set[str]:
    """The openings of its texts. One that agrees is enough, as an editor may mend a title."""
    texts = (document.fields.get(name, "") for name in ("title", "body", "isbn"))
    return {"".join(filter(str.isalnum, text[: 4 * OPENING]))[:OPENING] for text in texts} - {""}
