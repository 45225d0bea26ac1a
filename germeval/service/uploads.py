"""Reading a file that came in a request."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import HTTPException

from germeval.documents import Document
from germeval.errors import InputError
from germeval.formats import ReadOptions, read_documents
from germeval.formats.files import format_suffix

MAX_DOCUMENTS = 20_000
MAX_CHARACTERS = 50_000_000
# The readers go by content, but for these.
_TELLING_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")

_warnings: ContextVar[list[str]] = ContextVar("warnings")


class _ToRequester(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _warnings.get([]).append(record.getMessage())


@contextmanager
def warnings_to_requesters() -> Iterator[None]:
    """What the readers say about a file goes to whoever sent it, and not to the service's terminal."""
    log, handler = logging.getLogger("germeval.formats"), _ToRequester(logging.WARNING)
    log.addHandler(handler)
    log.propagate = False
    try:
        yield
    finally:
        log.propagate = True
        log.removeHandler(handler)


def read_upload(content: bytes, name: str, options: ReadOptions) -> tuple[list[Document], list[str]]:
    """The documents and the warnings. `name` stands in messages, and is never used as a path."""
    suffix = next((known for known in _TELLING_SUFFIXES if known == format_suffix(name)), "")
    warnings: list[str] = []
    _warnings.set(warnings)
    with TemporaryDirectory(prefix="germeval-") as folder:
        path = Path(folder) / f"upload{suffix}"
        path.write_bytes(content)
        try:
            documents = _within_limits(read_documents(path, options), name)
        except InputError as error:
            raise InputError(_for_requester(str(error).replace(str(path), name))) from None
    if not documents:
        raise InputError(f"{name}: it holds no documents. Choose another file.")
    return documents, [warning.replace(str(path), name) for warning in warnings]


def _for_requester(message: str) -> str:
    """A request names the body's column in a parameter of its own."""
    message, n_named = re.subn(r'`columns=\{"body": "?([^`"]*)"?\}`', r"body_column=\1", message)
    return message + " For all files, start the service with --column." * bool(n_named)


def _within_limits(documents: Iterator[Document], name: str) -> list[Document]:
    """A compressed file may hold far more than its size suggests."""
    taken, characters = [], 0
    for document in documents:
        taken.append(document)
        characters += len(document.id) + sum(len(key) + len(text) for key, text in document.fields.items())
        characters += sum(len(step) for path in document.labels for step in path)
        if len(taken) > MAX_DOCUMENTS or characters > MAX_CHARACTERS:
            raise HTTPException(
                413,
                f"{name}: it is past the limit of {MAX_DOCUMENTS:,} documents or "
                f"{MAX_CHARACTERS // 1_000_000} MB of text. Split it, or use germeval review.",
            )
    return taken
