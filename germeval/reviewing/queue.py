"""Documents set aside on disk, to be given back with the most doubtful first."""

import pickle
import sqlite3
from collections.abc import Iterator

from germeval.documents import Document, Prediction


class Queue:
    """Its memory does not grow with the documents. Equal priorities keep their order."""

    def __init__(self) -> None:
        # With no name, SQLite keeps a private temporary file, so the pickles are ours alone.
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE queue (priority REAL, record BLOB)")
        self._database.execute("CREATE INDEX urgency ON queue (priority DESC)")
        self._size = 0

    def add(self, document: Document, prediction: Prediction) -> None:
        record = pickle.dumps((document, prediction))
        self._database.execute("INSERT INTO queue VALUES (?, ?)", (prediction.priority, record))
        self._size += 1

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[tuple[Document, Prediction]]:
        for (record,) in self._database.execute("SELECT record FROM queue ORDER BY priority DESC, rowid"):
            yield pickle.loads(record)

    def close(self) -> None:
        self._database.close()
