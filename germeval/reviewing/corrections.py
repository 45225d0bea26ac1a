"""An editor's work on a review queue, read back and put in the place of the model's suggestions."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from germeval.corpus import describe_mismatch
from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats.tables.headings import NEW_LABELS
from germeval.formats.verdicts import is_correction, known_ids, status_of
from germeval.new_labels import with_new_labels
from germeval.places import file_of
from germeval.schemes import OWN, Rules
from germeval.taxonomy import PATH_SEPARATOR, LabelPath, Taxonomy
from germeval.wording import counted

log = logging.getLogger(__name__)

_CORRECT_OR_ADD = (
    "Correct it. A label that is new needs its path, as in 'Known label > New label', and a place in the "
    f"column {NEW_LABELS} if it is at the top or is spelled like another."
)


@dataclass
class _Correction:
    labels: list[int]
    main: int | None
    marks: set[str]
    place: str
    is_edited: bool
    """False for an untouched row that was read with `all_checked`."""
    is_used: bool = False


class Corrections:
    """The rows that an editor has checked, and those of a plain table of labels.

    Of several rows for one document, the last file's count, but an untouched row never undoes an edit.
    `taxonomy` becomes the model's with the labels that the editors added.
    """

    def __init__(self, rows: Iterable[Document], taxonomy: Taxonomy, rules: Rules = OWN) -> None:
        checked: list[tuple[Document, list[str], set[str]]] = []
        unchecked: Counter[str] = Counter()
        for row in rows:
            if is_correction(row):
                checked.append((replace(row, fields={}, row=None), known_ids(row), row.marks()))
            else:
                unchecked[status_of(row.row or {}) or "review"] += 1
        _warn_of_unchecked(unchecked)
        self._known = taxonomy.index
        self.taxonomy = with_new_labels(taxonomy, (row for row, *_ in checked), by_path=True)
        self._all: list[_Correction] = []
        self._by_id: dict[str, list[int]] = {}
        for row, ids, marks in checked:
            labels = [label_of(path, self.taxonomy, row.place, _CORRECT_OR_ADD) for path in row.labels]
            for id in (self.taxonomy.labels[label] for label in labels):
                if id not in self._known and not rules.is_code(id):
                    raise InputError(
                        f"{row.place}: the new label {id!r} is no code of {rules.title}. Correct it."
                    )
            if excluded := self.taxonomy.excluded.intersection(labels) - self.taxonomy.ancestors(*labels):
                raise InputError(
                    f"{row.place}: the label {self.taxonomy.names[min(excluded)]!r} is never written. "
                    "Choose another, or take it out of `exclude`."
                )
            main = label_of(row.main, self.taxonomy, row.place) if row.main else None
            for id in ids:
                self._by_id.setdefault(id, []).append(len(self._all))
            self._all.append(_Correction(labels, main, marks, row.place, not row.is_suggestion))

    def apply(self, document: Document, prediction: Prediction) -> Prediction | None:
        """The editor's labels as a prediction, or None if there are none to add to the model's verdict."""
        if not (found := self._find(document)):
            return None
        taxonomy = self.taxonomy
        chosen = [label for each in found for label in each.labels]
        implied = taxonomy.ancestors(*chosen)
        closed = sorted(implied.union(chosen) - taxonomy.excluded)
        ids = [taxonomy.labels[label] for label in closed]
        if ids == prediction.labels and prediction.status == "accepted" and not found[-1].is_edited:
            return None
        specific = [label for label in chosen if label not in implied]
        wanted = [*(each.main for each in found), taxonomy.index.get(prediction.main or ""), *specific]
        # A main subject with a narrower label beside it passes to that one.
        mains = (at for main in wanted for at in specific if main == at or main in taxonomy.ancestors(at))
        return Prediction(
            document.id,
            ids,
            top_labels=[taxonomy.labels[label] for label in closed if label < taxonomy.n_top],
            scores=dict.fromkeys(ids, 1.0),
            main=next((taxonomy.labels[label] for label in mains), None),
            status="accepted" if ids else "review",
            priority=0.0 if ids else 1.0,
            suggested=prediction,
            new_labels={id: self._path(id) for id in ids if id not in self._known},
        )

    def warn_of_unused(self) -> None:
        if unused := [each.place for each in self._all if not each.is_used]:
            log.warning(
                "%s no document by id and text, the first at %s. Give the input that the queue came from.",
                *(counted(len(unused), "correction fits", "corrections fit"), unused[0]),
            )

    def _find(self, document: Document) -> list[_Correction]:
        ids = (document.id, document.lasting_id) if self._all else ()
        found = [self._all[at] for at in sorted({at for id in ids for at in self._by_id.get(id, ())})]
        # Ids may repeat, and may be mere positions in another file, so the text must agree too.
        found = [each for each in found if not each.marks or each.marks & document.marks()]
        for each in found:
            each.is_used = True
        found = [each for each in found if each.is_edited] or found
        return [each for each in found if file_of(each.place) == file_of(found[-1].place)]

    def _path(self, id: str) -> str:
        """Of ids, which outlast a change of names. An id that is a path stands for itself."""
        steps = [self.taxonomy.labels[label] for label in self.taxonomy.path(self.taxonomy.index[id])]
        whole = PATH_SEPARATOR.join(step.rpartition(PATH_SEPARATOR)[2] for step in steps)
        return id if PATH_SEPARATOR in id else whole


def label_of(
    path: LabelPath, taxonomy: Taxonomy, place: str, remedy: str = "Name one of the model's labels."
) -> int:
    """The one label of the taxonomy that somebody means."""
    if (found := taxonomy.find_one(path)) is None:
        raise InputError(f"{place}: {describe_mismatch(path, taxonomy, remedy)}")
    return found


def _warn_of_unchecked(statuses: Counter[str]) -> None:
    if n_queued := statuses.pop("review", 0):
        log.warning(
            "%s under review. Where the suggestions are right, change the status to ok, or pass "
            "`all_checked=True`.",
            counted(n_queued, "row is untouched, so it stays", "rows are untouched, so they stay"),
        )
    if n_accepted := statuses.pop("accepted", 0):
        log.warning(
            "%s accepted, as the model wrote it. Such a row does not count as checked, and is judged anew. "
            "Where an editor has checked one, change the status to ok.",
            counted(n_accepted, "row says", "rows say"),
        )
    if statuses:
        log.warning(
            "%s a status that is no approval, such as %r. Such a row does not count as checked. Correct its "
            "labels, or change the status to ok.",
            *(counted(statuses.total(), "row has", "rows have"), next(iter(statuses))),
        )
