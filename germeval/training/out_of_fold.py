"""Scoring training documents as if they were new: by base models that have not seen them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from germeval.base_models.lcn.candidates import Candidates
from germeval.base_models.lcn.shared_views import SharedViewClassifiers
from germeval.compute.tasks import Runner
from germeval.corpus import Corpus
from germeval.documents import TEXT_FIELDS, Document
from germeval.features.channels import Batch, Channel
from germeval.matrices import keep_entries
from germeval.stacking.base_models import BaseModels
from germeval.stacking.meta_features import MetaFeatures
from germeval.stacking.platt import PlattFeatures
from germeval.stacking.text_support import is_likely_by_text

LEAST_TASKS = 2
"""For each fold: enough to keep a few cores busy on a small corpus."""


class Task(NamedTuple):
    rows: np.ndarray
    model: int = 0
    dropped_fields: frozenset[str] = frozenset()
    """The documents are scored without these."""
    hides_labels: bool = False
    """Whether some labels pass for having no examples."""


@dataclass
class OutOfFoldBatch:
    rows: np.ndarray
    horizons: np.ndarray
    n_known: np.ndarray
    coverage: np.ndarray
    """All four for each document; the last two are of its text."""
    is_altered: bool
    """Whether it lacks fields or examples on purpose. Then it serves for learning, not for measuring."""
    candidates: Candidates
    inputs: np.ndarray
    likely_by_text: np.ndarray
    train_mask: np.ndarray
    """Both for each candidate. The stacker learns from those in the mask."""


@dataclass(frozen=True)
class OutOfFoldScorer:
    corpus: Corpus
    base_models: BaseModels
    meta_features: MetaFeatures | PlattFeatures
    horizons: np.ndarray
    """For each document of the corpus."""
    features: Batch | None = None
    """Those of the corpus, if the base models were fitted on all of it with `train_mask`."""
    train_mask: np.ndarray | None = None
    hidden_labels: np.ndarray | None = None

    def score(self, tests: Sequence[tuple[int, np.ndarray]], runner: Runner) -> list[OutOfFoldBatch]:
        """`tests` pairs each model with the rows that it has not seen."""
        tasks = []
        for model, rows in tests:
            size = min(self.base_models.classifiers.branching.batch_size, 1 + len(rows) // LEAST_TASKS)
            for task in self._tasks(model, rows):
                starts = range(0, len(task.rows), size)
                tasks += [task._replace(rows=task.rows[start : start + size]) for start in starts]
        return list(runner.map(OutOfFoldScorer._run, self, tasks, "Scoring held-out documents"))

    def _tasks(self, model: int, rows: np.ndarray) -> Iterator[Task]:
        yield Task(rows, model)
        # The sigmoid has one slope for all documents, so it could not tell a bare title from the others.
        has_context = isinstance(self.meta_features, MetaFeatures)
        ablations = _ablations(self.base_models.classifiers.channels, with_text=has_context)
        for turn, (dropped, every) in enumerate(ablations):
            chosen = [
                row
                for row in rows[turn % every :: every].tolist()
                if 0 < len(dropped & (fields := self.corpus.documents[row].fields.keys())) < len(fields)
            ]
            yield Task(np.array(chosen, np.int64), model, dropped)
        if has_context and self.hidden_labels is not None and self.hidden_labels.any():
            yield Task(rows, model, hides_labels=True)

    def _run(self, task: Task) -> OutOfFoldBatch:
        base_models = self._without_hidden if task.hides_labels else self.base_models
        meta_features = self.meta_features
        if task.hides_labels:
            assert isinstance(meta_features, MetaFeatures) and self.hidden_labels is not None
            counts = meta_features.label_counts * ~self.hidden_labels
            meta_features = meta_features.with_counts(counts, meta_features.n_documents)
        batch, horizons = self._batch(task), self.horizons[task.rows]
        seen = None if self.train_mask is None else self.train_mask[:, task.model].copy()
        predictions = base_models.predict(batch, task.model, seen)
        labels = predictions.candidates.labels
        hidden = self.hidden_labels if task.hides_labels else None
        return OutOfFoldBatch(
            rows=task.rows,
            horizons=horizons,
            n_known=batch.n_known_terms,
            coverage=batch.coverage,
            is_altered=task.hides_labels or bool(task.dropped_fields),
            candidates=predictions.candidates,
            inputs=meta_features.transform(predictions, horizons),
            likely_by_text=is_likely_by_text(predictions),
            train_mask=np.ones(len(labels), bool) if hidden is None else hidden[labels],
        )

    def _batch(self, task: Task) -> Batch:
        documents = [_without(task.dropped_fields, self.corpus.documents[row]) for row in task.rows]
        if self.features is None:
            return self.base_models.transform(documents)
        channels, matrices = self.base_models.classifiers.channels, []
        for channel, whole, is_known in zip(
            channels, self.features.matrices, self._known[task.model], strict=True
        ):
            is_intact = task.dropped_fields.isdisjoint(channel.fields)
            matrix = whole[task.rows] if is_intact else channel.transform(documents)
            matrices.append(keep_entries(matrix, is_known[matrix.indices]))
        return Batch.of(documents, channels, matrices)

    @cached_property
    def _known(self) -> list[list[np.ndarray]]:
        """For each model and channel, the features of the documents that it saw.

        An author or a word that only the fold itself has is unknown, as it would be in a new document.
        """
        assert self.features is not None and self.train_mask is not None
        matrices = self.features.matrices
        totals = [np.bincount(matrix.indices, minlength=matrix.shape[1]) for matrix in matrices]
        return [
            [
                total > np.bincount(matrix[~seen].indices, minlength=len(total))
                for matrix, total in zip(matrices, totals, strict=True)
            ]
            for seen in self.train_mask.T
        ]

    @cached_property
    def _without_hidden(self) -> BaseModels:
        hidden, (classifiers, matcher) = (
            self.hidden_labels,
            (self.base_models.classifiers, self.base_models.matcher),
        )
        assert hidden is not None and isinstance(classifiers, SharedViewClassifiers)
        return replace(
            self.base_models,
            classifiers=classifiers.without_examples_of(hidden),
            voters=[voter.without_examples_of(hidden) for voter in self.base_models.voters],
            matcher=matcher and matcher.without_examples_of(hidden),
        )


def _ablations(channels: Sequence[Channel], *, with_text: bool) -> list[tuple[frozenset[str], int]]:
    """Users paste a blurb that has no ISBN yet, or a bare title. So the stacker learns from such cases too.

    Each entry has some fields, and says that every so many documents are scored again without them.
    """
    optional = [channel.fields for channel in channels if channel.is_optional]
    if len(optional) == len(channels):
        return []
    metadata, body = frozenset().union(*optional), frozenset({"body"})
    ablations = [(metadata, 5), *((fields, 20) for fields in optional if len(optional) > 1)]
    if with_text:
        ablations += [(body, 15), (body | metadata, 25), *[(frozenset(TEXT_FIELDS), 30)] * bool(optional)]
    return ablations


def _without(names: frozenset[str], document: Document) -> Document:
    if not names:
        return document
    return replace(
        document, fields={name: text for name, text in document.fields.items() if name not in names}
    )
