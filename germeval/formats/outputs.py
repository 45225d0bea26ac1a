"""Writing predictions in the format that the output's name asks for."""

import sys
from collections.abc import Iterable, Sequence
from io import BytesIO
from pathlib import Path

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats import registry
from germeval.formats.corpora.answers import write_answers
from germeval.formats.io.files import STANDARD_INPUT, atomic_write
from germeval.formats.options import ReadOptions
from germeval.formats.review_files import back_up_review
from germeval.taxonomy import Taxonomy


def write_predictions(
    path: Path | str | None,
    labelled: registry.Labelled,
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
        registry.write(".jsonl", sys.stdout.buffer, labelled, taxonomy=taxonomy)
        sys.stdout.buffer.flush()
        return
    check_output(path, sources)
    if isinstance(table := getattr(options.relabel, "path", options.relabel), Path | str):
        _check_not_input(Path(path), [Path(table)])
    with atomic_write(path, back_up_review) as output:
        known = {"taxonomy": taxonomy, "sources": sources, "options": options, "language": language}
        registry.write(Path(path).suffix.lower(), output, labelled, **known)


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
            f"{path}: {path.suffix} output is a copy of the input with subjects added, so it needs exactly "
            f"one {kinds} as input, and not a pipe. Write .jsonl, .csv or .xlsx instead."
        )


def _check_not_input(path: Path, sources: Sequence[Path]) -> None:
    if path.exists() and any(Path(source).exists() and path.samefile(source) for source in sources):
        raise InputError(f"{path}: the output would overwrite an input. Choose another name.")
