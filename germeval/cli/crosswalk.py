"""The command that drafts a crosswalk from a model's labels to the codes of a scheme."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from germeval.cli.options import ModelFile, Reading, Running
from germeval.cli.paths import check_paths
from germeval.errors import InputError
from germeval.wording import counted


def crosswalk(
    model_file: ModelFile,
    files: Annotated[
        list[Path] | None,
        Argument(metavar="FILE", help="Titles with the model's labels, such as its training files."),
    ] = None,
    *,
    code_lists: Annotated[
        list[Path],
        Option(
            "--to",
            metavar="CODELIST",
            help="Thema's code list in JSON, or a table of WGS, BISAC or BIC codes and their names. "
            "May repeat.",
        ),
    ],
    output: Annotated[Path, Option("-o", "--output", metavar="FILE", help="A new .xlsx, .csv or .tsv file.")],
    reading: Reading,
    running: Running,
) -> None:
    """Draft the table for --crosswalk, with three codes per label."""
    check_paths([model_file, *(files or ()), *code_lists], output)
    from germeval.crosswalk_drafts import draft_crosswalk
    from germeval.formats import check_new_crosswalk, read_code_list, write_crosswalk
    from germeval.store import load_model

    check_new_crosswalk(output)
    model, lists = load_model(model_file), [read_code_list(path) for path in code_lists]
    if len({code_list.rules for code_list in lists}) < len(lists):
        raise InputError("--to names two code lists of one scheme. Leave one out.")
    documents = list(reading.like(model).documents(files, model.taxonomy)) if files else None
    drafts = [draft_crosswalk(model, each, running.runner(), documents=documents) for each in lists]
    write_crosswalk(output, model.taxonomy, drafts)
    print(f"Wrote {output}, with codes for {counted(len(model.taxonomy), 'label')}.")
    print("Every code in a cell is written, and the first is the main subject. Delete those that do not fit.")
