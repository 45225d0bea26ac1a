"""Scoring training documents as if they were new: by base models that have not seen them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.ensemble import BaseModels
from germeval.choices import Choices
from germeval.compute.tasks import Runner
from germeval.documents import TEXT_FIELDS, Document
from germeval.features.channels import Batch, Channel, metadata_fields, transform_channels
from germeval.matrices import entry_rows, keep_entries, with_values
from germeval.stacking.meta_features import MetaFeatures
from germeval.stacking.platt import PlattFeatures
from germeval.stacking.stacker import StackerInputs

LEAST_TASKS = 2
"""For each fold: enough to keep a few cores busy on a small corpus."""
# Every so many held-out documents are scored again without some fields.
WITHOUT_METADATA, WITHOUT_ONE_FIELD, WITHOUT_BODY, TITLE_ALONE, METADATA_ALONE = 5, 20, 15, 25, 30
DILUTED_CANDIDATES, LEAST_DILUTED = 6000, 0.03
"""Documents with about so many candidates in all are scored again as if unknown words had been added. That is
at least this share of them."""
STRONGEST_DILUTION = 0.02
"""What is left of a text's features."""


class Task(NamedTuple):
    rows: np.ndarray
    dropped_fields: frozenset[str] = frozenset()
    """The documents are scored without these."""
    hides_labels: bool = False
    """Whether some labels pass for having no examples."""
    is_diluted: bool = False
    """Whether the features of the text are weakened, as unknown words would weaken them."""
    choices: Choices | None = None
    """For each document of the corpus, if the scores are to be conditional."""


@dataclass(frozen=True)
class OutOfFoldBatch:
    rows: np.ndarray
    """Of the corpus."""
    is_altered: bool
    """Whether it lacks fields or examples on purpose. Then it serves for learning, not for measuring."""
    lacks: np.ndarray | None
    """Of each document, if fields were taken from it."""
    inputs: StackerInputs
    train_mask: np.ndarray
    """For each candidate, whether the stacker learns from it."""


