"""A feed, one product at a time: each as an element, and as the very characters that it was read from."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedReader
from itertools import count
from pathlib import Path
from typing import IO

from lxml import etree

from germeval.documents import too_long
from germeval.errors import InputError
from germeval.formats.files import BLOCK, MAX_RECORD_BYTES, input_name, open_input
from germeval.formats.onix.tags import Element, child, local_name, value
from germeval.formats.xml_limits import check_depth, malformed

DELETION = "05"

_PRODUCT_END = re.compile(r"roduct\s*>")  # A literal start makes the search quick; the parser confirms.
_PRODUCT_START = re.compile(r"<(?:[\w.-]+:)?[Pp]roduct[\s>]")
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]+)""")
_UTF_16 = {b"\xff\xfe": "utf-16-le", b"<\0": "utf-16-le", b"\xfe\xff": "utf-16-be", b"\0<": "utf-16-be"}


@dataclass(slots=True)
class Record:
    """A product with all that stands between it and the one before. The feed's end has no product."""

    product: Element | None
    """Valid only until the next record is read."""
    source: str
    codec: str
    """Turns `source` back into the file's bytes. Unlike `encoding`, it leaves only ASCII legible."""
    encoding: str
    place: str

    @property
    def is_deletion(self) -> bool:
        return value(self.product, "NotificationType").zfill(2) == DELETION

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Put the record's place before an error about its content."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.place}: {error}") from None


def read_records(path: Path | str) -> Iterator[Record]:
    with open_input(path) as stream:
        yield from parse_records(stream, input_name(path))


def parse_records(stream: BufferedReader, name: str) -> Iterator[Record]:
    # Do not add collect_ids=False: libxml2 takes it as a reason to load the DTD.
    parser = etree.XMLPullParser(tag=("{*}Product", "{*}product"), resolve_entities=False, no_network=True)
    codec = _UTF_16.get(stream.peek()[:2], "latin-1")
    declared = _DECLARED.match(stream.peek())
    encoding = codec if codec != "latin-1" else declared[1].decode() if declared else "utf-8"
    pending: list[str] = []
    numbers, line, size = count(1), 1, 0
    try:
        for i, piece in enumerate(_pieces(stream, codec, name)):
            _feed(parser, (piece if i else piece.lstrip()).encode(codec))
            pending.append(piece)
            if (size := size + len(piece)) > MAX_RECORD_BYTES:
                raise too_long(f"{name}, line {line}")
            for _, product in parser.read_events():
                if not len(product) or any(True for _ in product.iterancestors(product.tag)):
                    continue
                source, pending, size = "".join(pending), [], 0
                start = _PRODUCT_START.search(source)
                first_line = line + source.count("\n", 0, start.start() if start else 0)
                place = f"{name}, line {first_line}, record {next(numbers)}"
                _check(product, place)
                yield Record(product, source, codec, encoding, place)
                line += source.count("\n")
                _release(product)
        root = parser.close()
    except etree.XMLSyntaxError as error:
        raise malformed(name, error) from None
    except UnicodeError:
        raise InputError(f"{name}: the file is damaged, as it is not UTF-16 throughout.") from None
    if next(numbers) == 1:
        _check(root, name)
    yield Record(None, "".join(pending), codec, encoding, name)


def _pieces(stream: IO[bytes], codec: str, name: str) -> Iterator[str]:
    """The text, cut wherever a product may end, so that the parser reports each at its last character."""
    rest = ""
    for block in codecs.iterdecode(iter(lambda: stream.read(BLOCK), b""), codec):
        text, start = rest + block, 0
        for end in _PRODUCT_END.finditer(text):
            yield text[start : end.end()]
            start = end.end()
        if (cut := text.rfind(">") + 1) > start:
            yield text[start:cut]
        if len(rest := text[cut:]) > MAX_RECORD_BYTES:
            raise too_long(name)
    yield rest


def _feed(parser: etree.XMLPullParser, data: bytes) -> None:
    parser.feed(data)
    # lxml passes over an undeclared entity, and would take what follows it for a new document.
    for fatal in parser.feed_error_log.filter_from_fatals():
        raise etree.XMLSyntaxError(fatal.message, fatal.type, fatal.line, fatal.column)


def _check(element: Element, place: str) -> None:
    check_depth(element, place)
    root = local_name(element.getroottree().getroot())
    if root.lower() != "onixmessage" and child(element, "RecordReference", "ProductIdentifier") is None:
        raise InputError(f"{place}: this is not ONIX, as its root is <{root}>. Give an <ONIXMessage>.")


def _release(product: Element) -> None:
    product.clear(keep_tail=True)
    if (parent := product.getparent()) is not None:
        del parent[: parent.index(product)]
