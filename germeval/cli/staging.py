"""Replacing the outputs of an earlier run: all of them, or none."""

import secrets
import shutil
import signal
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from germeval.cli.paths import nearest_folder
from germeval.errors import InputError


@contextmanager
def all_or_nothing(folder: Path, model: str, others: Sequence[str]) -> Iterator[Path]:
    """A staging folder. If the block succeeds, its files replace those of these names in `folder`."""
    # Not a TemporaryDirectory: on Windows, files that are moved out of one stay private to their owner.
    staging = nearest_folder(folder / model) / f".germeval-{secrets.token_hex(4)}"
    staging.mkdir()
    try:
        yield staging
        with _uninterrupted():  # An interruption would leave one run's model beside another's answer.
            _move_in(staging, folder, model, others)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _move_in(staging: Path, folder: Path, model: str, others: Sequence[str]) -> None:
    from germeval.store import back_up_model, titles_path

    folder.mkdir(parents=True, exist_ok=True)
    # Windows cannot move a file that is open in another program, so the earlier files make way first.
    with ExitStack() as undo:
        try:
            for earlier in filter(Path.exists, (folder / name for name in others)):
                set_aside = earlier.rename(staging / f"{earlier.name}.earlier")
                undo.callback(set_aside.rename, earlier)
            back_up_model(folder / model)
        except PermissionError as error:
            raise InputError(
                f"{error.filename}: cannot be replaced ({error.strerror}). Close it in other programs, and "
                "run the command again."
            ) from None
        undo.pop_all()
    for name in (model, str(titles_path(model)), *others):
        if (staging / name).exists():
            (staging / name).replace(folder / name)
        else:
            (folder / name).unlink(missing_ok=True)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
