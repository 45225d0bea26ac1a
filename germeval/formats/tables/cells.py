"""Labels as people and programs write them in a cell: lists, paths, URIs, JSON, and names with their ids."""

import ast
import html
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from html.entities import html5
from itertools import permutations
from typing import Any, TypeAlias

from germeval.corpus import NoLabels
from germeval.documents import clean_text
from germeval.errors import InputError
from germeval.formats.tables.headings import LABEL_HOLDER, REJECTIONS, indicator_value
from germeval.taxonomy import PATH_SEPARATOR, LabelPath, Taxonomy

Labels: TypeAlias = tuple[LabelPath, ...]

LABEL_SEPARATOR = " | "
USUAL_SEPARATORS = ("|", ";")
CACHED_CELLS = 1 << 14
BRACKETED = re.compile(r"\[[^\[\]]*\]|\{[^{}]*\}|\([^()]*\)")
NO_VALUE = re.compile(r"#(N/?[AVDB]|Н/Д|[¡¿A-ZÄÖÜА-Я/0]{3,}[!?]|#+)|Err:5\d\d|nan|NaN|NULL|<NA>|\\N")
"""What a spreadsheet, pandas or a database writes for an error or a missing value."""
SIGN = re.compile(r"""\\[nt](?=[A-Z\d])|%2C|[^\w\s.'’"()\[\]<>&-]+| (?:--?|–) |[\t\v\x1c-\x1f]""")
"""What may join labels. A full stop, a hyphen and an ampersand are usually part of one."""

_STEP = re.compile(r"\s(?:[-=]?>+|[»›→])\s|(?<=\S)[-=]?>+(?=\w)|\s>$")
_MISTYPED_STEP = re.compile(r"(?<=\w)(?: >|> )(?=[^\W\d])")
_URIS = re.compile(r"(?:(?:<[^\s<>]+>|https?://[^\s<>]++)[,\s]*+)++")
_ID = r" \[([^\[\]]+)\]"
_NAME_AND_ID = re.compile(rf"([^\[\]]*){_ID}")
QUOTED = re.compile(rf'(?:^|(?<=[|;\n])|[|;\n]) *+"((?:[^"]|"")++)"(?:{_ID})? *+(?:[|;\n]|$)')
_NEEDS_QUOTES = re.compile(r"""[|;\n\[\]]|^["{<(]|^c\(|::\d|://.*\s""")
_CODE_AND_NAME = (
    re.compile(r"(?P<code>[^\s:]+)[\s:–-]+(?P<name>.+)"),
    re.compile(r"(?P<name>.+) [(\[](?P<code>[^\s()\[\]]+)[)\]]"),
)
_NUMBER = re.compile(r"0*([0-9]+)(?:\.([0-9]*?)0*)?")
_WEIGHT = re.compile(r"(?<=\S)::\d+\.\d+(?=[\s,;|]|$)")
_NAMING_KEYS = ("uri", "id", "label", "name")
_SCORE_KEYS = frozenset({"score", "scores", "confidence", "probability", "prob", "selected", "checked"})
_LOW_SCORE = re.compile(r"(?<![\d.])0(\.[0-4]\d*)?(?![\d.])|e-\d|False")
_PRINTED = re.compile(
    r"""\[\s*([\[{('"\d].*)?\]|\{\}|(c?\(|\{)\s*['"].*[)}]|"[^"]+", ?".*"|"\[\\".*""", re.DOTALL
)
_ITEM = re.compile(r"""(?:("(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')|([\d.]++))(\s+(?=['"\d]))?""")
_SEMICOLON = re.compile(r"(?:&(#?\w+))?;")


