"""Scoring training documents as if they were new: by the models that left them out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from germeval.features.channels import Batch
from germeval.lcn.branching import Branching
from germeval.lcn.walk import Candidates
from germeval.matrices import keep_entries
from germeval.neighbours.indexes import Blinds
from germeval.recipe import CalibrationSettings
from germeval.stacking.context import Context
from germeval.stacking.evidence import Witnesses
from germeval.stacking.platt import Platt
from germeval.training.folds import Folds

Condition = Literal["fold", "newest", "title", "unseen"]
"""As they are; knowing only earlier documents; without their body; with some labels' examples hidden."""

LEAST_TASKS = 8
"""Enough to keep a few cores busy on a small corpus."""
TITLE_EVERY = 10


@dataclass
class Trial:
    rows: np.ndarray
    condition: Condition
    candidates: Candidates
    inputs: np.ndarray
    teaches: np.ndarray
    """(candidates): whether the calibrator may learn from it. It is never given the newest."""


@dataclass(frozen=True)
class Setting:
    witnesses: Witnesses
    branching: Branching
    batch: Batch
    layout: Context | Platt
    folds: Folds
    hidden_labels: np.ndarray
    """(labels): those that pass for having no examples under the condition "unseen"."""

    def plan(self, settings: CalibrationSettings) -> Iterator[tuple[np.ndarray, Condition]]:
        in_folds = np.flatnonzero(self.folds.left_out_by)
        in_folds = in_folds[np.argsort(self.folds.left_out_by[in_folds], kind="stable")]
        newest = np.flatnonzero(self.folds.is_newest)
        titled = [
            row for row in in_folds.tolist() if self.batch.documents[row].fields.keys() >= {"title", "body"}
        ]
        chosen: dict[Condition, np.ndarray] = {
            "fold": in_folds,
            "newest": newest[:: 1 + len(newest) // settings.held_out],
        }
        # The sigmoid has one slope for all documents, so it could not tell these from the others.
        if isinstance(self.layout, Context):
            chosen["title"] = np.array(titled[::TITLE_EVERY], np.int64)
            chosen["unseen"] = in_folds if self.hidden_labels.any() else in_folds[:0]
        size = min(self.branching.batch_size, 1 + len(in_folds) // LEAST_TASKS)
        for condition, rows in chosen.items():
            for first in range(0, len(rows), size):
                yield rows[first : first + size], condition

    def run(self, task: tuple[np.ndarray, Condition]) -> Trial:
        (rows, condition), folds = task, self.folds
        witnesses, layout, batch = self.witnesses, self.layout, self.batch.subset(rows)
        models, visible = folds.left_out_by[rows], folds.groups
        if condition == "newest":
            models, visible = (
                np.full(len(rows), folds.trains.shape[1] - 1),
                np.where(folds.trains[:, -1], visible, -1),
            )
        elif condition == "title":
            batch = self._without_body(batch)
        elif condition == "unseen" and isinstance(layout, Context):
            witnesses, layout = self._without_hidden_labels(), layout.without_examples_of(self.hidden_labels)
        evidence = witnesses.gather(self.branching, batch, models, Blinds(folds.groups[rows], visible))
        labels = evidence.candidates.labels
        teaches = self.hidden_labels[labels] if condition == "unseen" else np.ones(len(labels), bool)
        return Trial(rows, condition, evidence.candidates, layout.inputs(evidence, witnesses.voters), teaches)

    def _without_body(self, batch: Batch) -> Batch:
        documents = [
            replace(d, fields={k: v for k, v in d.fields.items() if k != "body"}) for d in batch.documents
        ]
        bare = Batch.of(documents, self.witnesses.channels)
        # The other channels keep their counts, which allow for these being training documents.
        is_optional = [channel.is_optional for channel in self.witnesses.channels]
        sizes, present = (
            np.where(is_optional, batch.sizes, bare.sizes),
            np.where(is_optional, batch.present, bare.present),
        )
        return replace(bare, sizes=sizes, present=present)

    def _without_hidden_labels(self) -> Witnesses:
        shown = ~self.hidden_labels[self.branching.children]
        weights = [
            replace(
                of, scales=of.scales * shown, biases=np.where(shown, of.biases, -1), norms=of.norms * shown
            )
            for of in self.witnesses.weights
        ]
        voters = [
            replace(voter, ballots=keep_entries(voter.ballots, ~self.hidden_labels[voter.ballots.indices]))
            if voter.view
            else voter
            for voter in self.witnesses.voters
        ]
        return replace(self.witnesses, weights=weights, voters=voters)
