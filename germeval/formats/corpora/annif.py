"""Annif's corpora without a header: the short-text TSV, and the folder of full texts."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from germeval.documents import MAX_TEXT, Document, make_document, too_long
from germeval.errors import InputError
from germeval.formats.io.files import open_input
from germeval.formats.io.text import Decoder
from germeval.formats.options import ReadOptions
from germeval.formats.records.jsonl import json_records, parse_literally
from germeval.formats.records.reading import Entry, record_documents
from germeval.formats.remembered import for_header
from germeval.formats.tables.cells import LabelReader
from germeval.formats.tables.headings import header_score
from germeval.places import Place
from germeval.wording import counted

log = logging.getLogger(__name__)

_MAX_HEADING_LINES = 5
"""How many lines may precede the first document."""
_MAX_LISTED_LINES = 20
"""How many stray lines are named."""
_MIN_FITTING_SHARE = 0.9
"""A file is an Annif corpus if more than this share of its first lines have that form."""
_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
_SUBJECTS = re.compile(r'[\s"]*+(?:(?:<[^\s<>]+>|https?://\S++)[\s"]*+)*+')


def start_of_short_texts(head: list[str], name: str, options: ReadOptions) -> int | None:
    """How many lines precede the `text<TAB><uri> <uri>` lines. None if the file is not such a corpus."""
    filled = [i for i, line in enumerate(head) if line.strip()]
    subjects = {i: head[i].partition("\t")[2].strip() for i in filled if "\t" in head[i]}
    fitting = {i for i in subjects if _SUBJECTS.fullmatch(subjects[i])}
    first = min((i for i in fitting if subjects[i]), default=None)
    if first is None:  # Texts that are yet to be labelled, unless the first is a heading.
        is_corpus = len(fitting) > _MIN_FITTING_SHARE * len(filled) and filled[0] in fitting
        return 0 if is_corpus and " " in head[filled[0]].strip() else None
    above = [i for i in filled if i < first]
    titles = [i for i in above if i not in fitting]
    rows = (head[i].split("\t") for i in titles if i in subjects)
    is_header = any(header_score(row, for_header(options, row).columns) for row in rows)
    if (
        is_header
        or len(titles) > _MAX_HEADING_LINES
        or (above and len(fitting) <= _MIN_FITTING_SHARE * (len(filled) - len(titles)))
    ):
        return None
    start = titles[-1] + 1 if titles else 0
    # A heading looks like a text without subjects. It is recognised only if all other lines have subjects.
    if 0 < len(above) <= _MAX_HEADING_LINES and all(subjects[i] for i in fitting if i > first):
        if head[first - 1].isspace():
            start = first
        elif start < first:
            log.warning(
                "%s, line %d: this is the only line without subjects. If it is a heading, delete it.",
                name,
                first,
            )
    for i in above:
        if i < start:
            log.warning("%s, line %d: %.60r is skipped as a heading.", name, i + 1, head[i].strip())
    return start


def read_short_texts(lines: Iterable[str], start: int, name: str, options: ReadOptions) -> Iterator[Document]:
    labels, n_strays = LabelReader(options.taxonomy), 0
    for number, line in enumerate(lines, 1):
        if number <= start or line.isspace():
            continue
        place = Place(name, number)
        text, tab, subjects = line.partition("\t")
        if not tab:  # Annif skips these too.
            if (n_strays := n_strays + 1) <= _MAX_LISTED_LINES:
                log.warning("%s: %.60r is skipped, as it has no tab.", place, line.strip())
            continue
        if not _SUBJECTS.fullmatch(subjects):
            raise InputError(
                f"{place}: an Annif corpus has a text, a tab and <uri>s on each line. Correct it."
            )
        if _QUOTED.fullmatch(text):  # A spreadsheet has saved the file.
            text = text[1:-1].replace('""', '"')
        subjects = " ".join(subjects.replace('"', " ").split())
        yield make_document(
            "", {"body": text}, labels.cell(subjects), place, {"text": text, "subject_uris": subjects}
        )
    if n_strays > _MAX_LISTED_LINES:
        log.warning(
            "%s: %s skipped in all.",
            name,
            counted(n_strays, "line without a tab is", "lines without a tab are"),
        )


def read_folder(folder: Path, name: str, options: ReadOptions) -> Iterator[Document]:
    """Each `.txt` or `.json` file is a document. A `.tsv` or `.key` beside a `.txt` lists its subjects."""
    labels, decoder = LabelReader(options.taxonomy), Decoder(name, options.encoding)
    # Plain strings and one listing: pathlib and a look for each subject file would double the time.
    files = sorted(entry.name for entry in os.scandir(folder) if entry.name[0] != ".")
    parted = [(*file.rpartition(".")[::2], f"{name}{os.sep}{file}") for file in files]

    def of_kind(kind: str) -> dict[str, str]:
        return {stem: path for stem, suffix, path in parted if stem and suffix.lower() == kind}

    texts, objects, beside = of_kind("txt"), of_kind("json"), of_kind("key") | of_kind("tsv")
    if not texts and not objects:
        raise InputError(
            f"{name}: the folder has no .txt or .json files, so it is not an Annif corpus. Give a file "
            "instead."
        )
    for stem, path in texts.items():
        lines = map(str.strip, _text(beside[stem], decoder).splitlines() if stem in beside else ())
        subjects = [labels.label(line.split("\t")[0]) for line in lines if line]
        yield make_document(stem, {"body": _text(path, decoder)}, subjects, path)
    entries = (_json_entry(stem, path, decoder) for stem, path in objects.items())
    yield from record_documents(entries, name, options, literally=parse_literally)


def _json_entry(stem: str, path: str, decoder: Decoder) -> Entry:
    ((_, text, record),) = json_records([_text(path, decoder).strip() or "{}"], 1, path)
    return path, text, record | {"document_id": record.get("document_id") or stem}


def _text(path: str, decoder: Decoder) -> str:
    text = ""
    decoder.start_file(path)
    with open_input(path) as stream:
        for block in decoder.blocks(stream):
            if len(text := text + block) > MAX_TEXT:
                raise too_long(path)
    return text
