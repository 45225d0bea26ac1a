"""The roles that the columns of a taxonomy table can have, and those that the user gives them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from germeval.errors import InputError
from germeval.formats.tables.headings import name_key, parameter
from germeval.formats.taxonomies.columns import Column

GivenColumns: TypeAlias = Mapping[str, str | int | Sequence[str | int]]
ROLES = ("id", "name", "notation", "parent", "child", "path", "depth", "level")
STRUCTURE = frozenset(("parent", "path", "depth", "level"))
_MOST_COLUMNS = 40


@dataclass
class Roles:
    """`path` may be a column of codes that nest. `child` takes the place of `id` in an edge list."""

    columns: list[Column]
    id: Column | None = None
    name: Column | None = None
    notation: Column | None = None
    parent: Column | None = None
    child: Column | None = None
    path: Column | None = None
    depth: Column | None = None
    level: list[Column] = field(default_factory=list)
    names_of: dict[Column, Column] = field(default_factory=dict)
    """For a level or a parent that is given in codes, the column of their names."""

    def assign(self, given: GivenColumns) -> None:
        for role, titles in given.items():
            found = [self._column(title) for title in listed(titles)]
            if role not in ROLES or (role != "level" and len(found) > 1):
                raise InputError(
                    f"`hierarchy_columns` takes one column for each of {', '.join(ROLES[:-1])}, and several "
                    f"for level. Correct {role!r}."
                )
            setattr(self, role, found if role == "level" else best(found))

    def _column(self, title: str) -> Column:
        named = [column for column in self.columns if column.heading and is_called(column.heading, title)]
        if found := named or [column for column in self.columns if str(column.position + 1) == title]:
            return found[0]
        raise self.refusal(f"There is no column {title!r}.")

    @property
    def filled(self) -> list[Column]:
        return [column for column in self.columns[:_MOST_COLUMNS] if column.values]

    @property
    def free(self) -> list[Column]:
        taken = {self.id, self.name, self.notation, self.parent, self.child, self.path, self.depth}
        taken.update(self.level, self.names_of.values())
        return [column for column in self.filled if column not in taken]

    def hinted(self, *hints: str) -> list[Column]:
        return [column for hint in hints for column in self.free if column.hint == hint]

    def as_parameter(self) -> str:
        return remedy(**{role: found for role in ROLES if (found := getattr(self, role))})

    def refusal(self, problem: str) -> InputError:
        shown = ", ".join(f"{column.title!r} (with {column.sample[0][:30]!r})" for column in self.filled[:12])
        return InputError(
            f"{problem} The columns are {shown}. Give them their roles in `hierarchy_columns`: "
            f"{', '.join(ROLES)}. For a flat list, pass {remedy(parent='')}."
        )


def listed(titles: str | int | Sequence[str | int]) -> list[str]:
    """An empty title says that the role has no column."""
    return [str(title) for title in ([titles] if isinstance(titles, str | int) else titles) if title != ""]


def is_called(heading: str, title: str) -> bool:
    return (name_key(heading) or heading) == (name_key(title) or title)


def remedy(**roles: Column | list[Column] | str | int) -> str:
    titles = {role: each.title if isinstance(each, Column) else each for role, each in roles.items()}
    levels = {
        role: [column.title for column in each] for role, each in roles.items() if isinstance(each, list)
    }
    return parameter("hierarchy_columns", titles | levels)


def best(columns: Iterable[Column], *scores: Callable[[Column], Any]) -> Column | None:
    """The leftmost of those with the highest first score. A later score is computed only to break a tie."""
    tied = list(columns)
    for score in scores:
        if len(tied) > 1:
            highest = max(map(score, tied))
            tied = [column for column in tied if score(column) == highest]
    return tied[0] if tied else None