def parsed(cell: object) -> list[Any] | dict[str, Any] | None:
    """A list or an object, or one that JSON, Python, NumPy or R printed. Its numbers stay text."""
    if not isinstance(cell, str):
        return cell if isinstance(cell, list | dict) else None
    if not _PRINTED.fullmatch(text := cell.strip()):
        return None
    with suppress(ValueError, RecursionError):
        return parsed(json.loads(text, parse_float=str, parse_int=str))  # It may have been encoded twice.
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        # NumPy prints no commas, and R puts a c before its brackets.
        text = f"[{text[2:-1]}]" if text.startswith("c(") else text
        items = ast.literal_eval(_ITEM.sub(lambda m: f"{m[1] or repr(m[2])}{',' if m[3] else ''}", text))
        if isinstance(items, set | tuple):
            return sorted(items, key=str) if isinstance(items, set) else list(items)
        return items if isinstance(items, list | dict) else None
    return None


def scalar_text(value: object) -> str:
    """A JSON value as text. An object goes by its `name`."""
    if isinstance(value, dict):
        value = value.get("name")
    return str(value).strip() if isinstance(value, str | int | float) else ""


def split_at(text: str, separator: str) -> list[str]:
    """The semicolon that ends an HTML entity, such as &amp;, separates nothing."""
    pieces = text.split(separator) if separator else [text]
    if separator == ";" and "&" in text:
        ends = [
            m.end()
            for m in _SEMICOLON.finditer(text)
            if not (m[1] and (m[1][0] == "#" or f"{m[1]};" in html5))
        ]
        pieces = [
            text[start : end - 1] for start, end in zip([0, *ends], [*ends, len(text) + 1], strict=True)
        ]
    return [stripped for piece in pieces if (stripped := piece.strip())]


def _from_sharepoint(text: str) -> list[str]:
    """It joins choices by ;#, with or without a number before or behind each."""
    pieces = split_at(text, ";#")
    for numbers, names in permutations((pieces[::2], pieces[1::2])):
        if len(numbers) == len(names) and "".join(numbers).isdecimal() and not "".join(names).isdecimal():
            return names
    return pieces


def is_path(text: str) -> bool:
    return ">" in text and len(split_path(text)) > 1


def split_path(text: str) -> LabelPath:
    """The steps of `A > B > C`."""
    if ">" in text and "<" not in text:
        text = _MISTYPED_STEP.sub(PATH_SEPARATOR, text)
    return tuple(step for piece in _STEP.split(text) if (step := piece.strip()))


@lru_cache(CACHED_CELLS)
def quoted(label: str) -> str:
    """An id, a name or a path for a cell. Double quotes keep it from being read as something else."""
    is_plain = not (_NEEDS_QUOTES.search(label) or NO_VALUE.fullmatch(label))
    if is_plain and PATH_SEPARATOR.join(split_path(label)) == label:
        return label
    return '"' + label.replace('"', '""') + '"'


def name_with_id(name: str, id: str) -> str:
    """A label for people to read. Names need not be unique."""
    return id if id == name or id.endswith(f" > {name}") else f"{name} [{id}]"


def typed_label(name: str, id: str) -> str:
    """`name_with_id` for a cell, from which `LabelReader` gets the id back."""
    return quoted(id) if name_with_id(name, id) == id or quoted(id) != id else f"{quoted(name)} [{id}]"


def split_name_and_id(text: str) -> tuple[str, str]:
    """The reverse of `name_with_id`. Any other text is both the name and the id."""
    named = re.fullmatch(rf"(?s)(.*){_ID}", text)
    return (named[1], named[2]) if named else (text, text)


def codes_as_numbers(taxonomy: Taxonomy | None) -> dict[str, list[str]]:
    """The codes by what a spreadsheet makes of them: 01.10 becomes the number 1.1, or 1,1."""
    codes: dict[str, list[str]] = {}
    for code in dict.fromkeys((*taxonomy.labels, *taxonomy.notations)) if taxonomy else ():
        if parts := _NUMBER.fullmatch(code):
            for number in {mark.join(filter(None, parts.groups())) for mark in ".,"}:
                codes.setdefault(number, []).append(code)
    return codes


