"""Concepts with names in several languages, as SKOS and Annif's vocabularies give them."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from germeval.taxonomy import Taxonomy, base_language

log = logging.getLogger(__name__)

USUAL_LANGUAGES = ("de", "en")


@dataclass(slots=True)
class Concept:
    names: dict[str, str] = field(default_factory=dict)
    """By language code in lower case; "" where the file gives none."""
    notation: str = ""
    aliases: list[str] = field(default_factory=list)
    synonyms: list[str] = field(default_factory=list)
    note: str = ""


def from_concepts(
    concepts: Mapping[str, Concept],
    edges: Iterable[tuple[str, str]],
    language: str | None,
    n_texts: Mapping[str, int] | None = None,
) -> Taxonomy:
    """Ids are URIs. `n_texts` counts each language's synonyms and notes, which tell the vocabulary's own."""
    uses = Counter(code for concept in concepts.values() for code in concept.names)
    # A handful of translations does not make a language one of the vocabulary's.
    whole = [code for code in uses if 2 * uses[code] > max(uses.values())]
    ranked = sorted(
        uses,
        key=lambda code: (
            bool(language)
            and (base_language(code) != base_language(language or ""), code != (language or "").lower()),
            code not in whole,
            -uses[code] - (n_texts or {}).get(code, 0),
            base_language(code) not in USUAL_LANGUAGES,
            code,
        ),
    )
    aliases = [(spelling, uri) for uri, c in concepts.items() for spelling in (*c.names.values(), *c.aliases)]
    notations = {uri: concept.notation for uri, concept in concepts.items() if concept.notation}
    synonyms = [(name, uri) for uri, c in concepts.items() for name in (*c.names.values(), *c.synonyms)]
    notes = {uri: concept.note for uri, concept in concepts.items()}
    taxonomy = Taxonomy.from_edges(edges, concepts, None, notations, aliases, synonyms, notes)
    if not ranked:
        return taxonomy

    def names_in(code: str) -> tuple[str, ...]:
        spelled = ((uri, concepts[uri].names) for uri in taxonomy.labels)
        return tuple(next((names[c] for c in (code, *ranked) if c in names), uri) for uri, names in spelled)

    chosen, tagged = ranked[0], sorted(filter(None, uses))
    if tagged and (base_language(chosen) != base_language(language) if language else len(tagged) > 1):
        shown = chosen or "no stated language"
        log.info(
            "The label names are in %s. The vocabulary has %s; `language` chooses.", shown, ", ".join(tagged)
        )
    others = {base_language(code): code for code in reversed(ranked) if code and code in whole}
    translations = tuple((base, names_in(code)) for base, code in sorted(others.items()))
    named = replace(taxonomy, translations=translations).with_names(names_in(chosen), base_language(chosen))
    return replace(named, is_language_open=not language)
