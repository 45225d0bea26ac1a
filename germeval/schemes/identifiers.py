"""The spellings of a concept's id: a control number, a URI, or a prefixed name."""

import re
from functools import lru_cache
from typing import NamedTuple


class Authority(NamedTuple):
    uri: str
    """What precedes the number in a concept's URI."""
    organisation: str = ""
    """What precedes it in a control number."""


AUTHORITIES = {
    "gnd": Authority("https://d-nb.info/gnd/", "(DE-588)"),
    "lcsh": Authority("http://id.loc.gov/authorities/subjects/"),
    "mesh": Authority("http://id.nlm.nih.gov/mesh/", "(DNLM)"),
    "fast": Authority("http://id.worldcat.org/fast/", "(OCoLC)fst"),
    "stw": Authority("http://zbw.eu/stw/descriptor/"),
    "yso": Authority("http://www.yso.fi/onto/yso/"),
    "ykl": Authority("http://urn.fi/URN:NBN:fi:au:ykl:"),
    "bkl": Authority("http://uri.gbv.de/terminology/bk/"),
}
"""By the code that $2 has."""

_KINDS = {
    "651": "Geographic|Territor|Country|MemberState|^AdministrativeUnit|Building|WayBorder|FictivePlace",
    "600": "Person|Family|Pseudonym|Royal|Gods|Spirits|LegendaryCharacter",
    "610": "Corporate|Company|ProjectOrProgram|ReligiousAdministrativeUnit",
    "611": "Conference",
    "630": "Work$|Manuscript|^Title$",
    "655": "GenreForm",
}
_WRAPPING = re.compile(r"^(?:\(uri\)\s*|<)?(?:https?://)?|[/>]+$", re.IGNORECASE)
_PREFIXES = {
    prefix.lower(): code
    for code, (uri, organisation) in AUTHORITIES.items()
    for prefix in (uri.partition("://")[2], organisation, f"{code}:")
    if prefix
}
_PREFIX = re.compile("|".join(map(re.escape, _PREFIXES)), re.IGNORECASE | re.ASCII)


class Identifier(NamedTuple):
    """Equal for all spellings of one id."""

    authority: str
    """Empty for an id of any other vocabulary, whose `number` is all of it."""
    number: str

    @property
    def uri(self) -> str:
        return AUTHORITIES[self.authority].uri + self.number


@lru_cache(1 << 14)
def identify(text: str) -> Identifier:
    bare = _WRAPPING.sub("", text.strip())
    if not (prefix := _PREFIX.match(bare)):
        return Identifier("", bare)
    authority, number = _PREFIXES[prefix[0].lower()], bare[prefix.end() :].strip()
    return Identifier(authority, number.lstrip("0") if authority == "fast" else number)


def is_uri(text: str) -> bool:
    return text.startswith(("http://", "https://", "urn:"))


def tag_of_class(uri: str) -> str:
    """The MARC field for the members of a class of the GND's ontology or of MADS, or "" for topics."""
    namespace, _, name = uri.rpartition("#")
    if not namespace.endswith(("d-nb.info/standards/elementset/gnd", "loc.gov/mads/rdf/v1")):
        return ""
    return next((tag for tag, kinds in _KINDS.items() if re.search(kinds, name)), "")
