"""GermEval answer files, and the submission zip that holds one."""

import io
import re
import shutil
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO

from germeval.documents import Document, Prediction, clean_text
from germeval.errors import InputError
from germeval.formats.files import (
    format_suffix,
    input_name,
    is_zip,
    open_input,
    open_zip,
    peek_text,
    read_lines,
)
from germeval.formats.options import ReadOptions
from germeval.formats.values import read_id

SECTIONS = ("subtask_a", "subtask_b")


@dataclass
class Answers:
    """Each section's labels by id, as they stand. A section that is absent is None."""

    subtask_a: dict[str, list[str]] | None = None
    subtask_b: dict[str, list[str]] | None = None
    lines: dict[str, int] = field(default_factory=dict)
    """The line on which each id first stands."""


def holds_answers(stream: io.BufferedReader, name: str) -> bool:
    if is_zip(stream):
        is_workbook = re.search(rb"\[Content_Types\]\.xml|xl/work|docProps/|mimetype", stream.peek())
        return not is_workbook and format_suffix(name) != ".xlsx"
    return peek_text(stream).lower().startswith(SECTIONS)


def is_answer_file(path: Path | str) -> bool:
    if Path(path).is_dir():
        return False
    with open_input(path) as stream:
        return holds_answers(stream, input_name(path))


def read_answers(path: Path | str) -> Answers:
    with open_input(path) as stream:
        return _read(stream, input_name(path))


def read_answer_documents(stream: io.BufferedReader, name: str, options: ReadOptions) -> Iterator[Document]:
    """Documents without text. Their labels are those of subtask B, or of A where there is no B."""
    answers = _read(stream, name)
    top_labels = answers.subtask_a or {}
    for id, line in answers.lines.items():
        labels = (answers.subtask_b or top_labels).get(id, [])
        row = {"id": id, "labels": labels, "top_labels": top_labels.get(id, [])}
        yield Document(id, {}, tuple((label,) for label in labels), f"{name}, line {line}", row)


def _read(stream: io.BufferedReader, name: str) -> Answers:
    if not is_zip(stream):
        return _parse(read_lines(stream, name), name)
    archive = open_zip(stream, name)
    files = [PurePosixPath(member) for member in archive.namelist()]
    texts = [file for file in files if file.suffix == ".txt" and not file.name.startswith(".")]
    found = [file for file in texts if file.name == "answer.txt"] or texts
    if len(found) != 1:
        raise InputError(f"{name}: a submission holds one answer.txt. Unpack any other archive first.")
    try:
        with archive.open(str(found[0])) as member:
            return _parse(read_lines(member, name), name)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, KeyError) as error:
        raise InputError(f"{name}: the archive cannot be unpacked ({error}). Zip it again.") from None


def _parse(lines: Iterable[str], name: str) -> Answers:
    answers = Answers()
    sections: dict[str, dict[str, list[str]]] = {}
    seen: dict[str, dict[str, int]] = {}
    section = ""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        first, *labels = map(str.strip, clean_text(line).split("\t"))
        place = f"{name}, line {number}"
        if first.lower() in SECTIONS and not labels:
            section = first.lower()
            setattr(answers, section, sections.setdefault(section, {}))
            seen.setdefault(section, {})
            continue
        if not section:
            raise InputError(f"{place}: an answer starts with a line subtask_a or subtask_b. Add it.")
        if line.startswith("\t") or (not labels and re.match(r"\d{13}[ ,;]+\w", first)):
            raise InputError(f"{place}: a line needs the id, then a tab before each label. Correct it.")
        id = read_id(first, place)
        if seen[section].setdefault(id, number) != number:
            raise InputError(
                f"{place}: the id {id} also stands on line {seen[section][id]} of {section}. Keep one line."
            )
        answers.lines.setdefault(id, number)
        sections[section][id] = [sys.intern(label) for label in labels if label]
    if not sections:
        raise InputError(f"{name}: the answer is empty. It needs a section subtask_a or subtask_b.")
    return answers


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
                    f"{document.place}: the id {id} also stands at {first}, and an answer file takes each id "
                    "once. Remove one of them, or write .jsonl, .csv or .xlsx."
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
