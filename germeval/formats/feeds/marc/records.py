"""A record as pymarc gives it, and its place in the file."""

from collections.abc import Sequence
from typing import NamedTuple

from pymarc import Record

from germeval.errors import InputError
from germeval.formats.feeds.records import Span


class Entry(NamedTuple):
    record: Record
    span: Span
    place: str


def position_for(tag: str, tags: Sequence[str]) -> int:
    """After the last field that may precede it. Exports often have local fields early, or no order at all."""
    return next((at for at in range(len(tags), 0, -1) if tags[at - 1] <= tag), 0)


def damaged(place: str, problem: object) -> InputError:
    return InputError(f"{place}: the record is damaged ({problem}). Export it again, or remove it.")
