"""An XML file, one record at a time: each as an element, and with the bytes that it was read from."""

import codecs
import re
from collections.abc import Iterator
from io import BufferedReader

from lxml import etree

from germeval.documents import too_long
from germeval.errors import InputError
from germeval.formats.feeds.markup import UTF_16
from germeval.formats.feeds.records import Span
from germeval.formats.io.files import BLOCK, MAX_RECORD_BYTES
from germeval.formats.io.xml import MAX_DEPTH, check_depth, malformed
from germeval.places import Place

_DECLARED = re.compile(rb"""\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]+)""")


class XmlRecords:
    """The elements called `tag`, in any namespace and with or without a capital, that have children."""

    root: etree._Element
    """Known once all are read."""

    def __init__(self, stream: BufferedReader, name: str, tag: str, fields: tuple[str, ...] = ()) -> None:
        """With `fields`, an element that has none is a wrapper. Without, one within another is its part."""
        self._stream, self._name, self._tag, self._fields = stream, name, tag, fields
        self._codec = UTF_16.get(stream.peek()[:2], "latin-1")
        declared = _DECLARED.match(stream.peek())
        self._encoding = (
            self._codec if self._codec != "latin-1" else declared[1].decode() if declared else "utf-8"
        )

    def __iter__(self) -> Iterator[tuple[etree._Element, Span, Place]]:
        """An element lasts until the next is read. Its span includes what stands before it."""
        tags = self._tag, self._tag.capitalize()
        start_tag = re.compile(rf"<(?:[\w.-]+:)?(?:{'|'.join(tags)})[\s>]")
        # Do not add collect_ids=False: libxml2 takes it as a reason to load the DTD.
        parser = etree.XMLPullParser(
            tag=[f"{{*}}{tag}" for tag in tags], resolve_entities=False, no_network=True
        )
        pending: list[str] = []
        line, size, offset, number = 1, 0, 0, 1
        try:
            for i, piece in enumerate(self._pieces()):
                pending.append(piece)
                parser.feed((piece if i else piece.lstrip()).encode(self._codec))
                # lxml passes over an undeclared entity, and would take what follows it for a new document.
                for fatal in parser.feed_error_log.filter_from_fatals():
                    raise etree.XMLSyntaxError(fatal.message, fatal.type, fatal.line, fatal.column)
                if (size := size + len(piece)) > MAX_RECORD_BYTES:
                    raise too_long(f"{self._name}, line {line}")
                for _, record in parser.read_events():
                    is_part = not self._fields and next(record.iterancestors(record.tag), None) is not None
                    if is_part or not len(record):
                        continue
                    source, pending, size = "".join(pending), [], 0
                    start, data = start_tag.search(source), source.encode(self._codec)
                    first_line = line + source.count("\n", 0, start.start() if start else 0)
                    place = Place(self._name, number, "record", line=first_line)
                    if not offset or source.count("<") > MAX_DEPTH // 2:  # Few tags cannot nest deeply.
                        check_depth(record, place)
                    if not self._fields or next(record.iter(*self._fields), None) is not None:
                        yield record, Span.of(offset, data, self._encoding), place
                        number += 1
                    line, offset = line + source.count("\n"), offset + len(data)
                    record.clear(keep_tail=True)
                    if (parent := record.getparent()) is not None:
                        del parent[: parent.index(record)]
            self.root = parser.close()
        except etree.XMLSyntaxError as error:
            raise malformed(self._name, error, number if start_tag.search("".join(pending)) else 0) from None
        except UnicodeError:
            raise InputError(f"{self._name}: the file is damaged, as it is not UTF-16 throughout.") from None
        check_depth(self.root, self._name)

    def _pieces(self) -> Iterator[str]:
        """The text, cut wherever a record may end, so that the parser reports each at its last character."""
        # A literal start makes the search quick, and the parser confirms what it finds.
        end_tag, rest = re.compile(rf"{self._tag[1:]}(?<!<.{self._tag[1:]})\s*>"), ""
        for block in codecs.iterdecode(iter(lambda: self._stream.read(BLOCK), b""), self._codec):
            text, start = rest + block, 0
            for end in end_tag.finditer(text):
                yield text[start : end.end()]
                start = end.end()
            if (cut := text.rfind(">") + 1) > start:
                yield text[start:cut]
            if len(rest := text[cut:]) > MAX_RECORD_BYTES:
                raise too_long(self._name)
        yield rest
