"""An input that is open, and whose format is known."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from germeval.documents import Document
from germeval.formats.io.files import input_name, open_input
from germeval.formats.options import ReadOptions
from germeval.formats.registry import Format, reader, recognise
from germeval.formats.relabel import Relabeller
from germeval.formats.tables.misreads import refuse_garbled


@dataclass(frozen=True)
class Source:
    """It can be read once, as it may be a pipe."""

    format: Format
    content: Any
    """A stream of bytes, or the path of a folder."""
    name: str

    def documents(self, options: ReadOptions) -> Iterator[Document]:
        documents = refuse_garbled(reader(self.format)(self.content, self.name, options), options)
        return Relabeller(options).documents(documents) if options.relabel else documents


@contextmanager
def open_source(path: Path | str) -> Iterator[Source]:
    if Path(path).is_dir():
        yield Source("folder", Path(path), str(Path(path)))
        return
    with open_input(path) as stream:
        yield Source(recognise(stream, path), stream, input_name(path))