class LabelReader:
    """Reads a `cell` of several labels, a single `label`, a `path` by its steps, or any JSON `value`.

    With other `separators` than the usual ones, the labels may stand in brackets. With ">" among them, a list
    inside a list is no path.
    """

    def __init__(
        self,
        taxonomy: Taxonomy | None,
        *,
        with_ids: bool = False,
        in_table: bool = False,
        separators: tuple[str, ...] = USUAL_SEPARATORS,
    ) -> None:
        self.taxonomy, self.separators = taxonomy, separators
        self.with_ids, self.in_table = with_ids, in_table
        self.numbers = codes_as_numbers(taxonomy) if in_table else {}
        self.cell = lru_cache(CACHED_CELLS)(self._cell)
        self.label = lru_cache(CACHED_CELLS)(self._label)
        self._pieces = lru_cache(CACHED_CELLS)(self._split)
        self.path = lru_cache(CACHED_CELLS)(self._path)

    def value(self, value: object, place: str) -> Labels:
        """In a list, each label is text, a number, a path as a list, or an object."""
        try:
            return self.cell(value) if type(value) is str else self._value(value)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None

    def _value(self, value: object) -> Labels:
        paths = []
        for item in value if isinstance(value, list) else [value]:
            if type(item) is str and item.strip():  # By far the commonest.
                paths.append(self.label(item))
            elif isinstance(item, dict):
                if item is value:
                    return self._object(item, may_be_marks=True)
                paths += self._object(item)
            elif isinstance(item, list | tuple):
                if path := self.path(*[step if type(step) is str else scalar_text(step) for step in item]):
                    paths += [(step,) for step in path] if ">" in self.separators else [path]
            elif text := scalar_text(item):
                paths.append(self.label(text))
        return tuple(paths)

    def _object(self, item: Mapping[str, Any], may_be_marks: bool = False) -> Labels:
        """It is one label, or holds the labels under a key such as "choices", or says yes or no to each."""
        if "uri" not in item and any(_LOW_SCORE.search(str(item[key])) for key in _SCORE_KEYS & item.keys()):
            raise InputError(f"{item!r:.60} has a label with a low score. Give only the labels that apply.")
        if str(item.get("status")).lower() in REJECTIONS:
            return ()
        held = [value for key, value in item.items() if LABEL_HOLDER.fullmatch(str(key))]
        id = scalar_text(item.get("id"))
        # An annotation has an id of its own, beside its label or its list of labels.
        is_annotation = ("label" in item and id.isdecimal()) or any(type(v) in (list, dict) for v in held)
        keys = ("uri", "label", "name") if is_annotation and not self.knows(id) else _NAMING_KEYS
        if known := next((item[key] for key in keys if item.get(key)), None):
            return self._value([known])
        marks = list(map(indicator_value, item.values()))
        if may_be_marks and None not in marks:
            marked = tuple(self.label(str(key)) for key, mark in zip(item, marks, strict=True) if mark)
            return marked or (NoLabels() if item else ())
        if len(held) == 1:
            return self._value(held[0])
        raise InputError(
            f"the label {item!r:.60} has no uri, id or name, and does not say 0 or 1 for each label. "
            "Give the labels as a list of names."
        )

    def _path(self, *steps: str) -> LabelPath:
        return tuple(part for step in steps if step.strip() for part in self.label(step))

    def _cell(self, text: str) -> Labels:
        if (value := parsed(text)) is not None and not self.knows(text):
            return self._value(value)
        text = clean_text(text)
        if BRACKETED.fullmatch(text) and not self.knows(text):
            listed = self._unquoted(text[1:-1])
            if self.separators not in (USUAL_SEPARATORS, ("|",), (";",)) or (
                self.taxonomy and all(map(self.taxonomy.find, listed))
            ):
                return listed
        # The text between quoted labels, then each of those with its id.
        between, *parts = QUOTED.split(text) if '"' in text else [text]
        labels = self._unquoted(between)
        for name, id, between in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            labels += (self._quoted(name, id), *self._unquoted(between))
        return labels

    def _quoted(self, text: str, id: str | None) -> LabelPath:
        name = text.replace('""', '"')
        if id:
            return self._by_id(name, id) or (f"{name} [{id}]",)
        if self.taxonomy and (known := [each for each in (name, f'"{text}"') if self.taxonomy.find((each,))]):
            return (known[0],)
        return tuple(name.split(PATH_SEPARATOR))

    def _unquoted(self, text: str) -> Labels:
        return tuple(map(self.label, self._split(text.strip(), ("\n", *self.separators))))

    def _split(self, text: str, separators: tuple[str, ...]) -> list[str]:
        """A label of the taxonomy is never split."""
        if self.knows(text):
            return [text]
        if not text or NO_VALUE.fullmatch(text):
            return []
        if separators == (";",) and self.with_ids and not self.taxonomy and _NAME_AND_ID.fullmatch(text):
            return [text]  # Earlier releases wrote a name with a semicolon without quotes.
        if ";#" in text and separators == USUAL_SEPARATORS and not text.startswith("#"):
            return _from_sharepoint(text)
        if separators:
            pieces = split_at(_WEIGHT.sub("", text) if "::" in text else text, separators[0])
            return [label for piece in pieces for label in self._pieces(piece, separators[1:])]
        if _URIS.fullmatch(text):
            return [uri.rstrip(",") for uri in re.findall(r"<[^>]+>|https?://\S+", text)]
        return self._known_pieces(text, self.taxonomy) if self.taxonomy else [text]

    def _known_pieces(self, text: str, taxonomy: Taxonomy) -> list[str]:
        """Any sign separates labels, or the steps of a path, if the taxonomy has every piece."""
        for pieces in (split_at(text, ","), text.split(), text.replace(",", " ").split()):
            if pieces and all(map(self.knows, pieces)):
                return pieces
        for sign in dict.fromkeys(SIGN.findall(text)) if not self.with_ids else ():  # "Art/Music" may be new.
            pieces = split_at(text, sign)
            if len(pieces) > 1 and taxonomy.find(tuple(pieces)):
                return [PATH_SEPARATOR.join(pieces)]
            # A colon or a dash stands between a code and its name or its weight.
            if len(pieces) > 1 and set(sign).isdisjoint(":-–") and all(map(self.knows, pieces)):
                return pieces
        return [text]

    def knows(self, text: str) -> bool:
        return self.taxonomy is not None and bool(self.taxonomy.find(self.label(text)))

    def _label(self, text: str) -> LabelPath:
        text, taxonomy = clean_text(text), self.taxonomy
        if taxonomy is not None and taxonomy.find((text,)):
            return (text,)
        if codes := self.numbers.get(text):
            return (codes[0] if len(codes) == 1 else text.replace(",", "."),)
        if text.startswith("<") and text.endswith(">") and text.count(">") == 1:
            return (text[1:-1],)
        if self.with_ids and (named := _NAME_AND_ID.fullmatch(text)) and (id := self._by_id(*named.groups())):
            return id
        if taxonomy is not None and (code := _code_beside_name(text, taxonomy)):
            return (code,)
        if taxonomy is not None and "&" in text:
            plain = split_path(html.unescape(text))
            if plain and taxonomy.find(plain) and not taxonomy.find(split_path(text)):
                return plain
        return split_path(text) or (text,)

    def _by_id(self, name: str, id: str) -> LabelPath | None:
        """An editor who changed the name alone gets an unknown label, and not the old one."""
        taxonomy = self.taxonomy
        if not (self.with_ids and taxonomy and id in taxonomy.index):
            return (id,) if self.with_ids else None
        label = taxonomy.index[id]
        # A sheet may be in another language, where this label's name is what another is called here.
        own = [taxonomy.names[label], *(names[label] for _, names in taxonomy.translations)]
        is_meant = own[0] == id or name in map(clean_text, own) or label in taxonomy.find((name,))
        return (id,) if is_meant else None


def _code_beside_name(text: str, taxonomy: Taxonomy) -> str | None:
    """The id in "FF Krimi", "FF - Krimi" or "Krimi (FF)", if the code and the name are of one label."""
    for form in _CODE_AND_NAME:
        if (parts := form.fullmatch(text)) and parts["code"].casefold() != parts["name"].casefold():
            meant = set(taxonomy.find((parts["code"],))).intersection(taxonomy.find((parts["name"],)))
            if len(meant) == 1:
                return taxonomy.labels[meant.pop()]
    return None
