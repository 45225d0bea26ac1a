"""The file of checked documents, which gathers the verdicts of one review after another."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats import ReadOptions, read_documents
from germeval.formats.io.spool import Spool
from germeval.formats.verdicts import is_from_review
from germeval.wording import counted

log = logging.getLogger(__name__)


class CheckedFile:
    """The earlier rows are copied as they stand, so their labels need not be the present model's."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._earlier, self._new = Spool[Document](path), Spool[tuple[Document, Prediction]](path)
        self._earlier_marks: dict[str, set[str]] = {}
        self._new_ids: set[str] = set()
        self._path = path
        if path.is_file() and path.stat().st_size:
            no_body = {"body": ""} if options.columns.get("body") == "" else {}
            for row in read_documents(path, ReadOptions(no_body, encoding=options.encoding)):
                if not is_from_review(row.row or {}):
                    raise InputError(f"{path}: this file is not from a review. Give `checked` another name.")
                if row.is_checked:
                    self._earlier.add(replace(row, sheet_row=None))
                    self._earlier_marks.setdefault(row.id, set()).update(row.marks())

    def add(self, document: Document, verdict: Prediction) -> None:
        id, marks = document.lasting_id, document.marks()
        if self._earlier_marks.get(id) and marks.isdisjoint(self._earlier_marks[id]):
            # An earlier list gave this id to another title, and training takes each id for one text.
            id = replace(document, is_numbered=True).lasting_id
        self._new_ids.add(id)
        # The fields alone, so that no earlier label stands beside the editor's in training.
        verdict = replace(verdict, id=id, status="accepted", priority=0.0, codes={}, breach=None)
        self._new.add((Document(id, document.fields), verdict))

    def __iter__(self) -> Iterator[tuple[Document, Prediction]]:
        n_kept = 0
        for row in self._earlier:
            if row.id not in self._new_ids:
                n_kept += 1
                yield row, Prediction(row.id, [], [], {}, status="accepted")
        yield from self._new
        if n_kept:
            log.info("%s keeps %s.", self._path, counted(n_kept, "earlier verdict"))

    def close(self) -> None:
        self._earlier.close()
        self._new.close()
