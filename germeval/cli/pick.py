"""The command that picks the documents to label next."""

from pathlib import Path
from typing import Annotated

from typer import Option

from germeval.cli.loading import load_for_labelling
from germeval.cli.options import (
    Deciding,
    DocumentFiles,
    ExcludeFile,
    ModelFile,
    Reading,
    Refine,
    Running,
)
from germeval.cli.paths import check_paths
from germeval.cli.results import describe_model
from germeval.cli.terminal import print_notice
from germeval.wording import counted


def pick(
    model_file: ModelFile,
    files: DocumentFiles,
    *,
    n: Annotated[int, Option("-n", metavar="N", help="The number of documents to pick.")] = 50,
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            metavar="OUT",
            help="The review sheet: a .xlsx, .csv, .tsv, .jsonl or .parquet file.  "
            "[default: JSON Lines on standard output]",
        ),
    ] = None,
    exclude_file: ExcludeFile = None,
    refine: Refine = False,
    deciding: Deciding,
    reading: Reading,
    running: Running,
) -> None:
    """Write a review sheet of the best documents to label next."""
    output = None if str(output) == "-" else output
    check_paths([model_file, *files, exclude_file], output)
    from germeval.formats import check_output
    from germeval.reviewing import picking
    from germeval.reviewing.sheet import check_review_sheet, write_review_sheet

    check_review_sheet(output)
    check_output(output, files)
    runner = running.runner()
    loaded = load_for_labelling(model_file, deciding, reading, exclude_file, refine=refine)
    model, reading = loaded.model, loaded.reading
    picked = picking.pick(model, reading.documents(files, model.taxonomy), n, loaded.decision, runner)
    write_review_sheet(
        output, picked, loaded.taxonomy, sources=files, options=reading.options(model.taxonomy)
    )
    if output:
        print(
            f"Wrote {counted(len(picked), 'document')} to {output}. Correct each row's labels or set its "
            "status to ok, and then add the file to those that you train on."
        )
    print_notice(describe_model(loaded.checksum))
