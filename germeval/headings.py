"""What training keeps of the headings in a catalogue's records."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from germeval.documents import Document, Heading
from germeval.taxonomy import Taxonomy


def names_of(documents: Sequence[Document]) -> dict[str, str]:
    """The names of the labels that have an id. Some records add subdivisions, so the shortest counts."""
    pairs = {(each.label, each.name) for document in documents for each in document.headings}
    return {
        id: name for id, name in sorted(pairs, key=lambda pair: (-len(pair[1]), pair)) if name not in ("", id)
    }


def with_headings(taxonomy: Taxonomy, documents: Sequence[Document]) -> Taxonomy:
    """Each label gets the commonest of its best fields."""
    uses = Counter(each for document in documents for each in document.headings if each.field)
    uses.update({Heading(id, "", field): 0 for id, field in taxonomy.headings})
    headings: dict[str, str] = {}
    for heading in sorted(uses, key=lambda each: (_rank(each.field), -uses[each], each)):
        if (label := taxonomy.find_one((heading.label,))) is not None:
            headings.setdefault(taxonomy.labels[label], heading.field)
    return replace(taxonomy, headings=tuple(headings.items())) if headings else taxonomy


def _rank(field: str) -> tuple[bool, int, bool]:
    """A field with words beats a bare tag, few subdivisions beat many, and a 6XX beats a chain in 689."""
    return "\x1fa" not in field, len(re.findall("\x1f[vxyz]", field)), field.startswith("689")
