"""The command that estimates the delivered precision from checked audit rows."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from germeval.cli.options import AsJson
from germeval.cli.paths import check_paths
from germeval.cli.terminal import print_json, print_table
from germeval.wording import counted


def audit(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE", help="Queue files from review --audit, after an editor has checked them."),
    ],
    *,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The encoding of text files.  [default: detected]")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Estimate the precision of accepted documents from an audit."""
    check_paths(files)
    from germeval.formats import ReadOptions
    from germeval.reviewing.audit import audit

    result = audit(files, ReadOptions(encoding=encoding))
    if as_json:
        print_json(result)
        return
    keys = ("accepted", "drawn", "checked")
    rows = (
        [batch["batch"][:8], f"{batch['promised']:g}", *map(batch.get, keys)] for batch in result["by_batch"]
    )
    print_table(["Batch", "Promised", "Accepted", "Drawn", "Checked"], rows)
    print(_precision(result), _verdict(result), sep="\n")


def _precision(result: Mapping[str, Any]) -> str:
    if not result["documents"]:
        return "No audit row has been checked."
    weighted = ", with each batch weighted by its size" if len(result["by_batch"]) > 1 else ""
    return (
        f"In {counted(result['documents'], 'checked title')}, {result['right']:,} of "
        f"{counted(result['labels'], 'label')} were right.\n"
        f"The precision is {result['precision']:.1%}{weighted}. "
        f"Its 95% interval runs from {result['low']:.1%} to {result['high']:.1%}."
    )


def _verdict(result: Mapping[str, Any]) -> str:
    promise = f"the promise of {100 * result['promised']:.3g}%"
    if result["verdict"] == "falls short":
        return f"That falls short of {promise}. Train on the checked titles, or raise --precision."
    if result["verdict"] == "holds":
        return f"So {promise} holds: with 95% confidence, the precision is at most 5 points below it."
    about = int(float(f"{result['more_needed']:.2g}"))
    return f"The sample is too small to judge {promise}. Check about {counted(about, 'more title')}."
