"""The rules of the book trade's subject schemes, and which of them a taxonomy's labels are codes of."""

import re

import numpy as np

from germeval.errors import InputError
from germeval.schemes.base import QualifiedRules, Rules, Selection
from germeval.schemes.names import scheme_key
from germeval.schemes.thema import Thema
from germeval.schemes.wgs import Wgs
from germeval.taxonomy import Taxonomy

__all__ = [
    "OWN",
    "SCHEMES",
    "Rules",
    "Selection",
    "code_of",
    "holds_codes",
    "remembered_scheme",
    "rules_for",
    "scheme_key",
    "scheme_of",
]

SAMPLE = 200
"""Labels that a taxonomy is judged by. Every batch asks, so a large taxonomy must cost no more."""


class Bic(QualifiedRules):
    name, title = "bic", "BIC"
    general = ("FA", "YFB")
    shape = re.compile(r"[A-Y][A-Z]{0,4}[0-9]?|[1-5][A-Z]{0,7}")

    def is_assignable(self, code: str) -> bool:
        return self.is_code(code) and not code.isdigit()


class Bisac(Rules):
    name, title = "bisac", "BISAC"
    general = ("FIC000000", "JUV000000")
    shape = re.compile(r"[A-Z]{3}[0-9]{6}")


OWN, THEMA = Rules(), Thema()
SCHEMES = {rules.name: rules for rules in (THEMA, Wgs(), Bisac(), Bic())}


def code_of(taxonomy: Taxonomy, label: int) -> str:
    """A public scheme knows a concept by its notation, where it has one besides its id."""
    return (taxonomy.notations and taxonomy.notations[label]) or taxonomy.labels[label]


def remembered_scheme(taxonomy: Taxonomy) -> str:
    """The scheme that the labels were read under, or "". A feed's headings are no codes of its scheme."""
    scheme = taxonomy.scheme
    return scheme if scheme not in SCHEMES or holds_codes(taxonomy, SCHEMES[scheme]) else ""


def scheme_of(taxonomy: Taxonomy) -> str:
    """The remembered scheme, or else the one that the codes show, or ""."""
    return remembered_scheme(taxonomy) or (THEMA.name if _is_thema(taxonomy) else "")


def rules_for(taxonomy: Taxonomy, scheme: str | None = None) -> Rules:
    """The rules of the named scheme, or else of the taxonomy's."""
    rules = SCHEMES.get(scheme_key(scheme) or scheme_of(taxonomy), OWN)
    if scheme and rules is not OWN and not holds_codes(taxonomy, rules):
        stranger = next(label for label in taxonomy.labels if not rules.is_code(label))
        raise InputError(
            f"The label {stranger!r} is not a code of {rules.title}. Leave out `scheme`, and turn the "
            "labels into codes with `crosswalk`."
        )
    return rules


def holds_codes(taxonomy: Taxonomy, rules: Rules) -> bool:
    """Whether most labels have the shape of its codes. Headings above them, and strays, need not."""
    sample = np.array(_sample(taxonomy), int)
    leaves = sample[~np.isin(sample, taxonomy.parent_matrix.indices)].tolist()
    return 2 * sum(rules.is_code(code_of(taxonomy, label)) for label in leaves) > len(leaves)


def _sample(taxonomy: Taxonomy) -> range:
    """It starts at the last label, which is a leaf."""
    return range(len(taxonomy) - 1, -1, -1 - len(taxonomy) // SAMPLE)


def _is_thema(taxonomy: Taxonomy) -> bool:
    """Nearly all codes must be Thema's, as a sheet may hold a slip, and too many for it to be chance."""
    sample, codes = _sample(taxonomy), []
    for seen, label in enumerate(sample, 1):
        if THEMA.is_known(code := code_of(taxonomy, label)):
            codes.append(code)
        elif 20 * (seen - len(codes)) > len(sample):
            return False
    starts = {code[:2] for code in codes if len(code) > 1}
    has_both_kinds = len({start[0].isdigit() for start in starts}) == 2
    is_nested = not taxonomy.is_flat and len(starts) > 1
    return len(starts) >= 4 or has_both_kinds or is_nested
