"""A feed, one product at a time: each as an element, and with the bytes that it was read from."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader
from typing import IO

from lxml import etree

from germeval.documents import too_long
from germeval.errors import InputError
from germeval.formats.feeds.markup import UTF_16
from germeval.formats.feeds.onix.tags import Composite, Element, code, composite, local_name
from germeval.formats.feeds.records import Span
from germeval.formats.io.files import BLOCK, MAX_RECORD_BYTES
from germeval.formats.io.xml import MAX_DEPTH, check_depth, malformed
from germeval.places import Place

DELETION = "05"

_BLOCKS_3 = frozenset({"descriptivedetail", "collateraldetail", "publishingdetail", "productsupply"})
# A literal start makes the search quick, and the parser confirms what it finds.
_PRODUCT_END = re.compile(r"roduct(?<!<[Pp]roduct)\s*>")
_PRODUCT_START = re.compile(r"<(?:[\w.-]+:)?[Pp]roduct[\s>]")
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]+)""")


@dataclass(slots=True)
class Record:
    product: Element
    """Valid only until the next record is read."""
    children: Composite
    span: Span
    """It includes all that stands between the product and the one before."""
    is_3: bool
    place: str

    @property
    def is_deletion(self) -> bool:
        return code(self.children, "notificationtype") == DELETION


def parse_records(stream: BufferedReader, name: str) -> Iterator[Record]:
    # Do not add collect_ids=False: libxml2 takes it as a reason to load the DTD.
    parser = etree.XMLPullParser(tag=("{*}Product", "{*}product"), resolve_entities=False, no_network=True)
    codec = UTF_16.get(stream.peek()[:2], "latin-1")
    declared = _DECLARED.match(stream.peek())
    encoding = codec if codec != "latin-1" else declared[1].decode() if declared else "utf-8"
    pending: list[str] = []
    number, line, size, offset, is_message, is_release_3 = 0, 1, 0, 0, False, False
    try:
        for i, piece in enumerate(_pieces(stream, codec, name)):
            _feed(parser, (piece if i else piece.lstrip()).encode(codec))
            pending.append(piece)
            if (size := size + len(piece)) > MAX_RECORD_BYTES:
                raise too_long(f"{name}, line {line}")
            for _, product in parser.read_events():
                parent = product.getparent()
                if not len(product) or next(product.iterancestors(product.tag), None) is not None:
                    continue
                source, pending, size, number = "".join(pending), [], 0, number + 1
                start = _PRODUCT_START.search(source)
                first_line = line + source.count("\n", 0, start.start() if start else 0)
                place, children = Place(name, number, "record", line=first_line), composite(product)
                if number == 1:
                    root = product.getroottree().getroot()
                    is_message, is_release_3 = _is_message(root), root.get("release", "").startswith("3")
                if number == 1 or source.count("<") > MAX_DEPTH // 2:  # Few tags cannot nest deeply.
                    check_depth(product, place)
                if not is_message:
                    _check_identified(product, place)
                data, is_3 = source.encode(codec), is_release_3 or not _BLOCKS_3.isdisjoint(children)
                yield Record(product, children, Span.of(offset, data, encoding), is_3, place)
                line, offset = line + source.count("\n"), offset + len(data)
                # lxml frees an element quickly only if Python holds nothing inside it.
                children.clear()
                product.clear(keep_tail=True)
                if parent is not None:
                    del parent[: parent.index(product)]
        root = parser.close()
    except etree.XMLSyntaxError as error:
        raise malformed(name, error) from None
    except UnicodeError:
        raise InputError(f"{name}: the file is damaged, as it is not UTF-16 throughout.") from None
    if not number:
        check_depth(root, name)
        if not _is_message(root):
            _check_identified(root, name)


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


def _is_message(root: Element) -> bool:
    return local_name(root).lower() == "onixmessage"


def _check_identified(element: Element, place: str) -> None:
    """A product may stand alone or in another wrapper, if it is plainly one of ONIX."""
    if composite(element).keys().isdisjoint(("recordreference", "productidentifier")):
        root = local_name(element.getroottree().getroot())
        raise InputError(f"{place}: this is not ONIX, as its root is <{root}>. Give an <ONIXMessage>.")
