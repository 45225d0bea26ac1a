"""The verdicts in a workspace. A verdict belongs to a title, and not to a list."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from secrets import token_hex
from sqlite3 import Connection
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from germeval.documents import Document
from germeval.reviewing.database import transaction
from germeval.reviewing.history import Conflict, History, Recorded
from germeval.reviewing.workspace import Workspace
from germeval.verdicts.verdict import Labels, Verdict, utc_time, verdict_id

_VERDICT = TypeAdapter(Verdict)
_COLUMNS = "id, title, verdict, editor, time, change, author, seen, follows, undoes, is_concurring"
_IN_LIST = "SELECT title FROM entries WHERE list = ?"


class Change(NamedTuple):
    """What a browser says about a verdict that it sends. Changes go by the names that it gave them."""

    name: str = ""
    author: str = ""
    seen: int = 0
    after: str = ""
    undoes: str = ""


class OpenConflict(NamedTuple):
    caption: str
    standing: Recorded
    incoming: Verdict


@dataclass(frozen=True)
class VerdictStore:
    workspace: Workspace
    in_present_labels: Callable[[Verdict], Verdict] = lambda verdict: verdict
    """Verdicts outlast models, so each is translated as it is read."""

    def of_list(self, list_id: int, since: int = 0) -> list[Recorded]:
        """Those that stand for the titles of a list, and are later than the one with the id `since`."""
        titles = (
            "SELECT title FROM verdicts AS v WHERE id > ? AND EXISTS "
            "(SELECT 1 FROM entries WHERE title = v.title AND list = ?)"
        )
        with transaction(self.workspace.folder) as database:
            found = (history.standing for history in self._histories(database, titles, since, list_id))
            return sorted(filter(None, found), key=lambda recorded: recorded.id)

    def of_audit(self, list_id: int) -> list[Recorded]:
        """Those that stand for the titles in a list's audit."""
        with transaction(self.workspace.folder) as database:
            histories = self._histories(database, "SELECT title FROM audits WHERE list = ?", list_id)
        return [found for history in histories if (found := history.standing)]

    def earlier(self, list_id: int) -> dict[int, Verdict]:
        """By title, the verdict on what may be the same book."""
        with transaction(self.workspace.folder) as database:
            rows = database.execute(
                "SELECT t.key, e.key, e.fields FROM titles AS t JOIN titles AS e ON e.key = t.earlier "
                f"WHERE t.key IN ({_IN_LIST})",
                (list_id,),
            )
            return {
                key: replace(found.verdict, caption=Document("", json.loads(fields)).caption)
                for key, other, fields in rows.fetchall()
                if (found := self._history(database, other).standing) and not found.verdict.is_withdrawn
            }

    def shown_labels(self, title: int) -> Labels:
        """What the page shows of a title, the main subject first: its verdict, or else its lists' labels."""
        by_list: dict[int, list[tuple[str, ...]]] = {}
        with transaction(self.workspace.folder) as database:
            standing = self._history(database, title).standing
            if standing and not (verdict := standing.verdict).is_withdrawn:
                return tuple(sorted(verdict.labels, key=lambda path: path != verdict.main))
            for id, labels in database.execute("SELECT list, labels FROM entries WHERE title = ?", (title,)):
                by_list.setdefault(id, []).extend(map(tuple, json.loads(labels or "[]")))
        # Nothing says which list she has open, so only the labels that all of them give were surely shown.
        first, *others = by_list.values() or [[]]
        return tuple(path for path in first if all(path in labels for labels in others))

    def record(self, title: int, verdict: Verdict, change: Change) -> Recorded | None:
        """What stands after an editor's change. None for no such title. Raises `Conflict`."""
        verdict = replace(verdict, id=token_hex(5), time=utc_time())
        with transaction(self.workspace.folder, writes=True) as database:
            if not self._has(database, title):
                return None
            history = self._history(database, title)
            standing = history.standing or Recorded(0, title, Verdict(is_withdrawn=True))
            after, undoes = history.row_of(change.after), history.row_of(change.undoes)
            new = Recorded(0, title, verdict, change.name, change.author, change.seen, after, undoes)
            # Without a name for the change, a request that is sent again can only be told by its content.
            is_repeat = standing.author == change.author and _repeats(verdict, standing.verdict)
            if history.row_of(change.name) or (is_repeat and not (change.name or change.undoes)):
                return standing
            if row := history.undoing(new) if change.undoes else history.admitted(new):
                _add(database, row)
            return self._history(database, title).standing or standing

    def adopt(self, verdicts: Iterable[tuple[int, Verdict]]) -> tuple[int, int]:
        """Take in verdicts from a file, and count those that replace another, and the conflicts.

        One that the title has had is an old copy, and is passed over. A conflict waits for an editor.
        """
        n_replaced = n_conflicts = 0
        with transaction(self.workspace.folder, writes=True) as database:
            for title, verdict in verdicts:
                history = self._history(database, title)
                if history.knows(verdict) or (verdict.is_assumed and history.rows):
                    continue
                before = history.standing and history.standing.verdict
                if before and before.agrees_with(verdict):
                    verdict = replace(verdict, editor=before.editor, time=before.time)
                try:
                    new = Recorded(0, title, verdict, author=verdict.id, seen=history.seen_by(verdict))
                    _add(database, history.admitted(new))
                    n_replaced += bool(before and not before.is_withdrawn and not before.agrees_with(verdict))
                except Conflict:
                    query = "INSERT OR IGNORE INTO conflicts (title, id, verdict) VALUES (?, ?, ?)"
                    n_conflicts += database.execute(query, (title, verdict.id, _json(verdict))).rowcount
        return n_replaced, n_conflicts

    def teach(self, verdicts: Iterable[tuple[int, Verdict]]) -> None:
        """Take in a program's verdicts. They replace its own earlier ones, and any that no list shows."""
        taught = []
        with transaction(self.workspace.folder) as database:
            for title, verdict in dict(verdicts).items():
                is_listed = database.execute("SELECT 1 FROM entries WHERE title = ?", (title,)).fetchone()
                earlier = (row.verdict for row in self._history(database, title).rows)
                known = (each for each in earlier if each.editor == verdict.editor or not is_listed)
                taught.append((title, replace(verdict, id=token_hex(5), time=utc_time()).replacing(*known)))
        self.adopt(taught)

    def conflicts(self, list_id: int) -> list[OpenConflict]:
        with transaction(self.workspace.folder) as database:
            rows = database.execute(
                "SELECT title, fields, verdict FROM conflicts AS c JOIN titles ON key = title WHERE is_open "
                "AND EXISTS (SELECT 1 FROM entries WHERE title = c.title AND list = ?) ORDER BY c.rowid",
                (list_id,),
            )
            return [
                OpenConflict(Document("", json.loads(fields)).caption, standing, self._verdict(text))
                for title, fields, text in rows.fetchall()
                if (standing := self._history(database, title).standing)
            ]

    def settle(self, title: int, id: str, takes_incoming: bool, editor: str, seen: int) -> Recorded | None:
        """Decide a conflict, and give what stands. None if there is no such one. Raises `Conflict`."""
        with transaction(self.workspace.folder, writes=True) as database:
            where = "WHERE title = ? AND id = ?"
            found = database.execute(
                f"SELECT verdict, is_open FROM conflicts {where}", (title, id)
            ).fetchone()
            standing = self._history(database, title).standing
            if not (found and standing and self._has(database, title)):
                return None
            if not found[1]:
                return standing
            if standing.id != seen:
                raise Conflict(standing)
            incoming, verdict = self._verdict(found[0]), standing.verdict
            if takes_incoming:
                verdict = replace(incoming.building_on(verdict), editor=editor, time=utc_time())
            verdict = replace(verdict, id=token_hex(5), replaces=incoming.lineage)
            _add(database, Recorded(0, title, verdict, author=verdict.id, seen=seen))
            database.execute(f"UPDATE conflicts SET is_open = 0 {where}", (title, id))
            return self._history(database, title).standing

    def checked_titles(self) -> list[tuple[Document, Verdict]]:
        """The checked titles of all lists, including removed lists."""
        with transaction(self.workspace.folder) as database:
            rows = database.execute(
                "SELECT t.id, fields, verdict FROM standing JOIN titles AS t ON key = title "
                "WHERE project = ? AND verdict NOT NULL AND NOT is_doubted ORDER BY t.rowid",
                (self.workspace.project,),
            ).fetchall()
        return [
            (Document(id, json.loads(fields), place=f"The workspace, title {id}"), self._verdict(verdict))
            for id, fields, verdict in rows
        ]

    def count_checked(self) -> int:
        with transaction(self.workspace.folder) as database:
            query = (
                "SELECT count(verdict) FROM standing JOIN titles ON key = title "
                "WHERE project = ? AND NOT is_doubted"
            )
            return database.execute(query, (self.workspace.project,)).fetchone()[0]

    def _has(self, database: Connection, title: int) -> bool:
        query = "SELECT 1 FROM titles WHERE key = ? AND project = ?"
        return bool(database.execute(query, (title, self.workspace.project)).fetchone())

    def _history(self, database: Connection, title: int) -> History:
        return next(iter(self._histories(database, "?", title)), History(title, []))

    def _histories(self, database: Connection, titles: str, *parameters: int) -> list[History]:
        query = f"SELECT {_COLUMNS} FROM verdicts WHERE title IN ({titles}) ORDER BY title, id"
        rows = map(self._recorded, database.execute(query, parameters))
        return [History(title, list(own)) for title, own in groupby(rows, lambda row: row.title)]

    def _recorded(self, row: Sequence[Any]) -> Recorded:
        id, title, text, editor, time, *rest = row
        verdict = self._verdict(text) if text else Verdict(is_withdrawn=True)
        if not verdict.id:  # Schema 1 has none, and a withdrawn verdict is stored as NULL.
            verdict = replace(verdict, id=verdict_id(title, id), editor=editor, time=time)
        return Recorded(id, title, verdict, *rest)

    def _verdict(self, text: str) -> Verdict:
        return self.in_present_labels(_VERDICT.validate_json(text))


def _repeats(verdict: Verdict, standing: Verdict) -> bool:
    return verdict.agrees_with(standing) and verdict.main in (None, standing.main)


def _add(database: Connection, row: Recorded) -> None:
    verdict = row.verdict
    content = (None if verdict.is_withdrawn else _json(verdict), verdict.editor, verdict.time)
    origin = (row.change, row.author, row.seen, row.after, row.undoes, row.is_concurring)
    query = f"INSERT INTO verdicts ({_COLUMNS}) VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    database.execute(query, (row.title, *content, *origin))


def _json(verdict: Verdict) -> str:
    return _VERDICT.dump_json(verdict, exclude_defaults=True).decode()
