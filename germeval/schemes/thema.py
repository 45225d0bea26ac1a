"""The rules of Thema, as the notes of its code list (version 1.6) give them."""

import re
from collections.abc import Mapping, Sequence

from germeval.schemes.base import QualifiedRules

# 5AR, 5AX and 5AZ are about reading ability and go with any subject. 5AV is for adults.
CHILD_AGE = re.compile(r"5A[B-QS-U]")
_AGE = re.compile(r"5A[B-QS-V]")
_HEADINGS = re.compile(r".|1Q|5A|5T|6[A-X]|6SX")
_NEVER_MAIN = ("FX", "FY", "YFZ")
_NEEDS = {
    "YP": (re.compile("4"), "Thema needs an educational purpose (4*) beside a YP* code"),
    "Y": (CHILD_AGE, "Thema needs an age (5A*) beside a Y* code"),
    "LN": (re.compile("1"), "Thema needs a place (1*) beside an LN* code"),
    "GBC": (re.compile("(?!GBC)[A-Y]"), "Thema needs the code of a topic beside GBC"),
    "WTK": (re.compile("2"), "Thema needs a language (2*) beside WTK"),
}
# A code of the first kind is the main subject in place of one of the second.
_PRECEDENCE = [
    (re.compile(first), re.compile(second))
    for first, second in [
        ("JNU", "YP"),
        ("JNUM", "(?!JNUM)"),
        ("YP", "(?!YP|JNU|DSYC)"),
        ("[WY]Z", "(?![WY]Z)"),
        ("YBCS", "Y[FNX]"),
        ("Y", "X"),
        ("DSYC", "Y"),
        ("V", "[JLM]"),
        ("WH", "(?!W[HZ])[A-EG-W]"),
        ("WF|WJ[FK]", "A"),
        ("D[CD]|N|QD", "DB"),
    ]
]
# The main subjects that a code of fiction allows. Comics, schoolbooks and stationery keep their own.
_FICTION_MAINS = [
    (re.compile(codes), re.compile(mains), f"Thema needs {kind} code as the main subject of fiction")
    for codes, mains, kind in [
        ("YF", "Y[FPZ]|YBCS|X|JNU|DSYC", "a YF*"),
        ("F[XY]", "[FXY]|WZ|JNU|D[BCD]|DSYC", "an F*"),
        ("F(?![XYZ])", "[FXY]|WZ|JNU|DSYC", "an F*"),
    ]
]
_FICTION, _NON_FICTION = re.compile("Y?F(?!Z$)"), re.compile("(?!D[BCD]|WZ)[A-EG-W]|Y[NRX]")
_LIKELY, _POSSIBLE = 0.5, 0.25
"""Probabilities of fiction: from the first a book counts as such, and from the second it is queued."""
_SECOND_LEVEL = {
    first + second
    for first, seconds in (
        section.split(":")
        for section in """
        A:BFGJKMTV C:BFJ D:BCDHNS F:BCDFGHJKLMNPQRSTUVWXYZ G:BLMPT J:BHKMNPW K:CFJN L:ABNWX M:BFJKNQRXZ N:HK
        P:BDGHNS Q:DR R:BGNP S:CFHKMPRTVXZ T:BCDGHJNQRTV U:BDFGKLMNPQRTXY V:FSX W:BCDFGHJKMNQTZ X:AQRY
        Y:BDFNPRXZ 1:ADFHKMQZ 2:ABCFGHJPSTVZ 3:ABCKMP 4:CGLTZ 5:AHJLPTXY 6:ABCDEFGHJKLMNPQRSTUVWX
        """.split()  # noqa: SIM905 (a table)
    )
    for second in ("", *seconds)
}