@dataclass(frozen=True)
class OutOfFoldScorer:
    documents: Sequence[Document]
    matrices: list[csr_array]
    """The features of the whole corpus."""
    known_features: list[np.ndarray]
    base_models: BaseModels
    """Those of the fold."""
    meta_features: MetaFeatures | PlattFeatures
    horizons: np.ndarray
    """For each document of the corpus."""
    hidden_labels: np.ndarray
    dilutes: bool

    def score(self, rows: np.ndarray, runner: Runner) -> list[OutOfFoldBatch]:
        """The fold has seen none of the `rows`."""
        batches = self._run_all(self._tasks(rows), len(rows), runner)
        if self.dilutes and batches:
            # In an easy corpus no wrong label is ever a candidate, so the stacker would take any for right.
            per_document = len(batches[0].train_mask) / len(batches[0].rows)
            step = np.clip(
                round(per_document * len(self.documents) / DILUTED_CANDIDATES), 1, 1 // LEAST_DILUTED
            )
            batches += self._run_all([Task(rows[:: int(step)], is_diluted=True)], len(rows), runner)
        return batches

    def score_choices(self, rows: np.ndarray, choices: Choices, runner: Runner) -> list[OutOfFoldBatch]:
        """Given only a part of each document's labels. This serves for measuring alone."""
        return self._run_all([Task(rows, choices=choices)], len(rows), runner)

    def _run_all(self, tasks: Iterable[Task], n_rows: int, runner: Runner) -> list[OutOfFoldBatch]:
        size = min(self.base_models.classifiers.branching.batch_size, 1 + n_rows // LEAST_TASKS)
        parts = [
            task._replace(rows=task.rows[start : start + size])
            for task in tasks
            for start in range(0, len(task.rows), size)
        ]
        return list(runner.map(OutOfFoldScorer._run, self, parts, "Scoring held-out documents"))

    def _tasks(self, rows: np.ndarray) -> Iterator[Task]:
        yield Task(rows)
        # The sigmoid has one slope for all documents, so it could not tell a bare title from the others.
        has_context = isinstance(self.meta_features, MetaFeatures)
        ablations = _ablations(self.base_models.classifiers.channels, with_text=has_context)
        for turn, (dropped, every) in enumerate(ablations):
            chosen = [
                row
                for row in rows[turn % every :: every].tolist()
                if 0 < len(dropped & (fields := self.documents[row].fields.keys())) < len(fields)
            ]
            yield Task(np.array(chosen, np.int64), dropped)
        if has_context and self.hidden_labels.any():
            yield Task(rows, hides_labels=True)

    def _run(self, task: Task) -> OutOfFoldBatch:
        base_models, meta_features = self.base_models, self.meta_features
        if task.hides_labels:
            assert isinstance(meta_features, MetaFeatures)
            base_models, counts = self._without_hidden, meta_features.label_counts * ~self.hidden_labels
            meta_features = meta_features.with_counts(counts, meta_features.n_documents)
        batch = self._batch(task)
        if task.is_diluted:
            batch = _diluted(batch, base_models.classifiers.channels)
        predictions = base_models.predict(replace(batch, choices=task.choices and task.choices[task.rows]))
        labels = predictions.candidates.labels
        return OutOfFoldBatch(
            rows=task.rows,
            is_altered=task.hides_labels or task.is_diluted or bool(task.dropped_fields or task.choices),
            lacks=batch.lacks if task.dropped_fields else None,
            inputs=StackerInputs.of(predictions, meta_features, self.horizons[task.rows]),
            train_mask=self.hidden_labels[labels]
            if task.hides_labels
            else np.full(len(labels), task.choices is None),
        )

    def _batch(self, task: Task) -> Batch:
        documents = [_without(task.dropped_fields, self.documents[row]) for row in task.rows]
        channels = self.base_models.classifiers.channels
        changed = [channel for channel in channels if not task.dropped_fields.isdisjoint(channel.fields)]
        anew, matrices = iter(transform_channels(changed, documents)), []
        for channel, whole, is_known in zip(channels, self.matrices, self.known_features, strict=True):
            matrix = whole[task.rows] if task.dropped_fields.isdisjoint(channel.fields) else next(anew)
            matrices.append(keep_entries(matrix, is_known[matrix.indices]))
        return Batch.of(documents, channels, matrices)

    @cached_property
    def _without_hidden(self) -> BaseModels:
        return self.base_models.without_examples_of(self.hidden_labels)


def _ablations(channels: Sequence[Channel], *, with_text: bool) -> list[tuple[frozenset[str], int]]:
    """Users paste a blurb that has no ISBN yet, or a bare title. So the stacker learns from such cases too.

    Each entry has some fields, and says that every so many documents are scored again without them.
    """
    optional = [channel.fields for channel in channels if channel.is_optional]
    if len(optional) == len(channels):
        return []
    metadata, body = metadata_fields(channels), frozenset({"body"})
    ablations = [(metadata, WITHOUT_METADATA)]
    if len(optional) > 1:
        ablations += [(fields, WITHOUT_ONE_FIELD) for fields in optional]
    if with_text:
        ablations += [(body, WITHOUT_BODY), (body | metadata, TITLE_ALONE)]
    if with_text and optional:
        ablations.append((frozenset(TEXT_FIELDS), METADATA_ALONE))
    return ablations


def _diluted(batch: Batch, channels: Sequence[Channel]) -> Batch:
    """Each document by a factor of its own. Unknown words count in a vector's length, and so do the same."""
    n_documents = len(batch.documents)
    factors = np.float32(STRONGEST_DILUTION) ** (
        (np.arange(n_documents, dtype=np.float32) + 0.5) / n_documents
    )
    factors = np.random.default_rng(n_documents).permutation(factors)
    matrices = [
        matrix if channel.is_optional else with_values(matrix, matrix.data * factors[entry_rows(matrix)])
        for channel, matrix in zip(channels, batch.matrices, strict=True)
    ]
    return Batch.of(batch.documents, channels, matrices)


def _without(names: frozenset[str], document: Document) -> Document:
    if not names:
        return document
    return Document(document.id, {name: text for name, text in document.fields.items() if name not in names})
