"""What the commands that label share about subject schemes."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from germeval.wording import counted

if TYPE_CHECKING:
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
