"""GermEval answer files, and the submission zip that holds one."""

import io
import re
import shutil
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from germeval.documents import Document, Prediction, clean_text
from germeval.errors import InputError
from germeval.formats.io.files import format_suffix, is_zip, open_zip
from germeval.formats.io.text import peek_text, read_lines
from germeval.formats.options import ReadOptions
from germeval.formats.tables.values import read_id
from germeval.places import Place

SECTIONS = ("subtask_a", "subtask_b")


class AnswerLine(NamedTuple):
    section: str
    id: str
    """Empty on the line that opens a section."""
    labels: list[str]
    place: str


def holds_answers(stream: io.BufferedReader, name: str) -> bool:
    if is_zip(stream):
        is_workbook = re.search(rb"\[Content_Types\]\.xml|xl/work|docProps/|mimetype", stream.peek())
        return not is_workbook and format_suffix(name) != ".xlsx"
    return peek_text(stream).lower().startswith(SECTIONS)


def read_answer_documents(stream: io.BufferedReader, name: str, options: ReadOptions) -> Iterator[Document]:
    """Documents without text. Their labels are those of subtask B, or of A where there is no B."""
    sections: dict[str, dict[str, list[str]]] = {section: {} for section in SECTIONS}
    places: dict[str, str] = {}
    for section, id, labels, place in answer_lines(stream, name, options.encoding):
        if id:
            sections[section][id] = list(map(sys.intern, labels))
            places.setdefault(id, place)
    top_labels, all_labels = sections.values()
    for id, place in places.items():
        labels = (all_labels or top_labels).get(id, [])
        row = {"id": id, "labels": labels, "top_labels": top_labels.get(id, [])}
        yield Document(id, {}, tuple((label,) for label in labels), place, row)


def answer_lines(stream: io.BufferedReader, name: str, encoding: str | None = None) -> Iterator[AnswerLine]:
    """The lines of an answer file or a submission, with their labels as they stand."""
    if not is_zip(stream):
        yield from _parse(read_lines(stream, name, encoding), name)
        return
    archive = open_zip(stream, name)
    files = [PurePosixPath(member) for member in archive.namelist()]
    texts = [file for file in files if file.suffix == ".txt" and not file.name.startswith(".")]
    found = [file for file in texts if file.name == "answer.txt"] or texts
    if len(found) != 1:
        raise InputError(
            f"{name}: a zipped submission must hold one answer.txt. If this is another kind of archive, "
            "unpack it first."
        )
    try:
        with archive.open(str(found[0])) as member:
            yield from _parse(read_lines(member, name, encoding), name)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, KeyError) as error:
        raise InputError(f"{name}: the archive cannot be unpacked ({error}). Zip it again.") from None


def _parse(lines: Iterable[str], name: str) -> Iterator[AnswerLine]:
    seen: dict[str, dict[str, int]] = {}
    section = ""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        first, *labels = map(str.strip, clean_text(line).split("\t"))
        place = Place(name, number)
        if first.lower() in SECTIONS and not labels:
            section = first.lower()
            seen.setdefault(section, {})
            yield AnswerLine(section, "", [], place)
            continue
        if not section:
            raise InputError(
                f"{place}: an answer file must start with a line subtask_a or subtask_b. Add it."
            )
        if line.startswith("\t") or (not labels and re.match(r"\d{13}[ ,;]+\w", first)):
            raise InputError(f"{place}: a line needs the id, then a tab before each label. Correct it.")
        id = read_id(first, place)
        if seen[section].setdefault(id, number) != number:
            raise InputError(
                f"{place}: the id {id} also appears on line {seen[section][id]} of {section}. Keep one line."
            )
        yield AnswerLine(section, id, list(filter(None, labels)), place)
    if not seen:
        raise InputError(f"{name}: the answer is empty. It needs a section subtask_a or subtask_b.")


def write_answers(output: IO[bytes], labelled: Iterable[tuple[Document, Prediction]]) -> None:
    """Subtask B and the places of the ids wait on disk, so that memory holds the ids alone."""
    ids: set[str] = set()
    with TemporaryFile() as subtask_b, TemporaryFile("w+", encoding="utf-8", errors="replace") as places:
        output.write(b"subtask_a\n")
        for document, prediction in labelled:
            id = prediction.id
            if id in ids:
                places.seek(0)
                first = next(line for line in places if line.startswith(f"{id}\t")).split("\t")[1].strip()
                raise InputError(
                    f"{document.place}: the id {id} also appears at {first}, and an answer file allows each "
                    "id only once. Remove one of them, or write .jsonl, .csv or .xlsx."
                )
            ids.add(id)
            places.write(f"{id}\t{document.place}\n")
            output.write(_line([id, *prediction.top_labels], document))
            subtask_b.write(_line([id, *prediction.labels], document))
        output.write(b"subtask_b\n")
        subtask_b.seek(0)
        shutil.copyfileobj(subtask_b, output)


def _line(cells: list[str], document: Document) -> bytes:
    line = "\t".join(cells)
    if "\n" in line or "\r" in line or line.count("\t") >= len(cells):
        raise InputError(
            f"{document.place}: an answer file cannot hold the tab or line break in {cells}. Write .jsonl."
        )
    return f"{line}\n".encode()


def write_submission(output: IO[bytes], labelled: Iterable[tuple[Document, Prediction]]) -> None:
    member = zipfile.ZipInfo("answer.txt")  # Undated, so that the same labels give the same bytes.
    member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
    with zipfile.ZipFile(output, "w") as archive, archive.open(member, "w") as answer:
        write_answers(answer, labelled)
