"""Labels as people write them in a cell: lists, paths, URIs, and names with their ids."""

import ast
import html
import re
from functools import lru_cache
from html.entities import html5
from typing import Any

from germeval.documents import clean_text
from germeval.errors import InputError
from germeval.taxonomy import LabelPath, Taxonomy

LABEL_SEPARATOR = " | "

_STEP = re.compile(r"\s>\s|(?<=\S)>(?=\w)")
_URIS = re.compile(r"(?:(?:<[^\s<>]+>|https?://[^\s<>]++)[,\s]*+)++")
_NAME_AND_ID = re.compile(r"([^\[\]]*) \[([^\[\]]+)\]")
_CODE_AND_NAME = (
    re.compile(r"(?P<code>[^\s:]+)[\s:–-]+(?P<name>.+)"),
    re.compile(r"(?P<name>.+) [(\[](?P<code>[^\s()\[\]]+)[)\]]"),
)
_NUMBER = re.compile(r"0*([0-9]+)(?:\.([0-9]*?)0*)?")
_REMEMBERED = 1 << 14
_LIST = re.compile(r"""\[\s*([\[{('"\d].*)?\]|[({]\s*['"].*[)}]""", re.DOTALL)
_ITEM = re.compile(r"""(?:("(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')|([\d.]++))(\s+(?=['"\d]))?""")
_SEMICOLON = re.compile(r"(?:&(#?\w+))?;")


def as_list(cell: object) -> list[Any] | None:
    """A list, or one that Python, NumPy or JSON printed into a cell. Its numbers stay text."""
    if not isinstance(cell, str):
        return cell if isinstance(cell, list) else None
    if not _LIST.fullmatch(cell := cell.strip()):
        return None
    try:
        # NumPy prints no commas.
        items = ast.literal_eval(_ITEM.sub(lambda m: (m[1] or repr(m[2])) + "," * bool(m[3]), cell))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    if isinstance(items, set):
        return sorted(items, key=str)
    return list(items) if isinstance(items, list | tuple) else None


def scalar_text(value: object) -> str:
    """A JSON value as text. An object goes by its `name`."""
    if isinstance(value, dict):
        value = value.get("name")
    return str(value).strip() if isinstance(value, str | int | float) else ""


def _split_at_semicolons(text: str) -> list[str]:
    """The one that ends an HTML entity, such as &amp;, parts nothing."""
    if "&" not in text or ";" not in text:
        return text.split(";")
    ends = [
        m.end() for m in _SEMICOLON.finditer(text) if not (m[1] and (m[1][0] == "#" or f"{m[1]};" in html5))
    ]
    return [text[start : end - 1] for start, end in zip([0, *ends], [*ends, len(text) + 1], strict=True)]


def is_path(text: str) -> bool:
    return ">" in text and len(split_path(text)) > 1


def split_path(text: str) -> LabelPath:
    """The steps of `A > B > C`."""
    return tuple(step for piece in _STEP.split(text) if (step := piece.strip()))


def name_with_id(name: str, id: str) -> str:
    """A label for an editor to read and for `LabelReader` to read back, as names need not be unique."""
    return id if id == name or id.endswith(f" > {name}") or "[" in name + id else f"{name} [{id}]"


def split_name_and_id(text: str) -> tuple[str, str]:
    """The reverse of `name_with_id`. Any other text is both the name and the id."""
    named = _NAME_AND_ID.fullmatch(text)
    return (named[1], named[2]) if named else (text, text)


def codes_as_numbers(taxonomy: Taxonomy | None) -> dict[str, list[str]]:
    """The codes by what a spreadsheet makes of them: 01.10 becomes the number 1.1."""
    codes: dict[str, list[str]] = {}
    for code in dict.fromkeys((*taxonomy.labels, *taxonomy.notations)) if taxonomy else ():
        if parts := _NUMBER.fullmatch(code):
            codes.setdefault(".".join(filter(None, parts.groups())), []).append(code)
    return codes


def _code_beside_name(text: str, taxonomy: Taxonomy) -> str | None:
    """The id in "FF Krimi", "FF - Krimi" or "Krimi (FF)", if the code and the name are of one label."""
    for form in _CODE_AND_NAME:
        if (parts := form.fullmatch(text)) and parts["code"].casefold() != parts["name"].casefold():
            meant = set(taxonomy.find((parts["code"],))).intersection(taxonomy.find((parts["name"],)))
            if len(meant) == 1:
                return taxonomy.labels[meant.pop()]
    return None


