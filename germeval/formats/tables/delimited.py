"""Documents in lines of text: a table, or a corpus without a header."""

import io
from collections.abc import Iterator
from itertools import chain

from germeval.documents import Document
from germeval.formats.corpora import annif, fasttext
from germeval.formats.io.text import read_lines
from germeval.formats.options import ReadOptions
from germeval.formats.tables.reading import find_header, read_table
from germeval.formats.tables.rows import find_delimiter, first_lines, split_rows
from germeval.places import Place


def read_delimited(stream: io.BufferedReader, name: str, options: ReadOptions) -> Iterator[Document]:
    lines = read_lines(stream, name, options.encoding)
    head = first_lines(lines)
    lines = chain(head, lines)
    if fasttext.is_fasttext(head):
        return fasttext.read_fasttext(lines, name, options)
    if (start := annif.start_of_short_texts(head, name, options)) is not None:
        return annif.read_short_texts(lines, start, name, options)
    rows = split_rows(lines, name, delimiter_of(head, options))
    placed = ((Place(name, line), cells, cells) for line, cells in rows)
    return read_table(placed, name, options, delimited=True)


def delimiter_of(head: list[str], options: ReadOptions) -> str:
    return find_delimiter(head, lambda rows: find_header(rows, options)[:2])
