"""Which subject scheme holds the labels: by the flag, the taxonomy's codes, or the subjects in the feed."""

import logging
import re
from collections import Counter
from collections.abc import Sequence

from germeval.errors import InputError
from germeval.formats.labels import LabelReader
from germeval.formats.onix.subjects import BIC, BISAC, NAMES, OWN, THEMA, Scheme, Subject
from germeval.taxonomy import LabelPath, Taxonomy

log = logging.getLogger(__name__)

SURVEYED = 1_000
"""Records whose subjects decide the scheme."""
DEFAULT_SCHEME = Scheme(OWN, "germeval")
KEYWORDS = {"20", "B2"}

# No Thema code starts with B, E, H, I, O or Z, which tells a long list of them from BIC's or anyone's own.
_GRAMMAR = {
    THEMA: re.compile(
        r"([ACDFGJ-NP-Y]([A-Z]{0,6}|[A-Z]{2,6}[0-9]{1,2})|[1-6]([A-Z]{1,8}[0-9]?|$))(-[A-Z]{2}-[A-Z0-9]*)?"
    ),
    BISAC: re.compile(r"[A-Z]{3}[0-9]{6}"),
}
_LONG_LIST = 20


def subject_code(taxonomy: Taxonomy, label: int, scheme: Scheme) -> str:
    """A public scheme knows a concept by its notation. An own scheme gets the id, which is unique."""
    notation = taxonomy.notations[label] if taxonomy.notations and scheme.identifier != OWN else ""
    return notation or taxonomy.labels[label]


def subject_labels(subject: Subject, labels: LabelReader) -> tuple[LabelPath, ...]:
    """The code, unless the heading is all there is, or all that the taxonomy knows of an own subject."""
    headings = labels.cell(subject.heading) if not subject.code or subject.scheme.identifier == OWN else ()
    if not subject.code:
        return headings
    code, taxonomy = labels.label(subject.code), labels.taxonomy
    if taxonomy and headings and not taxonomy.find(code) and all(map(taxonomy.find, headings)):
        return headings
    return (code,)


def scheme_to_read(
    surveyed: Sequence[Sequence[Subject]], flag: str | None, taxonomy: Taxonomy | None, name: str
) -> Scheme:
    """`surveyed` holds the subjects of each of the first records that have any."""
    present = _present(surveyed)
    if flag:
        scheme = Scheme.from_flag(flag)
        if scheme == Scheme(OWN) and (own := _own(present)):
            scheme = (_best_known(own, surveyed, taxonomy) if taxonomy else None) or own[0]
    elif taxonomy is not None and (known := _recognised(taxonomy, present, surveyed)):
        scheme = known
    else:
        scheme = next(iter(present), DEFAULT_SCHEME)
    if others := ", ".join(str(other) for other in present if not scheme.includes(other)):
        log.info("%s: subjects are read from scheme %s, and not %s; --scheme chooses.", name, scheme, others)
    return scheme


def scheme_to_write(surveyed: Sequence[Sequence[Subject]], flag: str | None, taxonomy: Taxonomy) -> Scheme:
    """Labels go under a public scheme only if they are its codes, since the trade acts on them."""
    present = _present(surveyed)
    if not flag:
        scheme = _recognised(taxonomy, present, surveyed)
        if scheme is None and _fits(taxonomy, THEMA) and max(map(len, taxonomy.labels)) > 1:
            raise InputError(
                f"The labels, such as {taxonomy.labels[-1]!r}, may be Thema codes, BIC codes or your own. "
                "Say which with --scheme thema, bic or own."
            )
        return scheme or DEFAULT_SCHEME
    scheme = Scheme.from_flag(flag)
    if scheme == Scheme(OWN):
        return _best_known(_own(present), surveyed, taxonomy) or DEFAULT_SCHEME
    if scheme.identifier in _GRAMMAR and (stranger := _stranger(taxonomy, scheme.identifier)):
        raise InputError(f"The label {stranger!r} is no code of {scheme}. Write it with --scheme own.")
    return scheme


def _present(surveyed: Sequence[Sequence[Subject]]) -> list[Scheme]:
    """The schemes of the feed: those on the most records first, and then the preferred ones."""
    uses = Counter(scheme for subjects in surveyed for scheme in {subject.scheme for subject in subjects})
    ranks = {identifier: rank for rank, identifier in enumerate(NAMES)}
    schemes = sorted(
        (scheme for scheme in uses if scheme.identifier not in KEYWORDS),
        key=lambda s: (s.identifier not in ranks, -uses[s], ranks.get(s.identifier, 0), s),
    )
    return [s for s in schemes if s != Scheme(OWN) or len(_own(schemes)) == 1]


def _own(schemes: Sequence[Scheme]) -> list[Scheme]:
    return [scheme for scheme in schemes if scheme.identifier == OWN]


def _recognised(
    taxonomy: Taxonomy, present: Sequence[Scheme], surveyed: Sequence[Sequence[Subject]]
) -> Scheme | None:
    """The scheme whose codes the taxonomy holds."""
    is_like_thema = _fits(taxonomy, THEMA)
    tops = (subject_code(taxonomy, label, Scheme(THEMA)) for label in range(taxonomy.n_top))
    is_telling = is_like_thema and (len(taxonomy) >= _LONG_LIST or _children_extend_codes(taxonomy))
    if is_telling and all(len(code) == 1 for code in tops):
        return Scheme(THEMA)
    if is_like_thema and Scheme(BIC) in present and _known_share(Scheme(BIC), surveyed, taxonomy) < 0.9:
        # Thema grew out of BIC, so many codes of one are codes of the other.
        present = [scheme for scheme in present if scheme.identifier != BIC]
    if known := _best_known(present, surveyed, taxonomy):
        return known
    if is_telling:
        return Scheme(THEMA)
    return Scheme(BISAC) if _fits(taxonomy, BISAC) else None


def _children_extend_codes(taxonomy: Taxonomy) -> bool:
    codes = taxonomy.labels
    links = [
        (codes[parent], code) for code, above in zip(codes, taxonomy.parents, strict=True) for parent in above
    ]
    return bool(links) and all(code.startswith(parent) for parent, code in links)


def _best_known(
    schemes: Sequence[Scheme], surveyed: Sequence[Sequence[Subject]], taxonomy: Taxonomy
) -> Scheme | None:
    shares = {scheme: _known_share(scheme, surveyed, taxonomy) for scheme in schemes[:_LONG_LIST]}
    return max((scheme for scheme in shares if shares[scheme] >= 0.5), key=shares.__getitem__, default=None)


def _known_share(scheme: Scheme, surveyed: Sequence[Sequence[Subject]], taxonomy: Taxonomy) -> float:
    """The share of the records with subjects of this scheme that have one in the taxonomy."""
    labels, known = LabelReader(taxonomy), []
    for subjects in surveyed:
        own = [s for s in subjects if scheme.includes(s.scheme) and (s.code or scheme.identifier == OWN)]
        if own:
            known.append(any(taxonomy.find(path) for s in own for path in subject_labels(s, labels)))
    return sum(known) / max(len(known), 1)


def _stranger(taxonomy: Taxonomy, identifier: str) -> str | None:
    codes = (subject_code(taxonomy, label, Scheme(identifier)) for label in range(len(taxonomy)))
    return next((code for code in codes if not _GRAMMAR[identifier].fullmatch(code)), None)


def _fits(taxonomy: Taxonomy, identifier: str) -> bool:
    return len(taxonomy) > 0 and _stranger(taxonomy, identifier) is None
