"""A workbook as the zip of XML parts that it is, with the relationships between them."""

import posixpath
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from io import SEEK_CUR, BufferedWriter, BytesIO
from itertools import chain, count
from typing import Any, BinaryIO, NamedTuple, Self, TypeAlias, cast
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from lxml import etree

from germeval.errors import InputError
from germeval.formats.io.files import BLOCK, zip_checksum

Element: TypeAlias = etree._Element

NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
MAIN = f"{{{NAMESPACE}}}"
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
FILTER_NAME = "_xlnm._FilterDatabase"
ROOT = ""
"""Stands for the package itself, which has relationships as a part does."""

_CONTENT_TYPES = "[Content_Types].xml"
_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"
_COMPRESSION = 1  # The usual 6 takes three times as long on blurbs, to save a sixth.
_MAX_PART = 2_000_000_000  # More needs Zip64, which would have to be chosen beforehand.
_LENGTHS_AT, _SIZES_FOLLOW = 26, 0x08
"""In the header of a zip's member: the lengths of its name and its extra field, and a flag."""
_LINKS = (
    '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{}</Relationships>'
)
_BLANK = {
    _CONTENT_TYPES: '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default '
    'Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/></Types>',
    "_rels/.rels": _LINKS.format(
        f'<Relationship Id="rId1" Type="{RELATIONSHIPS}/officeDocument" Target="xl/workbook.xml"/>'
    ),
    "xl/workbook.xml": f'<workbook xmlns="{NAMESPACE}" xmlns:r="{RELATIONSHIPS}">'
    "<bookViews><workbookView/></bookViews><sheets/></workbook>",
    "xl/_rels/workbook.xml.rels": _LINKS.format(""),
}


class Link(NamedTuple):
    id: str
    kind: str
    """The last word of its type, such as "worksheet"."""
    part: str


def child(parent: Element, name: str, after: tuple[str, ...]) -> Element:
    """The child of this name. A missing one is made behind those that the schema puts before it."""
    if (found := parent.find(MAIN + name)) is None:
        earlier = list(parent.iterchildren(*(MAIN + other for other in after))) if after else []
        found = etree.SubElement(parent, MAIN + name)
        parent.insert(parent.index(earlier[-1]) + 1 if earlier else 0, found)
    return found


def unreadable(name: str, error: Exception) -> InputError:
    return InputError(f"{name}: this is not a readable workbook ({error}). Save it again as .xlsx.")


def serialised(root: Element) -> bytes:
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)


