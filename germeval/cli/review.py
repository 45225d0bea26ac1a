"""The command that accepts the sure documents and queues the rest."""

import sys
from collections import Counter
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from germeval.cli.options import (
    AllScores,
    AsJson,
    Deciding,
    DocumentFiles,
    ExcludeFile,
    ModelFile,
    Reading,
    Running,
    excluding,
)
from germeval.cli.paths import check_paths
from germeval.cli.schemes import CodeLists, CrosswalkFile, load_crosswalk
from germeval.cli.terminal import print_json, shown_labelling
from germeval.errors import InputError
from germeval.wording import counted

if TYPE_CHECKING:
    from germeval.reviewing.cutoff import Cutoff


@dataclass(frozen=True)
class Editing:
    """The files that go to an editor and come back."""

    queue: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write the documents to review here, the most doubtful first.  "
            "[default: OUT-queue.xlsx, if OUT is ONIX, MARC or an answer file]",
        ),
    ] = None
    corrections: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A queue that an editor has worked on. May repeat.")
    ] = None
    checked: Annotated[
        Path | None,
        Option(metavar="FILE", help="Add the checked documents to this file, for train."),
    ] = None

    def check(self, inputs: list[Path | None], output: Path | None) -> None:
        outputs = [path for path in (output, self.queue, self.checked) if path]
        check_paths([*inputs, *(self.corrections or ())], *outputs)
        if len({path.resolve() for path in outputs}) < len(outputs):
            raise InputError("-o, --queue and --checked name the same file. Give each its own.")
        from germeval.reviewing.sheet import check_review_sheet

        check_review_sheet(self.queue)
        check_review_sheet(self.checked)


def review(
    model_file: ModelFile,
    files: DocumentFiles,
    *,
    precision: Annotated[
        float, Option(metavar="P", help="The share of the accepted documents' labels that must be right.")
    ] = 0.9,
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            metavar="OUT",
            help="All documents, as predict writes them, with a status. ONIX and MARC gain subjects on the "
            "accepted ones only.  [default: JSON Lines on standard output]",
        ),
    ] = None,
    editing: Editing,
    crosswalk_file: CrosswalkFile = None,
    code_lists: CodeLists = None,
    exclude_file: ExcludeFile = None,
    all_scores: AllScores = False,
    deciding: Deciding,
    reading: Reading,
    running: Running,
    as_json: AsJson = False,
) -> None:
    """Accept the documents that are sure enough, and queue the rest."""
    output = None if str(output) == "-" else output
    editing.check([model_file, *files, crosswalk_file, *(code_lists or ()), exclude_file], output)
    if as_json and not output:
        raise InputError("--json prints a summary where the documents would go. Add -o.")
    from germeval.formats import check_output, holds_review, read_documents
    from germeval.reviewing.checked import CheckedFile
    from germeval.reviewing.corrections import Corrections
    from germeval.reviewing.cutoff import review_cutoff
    from germeval.reviewing.triage import Destinations, Triage
    from germeval.schemes import rules_for
    from germeval.store import load_model

    check_output(output, files)
    # A review sheet that is reviewed again brings its verdicts along.
    worked_on = [*(f for f in files if f.is_file() and holds_review(f)), *(editing.corrections or ())]
    if (editing.checked or reading.all_checked) and not worked_on:
        raise InputError("--checked and --all-checked are about an editor's work. Add --corrections.")
    decision, runner, model = (
        deciding.decision(reading),
        running.runner(),
        load_model(model_file),
    )
    decision = excluding(decision, exclude_file, model, reading)
    taxonomy = model.taxonomy_in(reading.language)
    cutoff = review_cutoff(model, precision, decision)
    if decision.exclude:
        taxonomy = replace(taxonomy, excluded=frozenset(taxonomy.index[id] for id in decision.exclude))
    cutoff.report_limits()
    reading = reading.like(model)
    rules = rules_for(taxonomy, decision.scheme)
    options = replace(reading.options(taxonomy), all_checked=False)
    with closing(CheckedFile(editing.checked, options)) if editing.checked else nullcontext() as checked:
        corrections = Corrections(reading.documents(worked_on, taxonomy), taxonomy, rules, checked)
        crosswalk = load_crosswalk(crosswalk_file, corrections.labels.taxonomy, code_lists)
        destinations = Destinations(output, editing.queue, checked)
        triage = Triage(cutoff, corrections.labels, destinations, files, options, crosswalk)
        labelled = model.label(read_documents(files, options), decision, runner, all_scores=all_scores)
        triage.write(corrections.attach(shown_labelling(labelled, runner.progress, output)))
    _print_summary(triage.counts, cutoff, list(map(str, triage.files)), as_json, bool(output))


def _print_summary(
    counts: Counter[str], cutoff: "Cutoff", files: list[str], as_json: bool, is_free: bool
) -> None:
    """On standard output if that `is_free` of documents."""
    share = counts["accepted"] / max(counts.total(), 1)
    if as_json:
        cuts = {"new": cutoff.new, "backlist": cutoff.backlist, "new_since": cutoff.new_since_text}
        summary = {"documents": counts.total(), **counts, "share_accepted": share}
        print_json(summary | {"precision": cutoff.precision, "cutoff": cuts, "files": files})
        return
    lines = [
        f"Accepted {counts['accepted']:,} of {counted(counts.total(), 'document')} ({share:.1%}) at "
        f"precision {cutoff.precision:g}. "
        + (f"An editor checked {counts['checked']:,}. " if counts["checked"] else "")
        + f"Left to review: {counts['review']:,}.",
        *(f"Wrote {file}" for file in files),
    ]
    print("\n".join(lines), file=sys.stdout if is_free else sys.stderr)
