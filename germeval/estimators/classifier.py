"""Training, prediction and decision behind scikit-learn's estimator API."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from germeval.compute.tasks import Runner
from germeval.corpus import Corpus, build_corpus
from germeval.decision import Decision
from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.estimators.inputs import as_documents, indicator_columns
from germeval.evaluation.curve import Curve, threshold_curve
from germeval.evaluation.matching import as_path, gold_corpus
from germeval.evaluation.scoring import decide_documents, evaluate_decided, score_documents
from germeval.formats import ReadOptions, read_documents, write_predictions
from germeval.formats.remembered import remember
from germeval.formats.taxonomies import as_taxonomy, read_taxonomy
from germeval.matrices import LabelSets, keep_entries, label_sets
from germeval.model import Model
from germeval.recipe import Recipe, load_recipe
from germeval.store import load_model, save_model
from germeval.taxonomy import Taxonomy
from germeval.training import train


class TaxonomyClassifier(BaseEstimator):
    """Files documents under a taxonomy. Each parameter does what the command's flag does.

    It is not tagged as a classifier, since scikit-learn would then refuse to split lists of labels.

    Parameters
    ----------
    hierarchy : str, Path, Taxonomy, DiGraph or dict, optional
        A file, a graph, or each parent's children. Without it, the label paths spell out the taxonomy.
    recipe : str, Path or Recipe, default="default"
        A shipped recipe, or a TOML file.
    settings : dict, optional
        Overrides parts of the recipe, as in {"learner.c": 2}.
    language : str, optional
        Of the label names, stemming and stop words. By default that of the documents.
    random_state : int, optional
        Overrides the recipe's seed.
    columns : dict of str to str, optional
        The column of a field that has no usual name, as in {"body": "Inhalt"}. The model remembers it.
    levels : sequence of str, optional
        The columns that are the levels of one label path, from the top.
    relabel : str, Path or dict, optional
        Old labels, and the new ones that replace them as they are read.
    skip_unknown_labels : bool, default=False
        Drop the labels that the hierarchy lacks, instead of stopping.
    one_branch : bool, default=False
        Go on even if that leaves out most of the documents.
    decision : str, default="threshold"
        The rule of `Decision`. It and the next five may be changed after fitting.
    threshold, max_labels, at_least_one, allow_empty, beta
        As for `Decision`.
    n_jobs : int, optional
        The cores to use: all by default.
    scheduler : str, optional
        The address of a Dask cluster.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The label ids; or the columns of `y`, if that was a matrix.
    model_ : Model
        What `save` writes.
    taxonomy_ : Taxonomy
        The labels and their hierarchy.
    """

    def __init__(
        self,
        hierarchy: object = None,
        *,
        recipe: str | Path | Recipe = "default",
        settings: Mapping[str, object] | None = None,
        language: str | None = None,
        random_state: int | None = None,
        columns: Mapping[str, str] | None = None,
        levels: Sequence[str] | None = None,
        relabel: str | Path | Mapping[str, str] | None = None,
        skip_unknown_labels: bool = False,
        one_branch: bool = False,
        decision: str = "threshold",
        threshold: float | None = None,
        max_labels: int | None = None,
        at_least_one: bool = False,
        allow_empty: bool = False,
        beta: float = 1.0,
        n_jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        self.hierarchy = hierarchy
        self.recipe = recipe
        self.settings = settings
        self.language = language
        self.random_state = random_state
        self.columns = columns
        self.levels = levels
        self.relabel = relabel
        self.skip_unknown_labels = skip_unknown_labels
        self.one_branch = one_branch
        self.decision = decision
        self.threshold = threshold
        self.max_labels = max_labels
        self.at_least_one = at_least_one
        self.allow_empty = allow_empty
        self.beta = beta
        self.n_jobs = n_jobs
        self.scheduler = scheduler

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the classifiers, their calibration and the thresholds.

        Parameters
        ----------
        X : iterable of str, dict or Document, or a data frame, of length n_documents
            The documents.
        y : sequence of length n_documents, or matrix of shape (n_documents, n_classes), optional
            The labels of each document, or 0 and 1. By default the labels that `X` holds.

        Returns
        -------
        self
        """
        self._decision()
        recipe, taxonomy = self._recipe(), self._given_taxonomy()
        columns = indicator_columns(y, self._options(taxonomy))
        if columns and taxonomy is None:
            taxonomy = replace(Taxonomy.from_paths(map(as_path, columns)), is_inferred=True)
        elif columns and not hasattr(y, "columns"):
            raise InputError("The columns of y have no names. Give lists of labels, or a data frame.")
        documents = as_documents(X, y, self._options(taxonomy))
        corpus = build_corpus(
            documents, taxonomy, skip_unknown=self.skip_unknown_labels, one_branch=self.one_branch
        )
        with self._runner() as runner:
            model = train(corpus, recipe, runner)
        self._adopt(replace(model, remembered=remember(self._options(taxonomy), self.language)), columns)
        if columns:
            # scikit-learn's scorers compare a matrix with `y` as it stands, so it follows the custom of `y`.
            specific = corpus.taxonomy.most_specific(corpus.catalogued).nnz
            self.marks_ancestors_ = (
                corpus.catalogued.nnz >= (specific + self._classes_among(corpus.truth).nnz) / 2
            )
        return self

    def predict(self, X: Any) -> Any:
        """Label documents.

        Parameters
        ----------
        X : iterable of str, dict or Document, or a data frame, of length n_documents
            As for `fit`.

        Returns
        -------
        list of list of str, or ndarray of shape (n_documents, n_classes)
            Each document's label ids, with ancestors; or 0 and 1, if `fit` was given such a matrix.
        """
        given = [prediction.labels for _, prediction in self.label(X)]
        if not self.predicts_matrix_:
            return given
        index = self.taxonomy_.index
        sets = label_sets([[index[id] for id in ids] for ids in given], len(index))
        if not self.marks_ancestors_:
            sets = self.taxonomy_.most_specific(self._classes_among(sets))
        return self._by_class(sets).astype(int)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each label, which is never above that of a parent.

        Parameters
        ----------
        X : iterable of str, dict or Document, or a data frame, of length n_documents
            As for `fit`.

        Returns
        -------
        ndarray of shape (n_documents, n_classes)
            In the order of `classes_`.
        """
        check_is_fitted(self)
        if not self.model_.tuning.calibrated:
            raise InputError(f"The recipe {self.model_.recipe.name} gives no probabilities. Use the default.")
        with self._runner() as runner:
            return self._by_class(score_documents(self.model_, self._documents(X), runner))

    def label(self, X: Any, *, top: int | None = None) -> list[tuple[Document, Prediction]]:
        """Each document with all that is known of it: labels, top labels, scores and main subject.

        With `top`, the scores are those of so many most probable labels, and of the labels given.
        """
        documents = self._documents(X)
        with self._runner() as runner:
            return list(self.model_.label(documents, self._decision(), runner, top=top))

    def predict_file(self, source: Path | str, output: Path | str) -> None:
        """Label a file of any size, as `germeval predict` does. The extension picks the output's format."""
        options = self._fitted_options()
        with self._runner() as runner:
            labelled = self.model_.label(read_documents(source, options), self._decision(), runner)
            write_predictions(output, labelled, self.taxonomy_, sources=[Path(source)], options=options)

    def evaluate(self, X: Any, y: Any = None) -> dict[str, Any]:
        """The measures of `germeval evaluate --json`."""
        gold = self._gold(X, y)
        with self._runner() as runner:
            decided = decide_documents(self.model_, gold.documents, self._decision(), runner)
        return evaluate_decided(self.model_, gold, decided)

    def score(self, X: Any, y: Any = None) -> float:
        """Micro-F1 over all levels, which is the measure of subtask B."""
        return self.evaluate(X, y)["subtask_b"]["f1"]

    def sweep(self, X: Any = None, y: Any = None) -> Curve:
        """The scores at each threshold: on labelled documents, or else out of fold."""
        check_is_fitted(self)
        gold = None if X is None else self._gold(X, y)
        with self._runner() as runner:
            return threshold_curve(self.model_, gold, runner, threshold=self.threshold)

    def save(self, path: Path | str) -> None:
        """Write the model file, and the training titles beside it. The decision parameters are in neither."""
        check_is_fitted(self)
        save_model(self.model_, Path(path))

    @classmethod
    def load(cls, path: Path | str, **parameters: Any) -> Self:
        """A fitted classifier from a model file. A clone of it trains with the same recipe and taxonomy."""
        model = load_model(Path(path))
        return cls(model.taxonomy, recipe=model.recipe, **parameters)._adopt(model)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.dict = True
        tags.input_tags.two_d_array = False
        tags.target_tags.multi_output = True
        return tags

    def _adopt(self, model: Model, columns: list[str] | None = None) -> Self:
        self.model_, self.taxonomy_ = model, model.taxonomy
        self.predicts_matrix_, self.marks_ancestors_ = columns is not None, True
        self.classes_ = np.array(columns or model.taxonomy.labels, object)
        return self

    def _by_class(self, matrix: csr_array) -> np.ndarray:
        """From the taxonomy's columns to those of `classes_`. A class that was skipped as unknown has 0."""
        return (matrix @ self._class_labels().T).toarray()

    def _classes_among(self, sets: LabelSets) -> LabelSets:
        return keep_entries(sets, np.isin(sets.indices, self._class_labels().indices))

    def _class_labels(self) -> LabelSets:
        return label_sets([self.taxonomy_.find(as_path(name)) for name in self.classes_], len(self.taxonomy_))

    @contextmanager
    def _runner(self) -> Iterator[Runner]:
        """`n_jobs` also binds the thread pools of numerical libraries."""
        runner = Runner(self.n_jobs)
        if self.scheduler is not None:
            from germeval.compute.cluster import ClusterRunner

            runner = ClusterRunner(self.n_jobs, scheduler=self.scheduler)
        with nullcontext() if self.n_jobs is None else threadpool_limits(runner.workers):
            yield runner

    def _recipe(self) -> Recipe:
        flags = {"seed": self.random_state, "language": self.language}
        overrides = {**(self.settings or {}), **{key: v for key, v in flags.items() if v is not None}}
        if isinstance(self.recipe, Recipe):
            if overrides:
                raise InputError("The recipe of a loaded model is fixed. Give `recipe` a name or a file.")
            return self.recipe
        return load_recipe(self.recipe, overrides)

    def _given_taxonomy(self) -> Taxonomy | None:
        if isinstance(self.hierarchy, str | Path):
            return read_taxonomy(self.hierarchy, language=self.language)
        return None if self.hierarchy is None else as_taxonomy(self.hierarchy)

    def _decision(self) -> Decision:
        return Decision(
            rule=self.decision,
            threshold=self.threshold,
            max_labels=self.max_labels,
            at_least_one=self.at_least_one,
            allow_empty=self.allow_empty,
            beta=self.beta,
        )

    def _options(self, taxonomy: Taxonomy | None) -> ReadOptions:
        return ReadOptions(
            self.columns or {}, taxonomy=taxonomy, levels=self.levels or (), relabel=self.relabel
        )

    def _fitted_options(self) -> ReadOptions:
        check_is_fitted(self)
        return replace(self._options(self.taxonomy_), remembered=self.model_.remembered)

    def _documents(self, X: Any, y: Any = None) -> list[Document]:
        return as_documents(X, y, self._fitted_options())

    def _gold(self, X: Any, y: Any) -> Corpus:
        return gold_corpus(
            self._documents(X, y),
            self.taxonomy_,
            skip_unknown=self.skip_unknown_labels,
        )
