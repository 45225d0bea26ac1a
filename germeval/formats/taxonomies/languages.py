"""Names in several languages, as SKOS and the columns of a table give them."""

import logging
from collections.abc import Mapping
from dataclasses import replace

from germeval.taxonomy import Taxonomy, base_language

log = logging.getLogger(__name__)

USUAL_LANGUAGES = ("de", "en")


def with_languages(
    taxonomy: Taxonomy,
    names: Mapping[str, Mapping[str, str]],
    language: str | None,
    n_texts: Mapping[str, int] | None = None,
) -> Taxonomy:
    """`names` has each language's names by id. `n_texts` counts its other texts, which tell the main one."""
    index = taxonomy.index
    uses = {code: n for code, own in names.items() if (n := len(own.keys() & index.keys()))}
    if not uses:
        return taxonomy
    # A handful of translations does not make a language one of the vocabulary's.
    whole = [code for code in uses if 2 * uses[code] > max(uses.values())]
    wanted = (language or "?").lower()
    ranked = sorted(
        uses,
        key=lambda code: (
            (base_language(code) != base_language(wanted), code != wanted),
            code not in whole,
            -uses[code] - (n_texts or {}).get(code, 0),
            base_language(code) not in USUAL_LANGUAGES,
            code,
        ),
    )
    fallback = {id: name for code in reversed(ranked) for id, name in names[code].items()}

    def names_in(code: str) -> tuple[str, ...]:
        return tuple(names[code].get(id) or fallback.get(id, id) for id in taxonomy.labels)

    chosen, tagged = ranked[0], sorted(filter(None, uses))
    if tagged and (base_language(chosen) != base_language(language) if language else len(tagged) > 1):
        shown, others = chosen or "no stated language", ", ".join(tagged)
        log.info(
            "The label names are in %s. The vocabulary has %s. To choose one, pass `language`.", shown, others
        )
    spellings = {(name, index[id]) for own in names.values() for id, name in own.items() if id in index}
    codes = {base_language(code): code for code in reversed(ranked) if code and code in whole}
    translated = replace(
        taxonomy,
        names=taxonomy.labels,
        aliases=tuple(sorted(spellings.union(taxonomy.aliases))),
        synonyms=(*spellings, *taxonomy.synonyms),
        translations=tuple((base, names_in(code)) for base, code in sorted(codes.items())),
    )
    return replace(
        translated.with_names(names_in(chosen), base_language(chosen)), is_language_open=not language
    )
