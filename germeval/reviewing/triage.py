"""One round of review: documents go to the output, to an editor's queue, and among the checked ones."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from germeval.documents import Document, Prediction
from germeval.formats import ReadOptions, write_predictions
from germeval.formats.io.spool import Spool
from germeval.formats.registry import QUEUE_SUFFIX, Labelled, feed_planner, is_feed, shows_status
from germeval.reviewing.checked import CheckedFile
from germeval.reviewing.corrections import Corrections
from germeval.reviewing.cutoff import Cutoff
from germeval.schemes import Rules
from germeval.schemes.crosswalk import Crosswalk
from germeval.schemes.labels import checked
from germeval.wording import counted

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Destinations:
    output: Path | None
    """None for JSON Lines on standard output."""
    queue: Path | None = None
    """An output that cannot show a status gets a queue even if none is named."""
    checked: Path | None = None


def queued_for(obstacle: str | None, verdict: Prediction) -> Prediction:
    """A title that cannot be filed as it stands needs an editor, however sure its labels are."""
    if not obstacle or verdict.status != "accepted":
        return verdict
    return replace(
        verdict, status="review", priority=1.0, breach=None if verdict.breach is None else obstacle
    )


class Triage:
    """Judges the documents of `sources` and writes them. Use a new one for each call of `write`."""

    def __init__(
        self,
        cutoff: Cutoff,
        corrections: Corrections,
        destinations: Destinations,
        sources: Sequence[Path],
        options: ReadOptions,
        *,
        rules: Rules,
        crosswalk: Crosswalk | None = None,
    ) -> None:
        self._rules, self._crosswalk = rules, crosswalk
        self._taxonomy, self._cutoff, self._corrections = corrections.taxonomy, cutoff, corrections
        self._to, self._sources, self._options = destinations, sources, options
        self._planner = None
        if destinations.output and is_feed(destinations.output):
            self._planner = feed_planner(destinations.output, sources[0], options, self._taxonomy)
        self.counts = Counter(accepted=0, checked=0, review=0)
        self.files = [destinations.output] if destinations.output else []

    def write(self, labelled: Labelled) -> None:
        """Takes what `Model.label` gives, and fills `counts` and `files`."""
        self._write(self._to.output, self._for_output(labelled))

    def _for_output(self, labelled: Labelled) -> Iterator[tuple[Document, Prediction]]:
        to, hides_status = self._to, not shows_status(self._to.output)
        queue_path = to.queue or (_new_queue_path(to.output) if to.output and hides_status else None)
        with ExitStack() as stack:
            queue = stack.enter_context(closing(Spool[tuple[Document, Prediction]](queue_path or "")))
            approved = None
            if to.checked:
                approved = stack.enter_context(closing(CheckedFile(to.checked, self._options)))
            for document, verdict in self.verdicts(labelled):
                if approved and verdict.suggested and verdict.labels:
                    approved.add(document, verdict)
                if verdict.status == "accepted":
                    self.counts["checked" if verdict.suggested else "accepted"] += 1
                else:
                    self.counts["review"] += 1
                    if queue_path:
                        queue.add((replace(document, sheet_row=None), verdict), -(verdict.priority or 0))
                    if hides_status:
                        verdict = replace(verdict, labels=[], top_labels=[], main=None, codes={})
                yield document, verdict
            # Before the output is complete, so that it never appears without its queue.
            for path, records in ((queue_path if queue else to.queue, queue), (to.checked, approved)):
                if path and records is not None:
                    self._write(path, records)
                    self.files.append(path)

    def verdicts(self, labelled: Labelled) -> Iterator[tuple[Document, Prediction]]:
        """Each document with the labels that stand: the editor's if there are any, or else the model's."""
        obstacles: Counter[str] = Counter()
        overruled: list[str] = []
        for document, suggested in labelled:
            verdict = self._cutoff.judge(suggested, document)
            if corrected := self._corrections.apply(document, verdict):
                verdict = checked(self._rules, corrected, self._taxonomy)
                if corrected.main != suggested.main and verdict.main != corrected.main:
                    overruled.append(document.place)
            if self._crosswalk:
                verdict = self._crosswalk.coded(document, verdict)
            if verdict.status == "accepted" and (obstacle := self._obstacle(document, verdict)):
                verdict = queued_for(obstacle, verdict)
                obstacles[obstacle] += 1
            yield document, verdict
        self._corrections.warn_of_unused()
        for obstacle, n in obstacles.most_common(10):
            titles = counted(n, "title is", "titles are")
            log.warning("%s queued with sure or checked labels, as %s.", titles, obstacle)
        if overruled:
            log.warning(
                "%s another main subject than the editor's, which the scheme's rules do not allow. "
                "The first is at %s.",
                *(counted(len(overruled), "title has", "titles have"), overruled[0]),
            )

    def _obstacle(self, document: Document, verdict: Prediction) -> str | None:
        # A record may have what its labels lack, such as a child's age.
        return self._planner.obstacle(document, verdict) if self._planner else verdict.breach

    def _write(self, path: Path | None, records: Labelled) -> None:
        write_predictions(path, records, self._taxonomy, sources=self._sources, options=self._options)


def _new_queue_path(output: Path) -> Path:
    """A name that no file has, as an earlier queue may hold an editor's work, or be among the inputs."""
    names = (f"{output.stem}-queue{f'-{number}' * (number > 1)}{QUEUE_SUFFIX}" for number in count(1))
    return next(path for path in map(output.with_name, names) if not path.exists())
