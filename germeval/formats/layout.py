"""From the cells of a row to a document, with the work on the header done once."""

from collections.abc import Mapping, Sequence
from typing import Any

from germeval.documents import NAME_SEPARATOR, Document, make_document
from germeval.errors import InputError
from germeval.formats.columns import (
    CLASH_PREFIX,
    LISTS,
    NO_FIELDS,
    PREDICTED_IDS,
    PREDICTED_LABELS,
    REVIEWED_LABELS,
    field_name,
    find_columns,
    written_columns,
)
from germeval.formats.labels import LabelReader
from germeval.formats.options import ReadOptions
from germeval.formats.values import identify
from germeval.formats.verdicts import is_approved
from germeval.taxonomy import LabelPath

_IDENTIFYING = ("id", "isbn")


def as_text(value: object) -> str:
    """A JSON value as text. A list is a list of names, which may be objects with a `name`."""
    if isinstance(value, list):
        return NAME_SEPARATOR.join(filter(None, map(_scalar_text, value)))
    return _scalar_text(value)


def _scalar_text(value: object) -> str:
    if isinstance(value, dict):
        value = value.get("name")
    return str(value).strip() if isinstance(value, str | int | float) else ""


class Layout:
    """Reads the rows under one header. A cell is text, or any JSON value."""

    def __init__(self, header: Sequence[str], options: ReadOptions, labels: LabelReader) -> None:
        self.labels = labels
        self.written = {name: header.index(name) for name in written_columns(header)}
        self.has_verdicts = "status" in header or f"{CLASH_PREFIX}status" in header
        found = find_columns(header, options.columns)
        for field in LISTS:
            # Two kinds of label column are two schemes, unless we wrote inputs of two kinds in one table.
            if field in found and not self.written:
                del found[field][1:]
        self.used = {field: [i for columns in found[field] for i in columns] for field in found}
        self.own_labels = self.used.get("labels", [])
        self._choose_labels(options)
        fields = {field: columns for field, columns in self.used.items() if field != "labels"}
        # Of several columns for a field, the first that is filled counts. Names are joined.
        self.spares = [(field, i) for field, columns in fields.items() for i in columns[1:]]
        self.fields = [(field, columns[0]) for field, columns in fields.items()]
        taken = {i for _, i in self.fields} | {
            *self.own_labels,
            *self.written.values(),
            *fields.get("authors", []),
        }
        present = set(fields)
        for i, column in enumerate(header):
            name = field_name(column)
            if i not in taken and name not in (*NO_FIELDS, *options.columns) and name not in present:
                self.fields.append((name, i))
                present.add(name)
        if options.labels_only:
            self.fields = [(field, i) for field, i in self.fields if field in _IDENTIFYING]
            self.spares = [(field, i) for field, i in self.spares if field in _IDENTIFYING]

    def _choose_labels(self, options: ReadOptions) -> None:
        """Decide between the user's labels, an editor's and the model's, in a table that we wrote."""
        written = self.written
        self.predicted = written.get(PREDICTED_IDS, written.get(PREDICTED_LABELS))
        self.reviewed = None
        if self.predicted is not None and options.predictions:
            self.used["labels"] = self.own_labels = [self.predicted]
        elif REVIEWED_LABELS in written:
            self.reviewed = written[REVIEWED_LABELS]
            self.reviewed_labels = LabelReader(options.taxonomy, with_ids=True, in_table=True)
            self.own_labels = [i for i in self.own_labels if i != self.reviewed]
            self.used["labels"] = [self.reviewed, *self.own_labels]
        elif self.predicted is not None and not self.own_labels and PREDICTED_IDS not in written:
            self.used["labels"] = self.own_labels = [self.predicted]

    def document(self, cells: Sequence[Any], place: str, row: Mapping[str, object]) -> Document:
        fields = {}
        for field, i in self.fields:
            cell = cells[i]
            fields[field] = cell if type(cell) is str else as_text(cell)
        for field, i in self.spares:
            if not fields[field].strip():
                fields[field] = as_text(cells[i])
            elif field in LISTS:
                fields[field] = as_text([fields[field], cells[i]])
        id = identify(fields.pop("id", "").strip(), fields, place)
        document = make_document(id, fields, (), place, row)
        for i in self.own_labels:
            cell = cells[i]
            document.labels += self.labels.cell(cell) if type(cell) is str else self._paths(cell, place)
        document.is_checked = self.has_verdicts and is_approved(row)
        if self.reviewed is not None:
            self._take_review(document, cells, self.reviewed)
        return document

    def _take_review(self, document: Document, cells: Sequence[Any], column: int) -> None:
        """The editor's labels. A suggestion that nobody checked does not displace the user's own."""
        reviewed = self.reviewed_labels.cell(as_text(cells[column]))
        suggested = () if self.predicted is None else self.labels.cell(as_text(cells[self.predicted]))
        document.is_checked |= set(reviewed) != set(suggested)
        if document.is_checked or not document.labels:
            document.labels = reviewed

    def _paths(self, value: object, place: str) -> tuple[LabelPath, ...]:
        """JSON labels. Each is text, a number, a path as a list, or one of Annif's subjects."""
        paths = []
        for label in value if isinstance(value, list) else [value]:
            if type(label) is str and label.strip():  # By far the commonest.
                paths.append(self.labels.label(label))
                continue
            if isinstance(label, dict):
                known = next((label[key] for key in ("uri", "id", "label", "name") if label.get(key)), None)
                if known is None:
                    raise InputError(f"{place}: a label has no uri, id or name. Give it as text.")
                label = known
            if isinstance(label, list):
                if path := self.labels.path(
                    *[step if type(step) is str else as_text(step) for step in label]
                ):
                    paths.append(path)
            elif text := _scalar_text(label):
                paths.append(self.labels.label(text))
        return tuple(paths)
