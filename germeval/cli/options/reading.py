"""The options that say how documents are read."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from germeval.cli.options.assignments import assignments

if TYPE_CHECKING:
    from germeval.documents import Document
    from germeval.formats import ReadOptions, Remembered
    from germeval.model import Model
    from germeval.taxonomy import Taxonomy


@dataclass(frozen=True)
class Reading:
    """How documents are read."""

    column: Annotated[
        list[str] | None,
        Option(
            metavar="FIELD=NAME",
            help="The column that holds a field, by heading or by position from 1, as in body=Inhalt or "
            "labels=3. Can be repeated.",
        ),
    ] = None
    levels: Annotated[
        str | None,
        Option(
            metavar="A,B,C",
            help="The columns that hold a label's path, from the top level down, as in Genre,Subgenre.",
        ),
    ] = None
    separator: Annotated[
        str | None,
        Option(metavar="TEXT", help="The separator between the labels in one cell.  [default: | and ;]"),
    ] = None
    relabel: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A table with the columns old and new, to replace labels as they are read. An empty new "
            "cell removes the label.",
        ),
    ] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="The worksheet to read from an Excel file.")] = (
        None
    )
    encoding: Annotated[
        str | None,
        Option(metavar="NAME", help="The encoding of text files, as in cp1252.  [default: detected]"),
    ] = None
    scheme: Annotated[
        str | None,
        Option(
            metavar="CODE",
            help="The ONIX subject scheme or MARC vocabulary of the labels, such as thema or gnd.",
        ),
    ] = None
    language: Annotated[
        str | None,
        Option(
            metavar="CODE", help="The language for label names, stemming and stop words, such as de or en."
        ),
    ] = None
    all_checked: Annotated[
        bool,
        Option("--all-checked", help="Treat the unchanged rows of a review sheet as checked and correct."),
    ] = False
    skip_damaged: Annotated[
        bool, Option("--skip-damaged", help="Skip damaged MARC records, instead of stopping.")
    ] = False

    def options(self, taxonomy: "Taxonomy | None" = None) -> "ReadOptions":
        return replace(self._options, taxonomy=taxonomy)

    @cached_property
    def _options(self) -> "ReadOptions":
        """Made once, as the table of new labels may come from a pipe."""
        from germeval.formats import ReadOptions, RelabelTable, field_of

        given = self.column or []
        labels = [a for a in given if "=" in a and field_of(a.partition("=")[0]) == "labels"]
        named = assignments("--column", [a for a in given if a not in labels], "body=Inhalt")
        columns: dict[str, str | list[str]] = {field.lower(): column for field, column in named.items()}
        if labels:
            columns["labels"] = [assignment.partition("=")[2].strip() for assignment in labels]
        levels = [level.strip() for level in next(csv.reader([self.levels or ""])) if level.strip()]
        options = ReadOptions(columns, self.scheme, levels=levels, sheet=self.sheet, encoding=self.encoding)
        relabel = self.relabel and RelabelTable(self.relabel, self.encoding)
        return replace(
            options,
            relabel=relabel,
            separator=self.separator,
            all_checked=self.all_checked,
            skip_damaged=self.skip_damaged,
        )

    def documents(self, files: Sequence[Path], taxonomy: "Taxonomy | None" = None) -> "Iterator[Document]":
        from germeval.formats import read_documents

        return read_documents(files, self.options(taxonomy))

    def like(self, model: "Model") -> "Reading":
        """The same flags, and where they leave something open, what the model remembers."""
        flags = {flag.name: getattr(self, flag.name) for flag in fields(Reading)}
        return _ReadingLike(**flags, remembered=model.remembered)

    def remembered_by(self, model: "Model") -> "Model":
        from germeval.formats import remember

        return replace(model, remembered=remember(self.options(), self.language))


@dataclass(frozen=True, kw_only=True)
class _ReadingLike(Reading):
    """A class of its own, since each field of `Reading` is a flag."""

    remembered: "Remembered"

    def options(self, taxonomy: "Taxonomy | None" = None) -> "ReadOptions":
        return replace(super().options(taxonomy), remembered=self.remembered)
