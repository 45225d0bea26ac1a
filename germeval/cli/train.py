"""The command that trains a model."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from germeval.cli.options import (
    AsJson,
    Labels,
    Reading,
    Running,
    Training,
    UnlabelledFiles,
)
from germeval.cli.paths import check_model_output, check_paths
from germeval.cli.results import describe_comparison, describe_training, training_summary
from germeval.cli.terminal import print_json
from germeval.errors import InputError

if TYPE_CHECKING:
    from germeval.model import Model


def train(
    files: Annotated[
        list[Path] | None,
        Argument(
            metavar="FILE",
            help="Files of labelled documents, in any supported format. Use - for standard input.",
        ),
    ] = None,
    *,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The model file to write.")],
    against: Annotated[
        Path | None,
        Option(
            metavar="MODEL",
            help="Compare the new model with this earlier one, and reuse its column settings. It can be the "
            "same file as -o.",
        ),
    ] = None,
    unlabelled: UnlabelledFiles = None,
    refine: Annotated[
        bool,
        Option(
            "--refine",
            help="Treat the documents' labels as incomplete: narrower labels may also apply, unless an "
            "editor has checked the document.",
        ),
    ] = False,
    labels: Labels,
    training: Training,
    reading: Reading,
    running: Running,
    as_json: AsJson = False,
) -> None:
    """Train a model and write it to a file."""
    files, unlabelled = files or [], unlabelled or []
    if not (files or unlabelled):
        raise InputError("Give a FILE of labelled documents, or --unlabelled FILE with --hierarchy.")
    check_paths([*files, *unlabelled, *labels.files, *training.files], output)
    check_paths([against])
    check_model_output(output)
    from germeval.provenance import FileChecksum, checksums_of
    from germeval.store import save_model
    from germeval.training import train

    old = _load_old(against) if against else None
    if old:
        reading = _as_for(old, reading, training)
    recipe, runner = training.load(reading), running.runner()
    corpus = labels.corpus(files, reading, unlabelled, refine=refine)
    checksums = checksums_of([*files, *unlabelled, *labels.files, *training.files, reading.relabel])
    model = reading.remembered_by(train(corpus, recipe, runner)).trained_from(checksums)
    save_model(model, output, keep_earlier=True)
    saved = FileChecksum.of(output)
    summary, recipe = training_summary(model, corpus, saved), model.recipe
    if not as_json:
        print(f"{describe_training(model, corpus, saved)}\nWrote {output}", flush=True)
    if old:
        from germeval.evaluation.retraining import compare_with_old

        del model  # The comparison trains further ones.
        summary["against"] = compare_with_old(old, corpus, recipe, reading.options(), runner)
    if as_json:
        print_json(summary)
    elif old:
        print(describe_comparison(summary["against"]))


def _load_old(path: Path) -> "Model":
    from germeval.store import load_model

    old = load_model(path)
    if old.fingerprints is None and old.titles is None:
        raise InputError(
            f"{path}: this model does not record which documents it was trained on, so a comparison would be "
            "unfair. Leave out --against, and compare the two models on a test file with evaluate --against."
        )
    return old


def _as_for(old: "Model", reading: Reading, training: Training) -> Reading:
    """What the flags leave open is as it was for the old model."""
    sets_language = any(
        setting.partition("=")[0].strip() == "language" for setting in training.settings or ()
    )
    language = reading.language or (None if sets_language else old.remembered.language)
    return replace(reading, scheme=reading.scheme or old.taxonomy.scheme or None, language=language).like(old)
