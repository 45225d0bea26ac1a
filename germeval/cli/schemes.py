"""What the commands that label share about subject schemes."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from germeval.errors import InputError
from germeval.wording import commonest, counted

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
        help="A table that maps each label to Thema, WGS, BISAC or BIC codes. The codes are added to the "
        "output.",
    ),
]

CodeLists = Annotated[
    list[Path] | None,
    Option(
        "--code-list",
        metavar="FILE",
        help="A scheme's official code list, against which the crosswalk is checked. Can be repeated.",
    ),
]


def load_crosswalk(
    path: Path | None, taxonomy: "Taxonomy", code_lists: list[Path] | None
) -> "Crosswalk | None":
    if path is None:
        if code_lists:
            raise InputError("--code-list checks the codes of a crosswalk. Add --crosswalk.")
        return None
    from germeval.formats import read_crosswalk

    return read_crosswalk(path, taxonomy, code_lists or ())


def warn_of_other_genres(
    labelled: "Iterable[tuple[Document, Prediction]]", taxonomy: "Taxonomy"
) -> "Iterator[tuple[Document, Prediction]]":
    n_titles = 0
    for document, prediction in labelled:
        own = {taxonomy.labels[label] for path in document.labels for label in taxonomy.find(path)}
        n_titles += not own.issubset(prediction.labels)
        yield document, prediction
    if n_titles:
        log.warning(
            "%s labels in the file that the model did not predict. The codes follow the predicted labels. "
            "To get codes for the file's own labels, add --refine --threshold 1.",
            counted(n_titles, "title has", "titles have"),
        )


def warn_of_breaches(
    labelled: "Iterable[tuple[Document, Prediction]]",
) -> "Iterator[tuple[Document, Prediction]]":
    breaches: Counter[str] = Counter()
    for pair in labelled:
        if breach := pair[1].breach:
            breaches[breach] += 1
        yield pair
    for breach, n in commonest(breaches):
        log.warning("%s an editor, because %s.", counted(n, "title needs", "titles need"), breach)
