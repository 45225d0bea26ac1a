"""The `germeval` command. Its modules import the library inside their functions, so that --help is quick."""

import atexit
import gc
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from germeval.cli import (
    audit,
    check,
    crosswalk,
    cv,
    evaluate,
    explain,
    info,
    pick,
    predict,
    report,
    review,
    run,
    serve,
    study,
    sweep,
    train,
)
from germeval.cli.groups import expand_groups
from germeval.cli.terminal import print_notice, standard_streams
from germeval.errors import InputError

COMMANDS: list[Callable[..., None]] = [
    run.run,
    train.train,
    info.info,
    predict.predict,
    evaluate.evaluate,
    cv.cv,
    sweep.sweep,
    check.check,
    explain.explain,
    review.review,
    pick.pick,
    audit.audit,
    crosswalk.crosswalk,
    report.report,
    serve.serve,
    study.study,
]

app = typer.Typer(
    help="Classify texts into the labels of a taxonomy.\n\nTo try it, run: germeval run --example",
    no_args_is_help=True,
    add_completion=False,
    # Rich would double the time that --help takes.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in COMMANDS:
    app.command()(expand_groups(command))


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"germeval {version('germeval')}")
        raise typer.Exit


@app.callback()
def _common_options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit: with status 2 and a short message after a user's mistake."""
    # Imports make many lasting objects and little garbage. Collecting among them, on the way and at exit,
    # would take a fifth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # NumPy gives up the GIL at each small step, and would wait 5 ms to get it back from a reader.
    sys.setswitchinterval(0.0001)
    # An exception in place of sudden death lets unfinished outputs be removed.
    previous = {
        number: signal.signal(number, lambda number, _: sys.exit(128 + number))
        for number in (signal.SIGTERM, getattr(signal, "SIGHUP", None))
        if number and signal.getsignal(number) != signal.SIG_IGN  # As under nohup.
    }
    try:
        with standard_streams():
            app(arguments, prog_name="germeval")
    except (InputError, OSError) as error:
        print_notice(f"Error: {_describe(error)}")
        sys.exit(2)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path and its permissions."
    return str(error)
