"""What every base model does, and what it learns from.

To add one, subclass `BaseModel`, list it in `ensemble.KINDS`, and give its key a class in `store/schema.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from germeval.base_models.lcn.candidates import Candidates
from germeval.base_models.lcn.learned_tree import TreePlan
from germeval.base_models.lcn.walk import Suggestions
from germeval.compute.tasks import Runner
from germeval.corpus import Corpus
from germeval.features.channels import Batch, Channel, fit_channels
from germeval.recipe import Recipe
from germeval.taxonomy import Taxonomy


@dataclass(frozen=True)
class TrainingData:
    """A corpus with its features."""

    corpus: Corpus
    recipe: Recipe
    runner: Runner
    plan: TreePlan
    channels: list[Channel]
    batch: Batch
    train_masks: np.ndarray
    """(documents, folds): what each fold learns from. Fold 0 is the final model, which sees all."""
    unlabelled: Batch | None = None

    @classmethod
    def of(
        cls, corpus: Corpus, recipe: Recipe, runner: Runner, plan: TreePlan, train_masks: np.ndarray
    ) -> Self:
        """Fit the views. There is no channel if they find nothing."""
        views = recipe.views if recipe.is_calibrated else {}  # TwistBytes fits them at each parent.
        views = {name: view.for_texts(are_short=corpus.has_short_texts) for name, view in views.items()}
        documents, n = [*corpus.documents, *corpus.unlabelled], len(corpus)
        channels, matrices = fit_channels(documents, views, recipe.language, runner)
        batch, unlabelled = Batch.of(documents, channels, matrices), None
        if corpus.unlabelled:
            batch, unlabelled = batch.subset(np.arange(n)), batch.subset(np.arange(n, len(documents)))
        return cls(corpus, recipe, runner, plan, channels, batch, train_masks, unlabelled)

    @cached_property
    def feature_counts(self) -> list[np.ndarray]:
        """For each channel, how many documents have each feature."""
        parts = zip(*(batch.matrices for batch in (self.batch, self.unlabelled) if batch), strict=True)
        return [
            np.sum([np.bincount(of.indices, minlength=of.shape[1]) for of in part], axis=0) for part in parts
        ]


@dataclass(frozen=True)
class Fold:
    """The documents that the base models may learn from when they score the others."""

    whole: TrainingData
    number: int

    @cached_property
    def seen(self) -> np.ndarray:
        return self.whole.train_masks[:, self.number].copy()

    @cached_property
    def data(self) -> TrainingData:
        """The seen documents alone."""
        whole, rows = self.whole, np.flatnonzero(self.seen)
        corpus, batch = whole.corpus.subset(rows), whole.batch.subset(rows)
        return replace(whole, corpus=corpus, batch=batch, train_masks=whole.train_masks[rows, :1])

    @cached_property
    def known_features(self) -> list[np.ndarray]:
        """For each channel, those that views which were fitted on the seen documents would have.

        An author or a word that only held-out documents have is unknown, as it would be in a new document.
        """
        whole, known = self.whole, []
        for channel, matrix, counts in zip(
            whole.channels, whole.batch.matrices, whole.feature_counts, strict=True
        ):
            views = channel.views.values()
            least = np.repeat([view.settings.min_df for view in views], [view.n_features for view in views])
            known.append(counts - np.bincount(matrix[~self.seen].indices, minlength=len(counts)) >= least)
        return known


class Inputs(NamedTuple):
    """The inputs of the stacker, while they are written."""

    values: np.ndarray
    """(candidates, inputs)"""
    column: Mapping[str, int]
    """By name."""


class Evidence(ABC):
    """What a base model says about a batch of documents."""

    @abstractmethod
    def suggest(self, beam: int) -> list[Suggestions]:
        """Labels that become candidates. Under a learned tree `beam` is the walk's, and otherwise 0."""

    @abstractmethod
    def write_inputs(self, candidates: Candidates, inputs: Inputs) -> None:
        """Fill the columns of the base model's `input_names`."""

    def mark_plainly_named(self, candidates: Candidates, is_named: np.ndarray) -> None:  # noqa: B027
        """Mark each candidate that a short text names word for word. Such a label can always be ranked."""


class BaseModel(ABC):
    """A source of evidence beside the node classifiers."""

    key: ClassVar[str]
    """Of its state in the model file."""

    @classmethod
    @abstractmethod
    def fit(cls, data: TrainingData) -> Self | None:
        """None if the recipe or the data gives it nothing to do."""

    @property
    @abstractmethod
    def input_names(self) -> list[str]:
        """Its inputs of the stacker. A stored model knows them by name, so none may change its meaning."""

    @abstractmethod
    def predict(self, batch: Batch) -> Evidence:
        """A document's evidence must not depend on the other documents of its batch."""

    def for_fold(self, fold: Fold) -> Self | None:
        """The model that has seen only this fold's documents.

        Fitting anew cannot leak. Override this where masking the other documents is exact and quicker.
        """
        return self.fit(fold.data)

    def without_examples_of(self, is_hidden: np.ndarray) -> Self | None:
        """As if no training document had these labels. A model that cannot forget them drops out."""
        return None

    def final(self) -> Self:
        """Without what only the folds needed."""
        return self

    def state(self) -> Any:
        """An object whose attributes the model file's schema takes."""
        return self

    @classmethod
    @abstractmethod
    def restore(cls, stored: Any, taxonomy: Taxonomy, channels: Sequence[Channel]) -> Self:
        """From its part of the model file's schema."""
