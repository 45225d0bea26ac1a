"""Training, prediction and decision behind scikit-learn's estimator API."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from germeval.compute.tasks import Runner
from germeval.corpus import Corpus
from germeval.decision import Decision
from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.estimators.inputs import (
    FEATURES,
    as_documents,
    as_matrix,
    feature_names,
    labelled,
    matrix_documents,
    matrix_width,
    scored_fields,
    vector_fields,
    weighted,
)
from germeval.estimators.outputs import Choices, Indicators, Lists, Output, gives_one
from germeval.estimators.training_set import TrainingSet, training_set
from germeval.evaluation.cross_validation import cross_validate, random_folds
from germeval.evaluation.curve import Curve, threshold_curve
from germeval.evaluation.matching import gold_corpus
from germeval.evaluation.scoring import decide_documents, evaluate_decided, micro_f1, score_documents
from germeval.evaluation.suspect_sheet import check_suspect_sheet, suspect_rows
from germeval.formats import (
    GivenLabels,
    ReadOptions,
    as_taxonomy,
    read_documents,
    remember,
    sample_labels,
    write_predictions,
)
from germeval.model import Model
from germeval.provenance import checksums_of, files_of
from germeval.recipe import Recipe, load_recipe
from germeval.reviewing.sheet import write_review_sheet
from germeval.schemes import scheme_key
from germeval.store import load_model, save_model
from germeval.taxonomy import LabelPath, Taxonomy
from germeval.training import train
from germeval.wording import counted


@lru_cache(1)
def _pools(n_modules: int) -> ThreadpoolController:
    """Finding them takes longer than labelling a document, and only an import can add one."""
    return ThreadpoolController()


class TaxonomyClassifier(BaseEstimator):
    """Files documents under a taxonomy. Each parameter does what the command's flag does.

    It is tagged as a classifier only once it is fitted on one class for each document, since scikit-learn
    refuses to split lists of labels for a classifier.

    Parameters
    ----------
    hierarchy : str, Path, Taxonomy, DiGraph or dict, optional
        A file, a graph, or each parent's children. Without it, the label paths spell out the taxonomy.
    hierarchy_columns : dict, optional
        The roles of the columns in that file, as for `read_taxonomy`.
    recipe : str, Path or Recipe, default="default"
        A shipped recipe, or a TOML file.
    settings : dict, optional
        Overrides parts of the recipe, as in {"learner.c": 2}.
    language : str, optional
        Of the label names, stemming and stop words. By default that of the documents.
    random_state : int, RandomState or Generator, optional
        Overrides the recipe's seed.
    columns : dict of str to str, optional
        The column of a field that has no usual name, as in {"body": "Inhalt"}. The model remembers it.
    levels : sequence of str, optional
        The columns that are the levels of one label path, from the top.
    separator : str, optional
        What separates the labels in one text, in place of ``|`` and ``;``.
    relabel : str, Path or dict, optional
        Old labels, and the new ones that replace them as they are read.
    skip_unknown_labels : bool, default=False
        Drop the labels that the hierarchy lacks, instead of stopping.
    one_branch : bool, default=False
        Go on even if that leaves out most of the documents.
    scheme : str, optional
        The trade scheme or vocabulary of the labels, such as "thema". Its rules then apply.
    refine : bool, default=False
        In `fit`, nothing is known below a document's labels. In `label` and `predict_file`, its labels stand
        and the model chooses below them.
    decision : str, default="threshold"
        The rule of `Decision`. It and the next six may be changed after fitting.
    threshold, max_labels, at_least_one, allow_empty, beta, exclude
        As for `Decision`.
    n_jobs : int, optional
        The cores to use: all by default, and all but one for -2.
    scheduler : str, optional
        The address of a Dask cluster.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,), or a list with one for each level
        The classes of `y`, those of each of its levels, or its columns of 0 and 1. Otherwise the label ids.
    n_features_in_ : int
        The width of `X`, if that was a matrix.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The columns of `X`, if that was a frame of numbers.
    model_ : Model
        What `save` writes.
    taxonomy_ : Taxonomy
        The labels and their hierarchy.
    """

    def __init__(
        self,
        hierarchy: object = None,
        *,
        hierarchy_columns: Mapping[str, Any] | None = None,
        recipe: str | Path | Recipe = "default",
        settings: Mapping[str, object] | None = None,
        language: str | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        columns: Mapping[str, str] | None = None,
        levels: Sequence[str] | None = None,
        separator: str | None = None,
        relabel: str | Path | Mapping[str, str] | None = None,
        skip_unknown_labels: bool = False,
        one_branch: bool = False,
        scheme: str | None = None,
        refine: bool = False,
        decision: str = "threshold",
        threshold: float | None = None,
        max_labels: int | None = None,
        at_least_one: bool = False,
        allow_empty: bool = False,
        beta: float = 1.0,
        exclude: Sequence[str] = (),
        n_jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        self.hierarchy = hierarchy
        self.hierarchy_columns = hierarchy_columns
        self.recipe = recipe
        self.settings = settings
        self.language = language
        self.random_state = random_state
        self.columns = columns
        self.levels = levels
        self.separator = separator
        self.relabel = relabel
        self.skip_unknown_labels = skip_unknown_labels
        self.one_branch = one_branch
        self.scheme = scheme
        self.refine = refine
        self.decision = decision
        self.threshold = threshold
        self.max_labels = max_labels
        self.at_least_one = at_least_one
        self.allow_empty = allow_empty
        self.beta = beta
        self.exclude = exclude
        self.n_jobs = n_jobs
        self.scheduler = scheduler

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, *, unlabelled: Any = None) -> Self:
        """Train the classifiers, their calibration and the thresholds.

        Parameters
        ----------
        X : iterable of str, dict or Document, a table, or a matrix of shape (n_documents, n_features)
            The documents. A table is a frame of pandas or Polars, or from Arrow or Hugging Face. A matrix,
            dense or sparse, takes the place of the recipe's views.
        y : array-like of shape (n_documents,), (n_documents, n_levels) or (n_documents, n_classes), optional
            For each document a label, a list of labels, the levels of a path, or 0 and 1. By default the
            labels that `X` holds.
        sample_weight : array-like of shape (n_documents,), optional
            How much each document counts. One with 0 is left out.
        unlabelled : as for `X`, but no matrix, optional
            Further documents, to learn from without their labels. With them, `X` may be None or empty.

        Returns
        -------
        self
        """
        self._decision()
        corpus, recipe, output = self._training_set(X, y, sample_weight, unlabelled)
        with self._runner() as runner:
            model = train(corpus, recipe, runner)
        model = replace(model, remembered=remember(self._options(None), self.language))
        named = (each for each in (self.hierarchy, self.relabel) if isinstance(each, str | Path))
        model = model.trained_from(checksums_of([*files_of(corpus.documents), *named]))
        return self._adopt(model, output, feature_names(X))

    def predict(self, X: Any) -> Any:
        """Label documents.

        Parameters
        ----------
        X : as for `fit`
            The documents.

        Returns
        -------
        ndarray, or list of list
            In the shape of the `y` that `fit` was given. Lists hold label ids, with ancestors. They are also
            what a loaded model gives, and a decision that may give no label or several where `y` had one.
        """
        documents, decision = self._texts(X), self._decision()
        chooses = isinstance(self._output, Choices) and gives_one(decision)
        with self._runner() as runner:
            decided = decide_documents(self.model_, documents, decision, runner, warns=not chooses)
        return self._output.labels(self.model_, decided, decision)

    def predict_proba(self, X: Any) -> Any:
        """The probability of each of `classes_`.

        Parameters
        ----------
        X : as for `fit`
            The documents.

        Returns
        -------
        ndarray of shape (n_documents, n_classes), or a list with one for each level
            Where `y` had one class or one path for each document, the rows sum to 1. Otherwise a label's
            probability includes its descendants, and so is never above that of a parent.
        """
        documents = self._texts(X)
        if not self.model_.tuning.calibrated:
            raise InputError(f"The recipe {self.model_.recipe.name} gives no probabilities. Use the default.")
        with self._runner() as runner:
            return self._output.probabilities(self.model_, score_documents(self.model_, documents, runner))

    def label(self, X: Any, *, top: int | None = None) -> list[tuple[Document, Prediction]]:
        """Each document with all that is known of it: labels, top labels, scores and main subject.

        With `top`, the scores are those of so many most probable labels, and of the labels given.
        """
        documents = labelled(self._documents(X, reads_levels=True), None, self._fitted_options())
        with self._runner() as runner:
            return list(
                self.model_.label(documents, replace(self._decision(), refine=self.refine), runner, top=top)
            )

    def predict_file(self, source: Path | str, output: Path | str) -> None:
        """Label a file of any size, as `germeval predict` does. The extension picks the output's format."""
        options = self._fitted_options()
        with self._runner() as runner:
            labelled = self.model_.label(
                read_documents(source, options), replace(self._decision(), refine=self.refine), runner
            )
            write_predictions(output, labelled, self.taxonomy_, sources=[Path(source)], options=options)

    def evaluate(self, X: Any, y: Any = None) -> dict[str, Any]:
        """The measures of `germeval evaluate --json`."""
        gold = self._gold(X, y)
        with self._runner() as runner:
            decided = decide_documents(self.model_, gold.documents, self._decision(), runner)
        return evaluate_decided(self.model_, gold, decided)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Micro-F1 over all levels, which is the measure of subtask B."""
        gold = self._gold(X, y, sample_weight)
        with self._runner() as runner:
            decided = decide_documents(self.model_, gold.documents, self._decision(), runner)
        return micro_f1(self.model_, gold, decided)

    def cross_validate(
        self, X: Any, y: Any = None, *, folds: int = 5, unlabelled: Any = None
    ) -> dict[str, Any]:
        """What `germeval cv --json` prints. Editions share a fold. This object stays as it is."""
        corpus, recipe, _ = self._training_set(X, y, unlabelled=unlabelled)
        cut = random_folds(corpus.documents, corpus, folds, recipe.seed)
        with self._runner() as runner:
            return cross_validate(corpus, cut, recipe, self._decision(), runner)[0]

    def write_suspects(self, X: Any, y: Any = None, *, output: Path | str, folds: int = 5) -> None:
        """Write the review sheet of `germeval cv --suspects`. This object stays as it is."""
        corpus, recipe, _ = self._training_set(X, y)
        check_suspect_sheet(Path(output), recipe)
        cut = random_folds(corpus.documents, corpus, folds, recipe.seed)
        with self._runner() as runner:
            validation = cross_validate(corpus, cut, recipe, self._decision(), runner, keeps_scores=True)
        sources = files_of(corpus.documents)
        write_review_sheet(output, suspect_rows(corpus, validation), corpus.taxonomy, sources=sources)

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
        return cls(model.taxonomy, recipe=model.recipe, **parameters)._adopt(model, Lists.of(model.taxonomy))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.dict = tags.input_tags.sparse = True
        tags.target_tags.multi_output, tags.classifier_tags = True, ClassifierTags(multi_label=True)
        output = getattr(self, "_output", None)
        if isinstance(output, Choices) and output.values.ndim == 1:
            tags.estimator_type = "classifier"
        return tags

    def _adopt(self, model: Model, output: Output, names: np.ndarray | None = None) -> Self:
        self.model_, self.taxonomy_, self._output = model, model.taxonomy, output
        self.classes_ = output.classes
        for earlier in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(earlier, None)
        if (width := matrix_width(model)) is not None:
            self.n_features_in_ = width
            if names is not None and len(names) == width:
                self.feature_names_in_ = names
        return self

    def _training_set(self, X: Any, y: Any, sample_weight: Any = None, unlabelled: Any = None) -> TrainingSet:
        X, y = (list(each) if isinstance(each, Iterator) else each for each in (X, y))  # They are read twice.
        return training_set(
            *(X, y, sample_weight, self._recipe(), self._options(self._given_taxonomy(X, y))),
            skip_unknown=self.skip_unknown_labels,
            one_branch=self.one_branch,
            scheme=scheme_key(self.scheme),
            unlabelled=unlabelled,
            refine=self.refine,
        )

    @contextmanager
    def _runner(self) -> Iterator[Runner]:
        """`n_jobs` also binds the thread pools of numerical libraries."""
        jobs = effective_n_jobs(self.n_jobs) if self.n_jobs and self.n_jobs < -1 else self.n_jobs
        runner = Runner(jobs)
        if self.scheduler is not None:
            from germeval.compute.cluster import ClusterRunner

            runner = ClusterRunner(jobs, scheduler=self.scheduler)
        with nullcontext() if self.n_jobs is None else _pools(len(sys.modules)).limit(limits=runner.workers):
            yield runner

    def _recipe(self) -> Recipe:
        seed = self.random_state
        if isinstance(seed, np.random.RandomState | np.random.Generator):
            seed = int(seed.random() * 2**31)
        flags = {"seed": seed, "language": self.language}
        overrides = {**(self.settings or {}), **{key: v for key, v in flags.items() if v is not None}}
        if isinstance(self.recipe, Recipe):
            if overrides:
                raise InputError("The recipe of a loaded model is fixed. Give `recipe` a name or a file.")
            return self.recipe
        return load_recipe(self.recipe, overrides)

    def _given_taxonomy(self, X: Any, y: Any) -> Taxonomy | None:
        def labels() -> Iterable[Iterable[LabelPath]]:
            if y is not None:
                return GivenLabels(y, self._options(None)).paths(lists_are_paths=False)
            return (document.labels for document in as_documents(X, self._options(None)))

        reading = {"language": self.language, "hierarchy_columns": self.hierarchy_columns}
        return (
            None
            if self.hierarchy is None
            else as_taxonomy(self.hierarchy, labels=sample_labels(labels), **reading)
        )

    def _decision(self) -> Decision:
        return Decision(
            rule=self.decision,
            threshold=self.threshold,
            max_labels=self.max_labels,
            at_least_one=self.at_least_one,
            allow_empty=self.allow_empty,
            beta=self.beta,
            scheme=self.scheme,
            exclude=self.exclude,
        )

    def _options(self, taxonomy: Taxonomy | None) -> ReadOptions:
        return ReadOptions(
            self.columns or {},
            self.scheme,
            taxonomy=taxonomy,
            levels=self.levels or (),
            relabel=self.relabel,
            separator=self.separator,
        )

    def _fitted_options(self) -> ReadOptions:
        check_is_fitted(self)
        return replace(self._options(self.taxonomy_), remembered=self.model_.remembered)

    def _documents(self, X: Any, *, reads_levels: bool = False, **reading: Any) -> list[Document]:
        options, width = self._fitted_options(), getattr(self, "n_features_in_", None)
        if (matrix := as_matrix(X)) is None:
            documents = as_documents(X, options if reads_levels else replace(options, levels=()), **reading)
            if width and documents and not any(FEATURES in document.fields for document in documents):
                raise InputError(
                    f"The model was trained on a matrix. Give one with {counted(width, 'feature')}."
                )
            return documents
        if width is None:
            raise InputError("X holds only numbers, and the model was trained on texts. Give texts.")
        if width != matrix.shape[1]:
            raise InputError(
                f"X has {matrix.shape[1]} features, but {type(self).__name__} is expecting {width} features "
                "as input."
            )
        names, fitted = feature_names(X), getattr(self, "feature_names_in_", None)
        if names is not None and fitted is not None and (others := np.flatnonzero(names != fitted)).size:
            raise InputError(
                f"X has the column {names[others[0]]!r} where it had {fitted[others[0]]!r} in training. "
                "Give the same columns in the same order."
            )
        return matrix_documents(matrix)

    def _texts(self, X: Any) -> list[Document]:
        """Documents with no more than the model reads."""
        check_is_fitted(self)
        recipe = self.model_.recipe
        return self._documents(X, only=scored_fields(recipe), vectors=vector_fields(recipe))

    def _gold(self, X: Any, y: Any, sample_weight: Any = None) -> Corpus:
        options = self._fitted_options()
        documents = self._documents(X, reads_levels=y is None, vectors=vector_fields(self.model_.recipe))
        has_paths = isinstance(self._output, Lists) and self._output.has_paths
        given = None if y is None else GivenLabels(y, options)
        # After relabelling, the classes are no longer the columns that were given.
        if given and isinstance(self._output, Indicators) and not self.relabel:
            given.name_like(self.classes_.tolist(), "the y of training")
        paths = given.paths(lists_are_paths=has_paths) if given else None
        documents = weighted(labelled(documents, paths, options), sample_weight)
        return gold_corpus(documents, self.taxonomy_, skip_unknown=self.skip_unknown_labels)
