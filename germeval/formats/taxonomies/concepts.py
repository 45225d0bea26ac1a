"""Concepts with names in several languages, as SKOS and Annif's vocabularies give them."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from germeval.taxonomy import Taxonomy

log = logging.getLogger(__name__)

USUAL_LANGUAGES = ("de", "en")


@dataclass(slots=True)
class Concept:
    names: dict[str, str] = field(default_factory=dict)
    """By language code in lower case; "" where the file gives none."""
    notation: str = ""
    aliases: list[str] = field(default_factory=list)


def from_concepts(
    concepts: Mapping[str, Concept], edges: Iterable[tuple[str, str]], language: str | None
) -> Taxonomy:
    """Ids are URIs. Names are in `language` where a concept has it; the others become aliases."""
    ranks = {code: rank for rank, code in enumerate(_preferred_languages(concepts.values(), language))}
    names = {uri: c.names[min(c.names, key=ranks.__getitem__)] for uri, c in concepts.items() if c.names}
    aliases = [
        (spelling, uri)
        for uri, concept in concepts.items()
        for spelling in (*concept.names.values(), *concept.aliases)
        if spelling != names.get(uri)
    ]
    notations = {uri: concept.notation for uri, concept in concepts.items() if concept.notation}
    return Taxonomy.from_edges(edges, concepts, names, notations, aliases)


def _preferred_languages(concepts: Iterable[Concept], language: str | None) -> list[str]:
    uses = Counter(code for concept in concepts for code in concept.names)
    wanted = (language or "").lower()
    # A handful of translations does not make a language the vocabulary's own.
    usual = [code for code in USUAL_LANGUAGES if 2 * uses[code] > max(uses.values(), default=0)]

    def is_wanted(code: str) -> bool:
        return bool(wanted) and _base(code) == _base(wanted)

    first = [*sorted(filter(is_wanted, uses), key=lambda code: (code != wanted, code)), *usual]
    codes = list(dict.fromkeys([*first, *sorted(uses, key=lambda code: (-uses[code], code))]))
    tagged = sorted(filter(None, codes))
    if tagged and not is_wanted(codes[0]) and (wanted or len(tagged) > 1):
        log.info(
            "The label names are in %s. The vocabulary has %s; --language chooses.",
            codes[0] or "no stated language",
            ", ".join(tagged),
        )
    return codes


def _base(code: str) -> str:
    return code.partition("-")[0]
