"""Records set aside on disk, to be given back in another order."""

import pickle
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Generic, TypeVar

from germeval.formats.io.files import no_room

T = TypeVar("T")


class Spool(Generic[T]):
    """Its memory does not grow with the records. Those of equal rank keep their order.

    `name` is that of the file that they are meant for, which a full disk keeps from being written.
    """

    def __init__(self, name: Path | str) -> None:
        # With no name, SQLite keeps a private temporary file, so the pickles are ours alone.
        self._name, self._database, self._size = name, sqlite3.connect(""), 0
        self._database.execute("CREATE TABLE spool (rank REAL, record BLOB)")
        self._database.execute("CREATE INDEX ranks ON spool (rank)")

    def add(self, record: T, rank: float = 0) -> None:
        try:
            self._database.execute("INSERT INTO spool VALUES (?, ?)", (rank, pickle.dumps(record)))
        except sqlite3.OperationalError as error:
            raise no_room(self._name, error) from None
        self._size += 1

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[T]:
        try:
            for (record,) in self._database.execute("SELECT record FROM spool ORDER BY rank, rowid"):
                yield pickle.loads(record)
        except sqlite3.OperationalError as error:  # Reading makes it write the pages that it held back.
            raise no_room(self._name, error) from None

    def close(self) -> None:
        self._database.close()
