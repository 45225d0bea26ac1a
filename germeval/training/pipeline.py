"""The steps of training, in order."""

import logging
from dataclasses import replace

import numpy as np

from germeval.compute.tasks import Runner
from germeval.corpus import Corpus
from germeval.decision import Tuning
from germeval.decision.threshold import tune_threshold
from germeval.documents import USUAL_FIELDS
from germeval.errors import InputError
from germeval.features.channels import Batch, fit_channels
from germeval.features.language import with_language
from germeval.lcn.branching import Branching
from germeval.lcn.fitting import Problem, fit_nodes
from germeval.lcn.refitted import MarginScorer, OwnViewsNode, fit_own_views_nodes
from germeval.model import HeldOut, Model, Newest, ProbabilityScorer
from germeval.neighbours.votes import fit_voters
from germeval.recipe import Recipe
from germeval.stacking.evidence import Witnesses
from germeval.training.folds import Folds
from germeval.training.held_out import calibrate
from germeval.training.memory import warn_if_too_large

log = logging.getLogger(__name__)


def train(corpus: Corpus, recipe: Recipe, runner: Runner = Runner()) -> Model:
    """Say what the corpus gives little to learn from, and fit a model."""
    report_gaps(corpus, recipe)
    return fit_model(corpus, recipe, runner)


def report_gaps(corpus: Corpus, recipe: Recipe) -> None:
    """Whoever fits several models on parts of one corpus calls this once, and `fit_model` for each."""
    _report_awkward_labels(corpus, recipe.calibration.folds)
    _report_unread_views(corpus, recipe)


def fit_model(corpus: Corpus, recipe: Recipe, runner: Runner) -> Model:
    """Fit the views, the node classifiers, the calibrator and the thresholds."""
    warn_if_too_large(corpus, recipe)
    recipe = with_language(recipe, corpus.documents, corpus.taxonomy.language)
    branching = Branching.of(corpus.taxonomy, recipe.learner.policy)
    scorer: ProbabilityScorer | MarginScorer
    if recipe.calibration.kind == "none":
        scorer, newest = _fit_margins(corpus, recipe, branching, runner), None
        tuning = Tuning(0.0, 0.0, False, None, None)
    else:
        scorer, held_out, newest = _fit_probabilities(corpus, recipe, branching, runner)
        tuning = _tune(held_out, corpus.taxonomy.n_top)
    if recipe.threshold is not None:
        tuning = replace(tuning, threshold=recipe.threshold, top_threshold=recipe.threshold)
    named = corpus.documents if recipe.keep_titles and tuning.calibrated else []
    ids, titles = [d.id for d in named], [d.caption for d in named]
    return Model(corpus.taxonomy, recipe, scorer, tuning, newest, ids, titles)


def _fit_probabilities(
    corpus: Corpus, recipe: Recipe, branching: Branching, runner: Runner
) -> tuple[ProbabilityScorer, HeldOut, Newest | None]:
    settings = recipe.calibration
    channels, matrices = fit_channels(corpus.documents, recipe.views, recipe.language, runner)
    if not channels:
        raise _nothing_to_read(corpus, recipe)
    batch = Batch.of(corpus.documents, channels, matrices)
    folds = Folds.of(corpus.documents, settings, recipe.seed)
    problem = Problem(branching, corpus.truth.tocsc(), folds.trains, recipe.learner, recipe.seed)
    weights = fit_nodes(problem, matrices, runner)
    voters = []
    if settings.kind == "context":
        voters = fit_voters(channels, batch, corpus.truth, corpus.taxonomy, settings.names)
    witnesses = Witnesses(channels, weights, voters, settings.floor)
    calibrator, held_out, newest = calibrate(corpus, recipe, batch, witnesses, branching, folds, runner)
    return (
        ProbabilityScorer(replace(witnesses, weights=[of.final() for of in weights]), calibrator),
        held_out,
        newest,
    )


def _fit_margins(corpus: Corpus, recipe: Recipe, branching: Branching, runner: Runner) -> MarginScorer:
    problem = Problem(
        branching, corpus.truth.tocsc(), np.ones((len(corpus), 1), bool), recipe.learner, recipe.seed
    )
    nodes = fit_own_views_nodes((problem, corpus.documents, recipe.views, recipe.language), runner)
    if nodes[0] is None:
        raise _nothing_to_read(corpus, recipe)
    top = OwnViewsNode.fit((problem, corpus.documents, recipe.top_views, recipe.language), 0)
    return MarginScorer(nodes, top)


def _tune(held_out: HeldOut, n_top: int) -> Tuning:
    probabilities, truth = held_out.probabilities, held_out.truth
    top_threshold = tune_threshold(probabilities[:, :n_top], truth[:, :n_top])
    return Tuning(tune_threshold(probabilities, truth), top_threshold, True, probabilities, truth)


def _nothing_to_read(corpus: Corpus, recipe: Recipe) -> InputError:
    wanted = sorted({field for view in recipe.views.values() for field in view.fields})
    found = sorted({field for document in corpus.documents for field in document.fields})
    return InputError(
        f"The recipe finds no features. It reads {', '.join(wanted)}, "
        f"and the documents have {', '.join(found)}. "
        "Name the column that holds the text, or give more documents."
    )


def _report_unread_views(corpus: Corpus, recipe: Recipe) -> None:
    """A usual field may well be lacking. One that the user named is more likely misspelt."""
    for name, view in recipe.views.items():
        is_own = view.weight > 0 and set(view.fields).isdisjoint(USUAL_FIELDS)
        if is_own and not any(field in d.fields for d in corpus.documents for field in view.fields):
            log.warning("No document has the field %s, so the view %s drops out.", view.fields[0], name)


def _report_awkward_labels(corpus: Corpus, n_folds: int) -> None:
    counts = corpus.label_counts
    kinds = {
        "with no example": counts == 0,
        "with one": counts == 1,
        f"with more, but fewer than the {n_folds} folds": (counts > 1) & (counts < n_folds),
        "on every document": counts == len(corpus),
    }
    if found := [f"{of_kind.sum()} {kind}" for kind, of_kind in kinds.items() if of_kind.any()]:
        log.info("Of %d labels: %s.", len(counts), "; ".join(found))
