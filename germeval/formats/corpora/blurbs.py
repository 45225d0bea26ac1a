"""The GermEval 2019 blurb files: XML but for a missing root and bare ampersands."""

import re
from collections.abc import Iterator
from functools import lru_cache
from html import escape
from html.entities import html5
from typing import BinaryIO

from lxml import etree

from germeval.documents import NAME_SEPARATOR, Document, clean_text, make_document
from germeval.errors import InputError
from germeval.formats.io.text import read_blocks
from germeval.formats.io.xml import check_depth, malformed
from germeval.formats.options import ReadOptions
from germeval.formats.tables.values import identify
from germeval.places import Place
from germeval.taxonomy import LabelPath
from germeval.wording import counted

_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);)(\w+;)?")
_LESS_THAN = re.compile(r"<(?![A-Za-z_/!?])")
_CDATA = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))", re.DOTALL)
_PROLOG = re.compile(r"<\?xml\s[^<>]*>|<!DOCTYPE[^<>\[]*>")
_CONTROLS = bytes(32 if byte < 32 and byte not in b"\t\n\r" else byte for byte in range(256))
_WRAPPER = "whole-file"


def read_blurbs(stream: BinaryIO, name: str, options: ReadOptions) -> Iterator[Document]:
    # lxml's own `recover` mode would drop each bare ampersand, and so corrupt the labels.
    parser = etree.XMLPullParser(
        ("start", "end"),
        tag=(_WRAPPER, "{*}book"),
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    parser.feed(f"<{_WRAPPER}>".encode())
    _, root = next(parser.read_events())
    books, line, previous = 0, 0, None
    try:
        # Each piece ends with a book, so that none ends inside a CDATA section.
        for text in read_blocks(stream, name, options.encoding, ends=("</book>",)):
            parser.feed(_well_formed(text))
            check_depth(root, name)
            # libxml2 keeps the line of an element in 16 bits, so the lines are counted here.
            lines = iter(_book_lines(text, line))
            line += text.count("\n")
            for event, book in parser.read_events():
                if event == "end" and book is not root:
                    books += 1
                    yield _document(book, Place(name, next(lines, line) + 1))
                    # The parser may still be writing behind the newest book, so that one stays.
                    if previous is not None:
                        previous.getparent().remove(previous)
                    previous = book
    except etree.XMLSyntaxError as error:
        raise malformed(name, error) from None
    try:
        parser.feed(f"</{_WRAPPER}>".encode())
        parser.close()
    except etree.XMLSyntaxError:
        raise InputError(
            f"{name}, line {line + 1}: the file ends in an element, after {counted(books, 'whole book')}. "
            "It may be truncated: get a complete copy, or close the last tag."
        ) from None
    if books and root.xpath("(//body | //isbn)[not(ancestor::book)]"):
        raise InputError(f"{name}: a body or an ISBN is outside any <book>. Correct the tags.")
    if not books and len(root):
        raise InputError(f"{name}: this XML has no <book> and is not ONIX. Give a file of documents.")


def _book_lines(text: str, line: int) -> Iterator[int]:
    start = 0
    for tag in re.finditer(r"<book[\s>/]", text):
        line += text.count("\n", start, tag.start())
        start = tag.start()
        yield line


def _well_formed(text: str) -> bytes:
    pieces = _CDATA.split(text)
    for i in range(0, len(pieces), 2):
        piece = _PROLOG.sub(lambda match: "\n" * match[0].count("\n"), pieces[i])
        pieces[i] = _LESS_THAN.sub("&lt;", _AMPERSAND.sub(_entity, piece))
    return "".join(pieces).encode().translate(_CONTROLS)


def _entity(match: re.Match[str]) -> str:
    return escape(html5.get(match[1], match[0]))


@lru_cache(maxsize=256)
def _local_name(tag: str) -> str:
    return tag.rpartition("}")[2].lower()


def _document(book: etree._Element, place: str) -> Document:
    texts: dict[str, list[str]] = {}
    paths: list[LabelPath] = []
    for child in book:
        tag = _local_name(child.tag)
        if tag in ("categories", "category"):
            paths += _paths(child)
        elif tag == "book" or (tag in texts and tag in ("title", "isbn")):
            raise InputError(
                f"{place}: this book runs into the next one. Add the missing </book> and <book>."
            )
        elif tag != "url":
            text = child.text or ""
            if len(child):
                pieces = filter(None, map(str.strip, child.itertext()))
                text = (NAME_SEPARATOR if tag == "authors" else " ").join(pieces)
            texts.setdefault(tag, []).append(text)
    fields = {tag: "\n".join(parts) for tag, parts in texts.items()}
    document = make_document(identify(fields.pop("id", "").strip(), fields, place), fields, (), place)
    document.labels = tuple(paths)
    return document


def _paths(categories: etree._Element) -> Iterator[LabelPath]:
    for category in categories.iter("{*}category"):
        topics = tuple([(topic.get("d", ""), topic.text or "") for topic in category])
        yield from _paths_of(topics, category.text or "")


@lru_cache(maxsize=1 << 14)
def _paths_of(given: tuple[tuple[str, str], ...], text: str) -> list[LabelPath]:
    """Each topic names its level, and follows its parent. A category without topics may hold a label."""
    topics = [(depth.strip(), clean_text(label)) for depth, label in given]
    if len(dict(topics)) == len(topics):
        topics.sort(key=lambda topic: topic[0].zfill(3))
    paths: list[LabelPath] = []
    path: list[str] = []
    for depth, label in topics:
        if depth.isdecimal() and int(depth[:3]) < len(path):
            paths.append(tuple(path))
            del path[int(depth[:3]) :]
        if label:
            path.append(label)
    last = tuple(path) or tuple(filter(None, [clean_text(text)]))
    return [*paths, last] if last else paths
