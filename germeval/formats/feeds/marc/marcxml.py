"""MARCXML, one record at a time, in whatever wrapper."""

import re
from collections.abc import Iterator
from html import escape
from io import BufferedReader, BytesIO
from xml.etree.ElementTree import tostring
from xml.parsers import expat
from xml.sax.xmlreader import AttributesNSImpl

from pymarc import Field, Record, XmlHandler, record_to_xml_node
from pymarc.exceptions import PymarcException
from pymarc.marcxml import MARC_XML_NS

from germeval.documents import too_long
from germeval.errors import InputError
from germeval.formats.feeds.marc.records import Damage, Entry, FieldEdit, position_for
from germeval.formats.feeds.markup import NOT_IN_XML, UTF_16, Markup
from germeval.formats.feeds.records import Span
from germeval.formats.io.files import BLOCK, MAX_RECORD_BYTES
from germeval.formats.io.xml import MAX_DEPTH, too_deep
from germeval.places import Place

COLLECTION_START = f'<?xml version="1.0" encoding="UTF-8"?>\n<collection xmlns="{MARC_XML_NS}">\n'.encode()
COLLECTION_END = b"</collection>\n"

_TAG = re.compile(r"""\stag\s*=\s*["']([^"']*)""")


class _Parser(XmlHandler):
    """pymarc's handler, fed by expat directly, which tells at which byte each element starts."""

    def __init__(self, name: str, encoding: str | None, offset: int) -> None:
        super().__init__()
        self.entries: list[Entry | Damage] = []
        self._problem = ""
        self.number, self.has_marc = 0, False
        self._name, self._encoding, self._offset = name, encoding, offset
        self._held, self._held_from = bytearray(), 0
        self._start = self._line = self._depth = self._n_fields = 0
        self._attributes: dict[tuple[str, ...], AttributesNSImpl] = {}
        self._expat = parser = expat.ParserCreate()
        parser.buffer_text = parser.ordered_attributes = True
        parser.StartElementHandler, parser.EndElementHandler = self._open, self._close
        parser.CharacterDataHandler, parser.XmlDeclHandler = self.characters, self._declare
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity

    def feed(self, block: bytes) -> None:
        """An empty block ends the file."""
        del self._held[: self._start - self._held_from]
        self._held, self._held_from = self._held + block, self._start
        if len(self._held) > MAX_RECORD_BYTES:
            raise too_long(self._place())
        try:
            self._expat.Parse(block, not block)
        except InputError:
            raise
        except (expat.ExpatError, LookupError, ValueError) as error:
            raise InputError(
                f"{self._place()}: this is not well-formed XML ({str(error).partition(': line')[0]}). "
                "Correct it there, save it in the encoding that it declares, or get a whole copy."
            ) from None

    def _place(self, line: int = 0) -> Place:
        return Place(self._name, self.number + 1, "record", line=line or self._expat.CurrentLineNumber)

    def _declare(self, version: str, encoding: str | None, standalone: int) -> None:
        self._encoding = self._encoding or encoding

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise InputError(f"{self._place()}: the entity {name!r} cannot be read. Put its text in its place.")

    def _open(self, name: str, attributes: list[str]) -> None:
        name, self._depth = name.rpartition(":")[2], self._depth + 1
        if self._depth > MAX_DEPTH:
            raise too_deep(self._place())
        if name == "record":
            self._start, self._line = self._expat.CurrentByteIndex, self._expat.CurrentLineNumber
            self._n_fields, self._problem = 0, ""
        elif name == "datafield" or name == "controlfield":
            self._n_fields += 1
        elif name == "collection":
            self.has_marc = True
        if (known := self._attributes.get(key := tuple(attributes))) is None:
            known = AttributesNSImpl({(None, k): v for k, v in zip(key[::2], key[1::2], strict=True)}, {})
            if len(self._attributes) < 5000:  # The same few tags and codes recur.
                self._attributes[key] = known
        try:
            self.startElementNS((None, name), None, known)
        except KeyError:
            self._problem = "a field of the record has no tag, or a subfield no code"

    def _close(self, name: str) -> None:
        self._depth -= 1
        try:
            self.endElementNS((None, name.rpartition(":")[2]), None)
        except PymarcException:
            self._problem = "the record's leader does not have 24 characters"

    def process_record(self, record: Record) -> None:
        place = self._place(self._line)
        if self._problem or len(record.fields) != self._n_fields:
            self.entries.append(Damage(place, self._problem or "a field of the record stands inside another"))
        elif record.fields:
            data = self._held[self._start - self._held_from : self._expat.CurrentByteIndex - self._held_from]
            span = Span.of(self._offset + self._start, data, self._encoding or "utf-8")
            self.entries.append(Entry(record, span, place))
        else:
            return  # OAI-PMH and SRU call their wrappers records too.
        self.number, self.has_marc = self.number + 1, True


def parse_xml(stream: BufferedReader, name: str) -> Iterator[Entry | Damage]:
    # XML forbids blank lines before its declaration, but scripts leave them.
    blank = stream.read(len(start := stream.peek()) - len(start.lstrip()))
    parser, block = _Parser(name, UTF_16.get(start[:2]), len(blank)), b"<"
    while block:
        parser.feed(block := stream.read(BLOCK))
        yield from parser.entries
        parser.entries.clear()
    if not parser.has_marc and b'status="deleted"' not in start:
        raise InputError(f"{name}: this XML has no MARC record. Ask for MARCXML, packed as XML and not text.")


def parse_one_xml(data: bytes, encoding: str) -> Record:
    """`data` runs up to the record's end tag."""
    text = data.decode(encoding)
    closed = text + "</" + re.split(r"[\s>]", text[1:], maxsplit=1)[0] + ">"
    return next(
        e.record for e in parse_xml(BufferedReader(BytesIO(closed.encode())), "") if isinstance(e, Entry)
    )


def edited_xml(data: bytes, encoding: str, edit: FieldEdit) -> bytes:
    """`data` runs up to the record's end tag. New fields take its prefix and indentation."""
    markup = Markup(data, encoding)
    elements = list(markup.elements("datafield|controlfield"))
    tags = [_TAG.findall(markup.source, element.start, element.content)[0] for element in elements]
    starts = [*(element.start for element in elements), len(markup.source)]
    indent = markup.line_start(starts[0])
    for at in edit.deleted:
        markup.delete(elements[at])
    for field in edit.added:
        markup.insert(starts[position_for(field.tag, tags)], _markup(field, elements[0].prefix, indent))
    return markup.edited()


def _markup(field: Field, prefix: str, indent: str) -> str:
    inner = indent + ("\t" if "\t" in indent else "  ") if "\n" in indent else ""
    subfields = "".join(
        f'{inner}<{prefix}subfield code="{escape(code)}">{escape(value, quote=False)}</{prefix}subfield>'
        for code, value in field.subfields
    )
    attributes = f'tag="{field.tag}" ind1="{field.indicator1}" ind2="{field.indicator2}"'
    return f"{indent}<{prefix}datafield {attributes}>{subfields}{indent}</{prefix}datafield>"


def as_xml(record: Record, place: str) -> bytes:
    """A binary record, for a collection in UTF-8."""
    record.leader.coding_scheme = "a"
    text = tostring(record_to_xml_node(record), "unicode")
    if found := NOT_IN_XML.search(text):
        raise InputError(f"{place}: XML cannot hold the record's character {found[0]!r}. Write .mrc instead.")
    return f"{text}\n".replace("\r", "&#13;").encode()
