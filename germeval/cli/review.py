"""The command that accepts the sure documents and queues the rest."""

import logging
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from germeval.cli.options import AllScores, AsJson, Deciding, DocumentFiles, ModelFile, Reading, Running
from germeval.cli.paths import check_paths
from germeval.cli.terminal import print_json
from germeval.errors import InputError

if TYPE_CHECKING:
    from germeval.documents import Document, Prediction
    from germeval.insight.feed import Feed
    from germeval.insight.review import Cutoff
    from germeval.taxonomy import Taxonomy

log = logging.getLogger(__name__)

TABLES = (".xlsx", ".csv", ".tsv")
WITH_STATUS = (*TABLES, ".jsonl")


@dataclass(frozen=True)
class Editing:
    """The files that go to an editor and come back."""

    queue: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write the documents to review here, the most doubtful first.  "
            "[default: OUT-queue.xlsx, if OUT is ONIX or an answer file]",
        ),
    ] = None
    corrections: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A queue that an editor has worked on. May repeat.")
    ] = None
    all_checked: Annotated[
        bool, Option("--all-checked", help="Untouched rows of the corrections were checked, and are right.")
    ] = False
    checked: Annotated[
        Path | None, Option(metavar="FILE", help="Write the documents that were checked here, for train.")
    ] = None

    def check(self, inputs: list[Path], output: Path | None) -> None:
        outputs = [path for path in (output, self.queue, self.checked) if path]
        check_paths([*inputs, *(self.corrections or ())], *outputs)
        if len({path.resolve() for path in outputs}) < len(outputs):
            raise InputError("-o, --queue and --checked name the same file. Give each its own.")
        if (self.checked or self.all_checked) and not self.corrections:
            raise InputError("--checked and --all-checked are about an editor's work. Add --corrections.")
        for path in filter(None, (self.queue, self.checked)):
            if path.suffix.lower() not in WITH_STATUS:
                raise InputError(f"{path}: name a file that ends in one of {', '.join(WITH_STATUS)}.")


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
            help="All documents, as predict writes them, with a status. ONIX gains subjects on the "
            "accepted ones only.  [default: JSON Lines on standard output]",
        ),
    ] = None,
    editing: Editing,
    all_scores: AllScores = False,
    deciding: Deciding,
    reading: Reading,
    running: Running,
    as_json: AsJson = False,
) -> None:
    """Accept the documents that are sure enough, and queue the rest."""
    output = None if str(output) == "-" else output
    editing.check([model_file, *files], output)
    if as_json and not output:
        raise InputError("--json prints a summary where the documents would go. Add -o.")
    from germeval.formats import check_output, write_predictions
    from germeval.insight.corrections import Corrections, without_labels
    from germeval.insight.queue import Queue
    from germeval.insight.review import review_cutoff
    from germeval.store import load_model

    check_output(output, files)
    decision, runner, model = deciding.decision(), running.runner(), load_model(model_file)
    taxonomy, options = model.taxonomy, reading.options(model.taxonomy)
    cutoff = review_cutoff(model, precision, decision)
    _warn_if_out_of_reach(cutoff)
    if model.newest is None:
        log.info("Too few training documents had dates to test on the newest. Later titles may fall short.")
    rows = reading.documents(editing.corrections or [], taxonomy)
    corrections = Corrections(rows, taxonomy, all_checked=editing.all_checked)
    suffix = output.suffix.lower() if output else ".jsonl"
    hides_status = suffix not in WITH_STATUS
    queue_path = editing.queue or (_new_queue_path(output) if output and hides_status else None)
    feed = _feed(files[0], options.scheme, taxonomy) if suffix == ".xml" else None
    labelled = model.label(reading.documents(files, taxonomy), decision, runner, all_scores=all_scores)
    if runner.progress and (output or not sys.stdout.isatty()):
        labelled = iter(runner.progress(labelled, "Labelling", None))
    counts = Counter(accepted=0, checked=0, review=0)
    written = []

    def judged(queue: Queue, checked: Queue) -> "Iterator[tuple[Document, Prediction]]":
        unfiled = 0
        for position, (document, suggested) in enumerate(labelled):
            prediction = cutoff.judge(suggested, document)
            corrected = corrections.apply(document, prediction)
            prediction = corrected or prediction
            if corrected and corrected.labels and editing.checked:
                checked.add(without_labels(document), corrected)
            if feed and prediction.status == "accepted" and not feed.takes(position, document, prediction):
                prediction = replace(prediction, status="review", priority=1.0)
                unfiled += 1
            if prediction.status == "review":
                counts["review"] += 1
                if queue_path:
                    queue.add(document, prediction)
                if hides_status:
                    prediction = replace(prediction, labels=[], top_labels=[], main=None)
            else:
                counts["checked" if corrected else "accepted"] += 1
            if corrected and suffix in TABLES:
                document, prediction = corrections.beside(document, suggested, corrected)
            yield document, prediction
        corrections.warn_of_unused()
        if unfiled:
            log.warning(
                "%d records are queued though their labels are sure or checked, as they would gain no "
                "subject. Under Thema, give a code below the top level that is no qualifier. "
                "In ONIX 3, a record needs its DescriptiveDetail.",
                unfiled,
            )
        # Before the output is complete, so that it never appears without its queue.
        for path, records in ((queue_path, queue), (editing.checked, checked)):
            if path and (records or path in (editing.queue, editing.checked)):
                write_predictions(path, records, taxonomy, sources=files, options=options)
                written.append(str(path))

    with closing(Queue()) as queue, closing(Queue()) as checked:
        write_predictions(output, judged(queue, checked), taxonomy, sources=files, options=options)
    _print_summary(counts, cutoff, [str(output), *written] if output else written, as_json, bool(output))


def _feed(source: Path, scheme: str | None, taxonomy: "Taxonomy") -> "Feed":
    from germeval.insight.feed import Feed

    return Feed(source, scheme, taxonomy)


def _new_queue_path(output: Path) -> Path:
    """A name that no file has, as an earlier queue may hold an editor's work."""
    names = (f"{output.stem}-queue{f'-{number}' * (number > 1)}.xlsx" for number in count(1))
    return next(path for path in map(output.with_name, names) if not path.exists())


def _warn_if_out_of_reach(cutoff: "Cutoff") -> None:
    if cutoff.new is None:
        scope, refused = "", "no document is accepted"
        if cutoff.backlist is not None:
            scope, refused = (
                " for new titles",
                f"only titles from before {cutoff.new_since_text} are accepted",
            )
        log.warning(
            "Precision %g is out of reach%s, so %s. "
            "Lower --precision, raise --threshold, or train on more documents.",
            *(cutoff.precision, scope, refused),
        )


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
        f"Accepted {counts['accepted']:,} of {counts.total():,} documents ({share:.1%}) at precision "
        f"{cutoff.precision:g}. "
        + f"An editor checked {counts['checked']:,}. " * bool(counts["checked"])
        + f"Left to review: {counts['review']:,}.",
        *(f"Wrote {file}" for file in files),
    ]
    print("\n".join(lines), file=sys.stdout if is_free else sys.stderr)
