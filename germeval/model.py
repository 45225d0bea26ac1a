"""What training produced, as plain arrays, and how it labels documents."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_array

from germeval.base_models.ensemble import BaseModels, BasePredictions
from germeval.base_models.lcn.branching import Branching
from germeval.base_models.lcn.node_views import NodeViewClassifiers
from germeval.choices import Choices
from germeval.compute.tasks import Runner, batches
from germeval.corpus import labels_and_choices
from germeval.decision import Decision, HeldOut, Tuning, decide
from germeval.decision.confidence import Confidence
from germeval.decision.deciding import decide_refined
from germeval.decision.exclusion import Exclusion
from germeval.decision.predictions import make_predictions
from germeval.decision.refining import at_stake, without_guesses
from germeval.decision.results import Decided, Scored
from germeval.decision.specific import main_subjects
from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.fingerprints import fingerprints_of
from germeval.formats import ReadOptions, Remembered
from germeval.matrices import Scores, choose_entries, keep_entries, with_values
from germeval.provenance import FileChecksum, Provenance, Titles
from germeval.recipe import Recipe
from germeval.schemes import rules_for
from germeval.stacking.platt import sigmoid
from germeval.stacking.stacker import Stacker
from germeval.taxonomy import Taxonomy, base_language
from germeval.text_profile import TextProfile
from germeval.wording import counted

log = logging.getLogger(__name__)

Result = TypeVar("Result")


@dataclass(frozen=True)
class Model:
    """A trained model, as `load_model` gives it and `TaxonomyClassifier.model_` holds it.

    Attributes
    ----------
    taxonomy : Taxonomy
        The labels. Their order is that of the columns of every matrix.
    recipe : Recipe
        The settings that it was trained with.
    base_models : BaseModels
        The node classifiers, the nearest-neighbour voters, the name matcher and the embedding.
    stacker : Stacker or None
        Turns their predictions into probabilities. A model without one gives margins.
    tuning : Tuning
        The thresholds, and the held-out probabilities that they come from.
    fingerprints : ndarray of shape (n_documents,) or None
        A hash of each training text. A model of format 1 has none.
    titles : Titles or None
        The ids and titles of the training documents, if they were kept.
    main_rates : ndarray of shape (n_labels,) or None
        How often each label was the main subject where it was one of several, if the documents said so.
    provenance : Provenance
        What it was trained on, when, and by which release.
    remembered : Remembered
        The columns, levels, sheet and language that were named for its training files.
    text_profile : TextProfile or None
        What its training texts were like, for the drift alarm. A model of an earlier release has none.
    """

    taxonomy: Taxonomy
    recipe: Recipe
    base_models: BaseModels
    stacker: Stacker | None
    tuning: Tuning
    fingerprints: np.ndarray | None = None
    titles: Titles | None = None
    main_rates: np.ndarray | None = None
    provenance: Provenance = field(default_factory=Provenance)
    remembered: Remembered = field(default_factory=Remembered)
    text_profile: TextProfile | None = None

    def trained_from(self, files: Sequence[FileChecksum]) -> "Model":
        """The same model, with a record of the files that training read."""
        return replace(self, provenance=replace(self.provenance, files=files))

    @property
    def read_options(self) -> ReadOptions:
        """For `read_documents`, to read a file as the training files were read."""
        return ReadOptions(taxonomy=self.taxonomy, remembered=self.remembered)

    @property
    def open_fingerprints(self) -> np.ndarray:
        """The fingerprints of the training documents whose labels left a choice open."""
        conditioner = self.stacker and self.stacker.conditioner
        return conditioner.open_fingerprints if conditioner else np.zeros(0, np.uint64)

    @property
    def has_pool(self) -> bool:
        """Whether it also learned from documents whose labels were unknown, wholly or in part."""
        return bool(self.provenance.n_unlabelled or len(self.open_fingerprints))

    @property
    def branching(self) -> Branching:
        return self.base_models.classifiers.branching

    @cached_property
    def names_by_language(self) -> dict[str, tuple[str, ...]]:
        """The labels' names, first in the model's own language, then in the vocabulary's others."""
        own = {base_language(self.taxonomy.language or self.recipe.language): self.taxonomy.names}
        return own | {code: names for code, names in self.taxonomy.translations if code not in own}

    def names_in(self, language: str | None) -> tuple[str, ...]:
        """Each label's name. The language of training always serves, as it did there."""
        code, known = base_language(language or ""), self.names_by_language
        if code not in (*known, "", base_language(self.recipe.language)):
            raise InputError(
                f"The model has no label names in {language!r}. It has {', '.join(known)}. "
                "Choose one of these, or leave out `language`."
            )
        return known.get(code, self.taxonomy.names)

    def taxonomy_in(self, language: str | None) -> Taxonomy:
        """For `write_predictions`, with the names in one of `names_by_language`."""
        names, taxonomy = self.names_in(language), self.taxonomy
        return (
            taxonomy if names is taxonomy.names else taxonomy.with_names(names, base_language(language or ""))
        )

    def was_trained_on(self, documents: Sequence[Document]) -> np.ndarray:
        """For each document, by its text, or by its id and title, since a text may have been revised."""
        known = set(zip(*self.titles or (), strict=True))
        by_title = np.array([(document.id, document.caption) in known for document in documents], bool)
        if self.fingerprints is None:
            return by_title
        return by_title | np.isin(fingerprints_of(documents), self.fingerprints)

    def predict(
        self,
        documents: Sequence[Document],
        decision: Decision = Decision(),
        *,
        all_scores: bool = False,
        top: int | None = None,
    ) -> list[Prediction]:
        """Label one batch on this thread. The parameters are those of `label`."""
        return self.predictions(
            documents,
            self.decide(self.score(documents, refine=decision.refine), decision),
            all_scores=all_scores,
            top=top,
        )

    def label(
        self,
        documents: Iterable[Document],
        decision: Decision = Decision(),
        runner: Runner = Runner(),
        *,
        all_scores: bool = False,
        top: int | None = None,
    ) -> Iterator[tuple[Document, Prediction]]:
        """Label any number of documents, in order and in bounded memory.

        Parameters
        ----------
        documents : iterable of Document
            As `read_documents` gives them.
        decision : Decision, default=Decision()
            How scores become labels.
        runner : Runner, default=Runner()
            Where the work is done: on all cores by default.
        all_scores : bool, default=False
            Give every label's score, and not only those from 0.05.
        top : int, optional
            Give the scores of the `top` most probable labels and of those given, the highest first.

        Yields
        ------
        document : Document
        prediction : Prediction
        """
        n_unscored, job = 0, (decision, all_scores, top)
        for batch, (predictions, n) in self.map_batches(_predict, job, documents, runner):
            n_unscored += n
            yield from zip(batch, predictions, strict=True)
        warn_of_unscored(n_unscored)

    def map_batches(
        self,
        task: Callable[[tuple["Model", Any], list[Document]], Result],
        shared: Any,
        documents: Iterable[Document],
        runner: Runner,
        *,
        most: int | None = None,
        description: str = "",
    ) -> Iterator[tuple[list[Document], Result]]:
        """Each batch of at most `most` documents, with `task((self, shared), batch)`, in order."""
        waiting: deque[list[Document]] = deque()

        def sent() -> Iterator[list[Document]]:
            for batch in self._batches(documents, most, runner.workers):
                waiting.append(batch)
                yield batch

        # A runner starts no thread for a single batch, if it can count them.
        items = list(sent()) if isinstance(documents, Sequence) else sent()
        for result in runner.map(task, (self, shared), items, description):
            yield waiting.popleft(), result

    def _batches(
        self, documents: Iterable[Document], most: int | None, workers: int
    ) -> Iterator[list[Document]]:
        """Batches that are large enough to be quick, and small enough for any taxonomy and text."""
        rest, size = iter(documents), self.branching.batch_size
        size = min(size, most or size)
        # Small ones share a short input among the cores. Large ones contend less with a reader for the GIL.
        yield from batches(islice(rest, 8000 * (workers > 1)), Document.size, min(size, 1000), 1_000_000)
        yield from batches(rest, Document.size, size, 4_000_000)

    def base_predictions(self, documents: Sequence[Document], *, refine: bool = False) -> BasePredictions:
        batch = self.base_models.transform(documents)
        return self.base_models.predict(replace(batch, choices=self.choices(documents)) if refine else batch)

    def choices(self, documents: Sequence[Document]) -> Choices:
        """What the documents' own labels leave open. A model's unchecked suggestions are not their own."""
        own = [replace(d, labels=(), one_of=()) if d.is_unchecked else d for d in documents]
        remedy = "Correct it, or map it to labels of the model with `relabel`."
        return Choices.of(*labels_and_choices(own, self.taxonomy, refine=True, remedy=remedy), self.taxonomy)

    def score(self, documents: Sequence[Document], *, refine: bool = False) -> Scored:
        if not documents:
            nothing = csr_array((0, len(self.taxonomy)), dtype=np.float32)
            return Scored(nothing, nothing, nothing.astype(bool))
        return self.score_predictions(
            self.base_predictions(documents, refine=refine and self.tuning.calibrated)
        )

    def score_predictions(self, predictions: BasePredictions) -> Scored:
        """Probabilities, or without a stacker the margins as they are."""
        candidates, classifiers, n_labels = (
            predictions.candidates,
            self.base_models.classifiers,
            len(self.taxonomy),
        )
        if self.stacker:
            scores, text_support = self.stacker.predict(predictions)
        else:
            scores = candidates.matrix(candidates.margins[0], n_labels)
            text_support = choose_entries(scores, scores.data > 0)
        top_scores = None
        if isinstance(classifiers, NodeViewClassifiers):
            top_scores = classifiers.top_margins(predictions.batch.documents, n_labels)
        if top_scores is None:
            top_scores = self.top_level(scores)
        scored = Scored(scores, top_scores, text_support, predictions.batch.choices, predictions.batch.lacks)
        if scored.choices is None:
            return scored
        has_evidence = predictions.batch.is_known.copy()
        has_evidence[candidates.rows[predictions.are_named()]] = True
        return without_guesses(scored, has_evidence)

    def top_level(self, scores: Scores) -> Scores:
        return keep_entries(scores, scores.indices < self.taxonomy.n_top)

    def decide(self, scored: Scored, decision: Decision = Decision()) -> Decided:
        taxonomy, exclusion = self.taxonomy, Exclusion(decision.exclude, self.taxonomy)
        if scored.choices:
            labels, top_labels = decide_refined(
                scored.scores, scored.choices, taxonomy, self.tuning, decision, scored.lacks
            )
        else:
            labels, top_labels = decide(
                scored.scores, scored.top_scores, taxonomy, self.tuning, decision, scored.lacks
            )
        scores = exclusion.drop(scored.scores)
        whole = (taxonomy.close(labels), taxonomy.with_gaps_filled(scores)) if exclusion else (labels, scores)
        judged = at_stake(whole[0], scored.choices, taxonomy) if scored.choices else whole[0]
        confidence = Confidence.of(judged, whole[1], scored.text_support, taxonomy)
        rules = rules_for(taxonomy, decision.scheme)
        return Decided(scores, labels, top_labels, confidence, rules, exclusion.labels)

    def decide_held_out(self, held_out: HeldOut, decision: Decision = Decision()) -> Decided:
        probabilities = held_out.probabilities
        return self.decide(
            Scored(probabilities, self.top_level(probabilities), held_out.text_support, held_out.choices),
            decision,
        )

    def main_subjects(self, decided: Decided) -> np.ndarray:
        """Each document's main subject, or −1: the label likeliest to be both right and the main one."""
        scores = decided.scores
        if self.main_rates is not None:
            right = scores.data if self.tuning.calibrated else sigmoid(scores.data)
            scores = with_values(scores, right * self.main_rates[scores.indices])
        labels = self.taxonomy.close(decided.labels) if decided.excluded else decided.labels
        return main_subjects(labels, scores, self.taxonomy, decided.rules)

    def predictions(
        self,
        documents: Sequence[Document],
        decided: Decided,
        *,
        all_scores: bool = False,
        top: int | None = None,
    ) -> list[Prediction]:
        mains, calibrated = self.main_subjects(decided), self.tuning.calibrated
        return make_predictions(
            documents, decided, mains, self.taxonomy, calibrated=calibrated, all_scores=all_scores, top=top
        )


def count_unscored(scores: Scores) -> int:
    return int(np.count_nonzero(scores.indptr[1:] == scores.indptr[:-1]))


def warn_of_unscored(n_documents: int) -> None:
    if n_documents:
        lacking = counted(n_documents, "document has", "documents have")
        log.warning("%s no text, or none that the model knows, and got no labels.", lacking)


def _predict(
    job: tuple[Model, tuple[Decision, bool, int | None]], documents: list[Document]
) -> tuple[list[Prediction], int]:
    model, (decision, all_scores, top) = job
    scored = model.score(documents, refine=decision.refine)
    predictions = model.predictions(documents, model.decide(scored, decision), all_scores=all_scores, top=top)
    return predictions, count_unscored(scored.scores)
