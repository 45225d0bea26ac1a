"""Edits to the XML of one record that leave every other byte as it was, which no XML library does."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

UTF_16 = {b"\xff\xfe": "utf-16-le", b"<\0": "utf-16-le", b"\xfe\xff": "utf-16-be", b"\0<": "utf-16-be"}
"""By a file's first two bytes."""
NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

_REST_OF_TAG = r"""(?=[\s/>])(?:[^>"']++|"[^"]*"|'[^']*')*+>"""
_NOT_TAGS = re.compile(rf"<(?:!--.*?-->|!\[CDATA\[.*?\]\]>|\?.*?\?>|!ENTITY{_REST_OF_TAG})", re.DOTALL)
_NAME = r"[^ \t\r\n/>:]++"


class Node(NamedTuple):
    """An element's name as it is written, and its positions in the record."""

    prefix: str
    name: str
    start: int
    content: int
    end_tag: int
    end: int


class Markup:
    """A well-formed piece of XML. Positions always refer to it as it was before any edit."""

    def __init__(self, data: bytes, encoding: str) -> None:
        # Latin-1 turns any bytes into text and back, and leaves the markup legible.
        self._encoding, self._codec = encoding, encoding if encoding in UTF_16.values() else "latin-1"
        self.source = data.decode(self._codec)
        self._masked = _NOT_TAGS.sub(lambda found: "_" * len(found[0]), self.source)
        self._edits: list[tuple[int, int, str]] = []

    def elements(self, names: str = _NAME, parent: Node | None = None) -> Iterator[Node]:
        """The outermost elements whose names match a regular expression."""
        at, end = (parent.content, parent.end_tag) if parent else (0, len(self._masked))
        search = _start_tags(names).search
        while opening := search(self._masked, at, end):
            (start, content), (prefix, name) = opening.span(), opening.groups("")
            end_tag = at = content
            depth = 0 if opening[0].endswith("/>") else 1
            while depth and (tag := _tags(prefix + name).search(self._masked, at)):
                depth += -1 if tag[1] else 0 if tag[0].endswith("/>") else 1
                end_tag, at = tag.span()
            yield Node(prefix, name, start, content, end_tag, at)

    def text(self, node: Node) -> str:
        """The element's markup."""
        return self.source[node.start : node.end].encode(self._codec).decode(self._encoding)

    def line_start(self, position: int) -> str:
        """The line break and indentation before a tag, or nothing if it does not start a line."""
        found = re.search(r"(\r\n|[\r\n])[ \t]*\Z", self.source[self._before_space(position) : position])
        return found[0] if found else ""

    def insert(self, position: int, markup: str) -> None:
        """Before the white space that precedes `position`, so `markup` brings its own."""
        at = self._before_space(position)
        self._edits.append((at, at, markup))

    def delete(self, node: Node) -> None:
        self._edits.append((self._before_space(node.start), node.end, ""))

    def edited(self) -> bytes:
        pieces, done = [], 0
        for start, end, markup in sorted(self._edits, key=lambda edit: edit[:2]):
            pieces.append(self.source[done:start].encode(self._codec))
            pieces.append(markup.encode(self._encoding, "xmlcharrefreplace"))
            done = end
        return b"".join([*pieces, self.source[done:].encode(self._codec)])

    def _before_space(self, position: int) -> int:
        return len(self.source[:position].rstrip(" \t\r\n"))


@lru_cache(1 << 10)
def _start_tags(names: str) -> re.Pattern[str]:
    return re.compile(rf"<({_NAME}:)?({names}){_REST_OF_TAG}")


@lru_cache(1 << 10)
def _tags(name: str) -> re.Pattern[str]:
    return re.compile(rf"<(/?){re.escape(name)}{_REST_OF_TAG}")
