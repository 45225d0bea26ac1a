"""What training produced, as plain arrays, and how it labels documents."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

import numpy as np
from scipy.sparse import csr_array

from germeval.compute.tasks import Runner, batches
from germeval.decision import Decision, Tuning, decide, main_subjects
from germeval.decision.schemes import rules_for
from germeval.decision.schemes.labels import checked
from germeval.documents import Document, Prediction
from germeval.features.channels import Batch
from germeval.lcn.branching import Branching
from germeval.lcn.refitted import MarginScorer
from germeval.matrices import LabelSets, Probabilities, Scores, entry_rows, keep_entries
from germeval.recipe import Recipe
from germeval.stacking.calibrator import Calibrator
from germeval.stacking.evidence import Witnesses
from germeval.taxonomy import Taxonomy

log = logging.getLogger(__name__)

LEAST_SHOWN = 0.05
"""A prediction holds the score of each label given, and of every other one that reaches this."""
UNVISITED_MARGIN = -10.0


@dataclass(frozen=True)
class ProbabilityScorer:
    witnesses: Witnesses
    calibrator: Calibrator

    def score(
        self, documents: Sequence[Document], taxonomy: Taxonomy, branching: Branching
    ) -> tuple[Probabilities, None]:
        evidence = self.witnesses.gather(branching, Batch.of(documents, self.witnesses.channels))
        inputs = self.calibrator.layout.inputs(evidence, self.witnesses.voters)
        return self.calibrator.probabilities(inputs, evidence.candidates, taxonomy), None


@dataclass(frozen=True)
class HeldOut:
    """Probabilities for training documents, from classifiers and a calibrator that did not see them."""

    probabilities: Probabilities
    truth: LabelSets


@dataclass(frozen=True)
class Newest(HeldOut):
    since: int
    """The first day of publication among them, as YYYYMMDD."""
    earlier_rows: np.ndarray
    """The rows of `Tuning.held_out` that are not among them."""


@dataclass(frozen=True)
class Model:
    taxonomy: Taxonomy
    recipe: Recipe
    scorer: ProbabilityScorer | MarginScorer
    tuning: Tuning
    newest: Newest | None
    """The newest training documents, scored as if only the earlier ones had been known."""
    ids: list[str]
    titles: list[str]
    """Of the training documents, as the voters number them. Empty unless the recipe keeps titles."""

    @cached_property
    def branching(self) -> Branching:
        return Branching.of(self.taxonomy, self.recipe.learner.policy)

    def score(self, documents: Sequence[Document]) -> tuple[Scores, Scores]:
        """The scores for subtask B, and those of the top level for subtask A. Both are documents × labels."""
        if not documents:
            return (csr_array((0, len(self.taxonomy)), dtype=np.float32),) * 2
        scores, top_scores = self.scorer.score(documents, self.taxonomy, self.branching)
        if top_scores is None:
            top_scores = keep_entries(scores, scores.indices < self.taxonomy.n_top)
        return scores, top_scores

    def predict(
        self, documents: Sequence[Document], decision: Decision = Decision(), *, all_scores: bool = False
    ) -> list[Prediction]:
        """Label one batch on this thread."""
        return self.predictions(documents, *self.score(documents), decision, all_scores=all_scores)

    def predictions(
        self,
        documents: Sequence[Document],
        scores: Scores,
        top_scores: Scores,
        decision: Decision = Decision(),
        *,
        all_scores: bool = False,
    ) -> list[Prediction]:
        """Decide on what `score` gave."""
        labels, top_labels = decide(scores, top_scores, self.taxonomy, self.tuning, decision)
        rules = rules_for(self.taxonomy, decision.scheme)
        mains = self._label_ids[main_subjects(labels, scores, self.taxonomy, rules)].tolist()
        calibrated = self.tuning.calibrated
        shown = self._shown_scores(scores, labels, all_scores)
        found = zip(
            documents, self.ids_by_row(labels), self.ids_by_row(top_labels), shown, mains, strict=True
        )
        made = [Prediction(d.id, given, top, of, calibrated, main) for d, given, top, of, main in found]
        return [checked(rules, prediction, self.taxonomy) for prediction in made]

    def label(
        self,
        documents: Iterable[Document],
        decision: Decision = Decision(),
        runner: Runner = Runner(),
        *,
        all_scores: bool = False,
    ) -> Iterator[tuple[Document, Prediction]]:
        """Label any number of documents, in order and in bounded memory."""
        waiting: deque[list[Document]] = deque()

        def sent() -> Iterator[list[Document]]:
            for batch in self.batches(documents):
                waiting.append(batch)
                yield batch

        n_empty = 0
        for predictions in runner.map(_predict, (self, decision, all_scores), sent()):
            batch = waiting.popleft()
            n_empty += sum(document.is_empty for document in batch)
            yield from zip(batch, predictions, strict=True)
        warn_of_empty(n_empty)

    def batches(self, documents: Iterable[Document]) -> Iterator[list[Document]]:
        """Batches that are large enough to be quick, and small enough for any taxonomy and text."""
        rest, most = iter(documents), self.branching.batch_size
        # Small ones share a short input among the cores. Large ones contend less with a reader for the GIL.
        yield from batches(islice(rest, 8000), Document.size, min(most, 1000), 1_000_000)
        yield from batches(rest, Document.size, most, 4_000_000)

    @cached_property
    def _label_ids(self) -> np.ndarray:
        """Ends in None, for the index -1."""
        return np.array([*self.taxonomy.labels, None], object)

    def ids_by_row(self, matrix: csr_array) -> list[list[str]]:
        """The ids of the labels that each row stores."""
        ids = self._label_ids[matrix.indices].tolist()
        return [ids[start:end] for start, end in pairwise(matrix.indptr.tolist())]

    def _shown_scores(self, scores: Scores, labels: LabelSets, all_scores: bool) -> list[dict[str, float]]:
        given = np.zeros(scores.shape, bool)
        given[entry_rows(labels), labels.indices] = True
        is_shown = (scores.data >= LEAST_SHOWN) | given[entry_rows(scores), scores.indices] | all_scores
        shown = keep_entries(scores, is_shown)
        ids, values = self._label_ids[shown.indices].tolist(), shown.data.astype(float).round(6).tolist()
        rows = [dict(zip(ids[a:b], values[a:b], strict=True)) for a, b in pairwise(shown.indptr.tolist())]
        if not all_scores:
            return rows
        unreached = dict.fromkeys(self.taxonomy.labels, 0.0 if self.tuning.calibrated else UNVISITED_MARGIN)
        return [unreached | row for row in rows]


def warn_of_empty(n_documents: int) -> None:
    if n_documents:
        log.warning("%d documents have no text, so they got no labels.", n_documents)


def _predict(job: tuple[Model, Decision, bool], documents: list[Document]) -> list[Prediction]:
    model, decision, all_scores = job
    return model.predict(documents, decision, all_scores=all_scores)
