"""What the commands show: results on standard output, notices and progress on standard error."""

import errno
import io
import logging
import os
import stat
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from germeval.cli.flags import with_flags

if TYPE_CHECKING:
    import rich.progress

    from germeval.compute.tasks import Progress

CONTROL_CHARACTERS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        print_notice(f"Warning: {message}" if record.levelno >= logging.WARNING else message)


def print_notice(message: str) -> None:
    """Print one of the library's messages, which may quote a user's text and name a parameter."""
    # sys.stderr is looked up each time, as a progress bar stands in for it while it shows.
    print(*map(printable, with_flags(message).split("\n")), sep="\n", file=sys.stderr)


@contextmanager
def standard_streams() -> Iterator[None]:
    """Print the library's notices, survive a locale without umlauts, and end quietly on a closed pipe."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log, notices = logging.getLogger("germeval"), _Notices()
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(notices)
    try:
        yield
    except OSError as error:
        if not _is_closed_pipe(error):
            raise
        sys.exit(1)
    finally:
        log.removeHandler(notices)
        log.setLevel(level)
        if _display.cache_info().currsize:
            _display().stop()
        try:
            sys.stdout.flush()
        except OSError as error:
            if not _is_closed_pipe(error):
                raise
            # Python flushes once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _is_closed_pipe(error: OSError) -> bool:
    """Windows reports a write to a closed pipe as EINVAL, and not as EPIPE."""
    if error.errno == errno.EINVAL and error.filename is None:
        return stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return isinstance(error, BrokenPipeError)


def printable(line: str) -> str:
    """Without the control characters by which a user's text could steer the terminal."""
    return line if line.isprintable() else line.translate(CONTROL_CHARACTERS)


def print_json(result: object) -> None:
    import orjson

    sys.stdout.flush()
    sys.stdout.buffer.write(
        orjson.dumps(result, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY) + b"\n"
    )


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], note: str = "") -> None:
    """Print aligned columns and an empty line. Text is aligned left and numbers right."""
    from rich.cells import cell_len

    body = [list(row) for row in rows]
    is_text = [all(isinstance(row[i], str) for row in body) for i in range(len(header))]
    cells = [list(header), *([_cell(value) for value in row] for row in body)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        parts = (
            cell + gap if left else gap + cell for cell, gap, left in zip(row, gaps, is_text, strict=True)
        )
        print("  ".join(parts).rstrip())
    print(f"{note}\n" if note else "")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else printable(str(value))


def progress_bars() -> "Progress | None":
    """Progress for a Runner, if there is a terminal to show it on."""
    return _track if sys.stderr.isatty() else None


def shown_labelling(labelled: Iterable[Any], progress: "Progress | None", output: object) -> Iterable[Any]:
    """With a bar, unless it would be drawn over results that go to the terminal."""
    is_shown = output or not sys.stdout.isatty()
    return progress(labelled, "Labelling", None) if progress and is_shown else labelled


def _track(results: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
    display = _display()
    task = display.add_task(description, total=total)
    display.start()
    due = 0.0
    try:
        for done, result in enumerate(results, 1):
            yield result
            # A stream yields far more results than can be drawn, and each update takes a lock.
            if total or time.monotonic() > due:
                display.update(task, completed=done)
                due = time.monotonic() + 0.05
    finally:
        display.remove_task(task)
        if not display.tasks:
            display.stop()


@cache
def _display() -> "rich.progress.Progress":
    """One display for all bars, as a fold's bars show below that of the folds."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    done = TaskProgressColumn(text_format_no_percentage="{task.completed:,}")
    columns = TextColumn("{task.description}", markup=False), BarColumn(), done
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    return Progress(*columns, TimeElapsedColumn(), console=console, transient=True, redirect_stdout=False)
