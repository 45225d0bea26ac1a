"""Documents in and predictions out, in every format."""

import logging
import sys
from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats import registry
from germeval.formats.backups import back_up_review
from germeval.formats.corpora.answers import write_answers
from germeval.formats.io.files import STANDARD_INPUT, atomic_write
from germeval.formats.options import ReadOptions
from germeval.formats.relabel import relabel_table
from germeval.formats.sources import open_source
from germeval.taxonomy import Taxonomy

__all__ = ["ReadOptions", "check_answer_ids", "check_output", "read_documents", "write_predictions"]

log = logging.getLogger(__name__)


def read_documents(
    paths: Path | str | Sequence[Path | str], options: ReadOptions = ReadOptions(), **settings: Any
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
        ``hierarchy`` is the taxonomy, or its file.

    Yields
    ------
    Document
        In the order of the files. One without an id gets its position, from 1.

    Raises
    ------
    InputError
        If a file cannot be read, or can be read in two ways.
    """
    if (hierarchy := settings.pop("hierarchy", None)) is not None:
        from germeval.formats.taxonomies import read_taxonomy

        settings["taxonomy"] = hierarchy if isinstance(hierarchy, Taxonomy) else read_taxonomy(hierarchy)
    options = replace(options, **settings)
    options = replace(options, relabel=relabel_table(options))
    position = 0
    for path in [paths] if isinstance(paths, str | Path) else paths:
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


def write_predictions(
    path: Path | str | None,
    labelled: Iterable[tuple[Document, Prediction]],
    taxonomy: Taxonomy,
    *,
    sources: Sequence[Path] = (),
    options: ReadOptions = ReadOptions(),
    language: str | None = None,
) -> None:
    """Write predictions as they come. A file appears whole or not at all.

    A review sheet or checked file that stands at `path` is first moved to a numbered backup.

    Parameters
    ----------
    path : path or None
        Its extension picks the format: .jsonl, .csv, .tsv, .xlsx, .parquet, .txt, .zip, .xml or .mrc.
        None or ``"-"`` writes JSON Lines to standard output.
    labelled : iterable of (Document, Prediction)
        As `Model.label` gives them.
    taxonomy : Taxonomy
        Gives the labels their names.
    sources : sequence of paths, default=()
        The inputs. None of them is overwritten, and a CSV takes their delimiter. From one ONIX feed or one
        workbook, .xml or .xlsx is a copy of it with the labels added. So is .xml or .mrc from one MARC file.
    options : ReadOptions, default=ReadOptions()
        Those with which the inputs were read.
    language : {"de", "en"}, optional
        A review in a workbook then shows only the columns that an editor uses, headed in this language.
    """
    if path is None or str(path) == STANDARD_INPUT:
        registry.write(".jsonl", sys.stdout.buffer, labelled, taxonomy, sources, options)
        sys.stdout.buffer.flush()
        return
    check_output(path, sources)
    if isinstance(table := getattr(options.relabel, "path", options.relabel), Path | str):
        _check_not_input(Path(path), [Path(table)])
    with atomic_write(path, back_up_review) as output:
        registry.write(Path(path).suffix.lower(), output, labelled, taxonomy, sources, options, language)


def check_answer_ids(path: Path, documents: Iterable[Document]) -> None:
    """An answer file takes each id once. A trial without labels finds that out before training."""
    if path.suffix.lower() in registry.ANSWER_SUFFIXES:
        write_answers(BytesIO(), ((document, Prediction(document.id, [], [], {})) for document in documents))


def check_output(path: Path | str | None, sources: Sequence[Path] = ()) -> None:
    """Refuse an output that could not be written, before any work is done."""
    if path is None or str(path) == STANDARD_INPUT:
        return
    path = Path(path)
    if path.suffix.lower() not in registry.OUTPUT_SUFFIXES or path.is_dir():
        raise InputError(f"{path}: name a file that ends in one of {', '.join(registry.OUTPUT_SUFFIXES)}.")
    _check_not_input(path, sources)
    formats = registry.FEED_FORMATS.get(path.suffix.lower())
    if formats and not (len(sources) == 1 and registry.format_of(Path(sources[0])) in formats):
        kinds = " or ".join(f"{format.upper()} file" for format in formats)
        raise InputError(
            f"{path}: {path.suffix} is the input with subjects added, so it needs exactly one {kinds} as "
            "input, and not a pipe. Write .jsonl, .csv or .xlsx instead."
        )


def _check_not_input(path: Path, sources: Sequence[Path]) -> None:
    if path.exists() and any(Path(source).exists() and path.samefile(source) for source in sources):
        raise InputError(f"{path}: the output would overwrite an input. Choose another name.")
