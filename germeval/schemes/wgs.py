"""The rules of the German trade's Warengruppe: exactly one, whose first digit is the product's form."""

import re
from collections.abc import Sequence

from germeval.documents import Subjects
from germeval.schemes.base import NO_SUBJECTS, Rules, Selection

# The first digits that fit a form, the usual one first. Calendars, maps and the like keep the one given.
_DIGITS = {"bound": "1", "pocket": "2", "printed": "12", "audio": "5", "digital": "9"}


class Wgs(Rules):
    name, title = "wgs", "WGS"
    shape = re.compile(r"[1-9][0-9]{3}")
    leaves_only = is_mandatory = True

    def conflict(self, codes: Sequence[str]) -> str:
        return "WGS allows only one code" if len(codes) > 1 else ""

    def subject_of(self, code: str) -> str:
        return code[1:]

    def select(
        self,
        given: Sequence[str],
        doubted: Sequence[str] = (),
        *,
        present: Subjects = NO_SUBJECTS,
        form: str = "",
        limit: int | None = None,
    ) -> Selection:
        if present.codes:
            return Selection(list(present.codes))
        code = next(filter(self.is_assignable, (*given, *doubted)), None)
        if code is None:
            return Selection([], "WGS needs one code of four digits")
        digits = _DIGITS.get(form, code[0])
        return Selection([code if code[0] in digits else digits[0] + code[1:]])
