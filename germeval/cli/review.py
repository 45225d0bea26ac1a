"""The command that accepts the sure documents and queues the rest."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from germeval.cli.loading import load_for_labelling
from germeval.cli.options import (
    AllScores,
    AsJson,
    Deciding,
    DocumentFiles,
    ExcludeFile,
    ModelFile,
    Reading,
    Refine,
    Running,
)
from germeval.cli.paths import check_paths
from germeval.cli.results import describe_model, model_summary
from germeval.cli.schemes import CodeLists, CrosswalkFile, load_crosswalk
from germeval.cli.terminal import print_json, print_notice, shown_labelling
from germeval.errors import InputError
from germeval.wording import counted

if TYPE_CHECKING:
    from germeval.reviewing.cutoff import Cutoff
    from germeval.reviewing.triage import Triage

DRIFT_STATUS = 3


@dataclass(frozen=True)
class Editing:
    """The files that go to an editor and come back."""

    queue: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write the documents that need review to this file, the most doubtful first.  [default: "
            "OUT-queue.xlsx, if OUT is ONIX, MARC or an answer file, or with --audit]",
        ),
    ] = None
    corrections: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A queue file with an editor's corrections. Can be repeated."),
    ] = None
    checked_file: Annotated[
        Path | None,
        Option(
            "--checked",
            metavar="FILE",
            help="Collect the documents that an editor has checked in this file, for later training.",
        ),
    ] = None

    def check(self, inputs: list[Path | None], output: Path | None) -> None:
        outputs = [path for path in (output, self.queue, self.checked_file) if path]
        check_paths([*inputs, *(self.corrections or ())], *outputs)
        if len({path.resolve() for path in outputs}) < len(outputs):
            raise InputError("-o, --queue and --checked name the same file. Give each its own.")
        from germeval.reviewing.sheet import check_review_sheet

        check_review_sheet(self.queue)
        check_review_sheet(self.checked_file)


@dataclass(frozen=True)
class Monitoring:
    """How the promise of a precision is checked."""

    audit: Annotated[
        int | None,
        Option(metavar="N", help="Also put N random accepted documents in the queue, for germeval audit."),
    ] = None
    seed: Annotated[int, Option(metavar="N", help="The seed of the audit's sample.")] = 0
    fail_on_drift: Annotated[
        bool,
        Option(
            "--fail-on-drift", help="Exit with status 3 if the documents are unlike the training documents."
        ),
    ] = False


def review(
    model_file: ModelFile,
    files: DocumentFiles,
    *,
    precision: Annotated[
        float,
        Option(
            metavar="P",
            help="The target precision: the share of the accepted documents' labels that should be correct.",
        ),
    ] = 0.9,
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            metavar="OUT",
            help="Write all documents as predict does, each with a status. In ONIX and MARC output, only "
            "accepted documents get subjects.  [default: JSON Lines on standard output]",
        ),
    ] = None,
    editing: Editing,
    monitoring: Monitoring,
    crosswalk_file: CrosswalkFile = None,
    code_lists: CodeLists = None,
    exclude_file: ExcludeFile = None,
    all_scores: AllScores = False,
    refine: Refine = False,
    deciding: Deciding,
    reading: Reading,
    running: Running,
    as_json: AsJson = False,
) -> None:
    """Accept confident predictions, and queue the rest for an editor."""
    output = None if str(output) == "-" else output
    editing.check([model_file, *files, crosswalk_file, *(code_lists or ()), exclude_file], output)
    if as_json and not output:
        raise InputError("--json prints a summary to standard output, so the documents need a file. Add -o.")
    if monitoring.audit and not (output or editing.queue):
        raise InputError("--audit puts documents in the queue. Add --queue.")
    from germeval.formats import check_output, holds_review, read_documents
    from germeval.reviewing.audit_sample import AuditSample
    from germeval.reviewing.checked import CheckedFile
    from germeval.reviewing.corrections import Corrections
    from germeval.reviewing.cutoff import review_cutoff
    from germeval.reviewing.drift import TOO_OLD, DriftMonitor
    from germeval.reviewing.triage import Destinations, Triage
    from germeval.schemes import rules_for

    check_output(output, files)
    # A review sheet that is reviewed again brings its verdicts along.
    worked_on = [*(f for f in files if f.is_file() and holds_review(f)), *(editing.corrections or ())]
    is_checked_file_new = editing.checked_file and not editing.checked_file.is_file()
    if (is_checked_file_new or reading.all_checked) and not worked_on:
        raise InputError(
            "--checked and --all-checked need a queue that an editor has worked on. Add --corrections."
        )
    runner = running.runner()
    loaded = load_for_labelling(model_file, deciding, reading, exclude_file, refine=refine)
    model, decision, reading, taxonomy = loaded.model, loaded.decision, loaded.reading, loaded.taxonomy
    cutoff = review_cutoff(model, precision, decision)
    if monitoring.fail_on_drift and model.text_profile is None:
        raise InputError(f"{model_file}: --fail-on-drift cannot work. {TOO_OLD}")
    monitor, audit = DriftMonitor(model, cutoff), None
    if monitoring.audit is not None:
        audit = AuditSample(monitoring.audit, precision, taxonomy, monitoring.seed)
    cutoff.report_limits()
    rules = rules_for(taxonomy, decision.scheme)
    options = replace(reading.options(taxonomy), all_checked=False)
    checked_file = CheckedFile(editing.checked_file, options) if editing.checked_file else None
    with closing(checked_file) if checked_file else nullcontext():
        corrections = Corrections(reading.documents(worked_on, taxonomy), taxonomy, rules, checked_file)
        crosswalk = load_crosswalk(crosswalk_file, corrections.labels.taxonomy, code_lists)
        destinations = Destinations(output, editing.queue, checked_file, audit=audit)
        triage = Triage(cutoff, corrections.labels, destinations, files, options, crosswalk)
        labelled = model.label(read_documents(files, options), decision, runner, all_scores=all_scores)
        triage.write(corrections.attach(shown_labelling(monitor.watch(labelled), runner.progress, output)))
    drift = monitor.drift()
    summary = _summary(triage, cutoff) | {"audit": len(audit or ()), "drift": drift.result()}
    if as_json:
        print_json(model_summary(loaded.checksum) | summary)
    else:  # On standard output, if that is free of documents.
        print(
            *_describe(summary),
            describe_model(loaded.checksum),
            sep="\n",
            file=sys.stdout if output else sys.stderr,
        )
    if audit is not None and not audit:
        print_notice("Warning: No document was accepted, so there is none to audit.")
    drift.report()
    if monitoring.fail_on_drift and drift.alarm:
        raise Exit(DRIFT_STATUS)


def _summary(triage: "Triage", cutoff: "Cutoff") -> dict[str, Any]:
    counts = triage.counts
    return {
        "documents": counts.total(),
        **counts,
        "share_accepted": counts["accepted"] / max(counts.total(), 1),
        "precision": cutoff.precision,
        "cutoff": {"new": cutoff.new, "backlist": cutoff.backlist, "new_since": cutoff.new_since_text},
        "more_labels_needed": cutoff.more_labels,
        "files": list(map(str, triage.files)),
    }


def _describe(summary: Mapping[str, Any]) -> Iterator[str]:
    by_editor = f"An editor checked {summary['checked']:,}. " if summary["checked"] else ""
    yield (
        f"Accepted {summary['accepted']:,} of {counted(summary['documents'], 'document')} "
        f"({summary['share_accepted']:.1%}) at precision {summary['precision']:g}. "
        f"{by_editor}Left to review: {summary['review']:,}."
    )
    if summary["audit"]:
        yield f"The queue begins with {counted(summary['audit'], 'accepted document')} for the audit."
    yield from (f"Wrote {file}" for file in summary["files"])
