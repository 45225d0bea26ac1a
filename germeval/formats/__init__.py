"""Documents in and predictions out, in every format."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats.files import STANDARD_INPUT, atomic_write
from germeval.formats.options import ReadOptions
from germeval.formats.sources import format_function, open_source
from germeval.taxonomy import Taxonomy

__all__ = ["ReadOptions", "check_output", "read_documents", "write_predictions"]

log = logging.getLogger(__name__)

OUTPUT_SUFFIXES = (".jsonl", ".csv", ".tsv", ".xlsx", ".txt", ".zip", ".xml")


def read_documents(
    paths: Path | str | Sequence[Path | str], options: ReadOptions = ReadOptions()
) -> Iterator[Document]:
    """Stream the documents of files in any mix of formats. One with no id gets its position, from 1."""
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
) -> None:
    """Stream to a file in the format of its extension, or as JSON Lines to standard output."""
    if path is None or str(path) == STANDARD_INPUT:
        format_function("jsonl_output.write_jsonl")(sys.stdout.buffer, labelled)
        sys.stdout.buffer.flush()
        return
    check_output(path, sources)
    with atomic_write(path) as output:
        match suffix := Path(path).suffix.lower():
            case ".jsonl":
                format_function("jsonl_output.write_jsonl")(output, labelled)
            case ".txt":
                format_function("answers.write_answers")(output, labelled)
            case ".zip":
                format_function("answers.write_submission")(output, labelled)
            case ".xml":
                format_function("onix.write_onix")(output, Path(sources[0]), labelled, taxonomy, options)
            case ".xlsx":
                format_function("xlsx.write_xlsx")(output, labelled, taxonomy)
            case _:
                delimiter = format_function("delimited.delimiter_for")(suffix, sources, options)
                format_function("delimited.write_delimited")(output, labelled, taxonomy, delimiter)


def check_output(path: Path | str | None, sources: Sequence[Path] = ()) -> None:
    """Refuse an output that could not be written, before any work is done."""
    if path is None or str(path) == STANDARD_INPUT:
        return
    path = Path(path)
    if path.suffix.lower() not in OUTPUT_SUFFIXES or path.is_dir():
        raise InputError(f"{path}: name a file that ends in one of {', '.join(OUTPUT_SUFFIXES)}.")
    if path.exists() and any(Path(source).exists() and path.samefile(source) for source in sources):
        raise InputError(f"{path}: the output would overwrite an input. Choose another name.")
    if path.suffix.lower() == ".xml" and not (len(sources) == 1 and _is_onix_file(Path(sources[0]))):
        raise InputError(
            f"{path}: .xml is the ONIX input with subjects added, so it needs exactly one ONIX file as "
            "input, and not a pipe. Write .jsonl, .csv or .xlsx instead."
        )


def _is_onix_file(path: Path) -> bool:
    if not path.is_file():
        return False
    with open_source(path) as source:
        return source.format == "onix"
