"""The lists and verdicts that the editors of one project share.

A verdict belongs to a title, and not to a list. Verdicts are only ever added, and the latest one stands.
"""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from secrets import randbits
from sqlite3 import Connection
from typing import Any

from germeval.documents import Document
from germeval.reviewing.database import transaction
from germeval.reviewing.verdict import Verdict


@dataclass(frozen=True)
class StoredList:
    name: str
    settings: dict[str, Any]
    file: bytes


@dataclass(frozen=True)
class ListSummary:
    id: int
    name: str
    time: str
    size: int
    checked: int


@dataclass(frozen=True)
class Recorded:
    id: int
    """A later one has a higher id."""
    title: int
    verdict: Verdict | None
    """None where the title was unchecked."""
    editor: str
    time: str


@dataclass
class Conflict(Exception):
    """The title has a verdict that the editor has not seen."""

    standing: Recorded


def default_folder() -> Path:
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (Path.home fails for a user without a home)
    usual = {"win32": os.environ.get("LOCALAPPDATA"), "darwin": home / "Library" / "Application Support"}
    return Path(
        os.environ.get("XDG_DATA_HOME") or usual.get(sys.platform) or home / ".local/share", "germeval"
    )


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class Workspace:
    folder: Path
    project: str

    def add_list(self, stored: StoredList, documents: Sequence[Document]) -> int:
        """Its id. The same file is the same list, whatever it is called now."""
        with transaction(self.folder, writes=True) as database:
            known = (self.project, sha256(stored.file).hexdigest())
            database.execute(
                "INSERT INTO lists (project, digest, name, settings, time, file) VALUES (?, ?, ?, ?, ?, ?) "
                "ON CONFLICT (project, digest) DO UPDATE "
                "SET name = excluded.name, settings = excluded.settings, time = excluded.time",
                (*known, stored.name, json.dumps(stored.settings), now(), stored.file),
            )
            (id,) = database.execute(
                "SELECT id FROM lists WHERE project = ? AND digest = ?", known
            ).fetchone()
            self._enter(database, id, self._keys(database, documents, renews=True))
            return id

    def find_list(self, id: int) -> StoredList | None:
        with transaction(self.folder) as database:
            query = "SELECT name, settings, file FROM lists WHERE id = ? AND project = ?"
            row = database.execute(query, (id, self.project)).fetchone()
        return row and StoredList(row[0], json.loads(row[1]), row[2])

    def settings_of(self, file: bytes) -> dict[str, Any]:
        """Those with which this very file is stored, if it is."""
        with transaction(self.folder) as database:
            query = "SELECT settings FROM lists WHERE project = ? AND digest = ?"
            row = database.execute(query, (self.project, sha256(file).hexdigest())).fetchone()
        return json.loads(row[0]) if row else {}

    def lists(self) -> list[ListSummary]:
        """The newest first."""
        with transaction(self.folder) as database:
            rows = database.execute(
                "SELECT id, name, time, (SELECT count(*) FROM entries WHERE list = l.id), "
                "(SELECT count(verdict) FROM entries JOIN standing USING (title) WHERE list = l.id) "
                "FROM lists AS l WHERE project = ? ORDER BY time DESC, id DESC",
                (self.project,),
            )
            return [ListSummary(*row) for row in rows]

    def remove_list(self, id: int) -> None:
        """Checked titles stay, with their verdicts."""
        with transaction(self.folder, writes=True) as database:
            if database.execute(
                "DELETE FROM lists WHERE id = ? AND project = ?", (id, self.project)
            ).rowcount:
                self._enter(database, id, [])
                database.execute(
                    "DELETE FROM titles WHERE key NOT IN (SELECT title FROM entries) "
                    "AND key NOT IN (SELECT title FROM verdicts)"
                )

    def title_keys(self, documents: Sequence[Document], list_id: int | None = None) -> list[int]:
        """The title of each document. Those of a list are its entries from now on, as it may be read anew."""
        with transaction(self.folder, writes=True) as database:
            keys = self._keys(database, documents, renews=list_id is None)
            if list_id is not None:
                self._enter(database, list_id, keys)
            return keys

    def verdicts(self, list_id: int, since: int = 0) -> list[Recorded]:
        """Those that stand for the titles of a list, and are later than the one with the id `since`."""
        with transaction(self.folder) as database:
            rows = database.execute(
                "SELECT * FROM standing AS v WHERE id > ? AND EXISTS "
                "(SELECT 1 FROM entries WHERE title = v.title AND list = ?) ORDER BY id",
                (since, list_id),
            )
            return list(map(_recorded, rows))

    def record(self, title: int, verdict: Verdict | None, editor: str, seen: int) -> Recorded | None:
        """`seen` is the id of the title's last verdict that the editor knows, or 0. None for no such title.

        To repeat the verdict that stands changes nothing, so a request whose answer was lost can be resent.
        """
        with transaction(self.folder, writes=True) as database:
            query = "SELECT 1 FROM titles WHERE key = ? AND project = ?"
            if not database.execute(query, (title, self.project)).fetchone():
                return None
            for standing in _history(database, title)[-1:]:
                if standing.verdict == verdict:
                    return standing
                if standing.id != seen:
                    raise Conflict(standing)
            return _add(database, title, verdict, editor)

    def adopt(self, verdicts: Iterable[tuple[int, Verdict]], editor: str, *, repeats: bool = False) -> int:
        """Take in verdicts that were given elsewhere, and count the other verdicts that they replace.

        Unless it `repeats`, one that its title has had before is passed over: an old download undoes nothing.
        """
        n_replaced = 0
        with transaction(self.folder, writes=True) as database:
            for title, verdict in verdicts:
                history = [each.verdict for each in _history(database, title)]
                if not any(map(verdict.agrees_with, filter(None, history[-1:] if repeats else history))):
                    n_replaced += any(history[-1:])
                    _add(database, title, verdict, editor)
        return n_replaced

    def checked_titles(self) -> list[tuple[Document, Verdict]]:
        """Of all lists, and of those that were removed."""
        with transaction(self.folder) as database:
            rows = database.execute(
                "SELECT t.id, fields, verdict FROM standing JOIN titles AS t ON key = title "
                "WHERE project = ? AND verdict NOT NULL ORDER BY t.rowid",
                (self.project,),
            ).fetchall()
        return [
            (Document(id, json.loads(fields), place=f"The workspace, title {id}"), _verdict(verdict))
            for id, fields, verdict in rows
        ]

    def count_checked(self) -> int:
        with transaction(self.folder) as database:
            query = "SELECT count(verdict) FROM standing JOIN titles ON key = title WHERE project = ?"
            return database.execute(query, (self.project,)).fetchone()[0]

    def _keys(self, database: Connection, documents: Sequence[Document], *, renews: bool) -> list[int]:
        """As in `Corrections`, records with one id and one mark are one title. `renews` takes their text."""
        keys = []
        for document in documents:
            id, marks, fields = document.lasting_id, document.marks(), json.dumps(document.fields)
            query = "SELECT key, fields FROM titles WHERE project = ? AND id = ? ORDER BY rowid"
            for key, stored in database.execute(query, (self.project, id)).fetchall():
                if stored == fields:
                    break
                if marks & Document(id, json.loads(stored)).marks():
                    if renews:
                        database.execute("UPDATE titles SET fields = ? WHERE key = ?", (fields, key))
                    break
            else:
                # At random, so that a change which waits in a browser fits no title of another workspace.
                key = 1 + randbits(52)
                database.execute("INSERT INTO titles VALUES (?, ?, ?, ?)", (key, self.project, id, fields))
            keys.append(key)
        return keys

    def _enter(self, database: Connection, list_id: int, keys: list[int]) -> None:
        entered = database.execute("SELECT title FROM entries WHERE list = ? ORDER BY position", (list_id,))
        if [title for (title,) in entered] != keys:
            database.execute("DELETE FROM entries WHERE list = ?", (list_id,))
            rows = ((list_id, *entry) for entry in enumerate(keys))
            database.executemany("INSERT INTO entries VALUES (?, ?, ?)", rows)


def _history(database: Connection, title: int) -> list[Recorded]:
    return list(
        map(_recorded, database.execute("SELECT * FROM verdicts WHERE title = ? ORDER BY id", (title,)))
    )


def _add(database: Connection, title: int, verdict: Verdict | None, editor: str) -> Recorded:
    row = (title, verdict and json.dumps(asdict(verdict), ensure_ascii=False), editor, now())
    query = "INSERT INTO verdicts (title, verdict, editor, time) VALUES (?, ?, ?, ?)"
    return _recorded((database.execute(query, row).lastrowid, *row))


def _recorded(row: tuple[Any, ...]) -> Recorded:
    id, title, verdict, editor, time = row
    return Recorded(id, title, verdict and _verdict(verdict), editor, time)


def _verdict(text: str) -> Verdict:
    stored = json.loads(text)
    labels, new = (tuple(map(tuple, stored[key])) for key in ("labels", "new_labels"))
    return Verdict(labels, stored["main"] and tuple(stored["main"]), new)
