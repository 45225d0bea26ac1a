"""The command that describes a model."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from typer import Option

from germeval.cli.options import AsJson, ModelFile
from germeval.cli.paths import check_paths
from germeval.cli.results import SCORES, SHOWN_LABELS, AllLabels, model_summary
from germeval.cli.terminal import print_json, print_table, printable
from germeval.wording import counted

HELD_OUT = {"random": "At random", "newest": "The newest"}


def info(
    model_file: ModelFile,
    *,
    precision: Annotated[
        list[float] | None,
        Option(
            metavar="P",
            help="Show how much review --precision P would accept. Can be repeated.  [default: 0.9 and 0.8]",
        ),
    ] = None,
    all_labels: AllLabels = False,
    as_json: AsJson = False,
) -> None:
    """Show a model's training data, settings and held-out scores."""
    check_paths([model_file])
    from germeval.evaluation.summary import summarise
    from germeval.provenance import FileChecksum
    from germeval.reviewing.cutoff import PRECISIONS
    from germeval.store import load_model

    summary = summarise(load_model(model_file), precision or PRECISIONS)
    summary = model_summary(FileChecksum.of(model_file)) | summary
    if as_json:
        print_json(summary)
        return
    if labels := summary["by_label"]:
        shown = labels if all_labels else labels[:SHOWN_LABELS]
        n_more = len(labels) - len(shown)
        note = f"--all-labels lists {n_more:,} more." if n_more else ""
        rows = ([label["documents"], label["level"], label["name"]] for label in shown)
        print_table(["Documents", "Level", "Label"], rows, note)
    print(*(printable(f"{heading:<11}{text}") for heading, text in _facts(summary)), "", sep="\n")
    _print_held_out({HELD_OUT[key]: scores for key, scores in summary["held_out"].items() if scores})


def _facts(summary: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Model", _file(summary["model"])
    if summary["trained_on"]:
        yield "Trained", f"on {summary['trained_on']}, by germeval {summary['release']}"
    else:
        yield "Trained", "by an earlier release, which recorded less"
    for number, file in enumerate(summary["training_files"]):
        yield "" if number else "From", _file(file)
    if summary["unlabelled_documents"]:
        yield "Unlabelled", counted(summary["unlabelled_documents"], "document")
    if summary["training_documents"]:
        kinds = {
            "checked_documents": "checked by an editor",
            "documents_with_main_subject": "with a main subject",
        }
        parts = [f"{summary[key]:,} {kind}" for key, kind in kinds.items() if summary[key]]
        yield "Documents", "; ".join([f"{summary['training_documents']:,}", *parts])
    if summary["dated_documents"]:
        dated = counted(summary["dated_documents"], "has", "have")
        yield "Published", f"from {summary['published_from']} to {summary['published_to']}; {dated} a date"
    labels, by_level = f"{summary['labels']:,}", summary["labels_by_level"]
    if len(by_level) > 1:
        labels += f" on {len(by_level)} levels ({' + '.join(f'{n:,}' for n in by_level)})"
    if summary["labels_without_example"]:
        labels += f"; {summary['labels_without_example']:,} with no example"
    yield "Labels", labels
    yield (
        "Recipe",
        f"{summary['recipe']}, with seed {summary['settings']['seed']}; --json lists every setting",
    )
    yield "Threshold", f"{summary['threshold']:.3g} ({summary['top_threshold']:.3g} for the top level)"
    yield "Language", summary["language"]
    if summary["scheme"]:
        yield "Scheme", summary["scheme"]
    if flags := list(_remembered_flags(summary)):
        yield "Remembers", shlex.join(flags)


def _file(file: Mapping[str, str]) -> str:
    checksum = f"SHA-256 {file['sha256']}" if file["sha256"] else "a pipe, which has no checksum"
    return f"{file['name']}, {checksum}"


def _remembered_flags(summary: Mapping[str, Any]) -> Iterator[str]:
    for field, names in summary["columns"].items():
        for name in names or [""]:
            yield from ("--column", f"{field}={name}")
    if summary["levels"]:
        yield from ("--levels", ",".join(summary["levels"]))
    if summary["sheet"]:
        yield from ("--sheet", summary["sheet"])
    if summary["separator"] is not None:
        yield from ("--separator", summary["separator"])


def _print_held_out(parts: Mapping[str, Any]) -> None:
    if not parts:
        print("No labelled documents were held out. To score this model, run cv, or report on a test file.")
        return
    asked = [f"Accepted at {review['asked']:g}" for review in next(iter(parts.values()))["review"]]
    rows = [
        [
            *(name, scores["documents"], *map(scores["subtask_b"].get, SCORES), scores["subtask_a"]["f1"]),
            *(f"{review['share_accepted']:.0%}" for review in scores["review"]),
        ]
        for name, scores in parts.items()
    ]
    note = (
        "The newest documents were labelled by a model trained on earlier ones, as future documents will be."
        if HELD_OUT["newest"] in parts
        else "The newest documents were not tested separately. Future documents may score lower."
    )
    note += (
        "\nThe threshold and review's cut-offs were chosen on these documents. Run cv for an independent "
        "test."
    )
    print_table(["Held out", "Documents", *SCORES.values(), "F1 (top level)", *asked], rows, note)
