"""The command that picks the documents to label next."""

from pathlib import Path
from typing import Annotated

from typer import Option

from germeval.cli.options import (
    Deciding,
    DocumentFiles,
    ExcludeFile,
    ModelFile,
    Reading,
    Refine,
    Running,
    excluding,
)
from germeval.cli.paths import check_paths
from germeval.cli.results import describe_model
from germeval.cli.terminal import print_notice
from germeval.wording import counted


def pick(
    model_file: ModelFile,
    files: DocumentFiles,
    *,
    n: Annotated[int, Option("-n", metavar="N", help="How many documents.")] = 50,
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
    """Write a review sheet of the documents that are most worth labelling next."""
    output = None if str(output) == "-" else output
    check_paths([model_file, *files, exclude_file], output)
    from germeval.formats import check_output
    from germeval.provenance import FileChecksum
    from germeval.reviewing import picking
    from germeval.reviewing.sheet import check_review_sheet, write_review_sheet
    from germeval.store import load_model

    check_review_sheet(output)
    check_output(output, files)
    decision, runner, model = (
        deciding.decision(reading, refine=refine),
        running.runner(),
        load_model(model_file),
    )
    reading = reading.like(model)
    decision, taxonomy = (
        excluding(decision, exclude_file, model, reading),
        model.taxonomy_in(reading.language),
    )
    picked = picking.pick(model, reading.documents(files, model.taxonomy), n, decision, runner)
    taxonomy = taxonomy.excluding(decision.exclude)
    write_review_sheet(output, picked, taxonomy, sources=files, options=reading.options(model.taxonomy))
    if output:
        print(
            f"Wrote {counted(len(picked), 'document')} to {output}. Correct each row's labels or set its "
            "status to ok, and then add the file to those that you train on."
        )
    print_notice(describe_model(FileChecksum.of(model_file)))
