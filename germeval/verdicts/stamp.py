"""The cell in which a row of a review says how it was written, so that an edit can be told from a copy."""

from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from germeval.errors import InputError
from germeval.verdicts.verdict import Codes, Verdict

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_BLANK_TEXT = "{}"


@dataclass(frozen=True)
class Stamp:
    verdict: Verdict | None = None
    """The one that the row shows. An unchecked row whose title had verdicts holds a withdrawn one."""
    main: str = ""
    """The cell of that verdict's main subject."""
    codes: Codes | None = field(default_factory=dict)
    """The cells of the trade codes. None where the page writes the record, and so they are not known."""
    notes: dict[str, str] = field(default_factory=dict)
    has_foreign_labels: bool = False
    """Whether the user's own columns give the row only labels that the model does not have."""

    @property
    def standing(self) -> Verdict | None:
        return self.verdict if self.verdict and not self.verdict.is_withdrawn else None

    def text(self) -> str:
        return _BLANK_TEXT if self == _BLANK else _adapter().dump_json(self, exclude_defaults=True).decode()


_BLANK = Stamp()


def read_stamp(text: str, place: str) -> Stamp:
    try:
        return _BLANK if text == _BLANK_TEXT else _adapter().validate_json(text)
    except ValueError:
        raise InputError(
            f"{place}: the row's review_stamp was changed. Restore it, or clear the cell."
        ) from None


@cache
def _adapter() -> "TypeAdapter[Stamp]":
    from pydantic import TypeAdapter

    return TypeAdapter(Stamp)
