"""The arguments and options that commands share.

A command takes a whole group by annotating a parameter with its dataclass, as in `running: Running`.
"""

from germeval.cli.options.deciding import Deciding
from germeval.cli.options.reading import Reading
from germeval.cli.options.running import THREAD_VARIABLES, Cores, Running
from germeval.cli.options.single import (
    AllScores,
    AsJson,
    DocumentFiles,
    ExcludeFile,
    ModelFile,
    Refine,
    SkipUnknown,
    Top,
    UnlabelledFiles,
)
from germeval.cli.options.training import Labels, Training

__all__ = [
    "THREAD_VARIABLES",
    "AllScores",
    "AsJson",
    "Cores",
    "Deciding",
    "DocumentFiles",
    "ExcludeFile",
    "Labels",
    "ModelFile",
    "Reading",
    "Refine",
    "Running",
    "SkipUnknown",
    "Top",
    "Training",
    "UnlabelledFiles",
]
