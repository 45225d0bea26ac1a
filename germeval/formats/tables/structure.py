"""Telling names from structure, where no taxonomy says what a label is.

Names may hold any sign. A sign joins labels if the pieces that it leaves are labels elsewhere in the file.
"""

import logging
import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import NamedTuple

from germeval.errors import InputError
from germeval.formats.tables.cells import BRACKETED, NO_VALUE, SIGN, split_at
from germeval.formats.tables.headings import parameter, whole_number
from germeval.formats.tables.values import MONTH
from germeval.taxonomy import PATH_SEPARATOR

log = logging.getLogger(__name__)

_WORDS = (" & ", " and ", " und ", " AND ", " OR ", ". ", " ", "-", "_")
_SIGNS_IN_NAMES = {"/", "\\", ":", "::", "+", "!", "?", "%", " - ", " – ", " -- ", "–", *_WORDS}
_MOST_SIGNS = 8
_DATE = re.compile(
    r"(?i)(\d\d?[./]\d\d?[./](19|20)\d\d|(19|20)\d\d[-/]\d\d[-/]\d\d)([ T]\d\d?:\d\d.*)?"
    rf"|\d\d:\d\d:00|\d\d?-({MONTH})(-\d\d)?"
)
_SHORT_DATE = re.compile(rf"(?i)\d\d?\. ?({MONTH})|({MONTH})[ -]\d\d")
_DECIMAL = re.compile(r"\d+[.,]\d+")
DATE_ADVICE = "Excel turns codes such as 01.11 into dates. Format the column as text, and enter them again."
_NO_NAMES = {
    "is markup": r"""</\w+>|<\w+ ?/|<br\b|<\w+ \w+=["']|\]\(https?:|^[-•*] \w|_x00[01]\w_""",
    "is a fragment of a list": r"""[\[{]\s*["']|^\[[\[{]|\]\[|^\{.*[:=]|:\{|^[bu]?'[^']+'$""",
    "is a formula": r'^=("|[A-Z.]+\()',
    "is a printed object": r"""^([\w.]+\('.*'\)|set\(\)|character\(0\)|\[object Object\]|[\w.]+\[\])$"""
    r"|^\w*(List|Array)\(",
    "has a score beside its name": r"((?<!:):|=| \(| > )(0[.,]\d+|1\.0+)\)?$|\w\w=0$|\w[:=] ?[Ff]alse\b",
    "has a missing value in its path": rf" > ({NO_VALUE.pattern})( > |$)",
    "has a position in the text beside its name": r"^\d+ > \d+ > \D[^>]*$",
}
_UNUSUAL = re.compile(r"[^\w .,&]|_")
"""Each of those patterns needs such a character, and most labels have none."""


class Joint(NamedTuple):
    """A sign that seems to join labels."""

    sign: str
    example: str
    is_likely: bool
    """Whether most of the labels that hold it bear that out."""
    is_certain: bool


def find_joint(labels: Collection[str], has_separators: bool = False) -> Joint | None:
    """In a file that `has_separators` of the usual kind, a comma is likely to be part of a name."""
    names = [label for label in labels if "://" not in label]
    signs = Counter(sign for name in names for sign in set(SIGN.findall(name)))
    found = (_joint(names, sign, has_separators) for sign in [*dict(signs.most_common(_MOST_SIGNS)), *_WORDS])
    return max(filter(None, found), key=lambda joint: (joint.is_certain, joint.is_likely), default=None)


