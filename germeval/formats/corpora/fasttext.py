"""fastText's training lines: a text, with its labels as words that start with `__label__`."""

import re
from collections.abc import Iterable, Iterator

from germeval.documents import Document, make_document
from germeval.formats.options import ReadOptions
from germeval.formats.tables.cells import LabelReader
from germeval.places import Place

_LABEL = re.compile(r"(?<!\S)__label__(\S+)")


def is_fasttext(head: list[str]) -> bool:
    """A table's header has no such word."""
    return bool(_LABEL.search(next((line for line in head if line.strip()), "")))


def read_fasttext(lines: Iterable[str], name: str, options: ReadOptions) -> Iterator[Document]:
    reader = LabelReader(options.taxonomy)
    for number, line in enumerate(lines, 1):
        if not line.isspace():
            text, labels = _LABEL.sub("", line).strip(), _LABEL.findall(line)
            row = {"text": text, "labels": labels}
            yield make_document("", {"body": text}, map(reader.label, labels), Place(name, number), row)
