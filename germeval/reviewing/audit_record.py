"""What an audit row says about itself, so that `audit` needs neither the model nor the batch."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import chain, count, islice
from typing import Annotated, TypeAlias

from pydantic import BaseModel, Field, ValidationError

from germeval.errors import InputError
from germeval.formats import split_name_and_id
from germeval.taxonomy import PATH_SEPARATOR, LabelPath, Taxonomy

AUDIT, AUDIT_BATCH = "audit", "audit_batch"
"""The columns of an audit row: "yes", and its record."""
DIGEST_SIZE = 4
MOST_SPELLINGS, MOST_LOOKALIKES = 2000, 400
"""In one record, so that it fits into a spreadsheet's cell. The deepest labels are the ones left out."""


Digests: TypeAlias = Annotated[str, Field(pattern=r"^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?$")]
"""Short hashes of spellings, end to end, in Base64."""


class AuditRecord(BaseModel, frozen=True, defer_build=True):
    batch: str
    """Equal for all samples from the same accepted titles."""
    accepted: Annotated[int, Field(gt=0)]
    promised: Annotated[float, Field(gt=0, le=1)]
    title: str
    """Equal wherever the same title was delivered with the same labels."""
    labels: Annotated[list[Digests], Field(min_length=1)]
    """For each delivered label, the ways to type it or one of its descendants."""
    lookalikes: Digests = ""
    """Names that have one of those between commas, and so are not a list of labels."""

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
        whole_names, given = set(_unpacked(self.lookalikes)), set[bytes]()
        for path in editors:
            given.update(map(_digest, _spellings_along(path)))
            if len(path) == 1 and _digest(path[0]) not in whole_names:
                given.update(_digest(split_name_and_id(piece.strip())[1]) for piece in path[0].split(","))
        return sum(not given.isdisjoint(_unpacked(digests)) for digests in self.labels)


class Spellings:
    """The ways in which an editor may type the labels of a taxonomy."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self._taxonomy, self._below = taxonomy, taxonomy.lineage.T.tocsr()
        self._names = [[name] for name in taxonomy.names]
        for name, label in (*zip(taxonomy.notations, count()), *taxonomy.aliases):
            self._names[label] += [name] if name else []
        self._holding: dict[bytes, list[str]] = {}
        """The names with commas, by each of their pieces."""
        for name, label in ((name, at) for at, names in enumerate(self._names) for name in names):
            for piece in name.split(",") if "," in name else ():
                self._holding.setdefault(_digest(piece), []).extend(
                    (name, f"{name} [{taxonomy.labels[label]}]")
                )

    def of(self, delivered: Sequence[int]) -> tuple[list[str], str]:
        """The `labels` and the `lookalikes` of a record."""
        most = MOST_SPELLINGS // len(delivered)
        confirming = [list(map(_digest, islice(self._at_or_below(label), most))) for label in delivered]
        lookalikes = (name for digest in chain(*confirming) for name in self._holding.get(digest, ()))
        return list(map(_packed, confirming)), _packed(map(_digest, islice(lookalikes, MOST_LOOKALIKES)))

    def _at_or_below(self, top: int) -> Iterator[str]:
        """A name that a label elsewhere has too counts only after its parent's."""
        taxonomy, labels = self._taxonomy, self._below[[top]].indices.tolist()
        inside = set(labels)
        for label in sorted(labels):
            yield taxonomy.labels[label]
            for name in self._names[label]:
                if inside.issuperset(taxonomy.find((name,))):
                    yield name
                else:
                    yield from (
                        f"{taxonomy.names[at]}{PATH_SEPARATOR}{name}" for at in taxonomy.parents[label]
                    )


def _spellings_along(path: LabelPath) -> Iterator[str]:
    """Of a label and of the ancestors that it names: each run of its steps, and an id in brackets."""
    for end in range(1, len(path) + 1):
        yield from (PATH_SEPARATOR.join(path[start:end]) for start in range(end))
    yield split_name_and_id(PATH_SEPARATOR.join(path))[1]


def _digest(spelling: str) -> bytes:
    folded = " ".join(spelling.casefold().split())
    return blake2b(folded.encode(errors="replace"), digest_size=DIGEST_SIZE).digest()


def _packed(digests: Iterable[bytes]) -> str:
    return b64encode(b"".join(dict.fromkeys(digests))).decode()


def _unpacked(digests: str) -> Iterator[bytes]:
    packed = b64decode(digests)
    return (packed[start : start + DIGEST_SIZE] for start in range(0, len(packed), DIGEST_SIZE))
