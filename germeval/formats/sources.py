"""Opening inputs of any format, and reading their documents."""

import logging
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from germeval.documents import Document
from germeval.formats.io.files import input_name, open_input
from germeval.formats.options import ReadOptions
from germeval.formats.registry import FORMATS, Format, load, recognise
from germeval.formats.relabel import Relabeller, relabel_table
from germeval.formats.tables.misreads import refuse_garbled
from germeval.taxonomy import LabelPath

log = logging.getLogger(__name__)

Paths = Path | str | Sequence[Path | str]


@dataclass(frozen=True)
class Source:
    """It can be read once, as it may be a pipe."""

    format: Format
    content: Any
    """A stream of bytes, or the path of a folder."""
    name: str

    def documents(self, options: ReadOptions) -> Iterator[Document]:
        read = load(FORMATS[self.format].reader)
        documents = refuse_garbled(read(self.content, self.name, options), options)
        return Relabeller(options).documents(documents) if options.relabel else documents


@contextmanager
def open_source(path: Path | str) -> Iterator[Source]:
    if Path(path).is_dir():
        yield Source("folder", Path(path), str(Path(path)))
        return
    with open_input(path) as stream:
        yield Source(recognise(stream, path), stream, input_name(path))


def read_documents(
    paths: Paths, options: ReadOptions = ReadOptions(), **settings: Any
) -> Generator[Document, None, None]:
    """Stream the documents of files in any mix of formats.

    Parameters
    ----------
    paths : path or sequence of paths
        Files, gzipped or not, and folders of texts. ``"-"`` is standard input. The content tells the format.
    options : ReadOptions, default=ReadOptions()
        The columns, the sheet, the encoding, and whatever else a file leaves open.
    settings : keyword arguments
        Parameters of `ReadOptions`, which overrule `options`, as in ``columns={"body": "Inhalt"}``.
        ``hierarchy`` is the taxonomy, or its file with any ``hierarchy_columns``.

    Yields
    ------
    Document
        In the order of the files. One without an id gets its position, from 1.

    Raises
    ------
    InputError
        If a file cannot be read, or can be read in two ways.
    """
    hierarchy, columns = settings.pop("hierarchy", None), settings.pop("hierarchy_columns", None)
    options = replace(options, **settings)
    if hierarchy is not None:
        from germeval.formats.taxonomies import as_taxonomy, sample_labels

        labels = sample_labels(partial(labels_in, paths, options))
        options = replace(options, taxonomy=as_taxonomy(hierarchy, hierarchy_columns=columns, labels=labels))
    options = replace(options, relabel=relabel_table(options))
    position = 0
    for path in _listed(paths):
        before = position
        with open_source(path) as source:
            for document in source.documents(options):
                position += 1
                if not document.id:
                    document.id, document.is_numbered = str(position), True
                    if document.row is not None:
                        document.row = {"id": None, **document.row} | {"id": document.id}
                yield document
        if position == before:
            log.warning("%s: it holds no documents.", source.name)


def labels_in(paths: Paths, options: ReadOptions) -> Iterator[Sequence[LabelPath]]:
    """Each document's labels, for a first look. A pipe is left out, as it can be read only once."""
    stored = [path for path in _listed(paths) if Path(path).is_file() or Path(path).is_dir()]
    return (document.labels for document in read_documents(stored, options, labels_only=True))


def _listed(paths: Paths) -> Sequence[Path | str]:
    return [paths] if isinstance(paths, str | Path) else paths