class Package:
    """A part is saved as it came, unless it was edited, replaced or removed."""

    def __init__(self, archive: ZipFile, name: str) -> None:
        self.name, self._archive, self.checksum = name, archive, zip_checksum(archive)
        self._parts: dict[str, Element | Iterator[bytes] | None] = dict.fromkeys(archive.namelist())
        with self.reading():
            self.book = next(link.part for link in self.links(ROOT) if link.kind == "officeDocument")

    @classmethod
    def blank(cls) -> Self:
        """A workbook without sheets."""
        archive = ZipFile(BytesIO(), "w")
        for part, xml in _BLANK.items():
            archive.writestr(part, f'<?xml version="1.0" encoding="UTF-8"?>{xml}')
        package = cls(archive, "The workbook")
        package.declare(package.book, "sheet.main")
        return package

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Damage may lie in a part that the documents were read without, such as a picture."""
        try:
            yield
        except (BadZipFile, zlib.error, EOFError, LookupError, StopIteration, etree.XMLSyntaxError) as error:
            raise unreadable(self.name, error) from None

    def bytes_of(self, part: str) -> bytes:
        with self.reading():
            return self._archive.read(part)

    def parsed(self, xml: bytes) -> Element:
        with self.reading():
            return etree.fromstring(xml, etree.XMLParser(resolve_entities=False))

    def read(self, part: str) -> Element:
        edited = self._parts.get(part)
        return edited if etree.iselement(edited) else self.parsed(self.bytes_of(part))

    def edit(self, part: str) -> Element:
        root = self._parts[part] = self.read(part)
        return root

    def replace(self, part: str, content: Element | Iterator[bytes]) -> None:
        """Bytes are asked for only when the part is saved, which is before the styles are."""
        self._parts[part] = content

    def links(self, source: str, kind: str | None = None) -> list[Link]:
        """The parts that `source` refers to."""
        if _relationships_of(source) not in self._parts:
            return []
        links = (
            Link(each.get("Id"), each.get("Type", "").rpartition("/")[2], _resolved(source, each))
            for each in self.read(_relationships_of(source)).iterfind("{*}Relationship")
        )
        return [link for link in links if kind in (None, link.kind) and link.part in self._parts]

    def parts_of(self, *kinds: str) -> list[str]:
        """Those that the workbook itself refers to."""
        return [link.part for link in self.links(self.book) if link.kind in kinds]

    def sheets(self) -> dict[str, str]:
        """The part of each sheet, by its name."""
        parts = {link.id: link.part for link in self.links(self.book)}
        listed = self.read(self.book).iterfind("{*}sheets/{*}sheet")
        ids = ((each.get("name"), each.xpath("string(@*[local-name()='id'])")) for each in listed)
        return {name: parts[id] for name, id in ids if id in parts}

    def add(self, kind: str, pattern: str) -> Link:
        """A part of the workbook, for `replace` to fill. Its name is the `pattern` with a free number."""
        folder = posixpath.dirname(self.book)
        numbers = count(1) if kind == "worksheet" else chain([""], count(2))
        paths = (posixpath.join(folder, pattern.format(n)) for n in numbers)
        part = next(path for path in paths if path not in map(str.lower, self._parts))
        self.declare(part, kind)
        links = self.edit(_relationships_of(self.book))
        taken = {each.get("Id") for each in links}
        id = next(f"rId{n}" for n in count(1) if f"rId{n}" not in taken)
        target = posixpath.relpath(part, folder or ".")
        etree.SubElement(links, links.tag[:-1], Id=id, Type=f"{RELATIONSHIPS}/{kind}", Target=target)
        return Link(id, kind, part)

    def add_sheet(self, name: str, state: str = "visible") -> str:
        """Gives its part. It comes last, as names refer to sheets by position."""
        link = self.add("worksheet", "worksheets/sheet{}.xml")
        sheets = self.edit(self.book).find(f"{MAIN}sheets")
        number = max((int(each.get("sheetId", 0)) for each in sheets), default=0) + 1
        attributes = {"name": name, "sheetId": str(number), "state": state, f"{{{RELATIONSHIPS}}}id": link.id}
        etree.SubElement(sheets, f"{MAIN}sheet", attributes)
        return link.part

    def define(self, name: str, sheet: str, cells: str, *, is_local: bool = False) -> None:
        """Gives a name to a range such as A1:B2, in place of any earlier one."""
        book = self.edit(self.book)
        attributes = {"name": name}
        if is_local:
            position = [each.get("name") for each in book.find(f"{MAIN}sheets")].index(sheet)
            attributes |= {"localSheetId": str(position), "hidden": "1"}
        names = child(book, "definedNames", ("sheets", "functionGroups", "externalReferences"))
        scope = attributes.get("localSheetId")
        names[:] = [each for each in names if (each.get("name"), each.get("localSheetId")) != (name, scope)]
        title, fixed = sheet.replace("'", "''"), re.sub(r"([A-Z]+)(\d+)", r"$\1$\2", cells)
        etree.SubElement(names, f"{MAIN}definedName", attributes).text = f"'{title}'!{fixed}"

    def declare(self, part: str, kind: str | None) -> None:
        """Sets the part's content type, or takes it out."""
        types = self.edit(_CONTENT_TYPES)
        for declared in [each for each in types if each.get("PartName") == f"/{part}"]:
            types.remove(declared)
        if kind:
            tag = etree.QName(etree.QName(types).namespace, "Override")
            etree.SubElement(types, tag, PartName=f"/{part}", ContentType=_CONTENT_TYPE.format(kind))

    def remove(self, source: str, kind: str | None) -> bool:
        """Removes the parts of this kind that `source` refers to, and theirs. Says if there were any."""
        for link in (links := self.links(source, kind)):
            relationships = self.edit(_relationships_of(source))
            relationships[:] = [each for each in relationships if each.get("Id") != link.id]
            self._parts.pop(link.part, None)
            self.remove(link.part, None)
            self._parts.pop(_relationships_of(link.part), None)
            self.declare(link.part, None)
            self.declare(_relationships_of(link.part), None)
        return bool(links)

    def save(self, output: BinaryIO) -> None:
        styles = self.parts_of("styles")
        with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=_COMPRESSION) as saved:
            for part in sorted((part for part in self._parts if part[-1] != "/"), key=styles.__contains__):
                content, size = self._parts[part], 0
                if content is None:
                    self._copy_packed(part, saved)
                    continue
                with BufferedWriter(saved.open(part, "w"), BLOCK) as target:
                    for chunk in content if isinstance(content, Iterator) else [serialised(content)]:
                        if (size := size + len(chunk)) > _MAX_PART:
                            raise InputError("A sheet exceeds the limit of 2 GB. Write .csv or .jsonl.")
                        target.write(chunk)

    def _copy_packed(self, part: str, saved: Any) -> None:
        """zipfile has no call for this, and packing the blurbs again would take a third of the time."""
        self.bytes_of(part)  # Tests its checksum.
        info, source = copy(self._archive.getinfo(part)), cast(BinaryIO, self._archive.fp)
        source.seek(info.header_offset + _LENGTHS_AT)
        source.seek(sum(struct.unpack("<HH", source.read(4))), SEEK_CUR)
        info.header_offset, info.extra = saved.fp.tell(), b""
        info.flag_bits &= ~_SIZES_FOLLOW
        saved.fp.write(info.FileHeader() + source.read(info.compress_size))
        saved.filelist.append(info)
        saved.start_dir = saved.fp.tell()


def _relationships_of(source: str) -> str:
    folder, name = posixpath.split(source)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def _resolved(source: str, relationship: Element) -> str:
    path = posixpath.join("/", posixpath.dirname(source), relationship.get("Target", ""))
    return posixpath.normpath(path).lstrip("/")
