"""The SQLite file of a workspace: its schema, and transactions on it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from germeval.errors import Unavailable

FILE_NAME = "workspace.sqlite"

# Step n takes a file from version n to n + 1. A released step is never changed.
_MIGRATIONS = [
    """
    CREATE TABLE lists (
        id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, digest TEXT NOT NULL, name TEXT NOT NULL,
        settings TEXT NOT NULL, time TEXT NOT NULL, file BLOB NOT NULL, UNIQUE (project, digest));
    CREATE TABLE titles (
        key INTEGER NOT NULL UNIQUE, project TEXT NOT NULL, id TEXT NOT NULL, fields TEXT NOT NULL);
    CREATE INDEX titles_by_id ON titles (project, id);
    CREATE TABLE entries (
        list INTEGER NOT NULL, position INTEGER NOT NULL, title INTEGER NOT NULL,
        PRIMARY KEY (list, position));
    CREATE INDEX entries_by_title ON entries (title, list);
    CREATE TABLE verdicts (
        id INTEGER PRIMARY KEY AUTOINCREMENT, title INTEGER NOT NULL, verdict TEXT, editor TEXT NOT NULL,
        time TEXT NOT NULL);
    CREATE INDEX verdicts_by_title ON verdicts (title, id);
    CREATE VIEW standing AS SELECT * FROM verdicts AS v
        WHERE id = (SELECT max(id) FROM verdicts WHERE title = v.title);
    CREATE TABLE models (
        id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, origin TEXT NOT NULL, parent INTEGER,
        file TEXT NOT NULL, result TEXT NOT NULL, time TEXT NOT NULL, in_use INTEGER NOT NULL DEFAULT 0)
    """,
    # `Workspace.upgrade` fills the table `forms`, and separates the books that version 1 had merged.
    """
    ALTER TABLE lists ADD reading TEXT;
    ALTER TABLE titles ADD earlier INTEGER;
    ALTER TABLE titles ADD is_doubted INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE titles ADD unlisted TEXT;
    DROP INDEX titles_by_id;
    CREATE TABLE forms (title INTEGER NOT NULL, evidence BLOB NOT NULL);
    ALTER TABLE entries ADD place TEXT;
    ALTER TABLE entries ADD labels BLOB;
    ALTER TABLE verdicts ADD change TEXT NOT NULL DEFAULT '';
    ALTER TABLE verdicts ADD author TEXT NOT NULL DEFAULT '';
    ALTER TABLE verdicts ADD seen INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE verdicts ADD follows INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE verdicts ADD undoes INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE verdicts ADD is_concurring INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE conflicts (
        title INTEGER NOT NULL, id TEXT NOT NULL, verdict TEXT NOT NULL, is_open INTEGER NOT NULL DEFAULT 1,
        UNIQUE (title, id));
    CREATE TABLE audits (
        list INTEGER NOT NULL, title INTEGER NOT NULL, origin TEXT NOT NULL, record TEXT NOT NULL,
        UNIQUE (list, title));
    CREATE TABLE runs (project TEXT PRIMARY KEY, time TEXT NOT NULL)
    """,
]
VERSION = len(_MIGRATIONS)


@contextmanager
def transaction(folder: Path, *, writes: bool = False) -> Iterator[sqlite3.Connection]:
    """What is written is on the disk when the block ends. Only writing makes the folder and the file."""
    path = folder / FILE_NAME
    try:
        if writes:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        target = path if writes or os.access(path, os.F_OK) else ":memory:"
        with closing(sqlite3.connect(target, timeout=60, isolation_level=None)) as database:
            if _version(database, path) < VERSION:
                _migrate(database, path)
            database.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield database
            database.execute("COMMIT")
    except (OSError, sqlite3.DatabaseError) as error:
        reason = getattr(error, "strerror", None) or error
        raise Unavailable(
            f"{folder}: the workspace cannot be {'written' if writes else 'read'} ({reason}). Fix that, or "
            "choose another `workspace`."
        ) from None


def _version(database: sqlite3.Connection, path: Path) -> int:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > VERSION:
        raise Unavailable(f"{path}: the workspace is from a newer release. Upgrade germeval to open it.")
    return version


def _migrate(database: sqlite3.Connection, path: Path) -> None:
    database.execute("BEGIN IMMEDIATE")
    # Another thread may have got here first. `executescript` would end the transaction.
    for step in _MIGRATIONS[_version(database, path) :]:
        for statement in step.split(";"):
            database.execute(statement)
    database.execute(f"PRAGMA user_version = {VERSION}")
    database.execute("COMMIT")
