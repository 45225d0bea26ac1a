"""What an audit row says about itself, so that `audit` needs neither the model nor the batch."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import islice
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from germeval.errors import InputError
from germeval.formats import split_name_and_id
from germeval.taxonomy import PATH_SEPARATOR, LabelPath, Taxonomy

AUDIT, AUDIT_BATCH = "audit", "audit_batch"
"""The columns of an audit row: "yes", and its record."""
DIGEST_SIZE = 4
MOST_SPELLINGS = 4000
"""In one record, so that it fits into a spreadsheet's cell. The deepest labels are the ones left out."""


class AuditRecord(BaseModel, frozen=True, defer_build=True):
    batch: str
    """Equal for all samples from the same accepted titles."""
    accepted: Annotated[int, Field(gt=0)]
    promised: Annotated[float, Field(gt=0, le=1)]
    title: str
    """Equal wherever the same title was delivered with the same labels."""
    labels: Annotated[list[Annotated[str, Field(pattern=r"^[A-Za-z0-9+/]+={0,2}$")]], Field(min_length=1)]
    """For each delivered label, what `confirming` gives."""

    @classmethod
    def parse(cls, cell: str, place: str) -> "AuditRecord":
        try:
            return cls.model_validate_json(cell)
        except ValidationError:
            raise InputError(
                f"{place}: the column {AUDIT_BATCH} was changed or deleted. Copy it back from the queue that "
                "review wrote."
            ) from None

    def count_right(self, editors: Iterable[LabelPath]) -> int:
        """A delivered label is right if the editor gave it, or a label below it."""
        given = {_digest(spelling) for path in editors for spelling in _spellings_along(path)}
        return sum(not given.isdisjoint(_unpacked(digests)) for digests in self.labels)


def confirming(labels: Sequence[int], taxonomy: Taxonomy) -> list[str]:
    """For each label, short hashes of all the ways to type it or one of its descendants."""
    found = []
    for label in labels:
        below = taxonomy.lineage[:, [label]].nonzero()[0].tolist()
        spellings = islice(_spellings_of(below, taxonomy), MOST_SPELLINGS // len(labels))
        found.append(b64encode(b"".join(dict.fromkeys(map(_digest, spellings)))).decode())
    return found


def _spellings_of(labels: list[int], taxonomy: Taxonomy) -> Iterator[str]:
    """A name that a label elsewhere has too counts only after its parent's."""
    inside = set(labels)
    aliases: dict[int, list[str]] = {}
    for alias, label in taxonomy.aliases:
        if label in inside:
            aliases.setdefault(label, []).append(alias)
    for label in labels:
        yield taxonomy.labels[label]
        notation = taxonomy.notations[label] if taxonomy.notations else ""
        for name in filter(None, (taxonomy.names[label], notation, *aliases.get(label, ()))):
            if inside.issuperset(taxonomy.find((name,))):
                yield name
            else:
                yield from (f"{taxonomy.names[at]}{PATH_SEPARATOR}{name}" for at in taxonomy.parents[label])


def _spellings_along(path: LabelPath) -> Iterator[str]:
    """Of a label and of the ancestors that it names: each run of its steps, and an id in brackets."""
    for end in range(1, len(path) + 1):
        yield from (PATH_SEPARATOR.join(path[start:end]) for start in range(end))
    yield split_name_and_id(PATH_SEPARATOR.join(path))[1]


def _digest(spelling: str) -> bytes:
    folded = " ".join(spelling.casefold().split())
    return blake2b(folded.encode(errors="replace"), digest_size=DIGEST_SIZE).digest()


def _unpacked(digests: str) -> Iterator[bytes]:
    packed = b64decode(digests)
    return (packed[start : start + DIGEST_SIZE] for start in range(0, len(packed), DIGEST_SIZE))
