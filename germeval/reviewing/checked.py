"""The file of checked documents, which gathers the verdicts of one review after another."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats import Labelled, ReadOptions, Spool, is_from_review, read_documents
from germeval.wording import counted

log = logging.getLogger(__name__)


class CheckedFile:
    """The earlier rows are copied as they stand, so their labels need not be the present model's."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path, self._state = path, _state_of(path)
        no_body = {"body": ""} if options.columns.get("body") == "" else {}
        self._options = replace(options, columns=no_body, levels=(), sheet=None, all_checked=False)
        self._new = Spool[tuple[Document, Prediction]](path)
        self._expected: dict[str, list[str]] = {}
        self._replaced: set[str] = set()
        self._added: set[tuple[str, str, str]] = set()

    def rows(self) -> Iterator[Document]:
        """The checked rows, in the present model's labels."""
        return self._read(self._options)

    def expect(self, place: str, earlier_rows: list[str]) -> None:
        """The document at `place` has a verdict or an undo from another file, which replaces these rows."""
        self._expected[place] = earlier_rows

    def add(self, document: Document, prediction: Prediction) -> None:
        """Passes over a document whose verdict came from this file alone."""
        id, earlier = document.lasting_id, self._expected.get(document.place)
        self._replaced.update(earlier or ())
        if earlier is None or prediction.verdict is None:
            return
        key = id, document.text_id, prediction.verdict.id
        if key in self._added or not (prediction.labels or earlier):
            return
        self._added.add(key)
        typed = {scheme: list(codes) for scheme, codes in prediction.verdict.codes.items()}
        accepted = replace(prediction, id=id, status="accepted", priority=0.0, codes=typed, breach=None)
        # The fields alone, so that no earlier label stands beside the editor's in training.
        self._new.add((Document(id, document.fields), accepted))

    def write(self, write: Callable[[Path, Labelled], None], schemes: Sequence[str]) -> None:
        """With a column for each of the `schemes`."""
        blank: dict[str, list[str]] = {scheme: [] for scheme in schemes}
        with self._alone():
            write(self.path, ((d, replace(p, codes=blank | p.codes)) for d, p in self._all()))

    def close(self) -> None:
        self._new.close()

    def _read(self, options: ReadOptions) -> Iterator[Document]:
        for row in read_documents(self.path, options) if self._state and self._state[0] else ():
            if not is_from_review(row.row or {}):
                raise InputError(f"{self.path}: this file is not from a review. Give `checked` another name.")
            if row.is_checked:
                yield row

    def _all(self) -> Iterator[tuple[Document, Prediction]]:
        n_kept = 0
        for row in self._read(ReadOptions(self._options.columns, encoding=self._options.encoding)):
            if row.place not in self._replaced:
                n_kept += 1
                yield replace(row, sheet_row=None), Prediction(row.id, [], [], {}, status="accepted")
        yield from self._new
        if n_kept:
            log.info("%s keeps %s.", self.path, counted(n_kept, "earlier verdict"))

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Refuses to write over what another review, or an editor, has saved since the file was read."""
        lock = self.path.resolve().with_name(f"{self.path.resolve().name}.lock")
        try:
            lock.parent.mkdir(parents=True, exist_ok=True)
            lock.touch(exist_ok=False)
        except FileExistsError:
            raise InputError(
                f"{self.path}: another review is adding to it. Run this command again when it has finished. "
                f"If none is running, delete {lock.name}."
            ) from None
        except OSError as error:
            raise InputError(
                f"{self.path}: cannot be written ({error.strerror}). Choose another path."
            ) from None
        try:
            if _state_of(self.path) != self._state:
                raise InputError(f"{self.path}: it was changed during this review. Run the command again.")
            yield
        finally:
            lock.unlink()


def _state_of(path: Path) -> tuple[int, ...] | None:
    if not path.is_file():
        return None
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ino
