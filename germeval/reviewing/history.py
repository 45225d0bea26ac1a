"""The verdicts on one title in the workspace, in the order in which they arrived.

Rows are only ever added, and the last one stands. A change that disagrees with it is taken only if its
editor knew everyone who stands behind it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from germeval.verdicts.verdict import Verdict


@dataclass(frozen=True)
class Recorded:
    id: int
    """A later one has a higher id. It is 0 until it is stored."""
    title: int
    verdict: Verdict
    change: str = ""
    """What the browser calls it, so that it counts once however often it is sent."""
    author: str = ""
    """The browser, or else the editor's name."""
    seen: int = 0
    """Its editor knew all the rows up to this one."""
    after: int = 0
    """The row of hers that it follows, which she knew too."""
    undoes: int = 0
    """The row that it takes back. It then repeats the verdict that is left."""
    is_concurring: bool = False
    """Whether it agrees with a verdict that its editor did not know."""


@dataclass
class Conflict(Exception):
    """The title has a verdict that the editor has not seen."""

    standing: Recorded


@dataclass(frozen=True)
class History:
    title: int
    rows: Sequence[Recorded]

    @property
    def standing(self) -> Recorded | None:
        """Its verdict names all the earlier ones as replaced, which tells a copy of it from theirs."""
        if not self.rows:
            return None
        *earlier, last = self.rows
        verdicts = (row.verdict for row in reversed(earlier))
        return replace(last, verdict=last.verdict.replacing(*verdicts)) if earlier else last

    def knows(self, verdict: Verdict) -> bool:
        return any(verdict.id in row.verdict.lineage for row in self.rows)

    def row_of(self, change: str) -> int:
        return next((row.id for row in self.rows if change and row.change == change), 0)

    def seen_by(self, verdict: Verdict) -> int:
        """The last row that a verdict from a file was made in knowledge of."""
        return max((row.id for row in self.rows if row.verdict.id in verdict.replaces), default=0)

    def admitted(self, new: Recorded) -> Recorded:
        """The row to add for a change. Raises `Conflict`."""
        new = self._as_known(new)
        known = self._known_to(new)
        backers = self._backers()
        unknown = [row for row in backers if row.id not in known]
        if not backers or backers[0].verdict.is_assumed:
            return new
        if unknown and not new.verdict.agrees_with(backers[0].verdict):
            raise Conflict(unknown[0])
        verdict = new.verdict if new.verdict.is_withdrawn else new.verdict.building_on(backers[0].verdict)
        return replace(new, verdict=verdict, is_concurring=bool(unknown))

    def undoing(self, undo: Recorded) -> Recorded | None:
        """The row to add for taking one back. None if that is not in force."""
        active = self._active()
        if (undone := next((row for row in active if row.id == undo.undoes), None)) is None:
            return None
        left = [row.verdict for row in active if row is not undone]
        verdict = replace(left[-1], id=undo.verdict.id) if left else undo.verdict
        return self._as_known(replace(undo, verdict=verdict, after=undo.after or undone.id))

    def _as_known(self, new: Recorded) -> Recorded:
        """The answer to a change of her own tells an editor nothing about a colleague's before it."""
        is_own = any(row.id == new.seen and row.author == new.author and not row.undoes for row in self.rows)
        return replace(new, seen=0, after=max(new.seen, new.after)) if is_own else new

    def _active(self) -> list[Recorded]:
        undone = {row.undoes for row in self.rows}
        return [row for row in self.rows if not row.undoes and row.id not in undone]

    def _backers(self) -> list[Recorded]:
        """The rows that say what stands, the last first."""
        backers: list[Recorded] = []
        for row in reversed(self._active()):
            if backers and not row.verdict.agrees_with(backers[0].verdict):
                break
            backers.append(row)
        return backers

    def _known_to(self, new: Recorded) -> set[int]:
        by_id, horizon = {row.id: row for row in self.rows}, new.seen
        own, link = set(), by_id.get(new.after)
        while link:
            own.add(link.id)
            horizon, link = max(horizon, link.seen), by_id.get(link.after)
        # She was shown a colleague's verdict, which one of her own had joined since.
        if start := new.after or new.seen:
            own |= {r.id for r in self.rows if r.id > start and r.is_concurring and r.author == new.author}
        return own | {id for id in by_id if id <= horizon}
