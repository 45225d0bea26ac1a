"""A workbook as the zip of XML parts that it is, with the relationships between them."""

import posixpath
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import IO, BinaryIO, NamedTuple, TypeAlias
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, BadZipFile, ZipFile

from lxml import etree

from germeval.formats.excel.reading import unreadable
from germeval.formats.io.files import BLOCK, zip_checksum

Element: TypeAlias = etree._Element

MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
RELATIONSHIP_ID = f"{{{RELATIONSHIPS}}}id"
ROOT = ""
"""Stands for the package itself, which has relationships as a part does."""

_CONTENT_TYPES = "[Content_Types].xml"
_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"
_COMPRESSION = 3  # The usual 6 takes over twice as long on blurbs, to save 7%.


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


def serialised(root: Element) -> bytes:
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)


class Package:
    """A part is saved as it came, unless it was edited, replaced or removed."""

    def __init__(self, archive: ZipFile, name: str) -> None:
        self.name, self._archive, self.checksum = name, archive, zip_checksum(archive)
        self._parts: dict[str, Element | IO[bytes] | None] = dict.fromkeys(archive.namelist())
        with self.reading():
            self.book = next(link.part for link in self.links(ROOT) if link.kind == "officeDocument")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Damage may lie in a part that the documents were read without, such as a picture."""
        try:
            yield
        except (BadZipFile, zlib.error, EOFError, KeyError, StopIteration, etree.XMLSyntaxError) as error:
            raise unreadable(self.name, error) from None

    def open(self, part: str) -> IO[bytes]:
        return self._archive.open(part)

    def read(self, part: str) -> Element:
        if etree.iselement(edited := self._parts.get(part)):
            return edited
        with self.reading():
            return etree.fromstring(self._archive.read(part), etree.XMLParser(resolve_entities=False))

    def edit(self, part: str) -> Element:
        root = self._parts[part] = self.read(part)
        return root

    def replace(self, part: str, content: Element | IO[bytes]) -> None:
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

    def sheets(self) -> dict[str, str]:
        """The part of each sheet, by its name."""
        parts = {link.id: link.part for link in self.links(self.book)}
        listed = self.read(self.book).iterfind(f"{MAIN}sheets/{MAIN}sheet")
        return {each.get("name"): parts[id] for each in listed if (id := each.get(RELATIONSHIP_ID)) in parts}

    def add_hidden_sheet(self, name: str) -> str:
        """Gives its part, for `replace` to fill. It comes last, as names refer to sheets by position."""
        folder = posixpath.dirname(self.book)
        paths = (posixpath.join(folder, f"worksheets/sheet{n}.xml") for n in count(1))
        part = next(path for path in paths if path not in map(str.lower, self._parts))
        self.declare(part, "worksheet")
        links = self.edit(_relationships_of(self.book))
        taken = {each.get("Id") for each in links}
        id = next(f"rId{n}" for n in count(1) if f"rId{n}" not in taken)
        target = posixpath.relpath(part, folder or ".")
        etree.SubElement(links, links[0].tag, Id=id, Type=f"{RELATIONSHIPS}/worksheet", Target=target)
        sheets = self.edit(self.book).find(f"{MAIN}sheets")
        number = max(int(each.get("sheetId", 0)) for each in sheets) + 1
        attributes = {"name": name, "sheetId": str(number), "state": "hidden", RELATIONSHIP_ID: id}
        etree.SubElement(sheets, f"{MAIN}sheet", attributes)
        return part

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
        with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=_COMPRESSION) as saved, self.reading():
            for part, content in self._parts.items():
                if etree.iselement(content):
                    with saved.open(part, "w") as target:
                        target.write(serialised(content))
                elif not part.endswith("/"):
                    size = content.tell() if content else self._archive.getinfo(part).file_size
                    with (
                        content or self.open(part) as source,
                        saved.open(part, "w", force_zip64=size >= ZIP64_LIMIT) as target,
                    ):
                        source.seek(0)
                        shutil.copyfileobj(source, target, BLOCK)


def _relationships_of(source: str) -> str:
    folder, name = posixpath.split(source)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def _resolved(source: str, relationship: Element) -> str:
    path = posixpath.join("/", posixpath.dirname(source), relationship.get("Target", ""))
    return posixpath.normpath(path).lstrip("/")
