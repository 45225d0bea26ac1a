"""From the cells of a row to a document, with the work on the header done once."""

import logging
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import Any

from germeval.documents import (
    MAX_TEXT,
    NAME_SEPARATOR,
    TEXT_FIELDS,
    Document,
    clean_text,
    normal_spelling,
    too_long,
)
from germeval.errors import InputError
from germeval.formats.options import ReadOptions
from germeval.formats.remembered import for_header
from germeval.formats.review_rows import ReviewRowReader, is_from_review, may_hold_verdicts
from germeval.formats.tables.cells import USUAL_SEPARATORS, LabelReader, scalar_text
from germeval.formats.tables.headings import (
    ANSWER,
    LISTS,
    MAIN_SUBJECT,
    NO_FIELDS,
    PREDICTED_IDS,
    PREDICTED_LABELS,
    REJECTIONS,
    REVIEWED_LABELS,
    SUGGESTED_MAIN,
    chosen_columns,
    columns_named,
    field_name,
    find_columns,
    our_column,
    written_columns,
)
from germeval.formats.tables.label_columns import choose_shape
from germeval.formats.tables.label_shapes import Lists
from germeval.formats.tables.main_column import among, holds_marks, names_same_scheme, shares_labels
from germeval.formats.tables.misreads import check_unused_columns
from germeval.formats.tables.values import identify
from germeval.taxonomy import LabelPath

log = logging.getLogger(__name__)


def as_text(value: object, field: str = "") -> str:
    """A JSON value as text. A list holds names, which may be objects with a `name`, or a text's words."""
    if not isinstance(value, list):
        return scalar_text(value)
    items = [item.strip() if type(item) is str else scalar_text(item) for item in value]
    return (" " if field in TEXT_FIELDS else NAME_SEPARATOR).join(filter(None, items))


