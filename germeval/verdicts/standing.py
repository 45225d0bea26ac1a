"""Which of several verdicts on one title stands."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from germeval.errors import InputError
from germeval.places import file_of
from germeval.verdicts.verdict import Verdict, verdict_id
from germeval.wording import counted

_MOST_NAMED = 10


class Placed(NamedTuple):
    """A verdict that is spelled out, and the row that holds it."""

    place: str
    verdict: Verdict


def standing(rows: Sequence[Placed]) -> list[Placed]:
    """The one verdict that stands. Several are a conflict: they disagree, and none replaced the others."""
    if len(rows) == 1:
        return list(rows)
    by_author: dict[tuple[str, ...], list[Placed]] = {}
    for row in _unreplaced(rows):
        by_author.setdefault((file_of(row.place), row.verdict.editor, row.verdict.source), []).append(row)
    left = list(map(_united, by_author.values()))
    if left[-1].verdict.is_assumed:
        left = left[-1:]
    if not all(one.verdict.agrees_with(other.verdict) for one in left for other in left):
        return left
    merged = reduce(lambda first, second: second.building_on(first), (row.verdict for row in left))
    if len({row.verdict.source for row in left}) > 1:  # No one of the files may change it alone.
        merged = replace(merged, source="")
    return [Placed(left[-1].place, merged.replacing(*(row.verdict for row in rows)))]


def conflict_error(conflicts: Sequence[tuple[str, Sequence[Placed]]]) -> InputError:
    """Each conflict is a title's caption, and its verdicts."""
    lines = [
        f"\n  {caption!r}: " + "; ".join(f"{place} has {verdict.describe()}" for place, verdict in rows)
        for caption, rows in conflicts[:_MOST_NAMED]
    ]
    return InputError(
        f"{counted(len(conflicts), 'title has', 'titles have')} verdicts that disagree, and neither replaced "
        f"the other. Give the rows the same labels, or delete the wrong row.{''.join(lines)}"
    )


def _unreplaced(rows: Sequence[Placed]) -> list[Placed]:
    def replaces(later: Verdict, earlier: Verdict) -> bool:
        # Two that agree may each have been merged into the other.
        return earlier.id in later.replaces and later.id not in earlier.replaces

    distinct = list({row.verdict.id or row.place: row for row in rows}.values())
    distinct = [row for row in distinct if not row.verdict.is_assumed] or distinct
    left = [row for row in distinct if not any(replaces(other.verdict, row.verdict) for other in distinct)]
    return left or distinct


def _united(rows: Sequence[Placed]) -> Placed:
    """The rows that one editor gave a title in one sheet, which may have a row for each label."""
    place, verdict = rows[0]
    for _, other in rows[1:]:
        verdict = replace(
            verdict.building_on(other),
            labels=tuple(dict.fromkeys(verdict.labels + other.labels)),
            new_labels=verdict.new_labels + other.new_labels,
            main=verdict.main or other.main,
            id=verdict_id(verdict.id, other.id),
        ).replacing(verdict, other)
    return Placed(place, verdict)
