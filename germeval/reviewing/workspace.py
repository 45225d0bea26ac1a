"""The lists and titles that the editors of one project share."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from time import time
from typing import Any

from germeval.documents import Document
from germeval.errors import InputError
from germeval.reviewing.database import transaction
from germeval.reviewing.title_store import Rows, TitleStore
from germeval.verdicts.verdict import utc_time

UNLISTED_DAYS = 30
"""An unchecked title is kept this long after its lists, as a change to it may still wait in a browser."""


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
    precision: float


def default_folder() -> Path:
    from platformdirs import user_data_path

    # platformdirs heeds this variable only on some systems.
    chosen = os.environ.get("XDG_DATA_HOME")
    return Path(chosen, "germeval") if chosen else user_data_path("germeval", appauthor=False)


@dataclass(frozen=True)
class Workspace:
    folder: Path
    project: str

    def add_list(self, stored: StoredList, rows: Rows) -> tuple[int, list[int]]:
        """Its id, and the title of each row. The same file is the same list, whatever it is called now."""
        known, reading = (self.project, sha256(stored.file).hexdigest()), rows.digest
        with transaction(self.folder, writes=True) as database:
            database.execute(
                "INSERT INTO lists (project, digest, name, settings, time, file) VALUES (?, ?, ?, ?, ?, ?) "
                "ON CONFLICT (project, digest) DO UPDATE SET name = excluded.name, time = excluded.time, "
                "settings = "
                "json_set(excluded.settings, '$.precision', json_extract(settings, '$.precision'))",
                (*known, stored.name, json.dumps(stored.settings), utc_time(), stored.file),
            )
            query = "SELECT id, reading FROM lists WHERE project = ? AND digest = ?"
            id, entered = database.execute(query, known).fetchone()
            titles = TitleStore(database, self.project)
            return id, titles.entries(id) if entered == reading else titles.enter(id, rows)

    def find_list(self, id: int) -> StoredList | None:
        with transaction(self.folder) as database:
            query = "SELECT name, settings, file FROM lists WHERE id = ? AND project = ?"
            row = database.execute(query, (id, self.project)).fetchone()
        return row and StoredList(row[0], json.loads(row[1]), row[2])

    def settings_of(self, file_or_id: bytes | int) -> dict[str, Any]:
        """Those of a list, or those with which this very file is stored. Empty if there is none."""
        column, value = (
            ("id", file_or_id) if isinstance(file_or_id, int) else ("digest", sha256(file_or_id).hexdigest())
        )
        with transaction(self.folder) as database:
            query = f"SELECT settings FROM lists WHERE project = ? AND {column} = ?"
            row = database.execute(query, (self.project, value)).fetchone()
        return json.loads(row[0]) if row else {}

    def set_precision(self, id: int, precision: float) -> None:
        with transaction(self.folder, writes=True) as database:
            query = (
                "UPDATE lists SET settings = json_set(settings, '$.precision', ?) "
                "WHERE id = ? AND project = ?"
            )
            database.execute(query, (precision, id, self.project))

    def audit_of(self, id: int) -> tuple[str, dict[int, str]]:
        """What a list's sample was drawn under, and each title's `AuditRecord`, in the order of the draw."""
        with transaction(self.folder) as database:
            rows = database.execute(
                "SELECT origin, title, record FROM audits JOIN lists ON id = list "
                "WHERE list = ? AND project = ? ORDER BY audits.rowid",
                (id, self.project),
            ).fetchall()
        return rows[0][0] if rows else "", {title: record for _, title, record in rows}

    def set_audit(self, id: int, origin: str, records: Mapping[int, str]) -> None:
        with transaction(self.folder, writes=True) as database:
            database.execute("DELETE FROM audits WHERE list = ?", (id,))
            rows = ((id, title, origin, record) for title, record in records.items())
            database.executemany("INSERT INTO audits VALUES (?, ?, ?, ?)", rows)

    def unchecked_titles(self) -> list[Document]:
        """The unchecked titles of all lists."""
        with transaction(self.folder) as database:
            rows = database.execute(
                "SELECT id, fields FROM titles WHERE project = ? AND key IN (SELECT title FROM entries) "
                "AND key NOT IN (SELECT title FROM standing WHERE verdict NOT NULL)",
                (self.project,),
            ).fetchall()
        return [Document(id, json.loads(fields)) for id, fields in rows]

    def lists(self) -> list[ListSummary]:
        """The newest first."""
        with transaction(self.folder) as database:
            rows = database.execute(
                "SELECT id, name, time, (SELECT count(*) FROM entries WHERE list = l.id), "
                "(SELECT count(verdict) FROM entries JOIN standing USING (title) WHERE list = l.id), "
                "json_extract(settings, '$.precision') "
                "FROM lists AS l WHERE project = ? ORDER BY time DESC, id DESC",
                (self.project,),
            )
            return [ListSummary(*row) for row in rows]

    def remove_list(self, id: int) -> None:
        """Checked titles stay, with their verdicts."""
        with transaction(self.folder, writes=True) as database:
            if not database.execute(
                "DELETE FROM lists WHERE id = ? AND project = ?", (id, self.project)
            ).rowcount:
                return
            database.execute(
                "UPDATE titles SET unlisted = ? WHERE key IN (SELECT title FROM entries WHERE list = ?)",
                (utc_time(), id),
            )
            database.execute("DELETE FROM entries WHERE list = ?", (id,))
            database.execute("DELETE FROM audits WHERE list = ?", (id,))
            database.execute(
                "DELETE FROM titles WHERE unlisted < ? AND key NOT IN (SELECT title FROM entries) "
                "AND key NOT IN (SELECT title FROM verdicts)",
                (utc_time(time() - UNLISTED_DAYS * 86_400),),
            )
            database.execute("DELETE FROM forms WHERE title NOT IN (SELECT key FROM titles)")

    def list_keys(self, id: int, rows: Rows) -> list[int]:
        """The title of each row. The list is entered anew if the service now reads it in another way."""
        reading, query = rows.digest, "SELECT reading FROM lists WHERE id = ?"
        with transaction(self.folder) as database:
            if database.execute(query, (id,)).fetchone() == (reading,):
                return TitleStore(database, self.project).entries(id)
        with transaction(self.folder, writes=True) as database:
            if not database.execute(query, (id,)).fetchone():
                raise InputError("This list is no longer in the workspace.")
            return TitleStore(database, self.project).enter(id, rows)

    def title_keys(self, documents: Sequence[Document]) -> list[int]:
        """For documents that are in no list."""
        rows = Rows(documents)
        with transaction(self.folder, writes=True) as database:
            return TitleStore(database, self.project).keys(rows)

    def upgrade(self, read: Callable[[StoredList], Rows]) -> None:
        """Finish what the migration of the schema cannot do, as it takes reading the lists."""
        with transaction(self.folder) as database:
            query = "SELECT 1 FROM titles WHERE project = ? AND key NOT IN (SELECT title FROM forms)"
            if not database.execute(query, (self.project,)).fetchone():
                return
        lists = {}
        for id in sorted(summary.id for summary in self.lists()):
            with suppress(InputError):  # Opening the list says what is wrong with it.
                if stored := self.find_list(id):
                    lists[id] = read(stored)
        with transaction(self.folder, writes=True) as database:
            TitleStore(database, self.project).separate_merged(lists)
