"""The named inputs of the stacking network: a row for each candidate label of each document.

A stored model that lacks a name gives that column no weight.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from germeval.base_models.ensemble import BaseModels, BasePredictions
from germeval.base_models.protocol import Inputs
from germeval.compute.kernels import kernel
from germeval.matrices import LabelSets
from germeval.recipe import CalibrationSettings
from germeval.stacking.channel_inputs import ChannelInput, write_channel_inputs
from germeval.stacking.examples import Examples
from germeval.stacking.horizon import newness
from germeval.stacking.network import Network
from germeval.taxonomy import Taxonomy


@dataclass(frozen=True)
class MetaFeatures:
    is_conditional: ClassVar[bool] = False

    taxonomy: Taxonomy
    label_counts: np.ndarray
    n_documents: int
    branches: np.ndarray
    """The broad labels that the network knows apart, and whose probabilities every candidate sees."""
    channel_names: list[str]
    evidence_names: list[str]
    """The inputs of the other base models."""

    @classmethod
    def fit(cls, base_models: BaseModels, taxonomy: Taxonomy, truth: LabelSets, n_branches: int) -> Self:
        counts = np.bincount(truth.indices, minlength=len(taxonomy))
        # The commonest labels, with a bias towards the top: a level down counts as a quarter as common.
        ranked = np.argsort(-counts.clip(1) / 4.0**taxonomy.depths, kind="stable")
        # One of a wide parent's many children says too little about the others.
        branching = base_models.classifiers.branching
        branches = ranked[np.isin(ranked, branching.children[branching.beams == 0])][:n_branches]
        return cls.of(base_models, taxonomy, counts, truth.shape[0], branches)

    @classmethod
    def of(
        cls,
        base_models: BaseModels,
        taxonomy: Taxonomy,
        label_counts: np.ndarray,
        n_documents: int,
        branches: np.ndarray,
    ) -> Self:
        channels = [channel.name for channel in base_models.classifiers.channels]
        evidence = [name for model in base_models.others for name in model.input_names]
        return cls(taxonomy, label_counts, n_documents, branches, channels, evidence)

    def with_counts(self, label_counts: np.ndarray, n_documents: int) -> Self:
        """The same columns, for base models that saw other documents."""
        return replace(self, label_counts=label_counts, n_documents=n_documents)

    @cached_property
    def names(self) -> list[str]:
        return [
            *self._label_columns,
            *(f"document.branch.{branch}" for branch in range(len(self.branches))),
            *(f"channel.{name}.{of.name.lower()}" for name in self.channel_names for of in ChannelInput),
            *self.evidence_names,
            "horizon.newness",
            "horizon.log_years",
            "document.coverage",
        ]

    def transform(self, predictions: BasePredictions, horizons: np.ndarray) -> np.ndarray:
        """(candidates, names). `horizons` holds the years from the training data to each document."""
        candidates, batch, column = predictions.candidates, predictions.batch, self._column_of
        inputs = np.zeros((len(candidates.labels), len(column)), np.float32)
        of_documents = np.empty((len(horizons), 3), np.float32)
        of_documents[:, 0], of_documents[:, 1] = newness(horizons), np.log1p(horizons)
        of_documents[:, 2] = 2 * np.sqrt(batch.coverage)
        _frame(candidates.indptr, candidates.labels, self._label_inputs, of_documents, inputs)
        branches = self._branch_of_label, len(self.branches)
        write_channel_inputs(
            candidates, batch, self.taxonomy.depths, *branches, inputs, len(self._label_columns)
        )
        for evidence in predictions.evidence:
            evidence.write_inputs(candidates, Inputs(inputs, column))
        return inputs

    def fit_member(
        self, examples: Examples, rows: np.ndarray, settings: CalibrationSettings, seed: int
    ) -> Network:
        return Network.fit(examples, rows, settings.hidden, settings.epochs, seed)

    @cached_property
    def _column_of(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    @cached_property
    def _branch_of_label(self) -> np.ndarray:
        """(labels): its number among the branches, or -1."""
        numbers = np.full(len(self.taxonomy), -1, np.int32)
        numbers[self.branches] = np.arange(len(self.branches))
        return numbers

    @cached_property
    def _label_inputs(self) -> np.ndarray:
        return np.stack(list(self._label_columns.values()), axis=1, dtype=np.float32)

    @cached_property
    def _label_columns(self) -> dict[str, np.ndarray]:
        taxonomy, depths, parents = self.taxonomy, self.taxonomy.depths, self.taxonomy.parent_matrix
        # A label with one example has none in the fold that holds it out. Counting the unseen as one
        # lets the network learn from those cases how likely an unseen label is, as Good and Turing did.
        counts = self.label_counts.clip(1)
        parent_counts = np.full(len(taxonomy), self.n_documents)
        np.minimum.at(parent_counts, parents.tocoo().row, counts[parents.indices])
        under = taxonomy.lineage[:, self.branches].toarray().T
        return {
            "label.log_count": np.log1p(counts) / 3 - 1,
            "label.log_share_of_parent": np.log((counts + 0.5) / (parent_counts + 1)) / 2 + 1,
            "constant": np.ones(len(taxonomy), bool),
            "label.is_top_level": depths == 0,
            "label.is_second_level": depths == 1,
            "label.depth": depths / (1 + depths.max()),
            "label.is_leaf": np.bincount(parents.indices, minlength=len(taxonomy)) == 0,
            **{f"label.under_branch.{branch}": column for branch, column in enumerate(under)},
        }


@kernel
def _frame(
    indptr: np.ndarray,
    labels: np.ndarray,
    of_labels: np.ndarray,
    of_documents: np.ndarray,
    inputs: np.ndarray,
) -> None:
    """Fill each candidate's first inputs with those of its label, and its last with those of its document."""
    last = inputs.shape[1] - of_documents.shape[1]
    for row in range(len(of_documents)):
        for entry in range(indptr[row], indptr[row + 1]):
            for column in range(of_labels.shape[1]):
                inputs[entry, column] = of_labels[labels[entry], column]
            for column in range(of_documents.shape[1]):
                inputs[entry, last + column] = of_documents[row, column]
