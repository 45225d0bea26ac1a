"""Which subject scheme holds the labels: the one named, the taxonomy's, or the subjects in the feed."""

import logging
from collections import Counter
from collections.abc import Sequence

from germeval.errors import InputError
from germeval.formats.feeds.onix.subjects import Subject
from germeval.formats.feeds.records import Survey
from germeval.formats.tables.cells import LabelReader
from germeval.schemes import SCHEMES, code_of, holds_codes, remembered_scheme, rules_for, scheme_of
from germeval.schemes.names import BIC, BISAC, NAMES, PROPRIETARY, THEMA, Scheme
from germeval.taxonomy import LabelPath, Taxonomy

log = logging.getLogger(__name__)

DEFAULT_SCHEME = Scheme(PROPRIETARY, "germeval")
KEYWORDS = {"20", "B2"}
MIN_KNOWN_SHARE, MIN_BIC_SHARE = 0.5, 0.9
"""A feed's scheme is the taxonomy's if the taxonomy has this share of its codes. BIC needs more."""
MOST_COMPARED = 20
"""Schemes of one feed that are compared with the taxonomy."""


def subject_code(taxonomy: Taxonomy, label: int, scheme: Scheme) -> str:
    """An own scheme gets the id, which is unique."""
    return taxonomy.labels[label] if scheme.identifier == PROPRIETARY else code_of(taxonomy, label)


def subject_labels(subject: Subject, labels: LabelReader) -> tuple[LabelPath, ...]:
    """The code, unless the heading is all there is, or all that the taxonomy knows of an own subject."""
    headings = (
        labels.cell(subject.heading) if not subject.code or subject.scheme.identifier == PROPRIETARY else ()
    )
    if not subject.code:
        return headings
    code, taxonomy = labels.label(subject.code), labels.taxonomy
    if taxonomy and headings and not taxonomy.find(code) and all(map(taxonomy.find, headings)):
        return headings
    return (code,)


def scheme_to_read(
    surveyed: Survey[Subject], named: str | None, taxonomy: Taxonomy | None, name: str
) -> Scheme | None:
    """None while nothing but keywords has been seen."""
    if not (present := _present(surveyed)) and not named:
        return None
    if named:
        scheme = Scheme.parse(named)
        if scheme == Scheme(PROPRIETARY) and (own := _own(present)):
            scheme = (_best_known(own, surveyed, taxonomy) if taxonomy else None) or own[0]
    elif taxonomy is not None and (known := _recognised(taxonomy, present, surveyed)):
        scheme = known
    else:
        scheme = present[0]
    if others := ", ".join(str(other) for other in present if not scheme.includes(other)):
        log.info(
            "%s: subjects are read from scheme %s, and not %s. To change that, pass `scheme`.",
            name,
            scheme,
            others,
        )
    return scheme


def scheme_to_write(surveyed: Survey[Subject], named: str | None, taxonomy: Taxonomy) -> Scheme:
    """Labels go under a public scheme only if they are its codes, since the trade acts on them."""
    present = _present(surveyed)
    if not named:
        scheme = _recognised(taxonomy, present, surveyed)
        if scheme is None and _all_fit(taxonomy, THEMA) and max(map(len, taxonomy.labels)) > 1:
            raise InputError(
                f"The labels, such as {taxonomy.labels[-1]!r}, may be Thema codes, BIC codes or your own. "
                'Say which with `scheme="thema"`, bic or own.'
            )
        return scheme or DEFAULT_SCHEME
    scheme = Scheme.parse(named)
    if scheme == Scheme(PROPRIETARY):
        return _own_scheme(taxonomy, present, surveyed)
    rules_for(taxonomy, scheme.key)  # It refuses labels that are not codes of the scheme.
    return scheme


def _present(surveyed: Survey[Subject]) -> list[Scheme]:
    """The schemes of the feed: those on the most records first, and then the preferred ones."""
    uses = Counter(scheme for subjects in surveyed for scheme in {subject.scheme for subject in subjects})
    ranks = {identifier: rank for rank, identifier in enumerate(NAMES)}
    schemes = sorted(
        (scheme for scheme in uses if scheme.identifier not in KEYWORDS),
        key=lambda s: (s.identifier not in ranks, -uses[s], ranks.get(s.identifier, 0), s),
    )
    return [s for s in schemes if s != Scheme(PROPRIETARY) or len(_own(schemes)) == 1]


def _own(schemes: Sequence[Scheme]) -> list[Scheme]:
    return [scheme for scheme in schemes if scheme.identifier == PROPRIETARY]


def _recognised(taxonomy: Taxonomy, present: Sequence[Scheme], surveyed: Survey[Subject]) -> Scheme | None:
    """The scheme whose codes the taxonomy holds: the one that it knows, or else one of the feed's."""
    key = scheme_of(taxonomy)
    # Thema's own top level is beyond doubt. A mere list of such codes may be BIC's, if the feed says so.
    tops = (code_of(taxonomy, label) for label in range(taxonomy.n_top))
    if key and (remembered_scheme(taxonomy) or all(len(code) == 1 for code in tops)):
        scheme = Scheme.parse(key)
        return _own_scheme(taxonomy, present, surveyed) if scheme.identifier == PROPRIETARY else scheme
    schemes = [s for s in present if s.key not in SCHEMES or holds_codes(taxonomy, SCHEMES[s.key])]
    if (key or _all_fit(taxonomy, THEMA)) and _known_share(Scheme(BIC), surveyed, taxonomy) < MIN_BIC_SHARE:
        # Thema grew out of BIC, so many codes of one are codes of the other.
        schemes = [scheme for scheme in schemes if scheme.identifier != BIC]
    by_shape = Scheme.parse(key) if key else Scheme(BISAC) if _all_fit(taxonomy, BISAC) else None
    return _best_known(schemes, surveyed, taxonomy) or by_shape


def _own_scheme(taxonomy: Taxonomy, present: Sequence[Scheme], surveyed: Survey[Subject]) -> Scheme:
    """The feed's own scheme for these labels, or else the one that they were read under."""
    name = scheme_of(taxonomy).partition(":")[2]
    return _best_known(_own(present), surveyed, taxonomy) or (
        Scheme(PROPRIETARY, name) if name else DEFAULT_SCHEME
    )


def _best_known(schemes: Sequence[Scheme], surveyed: Survey[Subject], taxonomy: Taxonomy) -> Scheme | None:
    shares = {scheme: _known_share(scheme, surveyed, taxonomy) for scheme in schemes[:MOST_COMPARED]}
    return max(
        (scheme for scheme in shares if shares[scheme] >= MIN_KNOWN_SHARE),
        key=shares.__getitem__,
        default=None,
    )


def _known_share(scheme: Scheme, surveyed: Survey[Subject], taxonomy: Taxonomy) -> float:
    """The share of the records with subjects of this scheme that have one in the taxonomy."""
    labels, known = LabelReader(taxonomy), []
    for subjects in surveyed:
        own = [
            s for s in subjects if scheme.includes(s.scheme) and (s.code or scheme.identifier == PROPRIETARY)
        ]
        if own:
            known.append(any(taxonomy.find(path) for s in own for path in subject_labels(s, labels)))
    return sum(known) / max(len(known), 1)


def _all_fit(taxonomy: Taxonomy, identifier: str) -> bool:
    is_code = SCHEMES[Scheme(identifier).key].is_code
    return len(taxonomy) > 0 and all(is_code(code_of(taxonomy, label)) for label in range(len(taxonomy)))