class LabelReader:
    """Reads a `cell` of several labels, a single `label`, a `path` by its steps, or any JSON `value`."""

    def __init__(self, taxonomy: Taxonomy | None, *, with_ids: bool = False, in_table: bool = False) -> None:
        self.taxonomy, self.with_ids = taxonomy, with_ids
        self.numbers = codes_as_numbers(taxonomy) if in_table else {}
        self.cell = lru_cache(_REMEMBERED)(self._cell)
        self.label = lru_cache(_REMEMBERED)(self._label)
        self.path = lru_cache(_REMEMBERED)(self._path)

    def value(self, value: object, place: str) -> tuple[LabelPath, ...]:
        """In a list, each label is text, a number, a path as a list, or one of Annif's subjects."""
        if type(value) is str:
            return self.cell(value)
        paths = []
        for label in value if isinstance(value, list) else [value]:
            if type(label) is str and label.strip():  # By far the commonest.
                paths.append(self.label(label))
                continue
            if isinstance(label, dict):
                known = next((label[key] for key in ("uri", "id", "label", "name") if label.get(key)), None)
                if known is None:
                    raise InputError(f"{place}: a label has no uri, id or name. Give it as text.")
                label = known
            if isinstance(label, list | tuple):
                if path := self.path(*[step if type(step) is str else scalar_text(step) for step in label]):
                    paths.append(path)
            elif text := scalar_text(label):
                paths.append(self.label(text))
        return tuple(paths)

    def _path(self, *steps: str) -> LabelPath:
        return tuple(part for step in steps if step.strip() for part in self.label(step))

    def _cell(self, text: str) -> tuple[LabelPath, ...]:
        if (items := as_list(text)) is not None and not self._knows(text):
            return self.value(items, repr(text[:60]))
        return tuple(map(self._label, self._split(clean_text(text), (r"[|\r\n]", ";"))))

    def _split(self, text: str, separators: tuple[str, ...]) -> list[str]:
        if not text:
            return []
        if self._knows(text):
            return [text]
        if separators:
            if separators == (";",) and self.with_ids and not self.taxonomy and _NAME_AND_ID.fullmatch(text):
                return [text]
            pieces = _split_at_semicolons(text) if separators[0] == ";" else re.split(separators[0], text)
            return [label for piece in pieces for label in self._split(piece.strip(), separators[1:])]
        if _URIS.fullmatch(text):
            return [uri.rstrip(",") for uri in re.findall(r"<[^>]+>|https?://\S+", text)]
        for pieces in (text.split(","), text.split(), text.replace(",", " ").split()):
            labels = [piece.strip() for piece in pieces if piece.strip()]
            if labels and all(map(self._knows, labels)):
                return labels
        return [text]

    def _knows(self, text: str) -> bool:
        return self.taxonomy is not None and bool(self.taxonomy.find(self._label(text)))

    def _label(self, text: str) -> LabelPath:
        text, taxonomy = clean_text(text), self.taxonomy
        if taxonomy is not None and taxonomy.find((text,)):
            return (text,)
        if len(codes := self.numbers.get(text, [])) == 1:
            return (codes[0],)
        if text.startswith("<") and text.endswith(">") and text.count(">") == 1:
            return (text[1:-1],)
        if self.with_ids and (named := _NAME_AND_ID.fullmatch(text)):
            name, id = named.groups()
            # An editor who changed the name alone gets an unknown label, and not the old one.
            if taxonomy is None or not self._names_another(name, id, taxonomy):
                return (id,)
        if taxonomy is not None and (code := _code_beside_name(text, taxonomy)):
            return (code,)
        if taxonomy is not None and "&" in text:
            plain = split_path(html.unescape(text))
            if plain and taxonomy.find(plain) and not taxonomy.find(split_path(text)):
                return plain
        return split_path(text) or (text,)

    @staticmethod
    def _names_another(name: str, id: str, taxonomy: Taxonomy) -> bool:
        label = taxonomy.index.get(id)
        if label is None or taxonomy.names[label] == id:
            return False
        # A sheet may be in another language, where this label's name is what another is called here.
        is_translation = any(clean_text(names[label]) == name for _, names in taxonomy.translations)
        return not is_translation and label not in taxonomy.find((name,))
