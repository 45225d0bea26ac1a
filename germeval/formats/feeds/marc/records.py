"""A record as pymarc gives it, or why it cannot be read."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from pymarc import Field, Record

from germeval.formats.feeds.records import Span
from germeval.places import Place


class Entry(NamedTuple):
    record: Record
    span: Span
    place: Place


class Damage(NamedTuple):
    place: Place
    problem: str


class FieldEdit(NamedTuple):
    deleted: Collection[int]
    """Positions among the record's fields."""
    added: Sequence[Field]

    def applied_to(self, fields: Sequence[Field]) -> list[Field]:
        kept = [field for at, field in enumerate(fields) if at not in self.deleted]
        for field in self.added:
            kept.insert(position_for(field.tag, [own.tag for own in kept]), field)
        return kept


def position_for(tag: str, tags: Sequence[str]) -> int:
    """After the last field that may precede it. Exports often have local fields early, or no order at all."""
    return next((at for at in range(len(tags), 0, -1) if tags[at - 1] <= tag), 0)
