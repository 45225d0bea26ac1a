"""Arguments and single options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model that train or run wrote.")]
DocumentFiles = Annotated[
    list[Path], Argument(metavar="FILE", help="Documents, in any mix of formats. - is standard input.")
]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
AllScores = Annotated[bool, Option("--all-scores", help="Write every label's probability, in JSON Lines.")]
Top = Annotated[
    int | None,
    Option(
        metavar="K", help="Write the scores of the K most probable labels and of those given, in JSON Lines."
    ),
]
ExcludeFile = Annotated[
    Path | None,
    Option(
        "--exclude", metavar="FILE", help="Labels, one a line, that are never written. Those below them are."
    ),
]
Refine = Annotated[
    bool,
    Option("--refine", help="The labels in the file stand, and the model chooses among those below them."),
]
UnlabelledFiles = Annotated[
    list[Path] | None,
    Option("--unlabelled", metavar="FILE", help="Documents to learn from without their labels. May repeat."),
]
SkipUnknown = Annotated[
    bool, Option("--skip-unknown-labels", help="Skip and count labels that are not in the taxonomy.")
]
