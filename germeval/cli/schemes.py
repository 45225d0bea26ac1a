"""What the commands that label share about subject schemes."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from germeval.cli.options import Deciding, Reading
from germeval.errors import InputError
from germeval.wording import counted

if TYPE_CHECKING:
    from germeval.decision import Decision
    from germeval.documents import Document, Prediction
    from germeval.schemes.crosswalk import Crosswalk
    from germeval.taxonomy import Taxonomy

log = logging.getLogger(__name__)

CrosswalkFile = Annotated[
    Path | None,
    Option(
        "--crosswalk",
        metavar="FILE",
        help="A table with the Thema, WGS, BISAC or BIC codes of each label, which are then written too.",
    ),
]


def decision_under_scheme(deciding: Deciding, reading: Reading, files: Sequence[Path] = ()) -> "Decision":
    """--scheme says where a feed has the labels, and so whose rules they obey."""
    if not reading.scheme:
        return deciding.decision()
    from germeval.formats.feeds.onix.subjects import Scheme
    from germeval.formats.registry import format_of
    from germeval.schemes import OWN, SCHEMES

    try:
        key = Scheme.parse(reading.scheme).key
    except InputError:
        # Any word may name a vocabulary of MARC, which a pipe may hold too.
        if {"marc", None}.isdisjoint(map(format_of, files)):
            raise
        key = OWN.name
    return replace(deciding.decision(), scheme=SCHEMES.get(key, OWN).name)


def load_crosswalk(path: Path | None, taxonomy: "Taxonomy") -> "Crosswalk | None":
    if path is None:
        return None
    from germeval.formats.crosswalks import read_crosswalk

    return read_crosswalk(path, taxonomy)


def warn_of_breaches(
    labelled: "Iterable[tuple[Document, Prediction]]",
) -> "Iterator[tuple[Document, Prediction]]":
    breaches: Counter[str] = Counter()
    for pair in labelled:
        if breach := pair[1].breach:
            breaches[breach] += 1
        yield pair
    for breach, n in breaches.most_common(10):
        log.warning("%s an editor, as %s.", counted(n, "title needs", "titles need"), breach)
