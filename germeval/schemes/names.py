"""What `scheme` means. Every command parses it here, as ONIX sees it and as MARC does."""

import re
from difflib import get_close_matches
from typing import NamedTuple, Self

from germeval.errors import InputError

# Identifiers of ONIX code list 27.
THEMA, BISAC, BIC, WGS, PROPRIETARY = "93", "10", "12", "26", "24"
NAMES = {THEMA: "Thema", PROPRIETARY: "own", WGS: "WGS", BISAC: "BISAC", BIC: "BIC"}
"""In order of preference."""
QUALIFIERS = {
    THEMA: dict(zip("123456", map(str, range(94, 100)), strict=True)),
    BIC: dict(zip("12345", map(str, range(13, 18)), strict=True)),
}
"""The identifiers of a scheme's qualifiers, by a code's first character."""
LOCAL = "local"

_QUALIFIED = {own: scheme for scheme, identifiers in QUALIFIERS.items() for own in identifiers.values()}
_MARC_CODES = {"thema": "thema", "bisac": "bisacsh", "bic": "bicssc", "wgs": "wgs"}
_KEYS = {code: key for key, code in _MARC_CODES.items()}
_IDENTIFIERS = {name.lower(): identifier for identifier, name in NAMES.items()} | {"warengruppe": WGS}
_VOCABULARY = re.compile(r"(?:(084|65[015]):)?([^\s:()]+)")
_USUAL_TAGS = {
    **dict.fromkeys(("ddc", "23sdnb"), "082"),
    **dict.fromkeys(("bkl", "bcl", "rvk", "ykl", "sdnb", "ssgn", "msc", "kssb", *_KEYS), "084"),
    **dict.fromkeys(("gnd-content", "gnd-carrier", "lcgft", "gsafd", "slm"), "655"),
}


class Scheme(NamedTuple):
    """Qualifiers count as their scheme. Proprietary schemes, and MARC's vocabularies, have a `name`."""

    identifier: str
    name: str = ""

    @classmethod
    def of(cls, identifier: str, name: str = "") -> Self:
        identifier = _QUALIFIED.get(identifier) or identifier.upper().zfill(2)
        return cls(identifier, name if identifier == PROPRIETARY else "")

    @classmethod
    def parse(cls, text: str) -> Self:
        word, _, name = (part.strip() for part in text.partition(":"))
        identifier = _IDENTIFIERS.get(_KEYS.get(word.lower(), word.lower()), word)
        if re.fullmatch(r"[0-9A-Za-z]?[0-9]", identifier) and (identifier == PROPRIETARY or not name):
            return cls.of(identifier, name)
        # Any other word may be the code of a MARC vocabulary, so only a slip can be told.
        is_slip = any(
            len(word) <= len(key) + 1 for key in get_close_matches(word.lower(), _MARC_CODES, cutoff=0.8)
        )
        if is_slip or not _VOCABULARY.fullmatch(text.strip()):
            raise InputError(
                f"{text!r} is not a subject scheme. Set `scheme` to thema, bisac, bic, wgs, own, own:NAME, "
                "a code of ONIX list 27 such as 93, or a MARC vocabulary such as gnd or 084:rpb."
            )
        return cls(PROPRIETARY, text.strip())

    @property
    def key(self) -> str:
        """The one spelling that a model remembers, and that `parse` reads."""
        return NAMES.get(self.identifier, self.identifier).lower() + (f":{self.name}" if self.name else "")

    def includes(self, other: "Scheme") -> bool:
        """A main subject of ONIX 2.1 cannot name its scheme, so one with no name belongs to any."""
        return other.identifier == self.identifier and other.name.lower() in ("", self.name.lower())

    def __str__(self) -> str:
        known = (
            f"{NAMES[self.identifier]} ({self.identifier})" if self.identifier in NAMES else self.identifier
        )
        return f"{known} {self.name!r}" if self.name else known


class Vocabulary(NamedTuple):
    """A scheme as MARC names it."""

    code: str
    """As in $2."""
    tag: str = ""
    """The field that takes its subjects, where that is not the usual one."""

    @classmethod
    def parse(cls, text: str) -> Self:
        scheme = Scheme.parse(text)
        if not (parts := _VOCABULARY.fullmatch(scheme.name or scheme.key)):
            raise InputError(
                f"{text!r} is not a MARC vocabulary. Set `scheme` to its code in $2, such as gnd."
            )
        return cls({**_MARC_CODES, "own": LOCAL}.get(parts[2], parts[2]), parts[1] or "")

    @property
    def known_tag(self) -> str:
        """Empty for a vocabulary whose headings may be of any kind."""
        return self.tag or _USUAL_TAGS.get(self.code.partition("/")[0].lower(), "")

    @property
    def key(self) -> str:
        return _KEYS.get(self.code) or ":".join(filter(None, ("own", self.tag, self.code)))

    def includes(self, code: str) -> bool:
        return code == self.code or family(code) == family(self.code)


def family(code: str) -> str:
    """A vocabulary's code without its language or edition, as in yso/fin and 23sdnb."""
    return "sdnb" if code.endswith("sdnb") else code.partition("/")[0].lower()


def scheme_key(text: str | None) -> str:
    return Scheme.parse(text).key if text else ""


def remembered_vocabulary(key: str) -> Vocabulary | None:
    """None where a model's scheme is one that only ONIX can name."""
    is_named = key in _MARC_CODES or (key.startswith("own:") and _VOCABULARY.fullmatch(key[4:]))
    return Vocabulary.parse(key) if is_named else None