def _joint(names: Collection[str], sign: str, has_separators: bool) -> Joint | None:
    lists = {name: pieces for name in names if (pieces := split_at(name, sign))}
    joined = {name: pieces for name, pieces in lists.items() if len(pieces) > 1}
    uses = Counter(piece for pieces in lists.values() for piece in pieces)
    firsts = {pieces[0] for pieces in lists.values()}
    # The parts of a name stand nowhere else. The labels of a list do: alone, or at least in first place.
    whole = [name for name, pieces in joined.items() if all(piece in lists for piece in pieces)]
    reused = [
        name for name, (first, *rest) in joined.items() if uses[first] > 1 and not firsts.isdisjoint(rest)
    ]
    numbers = [name for name, pieces in joined.items() if all(map(str.isdecimal, pieces))]
    if sign in ("-", "_") and numbers:  # Codes such as 1-2.
        return None
    is_certain = sign not in _SIGNS_IN_NAMES and not has_separators and 2 * len(reused) > len(joined)
    # Names share words too, but have far fewer combinations of them than lists have.
    fitting = whole if sign in _WORDS and len(lists) <= 2 * len(uses) else reused
    if sign in (",", " ") and 2 * len(numbers) > len(joined):
        fitting, is_likely = numbers, True
    elif sign in _SIGNS_IN_NAMES or sign == ",":
        is_likely = is_certain or (len(fitting) > 1 and 2 * len(fitting) > len(joined))
    else:
        is_likely = bool(fitting)
    if is_likely or (whole and sign not in _WORDS):
        return Joint(sign, (whole or fitting)[0], is_likely, is_certain)
    return None


def find_list(paths: Collection[str]) -> Joint | None:
    """Lists inside a list are not paths if their later steps also come first, and follow several others."""
    links = {link for path in paths for link in pairwise(path.split(PATH_SEPARATOR))}
    is_tree = len({lower for _, lower in links}) == len(links)
    joint = None if is_tree else _joint(paths, ">", False)
    return joint if joint and joint.is_certain else None


def are_bracketed(cells: Collection[str]) -> bool:
    """Whether they are lists as a program prints them without quotes, such as [Billing, Fault]."""
    return bool(cells) and all(map(BRACKETED.fullmatch, cells))


def is_date(cell: str, is_among_codes: bool = False) -> bool:
    """A name may look like a short date, as "Mai 68" does, but hardly among codes."""
    return bool(_DATE.fullmatch(cell) or (is_among_codes and _SHORT_DATE.fullmatch(cell)))


def refuse_structure(places: Mapping[str, str]) -> None:
    """Stop at what is plainly no label. `places` has the first place of each."""
    has_codes = any(re.fullmatch(r"\d+([-.,/]\d+)+", label) for label in places)
    for label, place in places.items():
        patterns = _NO_NAMES.items() if _UNUSUAL.search(label) else ()
        kind = next((kind for kind, pattern in patterns if re.search(pattern, label)), None)
        if kind or is_date(label, has_codes):
            problem = (
                f"{kind}. Give the plain names, separated by |." if kind else f"is a date. {DATE_ADVICE}"
            )
            raise InputError(f"{place}: {label!r:.80} {problem} If it is a label, list it in a `hierarchy`.")
    decimals = list(filter(_DECIMAL.fullmatch, places))
    if not all(whole_number(label).isdecimal() for label in decimals):
        return  # Beside 1.1, 1.0 may well be a child of 1.
    if twice := next((label for label in decimals if whole_number(label) in places), None):
        raise InputError(
            f"{places[twice]}: {twice!r} may be the label {whole_number(twice)!r}, stored as a decimal. "
            "Spell them the same way, or list both in a `hierarchy`."
        )


def refuse_joined(places: Mapping[str, str], nested: Mapping[str, str], usual: str | None) -> None:
    """Stop at a label, or a `nested` list, that is several. The file uses the `usual` separator."""
    joint = find_list(nested) or find_joint(places, usual is not None)
    for label in filter(BRACKETED.fullmatch, places):
        if label[1:-1] in places or ("," in label and label[0] != "("):
            joint = Joint(",", label, True, False)
            break
    if joint:
        place = places.get(joint.example) or nested[joint.example]
        message = (
            f"{place}: {joint.example!r:.80} may be several labels. If it is, pass "
            f"{parameter('separator', joint.sign)}; if not, pass {parameter('separator', usual or '|')}."
        )
        if joint.is_likely:
            raise InputError(message)
        log.warning("%s It is read as one label.", message)
