"""Arguments and single options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file from train or run.")]
DocumentFiles = Annotated[
    list[Path],
    Argument(metavar="FILE", help="Files of documents, in any supported format. Use - for standard input."),
]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
AllScores = Annotated[
    bool, Option("--all-scores", help="Include the score of every label (JSON Lines output only).")
]
Top = Annotated[
    int | None,
    Option(
        metavar="K",
        help="Include the scores of the K most probable labels, besides those of the assigned labels (JSON "
        "Lines output only).",
    ),
]
ExcludeFile = Annotated[
    Path | None,
    Option(
        "--exclude",
        metavar="FILE",
        help="A list of labels that must never be assigned, one per line. Their descendants can still be "
        "assigned.",
    ),
]
Refine = Annotated[
    bool,
    Option(
        "--refine",
        help="Keep each document's existing labels, and let the model choose narrower labels below them.",
    ),
]
UnlabelledFiles = Annotated[
    list[Path] | None,
    Option(
        "--unlabelled",
        metavar="FILE",
        help="Unlabelled documents that training also learns from. Any labels in the file are ignored. Can "
        "be repeated.",
    ),
]
SkipUnknown = Annotated[
    bool,
    Option("--skip-unknown-labels", help="Ignore labels that are not in the taxonomy, instead of stopping."),
]
