"""How the added columns look: like the user's column beside them, and an editor's column in colour."""

from collections.abc import Callable, Hashable
from copy import deepcopy
from functools import cache, partial

from lxml import etree

from germeval.formats.excel.package import MAIN, NAMESPACE, Element, Package, child
from germeval.formats.tables.looks import Look

PLAIN, BOLD, DAY, WHOLE_NUMBER = "0123"
"""The formats of a new workbook."""

_EDITORS_COLOUR = "FFFFF6D5"
_GENERAL, _TEXT = "0", "49"
_MAX_FORMATS = 64_000  # Excel takes a workbook with more for damaged.
_FONT = '<sz val="11"/><name val="Calibri"/>'
_NEW = f"""<styleSheet xmlns="{NAMESPACE}"><numFmts><numFmt numFmtId="164" formatCode="yyyy-mm-dd"/></numFmts>
<fonts><font>{_FONT}</font><font><b/>{_FONT}</font></fonts>
<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs>
<cellXfs><xf fontId="0" xfId="0"/><xf fontId="1" xfId="0" applyFont="1"/>
<xf numFmtId="164" xfId="0" applyNumberFormat="1"/><xf numFmtId="1" xfId="0" applyNumberFormat="1"/></cellXfs>
<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>"""


class Styles:
    """Adds cell formats behind the workbook's own, whose numbers thus stay as they are."""

    def __init__(self, package: Package) -> None:
        if not package.parts_of("styles"):
            package.replace(package.add("styles", "styles{}.xml").part, package.parsed(_NEW.encode()))
        root = package.edit(package.parts_of("styles")[0])
        self._fills = child(root, "fills", ("numFmts", "fonts"))
        self._formats = child(root, "cellXfs", ("fills", "borders", "cellStyleXfs"))
        self._own = {str(number): each for number, each in enumerate(self._formats)}  # lxml would count anew.
        self._numbers = cache(lambda listed: {_shape(each): n for n, each in enumerate(listed)})
        self._sizes = {listed: len(listed) for listed in (self._fills, self._formats)}
        self._by_look = cache(lambda look: cache(partial(self._beside, look)))

    def beside(self, look: Look | None) -> Callable[[str], str]:
        """From the format of a cell to that of ours beside it. A heading has no `look`."""
        return self._by_look(look and look._replace(width=0, has_choices=False, is_hidden=False))

    def _beside(self, look: Look | None, neighbour: str) -> str:
        if self._sizes[self._formats] >= _MAX_FORMATS:
            neighbour = PLAIN
        if neighbour not in self._own:
            return ""
        style = deepcopy(self._own[neighbour])
        style.attrib.update(
            {"numFmtId": _TEXT if look and look.is_typed else _GENERAL, "applyNumberFormat": "1"}
        )
        if look and (alignment := style.find(f"{MAIN}alignment")) is not None:
            alignment.attrib.pop("horizontal", None)
        if look and look.is_open:
            child(style, "protection", ("alignment",)).set("locked", "0")
            style.set("applyProtection", "1")
        if look and look.is_coloured:
            fill = etree.Element(f"{MAIN}fill")
            pattern = etree.SubElement(fill, f"{MAIN}patternFill", patternType="solid")
            etree.SubElement(pattern, f"{MAIN}fgColor", rgb=_EDITORS_COLOUR)
            style.attrib.update({"fillId": self._number_in(self._fills, fill), "applyFill": "1"})
        return self._number_in(self._formats, style)

    def _number_in(self, listed: Element, item: Element) -> str:
        """Its position in the list, to which it is added only if new."""
        numbers, shape = self._numbers(listed), _shape(item)
        if shape not in numbers:
            numbers[shape] = self._sizes[listed]
            self._sizes[listed] += 1
            listed.append(item)
            listed.set("count", str(self._sizes[listed]))
        return str(numbers[shape])


def _shape(item: Element) -> Hashable:
    return tuple((each.tag, frozenset(each.items())) for each in item.iter())
