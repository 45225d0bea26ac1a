"""The one way from predictions and verdicts to a delivered file, for `review` and the editors' page."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from germeval.documents import Document, Prediction
from germeval.formats import (
    QUEUE_SUFFIX,
    Labelled,
    ReadOptions,
    Spool,
    feed_planner,
    is_feed,
    shows_status,
    write_predictions,
)
from germeval.reviewing.audit_sample import AuditSample
from germeval.reviewing.checked import CheckedFile
from germeval.reviewing.cutoff import Cutoff
from germeval.reviewing.editors_labels import EditorsLabels
from germeval.reviewing.sheet import write_review_sheet
from germeval.schemes.crosswalk import Crosswalk
from germeval.schemes.labels import with_breach
from germeval.wording import commonest, counted

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Destinations:
    output: Path | None
    """None for JSON Lines on standard output."""
    queue: Path | None = None
    """An output that cannot show a status gets a queue even if none is named."""
    checked_file: CheckedFile | None = None
    language: str | None = None
    """That of the editor for whom the output is meant, if it is a workbook."""
    audit: AuditSample | None = None
    """It draws from the accepted documents, and its rows lead the queue."""


def queued_for(obstacle: str | None, prediction: Prediction) -> Prediction:
    """A title that cannot be filed as it stands needs an editor, however sure its labels are."""
    if not obstacle or prediction.status != "accepted":
        return prediction
    breach = None if prediction.breach is None else obstacle
    return replace(prediction, status="review", priority=1.0, breach=breach)


class Triage:
    """Judges the documents of `sources` and writes them. Use a new one for each call of `write`.

    It takes the model's predictions, each with any `verdict` and `earlier` one that its title has.
    """

    def __init__(
        self,
        cutoff: Cutoff,
        labels: EditorsLabels,
        destinations: Destinations,
        sources: Sequence[Path],
        options: ReadOptions,
        crosswalk: Crosswalk | None = None,
    ) -> None:
        self._cutoff, self._labels, self._crosswalk = cutoff, labels, crosswalk
        self._taxonomy, self._to = labels.taxonomy, destinations
        self._sources, self._options = sources, options
        self._planner = None
        if destinations.output and is_feed(destinations.output):
            self._planner = feed_planner(destinations.output, sources[0], options, self._taxonomy)
        self.counts = Counter(accepted=0, checked=0, review=0)
        self.files = [destinations.output] if destinations.output else []

    def write(self, labelled: Labelled) -> None:
        """Fills `counts` and `files`."""
        self._write(self._to.output, self._for_output(labelled), self._to.language)

    def judged(self, labelled: Labelled) -> Iterator[tuple[Document, Prediction]]:
        """Each document with the labels that stand: the editor's if there are any, or else the model's."""
        obstacles: Counter[str] = Counter()
        overruled: list[str] = []
        for document, given in labelled:
            prediction = self._cutoff.judge(given, document)
            prediction.verdict = None
            if given.verdict:
                editors = self._labels.prediction(given.verdict, prediction)
                prediction = with_breach(self._labels.rules, editors, self._taxonomy)
                if given.main != editors.main != prediction.main:
                    overruled.append(document.place)
            elif given.earlier and not given.earlier.is_withdrawn:
                prediction.status, prediction.priority = "review", 1.0
            if self._crosswalk:
                prediction = self._crosswalk.coded(document, prediction)
                if prediction.is_main_chosen and self._crosswalk.demotes_main(prediction):
                    overruled.append(document.place)
            if prediction.status == "accepted" and (obstacle := self._obstacle(document, prediction)):
                prediction = queued_for(obstacle, prediction)
                obstacles[obstacle] += 1
            yield document, prediction
        for obstacle, n in commonest(obstacles):
            titles = counted(n, "title is", "titles are")
            log.warning("%s queued despite confident or checked labels, because %s.", titles, obstacle)
        if overruled:
            log.warning(
                "%s a different main subject from the one that the editor chose, because the scheme's rules "
                "do not allow that choice. The first is at %s.",
                *(counted(len(set(overruled)), "title has", "titles have"), overruled[0]),
            )

    def _for_output(self, labelled: Labelled) -> Iterator[tuple[Document, Prediction]]:
        to, hides_status = self._to, not shows_status(self._to.output)
        needs_queue = hides_status or to.audit is not None
        queue_path = to.queue or (_new_queue_path(to.output) if to.output and needs_queue else None)
        # The first row decides a table's columns, and a later one may have typed codes.
        no_codes: dict[str, list[str]] = {scheme: [] for scheme in self._labels.typed_schemes}
        with closing(Spool[tuple[Document, Prediction]](queue_path or "")) as queue:
            judged = self.judged(labelled)
            for document, prediction in (
                self._crosswalk.reporting_inherited(judged) if self._crosswalk else judged
            ):
                if to.checked_file:
                    to.checked_file.add(document, prediction)
                in_table = replace(prediction, codes=no_codes | prediction.codes) if no_codes else prediction
                if to.audit is not None:
                    to.audit.add(document, in_table)
                if prediction.status == "accepted":
                    self.counts["checked" if prediction.verdict else "accepted"] += 1
                else:
                    self.counts["review"] += 1
                    if queue_path:
                        queue.add((document, in_table), -(prediction.priority or 0))
                    if hides_status:
                        prediction = replace(prediction, labels=[], top_labels=[], main=None, codes={})
                yield document, prediction if hides_status else in_table
            for row in to.audit.rows() if to.audit else ():
                queue.add(row, -math.inf)
            # Before the output is complete, so that it never appears without them.
            if to.checked_file:
                to.checked_file.write(self._write, self._labels.typed_schemes)
            if queue_path and (queue or to.queue):
                write_review_sheet(
                    queue_path, queue, self._taxonomy, sources=self._sources, options=self._options
                )
                self.files.append(queue_path)
            self.files += [to.checked_file.path] if to.checked_file else []

    def _obstacle(self, document: Document, prediction: Prediction) -> str | None:
        # A record may have what its labels lack, such as a child's age.
        return self._planner.obstacle(document, prediction) if self._planner else prediction.breach

    def _write(self, path: Path | None, records: Labelled, language: str | None = None) -> None:
        write_predictions(
            path, records, self._taxonomy, sources=self._sources, options=self._options, language=language
        )


def _new_queue_path(output: Path) -> Path:
    """A name that no file has, as an earlier queue may hold an editor's work, or be among the inputs."""
    endings = (f"-{number}" if number > 1 else "" for number in count(1))
    paths = (output.with_name(f"{output.stem}-queue{ending}{QUEUE_SUFFIX}") for ending in endings)
    return next(path for path in paths if not path.exists())
