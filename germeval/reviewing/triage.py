"""One round of review: documents go to the output, to an editor's queue, and among the checked ones."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import TypeAlias

from germeval.decision.schemes import Rules
from germeval.decision.schemes.crosswalk import Crosswalk
from germeval.decision.schemes.labels import checked
from germeval.documents import Document, Prediction
from germeval.formats import ReadOptions, write_predictions
from germeval.reviewing.corrections import Corrections
from germeval.reviewing.cutoff import Cutoff
from germeval.reviewing.queue import Queue
from germeval.taxonomy import Taxonomy
from germeval.wording import counted

log = logging.getLogger(__name__)

TABLES = (".xlsx", ".csv", ".tsv")
WITH_STATUS = (*TABLES, ".jsonl")

Labelled: TypeAlias = Iterable[tuple[Document, Prediction]]


@dataclass(frozen=True)
class Destinations:
    output: Path | None
    """None for JSON Lines on standard output."""
    queue: Path | None = None
    """An output that cannot show a status gets a queue even if none is named."""
    checked: Path | None = None

    @property
    def suffix(self) -> str:
        return self.output.suffix.lower() if self.output else ".jsonl"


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
        taxonomy: Taxonomy,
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
        self._taxonomy, self._cutoff, self._corrections = taxonomy, cutoff, corrections
        self._to, self._sources, self._options = destinations, sources, options
        self._hides_status = destinations.suffix not in WITH_STATUS
        self._planner = None
        if destinations.suffix == ".xml":
            from germeval.formats.onix.additions import SubjectPlanner  # It brings lxml.

            self._planner = SubjectPlanner(sources[0], options.scheme, taxonomy)
        self.counts = Counter(accepted=0, checked=0, review=0)
        self.files = [destinations.output] if destinations.output else []

    def write(self, labelled: Labelled) -> None:
        """Takes what `Model.label` gives, and fills `counts` and `files`."""
        self._write(self._to.output, self._for_output(labelled))

    def _for_output(self, labelled: Labelled) -> Iterator[tuple[Document, Prediction]]:
        to = self._to
        with closing(Queue()) as queue, closing(Queue()) as approved:
            for document, suggested, corrected, verdict in self._verdicts(labelled):
                if corrected and corrected.labels and to.checked:
                    # The fields alone, so that no earlier label stands beside the editor's in training.
                    id = document.lasting_id
                    approved.add(replace(document, id=id, labels=(), row=None), replace(corrected, id=id))
                if verdict.status == "accepted":
                    self.counts["checked" if corrected else "accepted"] += 1
                else:
                    self.counts["review"] += 1
                    if to.queue or self._hides_status:
                        queue.add(document, verdict)
                if corrected and to.suffix in TABLES:
                    row, shown = self._corrections.beside(document, suggested, verdict)
                    yield row, replace(shown, codes=verdict.codes, breach=verdict.breach)
                elif verdict.status == "review" and self._hides_status:
                    yield document, replace(verdict, labels=[], top_labels=[], main=None, codes={})
                else:
                    yield document, verdict
            # Before the output is complete, so that it never appears without its queue.
            queue_path = to.queue or (_new_queue_path(to.output) if queue and to.output else None)
            for path, records in ((queue_path, queue), (to.checked, approved)):
                if path:
                    self._write(path, records)
                    self.files.append(path)

    def _verdicts(
        self, labelled: Labelled
    ) -> Iterator[tuple[Document, Prediction, Prediction | None, Prediction]]:
        """Each document with the model's labels, the editor's if there are any, and those that stand."""
        obstacles: Counter[str] = Counter()
        for document, suggested in labelled:
            judged = self._cutoff.judge(suggested, document)
            corrected = self._corrections.apply(document, judged)
            verdict = checked(self._rules, corrected, self._taxonomy) if corrected else judged
            if self._crosswalk:
                verdict = self._crosswalk.coded(document, verdict)
            if verdict.status == "accepted" and (obstacle := self._obstacle(document, verdict)):
                verdict = queued_for(obstacle, verdict)
                obstacles[obstacle] += 1
            yield document, suggested, corrected, verdict
        self._corrections.warn_of_unused()
        for obstacle, n in obstacles.most_common(10):
            titles = counted(n, "title is", "titles are")
            log.warning("%s queued with sure or checked labels, as %s.", titles, obstacle)

    def _obstacle(self, document: Document, verdict: Prediction) -> str | None:
        # A record may have what its labels lack, such as a child's age.
        return self._planner.additions(document, verdict).obstacle if self._planner else verdict.breach

    def _write(self, path: Path | None, records: Labelled) -> None:
        write_predictions(path, records, self._taxonomy, sources=self._sources, options=self._options)


def _new_queue_path(output: Path) -> Path:
    """A name that no file has, as an earlier queue may hold an editor's work."""
    names = (f"{output.stem}-queue{f'-{number}' * (number > 1)}.xlsx" for number in count(1))
    return next(path for path in map(output.with_name, names) if not path.exists())