class Layout:
    """Reads the rows under one header. A cell is text, or any JSON value.

    The label columns are read `like` those of another layout, or else as fits the `sample` of rows.
    """

    options: ReadOptions
    shape: Lists

    def __init__(
        self,
        header: Sequence[str],
        options: ReadOptions,
        labels: LabelReader,
        sample: Sequence[Sequence[Any]] = (),
        like: "Layout | None" = None,
    ) -> None:
        options = like.options if like else for_header(options, header)
        if is_from_review(dict.fromkeys(header)):
            options = _for_review_file(header, options)
        self.header, self.options, self.labels = header, options, labels
        self.written = {name: header.index(name) for name in written_columns(header)}
        self.verdicts = ReviewRowReader(options, labels) if may_hold_verdicts(header, options) else None
        found = find_columns(header, options.columns)
        for field in LISTS:
            # Two kinds of label column are two schemes, unless we wrote inputs of two kinds in one table.
            if field in found and not self.written:
                del found[field][1:]
        self.used = {field: [i for columns in found[field] for i in columns] for field in found}
        self.own_labels = self.used.get("labels", [])
        mains = self.used.pop("main", [])
        self.shape = like.shape if like else choose_shape(header, self.own_labels, sample, options, labels)
        # A record may leave out some of the keys.
        positions = [header.index(name) if name in header else None for name in self.shape.columns]
        if self.shape.is_by_position and (present := [i for i in positions if i is not None]):
            self.used["labels"] = self.own_labels = present
        self._choose_labels(options)
        self._shaped = positions if self.shape.is_by_position else self.own_labels
        self.main = next((i for i in mains if self._is_main(i, sample, like)), None)
        if self.predicted in self.own_labels:
            ours = (our_column(name, self.written) for name in (SUGGESTED_MAIN, MAIN_SUBJECT))
            self.main = next((self.written[name] for name in ours if name in self.written), None)
        if self.main is not None:
            self.used["main"] = [self.main]
        self.label_columns = [*self.own_labels, *self.used.get("main", ())]
        fields = {field: columns for field, columns in self.used.items() if field not in ("labels", "main")}
        # Of several columns for a field, the first that is filled counts. Names are joined.
        self.spares = [(field, i) for field, columns in fields.items() for i in columns[1:]]
        self.fields = [(field, columns[0]) for field, columns in fields.items()]
        taken = {i for _, i in self.fields} | {
            *self.label_columns,
            *self.written.values(),
            *fields.get("authors", []),
        }
        named = set(fields)
        for i, column in enumerate(header):
            name = field_name(column)
            if i not in taken and name not in (*NO_FIELDS, *options.columns) and name not in named:
                self.fields.append((name, i))
                named.add(name)
        self._answer = None if options.predictions else dict(self.fields).get(ANSWER)
        if options.labels_only:
            self.keep_fields({"id", "isbn"})

    def keep_fields(self, names: Container[str]) -> None:
        self.fields = [(field, i) for field, i in self.fields if field in names]
        self.spares = [(field, i) for field, i in self.spares if field in names]

    def _is_main(self, i: int, sample: Sequence[Sequence[Any]], like: "Layout | None") -> bool:
        """Whether a column with such a name holds the main one of the labels that are read."""
        name, cells = self.header[i], [row[i] for row in sample]
        if "main" in chosen_columns(self.options.columns):
            return True
        if name in self.written or i in self.own_labels:
            return False
        if like and name in like.header:
            return like.main == like.header.index(name)
        label_cells = [row[at] for row in sample for at in self.own_labels]
        return not holds_marks(cells) and (
            names_same_scheme(name, [self.header[at] for at in self.own_labels])
            or shares_labels(cells, label_cells, self.labels)
        )

    def _choose_labels(self, options: ReadOptions) -> None:
        """Decide between the user's labels, an editor's and the model's, in a table that we wrote."""
        written = self.written
        self.predicted = written.get(PREDICTED_IDS, written.get(PREDICTED_LABELS))
        is_only = not self.own_labels and written.keys().isdisjoint((REVIEWED_LABELS, PREDICTED_IDS))
        if self.predicted is not None and (options.predictions or is_only):
            self.used["labels"] = self.own_labels = [self.predicted]
            self.shape = Lists([], self.labels, is_told=True)
        elif REVIEWED_LABELS in written:
            self.own_labels = [i for i in self.own_labels if i != written[REVIEWED_LABELS]]
            self.used["labels"] = [written[REVIEWED_LABELS], *self.own_labels]

    def unlabelled(self, cells: Sequence[Any], place: str) -> Document:
        fields, size = {}, 0
        for field, i in self.fields:
            if type(text := cells[i]) is not str:
                if text is None or (type(text) is list and not text):
                    continue
                text = str(text) if type(text) is int else as_text(text, field)
            if text := (text if text.isascii() and "\r" not in text else normal_spelling(text)).strip():
                fields[field] = text
                size += len(text)
        for field, i in self.spares:
            if (field in LISTS or field not in fields) and (text := clean_text(as_text(cells[i], field))):
                fields[field] = f"{fields[field]}{NAME_SEPARATOR}{text}" if field in fields else text
                size += len(text)
        if size > MAX_TEXT:
            raise too_long(place)
        id = fields.pop("id", "")
        if id or "isbn" in fields or "published" in fields:
            id = identify(id, fields, place)
        return Document(id, fields, (), place)

    def document(self, cells: Sequence[Any], place: str, row: Mapping[str, object]) -> Document:
        """With its labels, its main subject, and an editor's verdict."""
        document = self.unlabelled(cells, place)
        document.row = row
        if self._shaped and (self._answer is None or not self._is_rejected(cells)):
            if len(self.own_labels) == 1 and not self.shape.is_by_position:  # By far the commonest.
                document.labels = self.shape.read(cells[self.own_labels[0]], place)
            else:
                document.labels = self.shape.labels(
                    [None if i is None else cells[i] for i in self._shaped], place
                )
        listed = document.labels
        if self.main is not None and (mains := self.labels.value(cells[self.main], place)):
            self._take_main(document, mains, cells)
        if self.verdicts:
            self.verdicts.apply(document, dict(zip(self.header, cells, strict=True)), listed)
        return document

    def _is_rejected(self, cells: Sequence[Any]) -> bool:
        """Such a row has no labels: that one is wrong says nothing about the right ones."""
        return self._answer is not None and as_text(cells[self._answer]).lower() in REJECTIONS

    def _take_main(self, document: Document, mains: Sequence[LabelPath], cells: Sequence[Any]) -> None:
        if self.predicted in self.own_labels and PREDICTED_LABELS in self.written:
            # Our column gives a name, which may not be unique, so take the id that stands for it.
            names = self.labels.value(cells[self.written[PREDICTED_LABELS]], document.place)
            ids = dict(zip(names, document.labels, strict=False))
            mains = [ids.get(main, main) for main in mains]
        found = [among(main, document.labels, self.options.taxonomy) for main in mains]
        if not found[0] and ("top_labels" in self.header or self.predicted in self.own_labels):
            return  # The model's main subject adds no label, as an editor may have taken it out.
        mains = [label or main for label, main in zip(found, mains, strict=True)]
        document.main, document.labels = mains[0], tuple(dict.fromkeys([*document.labels, *mains]))

    def report(self, name: str, sample: Sequence[Sequence[Any]]) -> None:
        """Say what is read from where, once the sample shows no sign of a misread."""
        if self.written and not sample:  # An empty queue or checked file has none of the user's columns.
            return
        header, options = self.header, self.options
        self._check_chosen(name)
        taken, ours = {i for columns in self.used.values() for i in columns}, {*self.written, *NO_FIELDS}
        unused = {column: [i] for i, column in enumerate(header) if i not in taken and column not in ours}

        def filled(groups: Mapping[str, list[int]]) -> dict[str, list[Any]]:
            return {
                key: [row[i] for row in sample for i in columns if row[i] not in (None, "", [])]
                for key, columns in groups.items()
            }

        # Whatever follows the first column that we wrote is ours, or an editor's note.
        end = min(self.written.values(), default=len(header))
        own = {column: at for column, at in unused.items() if at[0] < end}
        sources = {field: [header[i] for i in columns] for field, columns in self.used.items()}
        check_unused_columns(name, sources, filled(self.used), filled(own), options)
        if options.on_columns:
            options.on_columns(name, sources)
        notes = {"labels": self.shape.note}
        for sign in set(self.shape.reader.separators) - set(USUAL_SEPARATORS):
            notes["labels"] += f", separated by {sign!r}"
        if any(map(self._is_rejected, sample)):
            notes["labels"] += ", except in rejected rows"
        mapping = [
            f"{field} from {', '.join(map(repr, columns))}{notes.get(field, '')}"
            for field, columns in sources.items()
        ]
        if unused:
            mapping.append(f"also kept {', '.join(map(repr, unused))}")
        log.info("%s: %s.", name, "; ".join(mapping))
        if not options.predictions and PREDICTED_LABELS in sources.get("labels", ()):
            log.info(
                "%s: in training, a model's earlier predictions in the column %r count as correct labels.",
                name,
                PREDICTED_LABELS,
            )

    def _check_chosen(self, name: str) -> None:
        """Stop if a column that the user named is missing."""
        chosen = chosen_columns(self.options.columns) | {"levels": list(map(str, self.options.levels))}
        for field, columns in chosen.items():
            missing = [c for c in columns if not columns_named(self.header, c, numbered=field in LISTS)]
            # A file of predictions needs no more than its ids and its own labels.
            if missing and (not self.options.predictions or (field == "id" and field not in self.used)):
                listed = ", ".join(map(repr, self.header))
                problem = (
                    f"{name}: there is no column {missing[0]!r} for the {field}. The columns are {listed}."
                )
                # The same flags serve other inputs, and a file that is to be labelled has no labels yet.
                if missing != columns or field not in (*self.used, "labels", "main", "levels"):
                    raise InputError(f"{problem} Name one of them.")
                log.warning("%s", problem)


def _for_review_file(header: Sequence[str], options: ReadOptions) -> ReadOptions:
    """Without the user's choices of columns that it lacks.

    A checked file, and the queue of a feed, call each field by its name, whatever the catalogue's headings.
    """
    names_fields = header[0] == "id" and not set(TEXT_FIELDS).isdisjoint(header)

    def has(name: str) -> bool:
        return not (name.isdecimal() and names_fields) and bool(columns_named(header, name, numbered=True))

    def moved(name: object) -> str:
        """A table without a header has one in the review, which also has an id before the first column."""
        return f"column {name}" if f"column {name}" in header else str(name)

    columns: dict[str, str | list[str]] = {}
    for field, chosen in chosen_columns(options.columns).items():
        names = list(map(moved, chosen))
        if all(map(has, names)) or (field in TEXT_FIELDS and not names_fields):
            columns[field] = names or ""
        elif field == "labels" and REVIEWED_LABELS in header and not names_fields:
            columns[field] = ""  # Any other column of labels belongs to another scheme.
    levels = list(map(moved, options.levels))
    return replace(options, columns=columns, levels=levels if all(map(has, levels)) else ())
