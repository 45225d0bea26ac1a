"""An editor's verdict on a title, in a form that outlasts the model that it was given under."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from germeval.documents import Document
from germeval.taxonomy import PATH_SEPARATOR, LabelPath, Taxonomy


@dataclass(frozen=True)
class Verdict:
    """Labels are whole paths of ids, so that a model which lacks one still knows where it belongs."""

    labels: tuple[LabelPath, ...]
    main: LabelPath | None = None
    new_labels: tuple[LabelPath, ...] = ()
    """Those of `labels` that the model lacked."""

    @classmethod
    def of(cls, labels: Iterable[LabelPath], main: LabelPath | None, taxonomy: Taxonomy) -> Self:
        """From labels in any spelling. Those that others imply are left out."""
        given = list(labels)
        known = {path: label for path in given if (label := taxonomy.find_one(path)) is not None}
        implied = taxonomy.ancestors(*known.values())
        whole = dict.fromkeys(_whole(path, taxonomy) for path in given if known.get(path) not in implied)
        new = tuple(_whole(path, taxonomy) for path in given if path not in known)
        return cls(tuple(whole), _whole(main, taxonomy) if main else None, new)

    @classmethod
    def of_ids(cls, labels: Iterable[str], main: str | None, taxonomy: Taxonomy) -> Self:
        """The reverse of `ids`."""
        return cls.of(map(_split, labels), _split(main) if main else None, taxonomy)

    def agrees_with(self, other: "Verdict") -> bool:
        """A verdict without a main subject leaves that open."""
        mains = {self.main, other.main} - {None}
        return set(self.labels) == set(other.labels) and len(mains) < 2

    def ids(self, taxonomy: Taxonomy) -> tuple[list[str], str | None]:
        """The labels and the main subject. A label that the taxonomy lacks is given as its path."""

        def id(path: LabelPath) -> str:
            label = taxonomy.find_one(path := self._placed(path, taxonomy))
            return PATH_SEPARATOR.join(path) if label is None else taxonomy.labels[label]

        return list(map(id, self.labels)), id(self.main) if self.main else None

    def as_row(self, document: Document, taxonomy: Taxonomy) -> Document:
        """The title as a checked row of a review sheet is read, for `Corrections` and for training."""
        labels = tuple(self._placed(path, taxonomy) for path in self.labels)
        steps = (path[:end] for path in labels for end in range(1, len(path) + 1))
        return replace(
            document,
            labels=labels,
            main=self._placed(self.main, taxonomy) if self.main else None,
            new_labels=tuple(path for path in steps if not taxonomy.find(path)),
            is_checked=True,
            is_suggestion=False,
            row=None,
        )

    def _placed(self, path: LabelPath, taxonomy: Taxonomy) -> LabelPath:
        """A label may have been moved to another parent since."""
        is_moved = path not in self.new_labels and not taxonomy.find(path)
        return path[-1:] if is_moved and taxonomy.find_one(path[-1:]) is not None else path


def _split(id: str) -> LabelPath:
    return tuple(id.split(PATH_SEPARATOR))


def _whole(path: LabelPath, taxonomy: Taxonomy) -> LabelPath:
    if (found := taxonomy.find_one(path)) is not None:
        return tuple(_split(taxonomy.labels[label])[-1] for label in taxonomy.path(found))
    return (*_whole(path[:-1], taxonomy), path[-1]) if len(path) > 1 else path
