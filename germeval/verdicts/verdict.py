"""An editor's verdict on a title. It has one form in a review sheet, a checked file and the workspace."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from hashlib import sha256
from typing import Self, TypeAlias

from germeval.taxonomy import PATH_SEPARATOR, LabelPath, Taxonomy

Labels: TypeAlias = tuple[LabelPath, ...]
Codes: TypeAlias = dict[str, tuple[str, ...]]

MAX_REPLACED = 200
"""A verdict names at most this many earlier ones, so that they fit into a cell."""


@dataclass(frozen=True)
class Verdict:
    """The labels that an editor gave a title, and what she knew when she did.

    Parameters
    ----------
    labels : tuple of tuples of str
        Each is one id or name, or a path from the top.
    main : tuple of str, optional
        The main subject. Without one, the model's stands if it is among the labels.
    new_labels : tuple of tuples of str, default=()
        The labels that she declared to be new to the taxonomy.
    codes : dict of str to tuple of str, default={}
        The trade codes that she typed, by scheme. They take the place of a crosswalk's.
    shown : tuple of tuples of str, default=()
        The labels that she had before her. A feed loses those that `labels` lacks.
    shown_codes : tuple of str, default=()
        The same for the schemes in `codes`, each as in "thema:FF".
    suggested : tuple of tuples of str, default=()
        The suggestions in the sheet where the title was first checked. They may include ancestors.
    notes : dict of str to str, default={}
        The `notes` of that sheet's row.
    is_main_chosen : bool, default=False
        Whether she changed the main subject, and did not merely leave it.
    is_assumed : bool, default=False
        Whether the row was untouched, and counts only through `all_checked`. Any other verdict outranks it.
    is_withdrawn : bool, default=False
        Whether it takes the earlier verdicts back, and leaves the title unchecked.
    editor, time : str, default=""
        Her name, or else that of the file in which she worked; and the time in UTC.
    source : str, default=""
        Tells that file from others of the same name.
    caption : str, default=""
        The title that it was given for, where it is shown beside another.
    id : str, default=""
        Tells it from the other verdicts on its title, wherever it is copied to.
    replaces : tuple of str, default=()
        The ids of the verdicts that it was made in knowledge of, the latest first.
    """

    labels: Labels = ()
    main: LabelPath | None = None
    new_labels: Labels = ()
    codes: Codes = field(default_factory=dict)
    shown: Labels = ()
    shown_codes: tuple[str, ...] = ()
    suggested: Labels = ()
    notes: dict[str, str] = field(default_factory=dict)
    is_main_chosen: bool = False
    is_assumed: bool = False
    is_withdrawn: bool = False
    editor: str = ""
    time: str = ""
    source: str = ""
    caption: str = ""
    id: str = ""
    replaces: tuple[str, ...] = ()

    @classmethod
    def of_ids(cls, labels: Iterable[str], main: str | None, taxonomy: Taxonomy) -> Self:
        """The reverse of `ids`. A label that the taxonomy lacks is new."""
        paths = tuple(map(path_of, labels))
        new = tuple(path for path in paths if not taxonomy.find(path))
        return cls(paths, path_of(main) if main else None, new).spelled_out(taxonomy)

    def ids(self, taxonomy: Taxonomy) -> tuple[list[str], str | None]:
        """The labels and the main subject. A label that the taxonomy lacks is given as its path."""

        def id(path: LabelPath) -> str:
            label = taxonomy.find_one(path)
            return PATH_SEPARATOR.join(path) if label is None else taxonomy.labels[label]

        return list(map(id, self.labels)), id(self.main) if self.main else None

    def spelled_out(self, taxonomy: Taxonomy) -> Self:
        """With whole paths of ids, so that a model which lacks a label still knows where it belongs.

        Labels that others imply are left out. Only verdicts in this form can be compared.
        """

        def whole(path: LabelPath) -> LabelPath:
            may_have_moved = path not in self.new_labels and not taxonomy.find(path)
            is_moved = may_have_moved and taxonomy.find_one(path[-1:]) is not None
            return _whole(path[-1:] if is_moved else path, taxonomy)

        verdict = self.mapped(lambda path: (whole(path),))
        if len(verdict.labels) < 2:
            return verdict
        known = {path: label for path in verdict.labels if (label := taxonomy.find_one(path)) is not None}
        implied = taxonomy.ancestors(*known.values())
        return replace(verdict, labels=tuple(p for p in verdict.labels if known.get(p) not in implied))

    def mapped(self, successors: Callable[[LabelPath], Sequence[LabelPath]]) -> Self:
        """With each label replaced. A new label may move, but one that is renamed is no longer hers."""

        def each(paths: Labels) -> Labels:
            return tuple(dict.fromkeys(new for old in paths for new in successors(old)))

        return replace(
            self,
            labels=each(self.labels),
            main=next(iter(successors(self.main)), None) if self.main else None,
            new_labels=tuple(new for old in self.new_labels for new in successors(old) if new[-1] == old[-1]),
            shown=each(self.shown),
            suggested=each(self.suggested),
        )

    def agrees_with(self, other: "Verdict") -> bool:
        """A verdict without a main subject, or without codes of a scheme, leaves those open."""
        return (
            self.is_withdrawn == other.is_withdrawn
            and set(self.labels) == set(other.labels)
            and len({self.main, other.main} - {None}) < 2
            and all(other.codes.get(scheme, codes) == codes for scheme, codes in self.codes.items())
        )

    @property
    def lineage(self) -> tuple[str, ...]:
        return (self.id, *self.replaces)

    def replacing(self, *others: "Verdict") -> Self:
        ids = dict.fromkeys((*(id for other in others for id in other.lineage), *self.replaces))
        return replace(self, replaces=tuple(id for id in ids if id and id != self.id)[:MAX_REPLACED])

    def building_on(self, other: "Verdict") -> Self:
        """With what the other decided and this leaves open: removals, typed codes and the main subject."""
        keeps_main = other.main in self.labels and self.main in (None, other.main)
        return replace(
            self,
            main=other.main if keeps_main else self.main,
            is_main_chosen=self.is_main_chosen or (keeps_main and other.is_main_chosen),
            codes=other.codes | self.codes,
            shown=tuple(dict.fromkeys(other.shown + self.shown)),
            shown_codes=tuple(dict.fromkeys(other.shown_codes + self.shown_codes)),
            suggested=other.suggested or self.suggested,
            notes=other.notes | self.notes,
        )

    def describe(self) -> str:
        """For people, as in "Fantasy, Garten (Anna, 2026-03-01)"."""
        labels = sorted(self.labels, key=lambda path: path != self.main)
        given = [*(path[-1] for path in labels), *(code for own in self.codes.values() for code in own)]
        signature = ", ".join(
            filter(None, (self.editor, self.time[:10], self.caption and f"“{self.caption}”"))
        )
        return (", ".join(given) or "no label") + (f" ({signature})" if signature else "")


def verdict_id(*origin: object) -> str:
    """An edit in a spreadsheet has no id of its own, so it gets the same one each time that it is read."""
    return sha256(repr(origin).encode(errors="replace")).hexdigest()[:10]


def utc_time(timestamp: float | None = None) -> str:
    moment = datetime.now(UTC) if timestamp is None else datetime.fromtimestamp(timestamp, UTC)
    return moment.isoformat(timespec="seconds")


def path_of(id: str) -> LabelPath:
    return tuple(id.split(PATH_SEPARATOR))


def _whole(path: LabelPath, taxonomy: Taxonomy) -> LabelPath:
    if (found := taxonomy.find_one(path)) is not None:
        return tuple(path_of(taxonomy.labels[label])[-1] for label in taxonomy.path(found))
    return (*_whole(path[:-1], taxonomy), path[-1]) if len(path) > 1 else path
