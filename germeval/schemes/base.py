"""What all subject schemes share: choosing a valid set of codes from the codes that a title was given."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from germeval.documents import Subjects
from germeval.errors import InputError

NO_SUBJECTS = Subjects()


class Selection(NamedTuple):
    codes: list[str]
    """The main subject first. They include those that the record had."""
    breach: str = ""
    """The rule that they still break, for want of a code that fits."""


class Rules:
    """A scheme that asks only for one main subject, such as a publisher's own. Subclasses add rules."""

    name = "own"
    title = "your own scheme"
    shape = re.compile(r".+", re.DOTALL)
    leaves_only = False
    """Whether a code with narrower ones below it gives way to these."""
    is_mandatory = False
    """Whether a title gets its best code even if the model doubts them all."""
    general: tuple[str, ...] = ()
    """The codes for fiction of no particular genre, whose names share no word with such a shelf's."""

    def is_code(self, text: str) -> bool:
        return self.shape.fullmatch(text) is not None

    def parse(self, cell: str, place: str) -> list[str]:
        """The codes that somebody typed into a cell."""
        # pandas writes 1121.0 in a column that has gaps.
        codes = [code.removesuffix(".0") for code in re.split(r"[;,|\s]+", cell) if code]
        for code in codes:
            if not self.is_code(code.upper()):
                raise InputError(
                    f"{place}: {code!r} is not a code of {self.title}. Give only codes, separated by ;."
                )
            if not self.is_assignable(code.upper()):
                raise InputError(f"{place}: {code} is only a heading in {self.title}. Give a code below it.")
        return [code.upper() for code in codes]

    def is_assignable(self, code: str) -> bool:
        return self.is_code(code)

    def is_qualifier(self, code: str) -> bool:
        return False

    def may_be_main(self, code: str) -> bool:
        return not self.is_qualifier(code)

    def implies(self, code: str, other: str) -> bool:
        """Whether `other` is broader than `code`, and so adds nothing beside it."""
        return False

    def allowed_mains(self, codes: Sequence[str]) -> list[str]:
        """Those of a title's codes that may be its main subject, in their order."""
        return [code for code in codes if self.may_be_main(code)]

    def conflict(self, codes: Sequence[str]) -> str:
        """The rule against having these codes together, of which the first is the main subject, or ""."""
        return ""

    def needs(self, code: str) -> tuple[re.Pattern[str], str] | None:
        """The qualifiers of which one must stand beside this code, and the rule that says so."""
        return None

    def main_candidates(self, given: Sequence[str], usable: Sequence[str]) -> Sequence[str]:
        """Which of the `usable` codes to try as the main subject, for a title that was `given` these."""
        return usable

    def doubtful(self, scores: Mapping[str, float]) -> list[str]:
        """The codes that would make it another kind of book, and are not probable enough for that."""
        return []

    def is_in_doubt(self, main: str, scores: Mapping[str, float]) -> bool:
        """Whether it may well be another kind of book than this main subject says."""
        return False

    def subject_of(self, code: str) -> str:
        """Equal for codes that differ only in the product's form."""
        return code

    def select(
        self,
        given: Sequence[str],
        doubted: Sequence[str] = (),
        *,
        present: Subjects = NO_SUBJECTS,
        form: str = "",
        limit: int | None = None,
    ) -> Selection:
        """The codes that the rules allow. `given` and `doubted` run from the best to the worst.

        A doubted code is taken only where a rule needs it. The `present` subjects of a record all stay.
        A qualifier that the main subject needs may go beyond the `limit`.
        """
        kept = [code for code in present.codes if self.is_assignable(code)]
        wanted = self._most_specific([*filter(self.is_assignable, given), *kept])
        usable = [*wanted, *filter(self.is_assignable, doubted)]
        main = present.main or self._first_main(given, usable, kept)
        if not main:
            return Selection(kept, self.no_main)
        codes = list(dict.fromkeys([main, *kept]))
        if breach := self.conflict(codes):
            return Selection(codes, breach)
        for code in tuple(codes):
            breach = self._supply(code, codes, usable) or breach
        for code in wanted:
            more = [*codes, code]
            if code in codes or self.conflict(more) or self._supply(code, more, usable) not in ("", breach):
                continue
            if limit is None or len(more) <= limit:
                codes = more
        if not present.main:
            codes.sort(key=self.allowed_mains(codes)[0].__ne__)
        return Selection(codes, breach)

    def check(self, codes: Sequence[str]) -> Selection:
        """The same codes with the main subject first, and the rule that they break, if any."""
        mains = self.allowed_mains(codes) or [code for code in codes if self.may_be_main(code)]
        ordered = list(dict.fromkeys([*mains[:1], *codes]))
        if stray := next((code for code in codes if not self.is_assignable(code)), None):
            return Selection(ordered, f"{self.title} does not let a title have {stray}")
        if not mains:
            return Selection(ordered, self.no_main)
        unmet = (self._supply(code, ordered, ()) for code in codes)
        return Selection(ordered, self.conflict(ordered) or next(filter(None, unmet), ""))

    @property
    def no_main(self) -> str:
        return f"{self.title} needs a code that can be the main subject"

    def _most_specific(self, codes: Sequence[str]) -> list[str]:
        """Each code is replaced, in its place, by the first of the narrowest codes that imply it."""
        narrowest = [code for code in codes if not any(self.implies(other, code) for other in codes)]
        replaced = (next(n for n in narrowest if n == code or self.implies(n, code)) for code in codes)
        return list(dict.fromkeys(replaced))

    def _first_main(self, given: Sequence[str], usable: Sequence[str], kept: Sequence[str]) -> str:
        """The best code that can be the main subject beside those that the record has."""
        for code in (*self.main_candidates(given, usable), *kept):
            codes = list(dict.fromkeys([code, *kept]))
            if self.may_be_main(code) and not self.conflict(codes):
                return code
        # The record breaks a rule whatever is added, and the caller finds out which.
        return next(filter(self.may_be_main, usable), "") if kept else ""

    def _supply(self, code: str, codes: list[str], usable: Sequence[str]) -> str:
        """Add the best qualifier that `code` needs to `codes`, or name the rule if none fits."""
        if (need := self.needs(code)) is None:
            return ""
        kind, rule = need
        if not any(map(kind.match, codes)):
            fitting = (other for other in usable if kind.match(other) and not self.conflict([*codes, other]))
            if (qualifier := next(fitting, None)) is None:
                return rule
            codes.append(qualifier)
        return ""


class QualifiedRules(Rules):
    """A scheme in which a code extends its parent's, and a code that starts with a digit is a qualifier."""

    def is_qualifier(self, code: str) -> bool:
        return code[0].isdigit()

    def implies(self, code: str, other: str) -> bool:
        return code != other and code.startswith(other)

    def conflict(self, codes: Sequence[str]) -> str:
        return "" if self.may_be_main(codes[0]) else f"{codes[0]} cannot be the main subject in {self.title}"
