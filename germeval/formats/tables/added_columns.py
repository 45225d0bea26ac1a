"""The columns that a table gains from predictions, whichever file holds it."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from germeval.documents import Document, Prediction
from germeval.formats.review_rows import decided_by, earlier_verdict, keeps_its_row, our_cell, stamp_of
from germeval.formats.tables.cells import LABEL_SEPARATOR, quoted, typed_label
from germeval.formats.tables.headings import (
    BREACH,
    CODE_COLUMNS,
    DECIDED_BY,
    MAIN_SUBJECT,
    PREDICTED_IDS,
    PREDICTED_LABELS,
    REVIEW_COLUMNS,
    REVIEWED_LABELS,
)
from germeval.formats.tables.translation import status_in
from germeval.taxonomy import Taxonomy
from germeval.verdicts.approval import EDITOR

N_NEXT_BEST = 3
MAX_CHOICES = 20_000
"""Nobody picks from a longer list."""

_join = LABEL_SEPARATOR.join


class _Specific(NamedTuple):
    """The labels that no other implies, and the cells that show them."""

    ids: list[str]
    names: list[str]
    joined_ids: str
    joined_names: str


class AddedColumns:
    """The first document and its prediction decide which columns there are.

    With a `language`, a review is for an editor who speaks it.
    """

    def __init__(
        self,
        taxonomy: Taxonomy,
        document: Document,
        first: Prediction,
        decimal_mark: str = ".",
        language: str | None = None,
    ) -> None:
        self._taxonomy, self._decimal_mark = taxonomy, decimal_mark
        self._names = dict(zip(taxonomy.labels, taxonomy.names, strict=True))
        self._has_ids = taxonomy.labels != taxonomy.names
        self._specific = lru_cache(1 << 14)(self._most_specific)
        self._schemes, self._has_breach = list(first.codes), first.breach is not None
        self.is_review = first.status is not None
        self.language, self._notes = (language, list(first.notes)) if self.is_review else (None, [])
        self._keeps_work = not self.is_review and REVIEWED_LABELS in (document.row or {})
        predicted = [
            *([REVIEWED_LABELS] if self._keeps_work else []),
            PREDICTED_LABELS,
            *([PREDICTED_IDS] if self._has_ids else []),
            "probabilities" if first.calibrated else "margins",
            MAIN_SUBJECT,
        ]
        coded = [*map(CODE_COLUMNS.__getitem__, self._schemes), *([BREACH] if self._has_breach else [])]
        reviewed = [REVIEW_COLUMNS[0], *self._notes, *REVIEW_COLUMNS[1:]]
        self.names = [*(reviewed if self.is_review else predicted), *coded]

    def cells(self, document: Document, prediction: Prediction) -> tuple[object, ...]:
        if self.is_review and keeps_its_row(document, prediction) and REVIEWED_LABELS in (document.row or {}):
            row = {name: our_cell(document.row or {}, name) for name in self.names}
            return tuple((row | {DECIDED_BY: EDITOR, "status": "accepted"}).values())
        cells = self._reviewed(document, prediction) if self.is_review else self._predicted(prediction)
        if self._keeps_work:  # Old suggestions beside the new ones would pass for an editor's work.
            cells = ((document.row or {}).get(REVIEWED_LABELS) if document.is_checked else "", *cells)
        if self._schemes:
            cells += tuple("; ".join(prediction.codes.get(scheme, ())) for scheme in self._schemes)
        return (*cells, prediction.breach or "") if self._has_breach else cells

    def choices(self) -> list[str]:
        """The labels for an editor to pick from, each below its parent."""
        taxonomy = self._taxonomy
        if not self.is_review or len(taxonomy) > MAX_CHOICES:
            return []
        offered = (at for at in range(len(taxonomy)) if at not in taxonomy.excluded)
        return [self._typed(taxonomy.labels[at]) for at in sorted(offered, key=taxonomy.path)]

    def _predicted(self, prediction: Prediction) -> tuple[object, ...]:
        ids, _, joined_ids, names = self._specific(tuple(prediction.labels))
        scores, main = self._scores(ids, prediction), quoted(self._names.get(prediction.main or "", ""))
        return (names, joined_ids, scores, main) if self._has_ids else (names, scores, main)

    def _reviewed(self, document: Document, prediction: Prediction) -> tuple[object, ...]:
        """In the order of `REVIEW_COLUMNS`, with the notes beside the labels."""
        model = prediction.suggested or prediction
        given, suggested = self._specific(tuple(prediction.labels)), self._specific(tuple(model.labels))
        new, main = prediction.new_labels, self._main(prediction, given)
        return (
            _join([quoted(new[id]) if id in new else self._typed(id) for id in given.ids]),
            *(prediction.notes.get(name, "") for name in self._notes),
            _join(map(self._typed, self._next_best(model, prediction.labels))),
            _join(map(quoted, new.values())),
            suggested.joined_ids,
            self._scores(suggested.ids, model),
            main,
            self._main(model, suggested),
            earlier_verdict(prediction),
            stamp_of(document, prediction, self._taxonomy, main),
            decided_by(prediction),
            "yes" if prediction.status == "review" else "",
            status_in(self.language, prediction.status, prediction.suggested is not None),
            prediction.priority,
        )

    def _typed(self, id: str) -> str:
        return typed_label(self._names[id], id)

    def _main(self, prediction: Prediction, labels: _Specific) -> str:
        """Its name, unless another of the labels has that too."""
        name = self._names.get(prediction.main or "", "")
        return (
            self._typed(prediction.main) if prediction.main and labels.names.count(name) > 1 else quoted(name)
        )

    def _next_best(self, prediction: Prediction, given: Iterable[str]) -> list[str]:
        """The most probable of the other labels. One gives way to a narrower one that is offered."""
        taxonomy, scores, best = self._taxonomy, prediction.scores, list[str]()
        for id in sorted(scores.keys() - set(given), key=lambda id: (-scores[id], taxonomy.index[id])):
            above = [taxonomy.labels[label] for label in taxonomy.ancestors(taxonomy.index[id])]
            if len(others := [other for other in best if other not in above]) == N_NEXT_BEST:
                break
            best = [*others, id]
        return best

    def _scores(self, ids: list[str], prediction: Prediction) -> str:
        scores = prediction.scores
        # With three decimals, an English spreadsheet would take 0,500 for five hundred.
        return _join([f"{scores[id]:.2f}" for id in ids if id in scores]).replace(".", self._decimal_mark)

    def _most_specific(self, labels: tuple[str, ...]) -> _Specific:
        taxonomy = self._taxonomy
        given = [taxonomy.index[label] for label in labels]
        implied = taxonomy.ancestors(*given)
        ids = [taxonomy.labels[label] for label in given if label not in implied]
        names = [self._names[id] for id in ids]
        return _Specific(ids, names, _join(map(quoted, ids)), _join(map(quoted, names)))
