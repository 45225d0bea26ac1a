"""Reading a file that came in a request."""

import logging
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request

from germeval.documents import Document
from germeval.errors import InputError, Unavailable
from germeval.formats import ReadOptions, format_suffix, read_documents
from germeval.places import Place

MAX_DOCUMENTS = 20_000
MAX_CHARACTERS = 50_000_000
# The readers go by content, but for these.
_TELLING_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")
_ABOUT_FILES = ("germeval.formats", "germeval.new_labels", "germeval.reviewing")

_warnings: ContextVar[list[str]] = ContextVar("warnings")


async def _content(request: Request) -> bytes:
    return await request.body()


Content = Annotated[bytes, Depends(_content)]
FileName = Annotated[str, Query(max_length=255, description="The file's name, for use in messages.")]
_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
FILE_AS_BODY = {"requestBody": {"required": True, "content": _FILE}}


class _ToRequester(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _warnings.get([]).append(record.getMessage())


@contextmanager
def warnings_to_requesters() -> Iterator[None]:
    """What the library says about a file goes to whoever sent it, and not to the service's terminal."""
    logs, handler = list(map(logging.getLogger, _ABOUT_FILES)), _ToRequester(logging.WARNING)
    for log in logs:
        log.addHandler(handler)
        log.propagate = False
    try:
        yield
    finally:
        for log in logs:
            log.propagate = True
            log.removeHandler(handler)


@contextmanager
def on_disk(content: bytes, name: str) -> Iterator[tuple[Path, list[str]]]:
    """The file in a temporary folder, and the warnings that the block gives rise to.

    `name` takes the place of the path in all messages, and is never used as a path.
    """
    suffix = next((known for known in _TELLING_SUFFIXES if known == format_suffix(name)), "")
    warnings: list[str] = []
    earlier = _warnings.set(warnings)
    try:
        with TemporaryDirectory(prefix="germeval-", ignore_cleanup_errors=True) as folder:
            path = Path(folder) / f"upload{suffix}"
            path.write_bytes(content)
            try:
                yield path, warnings
            except InputError as error:
                raise type(error)(str(error).replace(str(path), name)) from None
    except (OSError, Unavailable) as error:
        reason = getattr(error, "strerror", None) or "it is full"
        raise Unavailable(
            f"The temporary folder cannot be written ({reason}). Free some disk space there."
        ) from None
    finally:
        _warnings.reset(earlier)
    warnings[:] = [warning.replace(str(path), name) for warning in warnings]


def read_upload(content: bytes, name: str, options: ReadOptions) -> tuple[list[Document], list[str]]:
    """The documents and the warnings."""
    # Windows cannot delete a file that a reader still has open.
    with on_disk(content, name) as (path, warnings), closing(read_documents(path, options)) as found:
        documents = _within_limits(found, name)
    if not documents:
        raise InputError(f"{name}: it holds no documents. Choose another file.")
    for document in documents:
        if isinstance(document.place, Place):
            document.place = document.place.renamed(name)
    return documents, warnings


def with_body_column(message: str) -> str:
    """A request to label a file names the body's column in a parameter of its own."""
    message, n_named = re.subn(r'`columns=\{"body": "?([^`"]*)"?\}`', r"body_column=\1", message)
    return f"{message} For all files, start the service with --column." if n_named else message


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
                f"{name}: the file exceeds the limit of {MAX_DOCUMENTS:,} documents or "
                f"{MAX_CHARACTERS // 1_000_000} MB of text. Split it, or use germeval review.",
            )
    return taken
