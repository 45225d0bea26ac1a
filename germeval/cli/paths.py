"""Finding mistakes in a command's paths before it starts on its work."""

import os
from collections.abc import Iterable
from pathlib import Path

from germeval.errors import InputError

STANDARD_INPUT = Path("-")


def check_paths(inputs: Iterable[Path | None], *outputs: Path | None) -> None:
    """Refuse an input that is missing, and an output that cannot be written or is also an input."""
    given = [path for path in inputs if path]
    if given.count(STANDARD_INPUT) > 1:
        raise InputError("Standard input (-) is given twice, and can be read only once. Name a file.")
    sources = [path for path in given if path != STANDARD_INPUT]
    for source in sources:
        if not source.exists():
            raise InputError(f"{source}: there is no such file. Check the path.")
    for output in filter(None, outputs):
        _check_writable(output)
        if _is_input(output, sources):
            raise InputError(f"{output}: the output would overwrite an input. Choose another name.")


def check_model_output(output: Path) -> None:
    """A model may replace only another model, so that a mistyped -o cannot destroy data."""
    from germeval.store import is_model_file

    if (
        output.suffix != ".germeval"
        and output.is_file()
        and output.stat().st_size
        and not is_model_file(output)
    ):
        raise InputError(
            f"{output}: this file is not a model, and would be overwritten. Give -o a name that ends in "
            ".germeval."
        )


def nearest_folder(path: Path) -> Path:
    """The deepest part of the way to `path` that exists already."""
    return next(parent for parent in path.absolute().parents if parent.exists())


def _check_writable(output: Path) -> None:
    folder = nearest_folder(output)
    if output == STANDARD_INPUT:
        raise InputError(
            "This command's file cannot be written to standard output. Give -o the name of a file."
        )
    if output.exists() and not output.is_file():
        raise InputError(f"{output}: this is a folder or a device. Give -o the name of a file.")
    if not folder.is_dir():
        raise InputError(f"{output}: {folder} is a file, not a folder. Choose another -o.")
    if not os.access(output if output.exists() else folder, os.W_OK) or not os.access(folder, os.W_OK):
        raise InputError(f"{output}: there is no permission to write this. Choose another -o.")


def _is_input(output: Path, sources: list[Path]) -> bool:
    if not output.exists():
        return False
    from germeval.formats import FOLDER_SUFFIXES

    holder = [output.parent] if output.suffix in FOLDER_SUFFIXES else []
    return any(path.samefile(source) for source in sources for path in (output, *holder))
