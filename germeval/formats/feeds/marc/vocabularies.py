"""Which vocabulary the labels belong to: the one named, the taxonomy's, or one that the records use."""

import logging
from collections import Counter
from collections.abc import Callable

from germeval.errors import InputError
from germeval.formats.feeds.marc.subjects import NAME_TAGS, Matcher, Subject
from germeval.formats.feeds.records import Survey
from germeval.schemes import scheme_of
from germeval.schemes.identifiers import identify
from germeval.schemes.names import LOCAL, Vocabulary, family, remembered_vocabulary
from germeval.taxonomy import Taxonomy

log = logging.getLogger(__name__)

LEAST_SHARE, LEAST_KNOWN = 0.8, 5
"""Labels are written under a vocabulary only if this share and number of its subjects are labels."""

_LANGUAGES = {"fi": "fin", "sv": "swe", "en": "eng"}
"""Those that follow the code of a Finnish vocabulary, as in yso/fin."""


def vocabulary_to_read(
    survey: Survey[Subject], named: str | None, matcher: Matcher | None, name: str
) -> Vocabulary | None:
    """None while no subjects have been seen."""
    if not (present := _present(survey)):
        return None
    if named:
        chosen = Vocabulary.parse(named)
    elif matcher:
        # Of equals, the first is the one on the most records.
        chosen = _of_taxonomy(matcher.taxonomy) or max(present, key=lambda v: _known(v, survey, matcher))
    else:
        chosen = present[0]
    others = [each.code for each in present if family(each.code) != family(chosen.code)]
    if named and len(others) == len(present):
        log.warning(
            "%s: the first records have no subjects of %s. They have subjects of %s.",
            name,
            named,
            ", ".join(others),
        )
    elif others and not named:
        shown = ", ".join(others[:10])
        log.info(
            "%s: subjects are read from %s, and not %s. To change that, pass `scheme`.",
            name,
            chosen.code,
            shown,
        )
    return _as_in_file(chosen, survey)


def vocabulary_to_write(
    surveyed: Callable[[], Survey[Subject]], named: str | None, matcher: Matcher
) -> Vocabulary:
    """Labels go under a vocabulary's code only if they are known to be its concepts."""
    if named:
        chosen, by_ids = Vocabulary.parse(named), _authority(matcher.taxonomy)
        if by_ids and not family(chosen.code).startswith((by_ids, LOCAL)):
            raise InputError(f"The labels are concepts of {by_ids}, and not {named}. Leave out `scheme`.")
        return chosen if chosen.known_tag else _as_in_file(chosen, surveyed())
    if known := _of_taxonomy(matcher.taxonomy):
        return _in_language(known, matcher.taxonomy.language)
    survey = surveyed()
    fits = {each: _known(each, survey, matcher) for each in _present(survey)}
    fitting = [each for each, (n, share) in fits.items() if n >= LEAST_KNOWN and share >= LEAST_SHARE]
    if not fitting:
        return Vocabulary(LOCAL)
    return _in_language(_as_in_file(max(fitting, key=fits.__getitem__), survey), matcher.taxonomy.language)


def _of_taxonomy(taxonomy: Taxonomy) -> Vocabulary | None:
    """The one that its labels were read under, or else the one that their ids show."""
    authority = _authority(taxonomy)
    return remembered_vocabulary(scheme_of(taxonomy)) or (Vocabulary(authority) if authority else None)


def _in_language(vocabulary: Vocabulary, language: str) -> Vocabulary:
    """A code that states the language of its headings must state the one that they are written in."""
    name, _, stated = vocabulary.code.partition("/")
    if language in _LANGUAGES and (stated in _LANGUAGES.values() or vocabulary.code == "yso"):
        return vocabulary._replace(code=f"{name}/{_LANGUAGES[language]}")
    return vocabulary


def _authority(taxonomy: Taxonomy) -> str:
    sample = taxonomy.labels[:: 1 + len(taxonomy) // 200]
    counts = Counter(identify(id).authority for id in sample)
    return next((authority for authority, n in counts.items() if 2 * n > len(sample)), "")


def _present(survey: Survey[Subject]) -> list[Vocabulary]:
    """Those on the most records first. Of equals, subject headings come before class numbers."""
    uses = Counter(code for subjects in survey for code in dict.fromkeys(s.vocabulary for s in subjects))
    return [Vocabulary(code) for code, _ in uses.most_common(50)]


def _known(vocabulary: Vocabulary, survey: Survey[Subject], matcher: Matcher) -> tuple[int, float]:
    """How many of its different subjects are labels, and their share."""
    subjects = {
        s.name: s
        for subjects in survey
        for s in subjects
        if vocabulary.includes(s.vocabulary) and (s.tag not in NAME_TAGS or matcher.find(s))
    }
    n_known = sum(bool(matcher.find(subject)) for subject in subjects.values())
    return n_known, n_known / max(len(subjects), 1)


def _as_in_file(vocabulary: Vocabulary, survey: Survey[Subject]) -> Vocabulary:
    """With the field that the records keep it in, if that is known and not guessed."""
    tags = {s.tag for subjects in survey for s in subjects if vocabulary.includes(s.vocabulary)}
    if vocabulary.known_tag or tags not in ({"084"}, {"655"}):
        return vocabulary
    return vocabulary._replace(tag=tags.pop())
