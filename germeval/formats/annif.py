"""Annif's corpora without a header: the short-text TSV, and the folder of full texts."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from germeval.documents import MAX_TEXT, Document, make_document, too_long
from germeval.errors import InputError
from germeval.formats.files import open_input, read_blocks
from germeval.formats.labels import LabelReader
from germeval.formats.options import ReadOptions
from germeval.taxonomy import LabelPath

_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
_SUBJECTS = re.compile(r'[\s"]*+(?:(?:<[^\s<>]+>|https?://\S++)[\s"]*+)*+')


def is_short_text_corpus(head: list[str]) -> bool:
    """Whether the lines are `text<TAB><uri> <uri>`. A header would not be."""
    lines = [line.partition("\t") for line in head if line.strip()]
    fits = [bool(tab and _SUBJECTS.fullmatch(subjects)) for _, tab, subjects in lines]
    if not fits or not fits[0]:
        return False
    # A first document without subjects must not be confused with a title above a table.
    return bool(lines[0][2].strip()) or (sum(fits) > 0.9 * len(fits) and " " in lines[0][0].strip())


def read_short_texts(lines: Iterable[str], name: str, options: ReadOptions) -> Iterator[Document]:
    labels = LabelReader(options.taxonomy)
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        place = f"{name}, line {number}"
        text, tab, subjects = line.partition("\t")
        if not tab or not _SUBJECTS.fullmatch(subjects):
            raise InputError(
                f"{place}: an Annif corpus has a text, a tab and <uri>s on each line. Correct it."
            )
        if _QUOTED.fullmatch(text):  # A spreadsheet has saved the file.
            text = text[1:-1].replace('""', '"')
        subjects = " ".join(subjects.replace('"', " ").split())
        yield make_document(
            "", {"body": text}, labels.cell(subjects), place, {"text": text, "subject_uris": subjects}
        )


def read_folder(folder: Path, options: ReadOptions) -> Iterator[Document]:
    """Each `.txt` file is a document named by its stem. A `.tsv` or `.key` beside it lists its subjects."""
    labels = LabelReader(options.taxonomy)
    texts = sorted(path for path in folder.glob("*.[tT][xX][tT]") if not path.name.startswith("."))
    if not texts:
        raise InputError(f"{folder}: the folder has no .txt files, as an Annif corpus would. Name a file.")
    for path in texts:
        beside = next(filter(Path.is_file, map(path.with_suffix, (".tsv", ".key"))), None)
        subjects: list[LabelPath] = []
        if beside:
            subjects = [
                labels.label(line.strip().split("\t")[0])
                for line in _text(beside).splitlines()
                if line.strip()
            ]
        yield make_document(path.stem, {"body": _text(path)}, subjects, str(path))


def _text(path: Path) -> str:
    text = ""
    with open_input(path) as stream:
        for block in read_blocks(stream, str(path)):
            if len(text := text + block) > MAX_TEXT:
                raise too_long(str(path))
    return text