class Thema(QualifiedRules):
    name, title = "thema", "Thema"
    general = ("FB", "YFB")
    shape = re.compile(
        r"([ACDFGJ-NP-Y]([A-Z]{0,3}|[A-Z]{2,3}[0-9]{1,2})|[1-6]([A-Z]{1,8}[0-9]?|$))(-[A-Z]{2}-[A-Z0-9]*)?"
    )

    def is_known(self, text: str) -> bool:
        """Whether it starts as a real code does. Few codes of any other scheme do."""
        return text[:2] in _SECOND_LEVEL and self.is_code(text)

    def is_assignable(self, code: str) -> bool:
        return self.is_code(code) and not _HEADINGS.fullmatch(code)

    def may_be_main(self, code: str) -> bool:
        return super().may_be_main(code) and not code.startswith(_NEVER_MAIN)

    def allowed_mains(self, codes: Sequence[str]) -> list[str]:
        mains = super().allowed_mains(codes)
        mains = [code for code in mains if not self.conflict([code, *(c for c in codes if c != code)])]
        for first, second in _PRECEDENCE:
            if any(map(first.match, mains)):
                mains = [code for code in mains if not second.match(code)]
        return mains

    def conflict(self, codes: Sequence[str]) -> str:
        main, sections = codes[0], {code[0] for code in codes}
        # A light novel's note lets a publisher make it the main subject.
        if main != "FYS" and (breach := super().conflict(codes)):
            return breach
        for fiction, mains, rule in _FICTION_MAINS:
            if not mains.match(main) and any(map(fiction.match, codes)):
                return rule
        ages = [code for code in codes if _AGE.match(code)] if "5" in sections else []
        if len(ages) > 1:
            return "Thema allows only one age (5A*)"
        if "Y" not in sections:
            is_stray = any(map(CHILD_AGE.match, ages)) and "X" not in sections
            return "Thema allows a child's age (5A*) only beside a Y* or X* code" if is_stray else ""
        if not all(_allows_children(main, code) for code in codes if code[0] == "Y"):
            return "Thema allows a Y* code only where the main subject is one too"
        if "5AV" in ages:
            return "Thema does not allow 5AV beside a Y* code"
        if "X" in sections and any("A" <= section <= "W" for section in sections):
            return "Thema allows an X* code beside codes for children or for adults, and not both"
        return ""

    def needs(self, code: str) -> tuple[re.Pattern[str], str] | None:
        return next((need for start, need in _NEEDS.items() if code.startswith(start)), None)

    def main_candidates(self, given: Sequence[str], usable: Sequence[str]) -> Sequence[str]:
        """The best code says what kind of book it is, even one such as F or FXD that cannot be the main."""
        sections = [code[0] for code in given if code[:1].isalpha() and self.is_code(code)]
        if not sections and any(map(CHILD_AGE.match, given)):
            sections = ["Y"]
        if not sections:
            return usable
        near = (code for code in usable if code[0] in sections)
        # A topic may have the best score, but it never leads a code of fiction.
        fiction = "YF" if sections[0] == "Y" else "F"
        best = next((code for code in given if code[0] == sections[0]), "")
        is_overruled = any(self.conflict([best, code]) for code in given if code.startswith(fiction))
        lead = fiction if is_overruled else sections[0]
        return sorted(near, key=lambda code: (not code.startswith(lead), code[0] != sections[0]))

    def doubtful(self, scores: Mapping[str, float]) -> list[str]:
        fiction = [code for code in scores if _FICTION.match(code)]
        if not fiction or max(map(scores.__getitem__, fiction)) >= _LIKELY:
            return []
        return fiction if any(_NON_FICTION.match(c) for c, p in scores.items() if p >= _LIKELY) else []

    def is_in_doubt(self, main: str, scores: Mapping[str, float]) -> bool:
        possible = (code for code, probability in scores.items() if probability >= _POSSIBLE)
        return bool(_NON_FICTION.match(main)) and any(map(_FICTION.match, possible))


def _allows_children(main: str, code: str) -> bool:
    """Comics, and books about teaching or about children's books, may carry a code for children."""
    if main[0] == "X":
        return not code.startswith(_NEVER_MAIN)
    return main.startswith(("Y", "DSYC")) or (main.startswith("JNU") and code.startswith("YP"))
