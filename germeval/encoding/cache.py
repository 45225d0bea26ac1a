"""Vectors on disk, so that a text is encoded once. SQLite keeps threads and processes apart."""

import hashlib
import logging
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

log = logging.getLogger(__name__)

MAX_VECTORS = 250_000
"""For each encoder. The oldest give way, so that a service cannot fill the disk."""
PATIENCE_SECONDS = 30


def cache_folder() -> Path:
    if chosen := os.environ.get("GERMEVAL_CACHE"):
        return Path(chosen).expanduser() / "embeddings"
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "germeval" / "embeddings"


class VectorCache:
    """The vectors of one encoder, by a hash of the text. Where the disk fails, it holds nothing."""

    def __init__(self, identity: str) -> None:
        """`identity` spells out everything but the text that a vector depends on."""
        self._name = f"{_digest(identity).hex()[:32]}.sqlite"
        self._has_warned = False

    def get(self, texts: Iterable[str]) -> dict[str, np.ndarray]:
        found = {}
        with self._tolerating_faults(), self._transaction() as database:
            for text in texts:
                query = database.execute("SELECT vector FROM vectors WHERE digest = ?", [_digest(text)])
                if row := query.fetchone():
                    found[text] = np.frombuffer(row[0], "<f4")
        return found

    def put(self, vectors: Mapping[str, np.ndarray]) -> None:
        rows = [(_digest(text), vector.astype("<f4").tobytes()) for text, vector in vectors.items()]
        with self._tolerating_faults(), self._transaction() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
            database.execute(
                "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", [MAX_VECTORS]
            )

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        # A connection for each use is cheap, and none is ever shared by threads or across a fork.
        folder = cache_folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(folder / self._name, timeout=PATIENCE_SECONDS)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (digest BLOB UNIQUE, vector BLOB)")
            yield database

    @contextmanager
    def _tolerating_faults(self) -> Iterator[None]:
        try:
            yield
        # RuntimeError is pathlib's answer for a user without a home.
        except (OSError, RuntimeError, sqlite3.Error) as error:
            if not self._has_warned:
                self._has_warned = True
                log.warning(
                    "Embeddings are not cached (%s: %s). Delete that file if it is damaged, "
                    "or set GERMEVAL_CACHE to a writable folder.",
                    self._name,
                    error,
                )


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
