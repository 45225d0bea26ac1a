"""What a user can tell the readers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from germeval.errors import InputError
from germeval.schemes.names import scheme_key
from germeval.taxonomy import Taxonomy


@dataclass(frozen=True)
class Remembered:
    """What the user said about a model's training files. Its scheme is that of its taxonomy."""

    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    levels: Sequence[str] = ()
    sheet: str | None = None
    language: str | None = None
    separator: str | None = None


@dataclass(frozen=True)
class ReadOptions:
    """How documents are read. The defaults suit files with usual column names.

    Parameters
    ----------
    columns : mapping of str to str, int or list, default={}
        The column or key of a field, as in ``{"body": "Inhalt"}``. A number is a position from 1, which
        serves for a file without a header. ``"labels"`` may take a list of columns. An empty name says
        that the field has no column.
    scheme : str, default=None
        The ONIX subject scheme, such as ``"93"`` for Thema, or the MARC vocabulary, such as ``"gnd"``.
    taxonomy : Taxonomy, default=None
        Tells a label that holds a comma from a list of labels.
    predictions : bool, default=False
        In a table that `write_predictions` wrote, read the model's labels and not the user's.
    labels_only : bool, default=False
        The texts are not needed, so a reader may leave them out.
    on_columns : callable, default=None
        Called with the name of each table or file of records, and the columns of each field.
    levels : sequence of str or int, default=()
        The columns that are the levels of one label path, from the top.
    sheet : str, default=None
        The sheet of a workbook. By default, those whose header names the most fields.
    encoding : str, default=None
        The encoding of text files, such as ``"cp1252"``. By default it is detected.
    relabel : path or mapping of str to str, default=None
        A table with the columns ``old`` and ``new``, or a mapping from old to new. Labels are replaced
        as they are read, and an empty ``new`` drops one. ``"A | B"`` means one of the two, and a list or two
        rows mean both.
    all_checked : bool, default=False
        The untouched rows of a review sheet count as checked, and as right.
    skip_damaged : bool, default=False
        Pass over the MARC records that cannot be read, and count them.
    remembered : Remembered, optional
        That of a model, as in `Model.read_options`. It counts where it fits a file, and the other
        parameters leave it open.
    separator : str, default=None
        What separates the labels in one cell, in place of ``|`` and ``;``. A line break always does.
    """

    columns: Mapping[str, str | int | Sequence[str | int]] = field(default_factory=dict)
    scheme: str | None = None
    taxonomy: Taxonomy | None = None
    predictions: bool = False
    labels_only: bool = False
    on_columns: Callable[[str, dict[str, list[str]]], None] | None = None
    levels: Sequence[str | int] = ()
    sheet: str | None = None
    encoding: str | None = None
    relabel: Path | str | Mapping[str, str | list[str]] | None = None
    all_checked: bool = False
    remembered: Remembered = field(default_factory=Remembered)
    skip_damaged: bool = False
    separator: str | None = None

    def without_labels(self) -> "ReadOptions":
        """For documents whose labels do not matter, in a file that need not have the columns for them."""
        columns = {**self.columns, "labels": "", "main": ""}
        return replace(self, columns=columns, levels=(), relabel=None, all_checked=False)

    def __post_init__(self) -> None:
        scheme_key(self.scheme)  # A mistyped one is refused before anything is read.
        if isinstance(self.levels, str):
            raise InputError('Give the levels as a list of columns, as in `levels=["Genre", "Subgenre"]`.')
        try:
            "".encode(self.encoding or "ascii")
        except LookupError:
            raise InputError(
                f'There is no encoding {self.encoding!r}. Give one such as `encoding="cp1252"`.'
            ) from None
