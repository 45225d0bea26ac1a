"""The steps of training, in order."""

import logging
import re
from dataclasses import replace
from datetime import date
from importlib.metadata import version

import numpy as np

from germeval.base_models.ensemble import BaseModels
from germeval.base_models.lcn.learned_tree import TreePlan
from germeval.base_models.neighbours.votes import Voters
from germeval.base_models.protocol import TrainingData
from germeval.compute.tasks import Runner
from germeval.corpus import Corpus
from germeval.decision import Tuning
from germeval.documents import USUAL_FIELDS
from germeval.errors import InputError
from germeval.features.language import with_language
from germeval.fingerprints import fingerprints_of
from germeval.model import Model
from germeval.provenance import Provenance, Titles
from germeval.recipe import Recipe
from germeval.stacking.horizon import publication_days
from germeval.taxonomy import Taxonomy
from germeval.text_profile import TextProfile
from germeval.training.calibration import fit_stacker
from germeval.training.folds import Folds
from germeval.training.held_out import score_held_out
from germeval.training.main_subject import fit_main_rates
from germeval.training.memory import warn_if_too_large
from germeval.training.tuning import tune
from germeval.wording import counted

log = logging.getLogger(__name__)

FEW_LABELLED = 1000


def train(corpus: Corpus, recipe: Recipe, runner: Runner = Runner()) -> Model:
    """Say what the corpus gives little to learn from, and fit a model."""
    report_gaps(corpus, recipe)
    return fit_model(corpus, recipe, runner)


def report_gaps(corpus: Corpus, recipe: Recipe) -> None:
    """Whoever fits several models on parts of one corpus calls this once, and `fit_model` for each."""
    if len(corpus):
        _report_rare_labels(corpus, recipe.calibration.folds)
    elif not _has_words(corpus.taxonomy):
        log.warning(
            "The labels are codes without names, so the suggestions are guesses until you label documents. "
            "Give a `hierarchy` with names for a better start."
        )
    has_encoder = any(view.kind in ("encoder", "vectors") for view in recipe.views.values())
    if len(corpus) < FEW_LABELLED and recipe.calibration.kind == "context" and not has_encoder:
        log.info('With few labelled documents, `recipe="encoder"` is usually more accurate.')
    _report_unread_views(corpus, recipe)


def fit_model(corpus: Corpus, recipe: Recipe, runner: Runner) -> Model:
    """Fit the base models, the stacker and the thresholds."""
    if corpus.has_pool and recipe.calibration.kind != "context":
        lacking = (
            "unlabelled documents"
            if corpus.unlabelled
            else "incomplete labels, as with `refine=True` or a split in `relabel`"
        )
        raise InputError(f"The recipe {recipe.name} cannot learn from {lacking}. Choose default or encoder.")
    warn_if_too_large(corpus, recipe)
    documents = [*corpus.documents, *corpus.unlabelled]
    recipe = with_language(recipe, documents, corpus.taxonomy.language)
    plan = TreePlan.of(corpus, recipe)
    folds = (
        Folds.of(corpus.documents, recipe.calibration, recipe.seed, is_costly=plan.is_short)
        if recipe.is_calibrated
        else None
    )
    masks = folds.all_train_masks if folds else np.ones((len(corpus), 1), bool)
    data = TrainingData.of(corpus, recipe, runner, plan, masks)
    if (base_models := BaseModels.fit(data)) is None:
        raise _nothing_to_read(corpus, recipe)
    stacker, tuning = None, Tuning(0.0, 0.0, calibrated=False)
    if folds:
        scored = score_held_out(data, base_models, folds)
        calibrated = fit_stacker(corpus, _for_stacker(recipe, plan), scored, folds.groups, runner)
        stacker, tuning = calibrated.stacker, tune(data, base_models, calibrated)
    if recipe.threshold is not None:
        tuning = replace(
            tuning,
            threshold=recipe.threshold,
            top_threshold=recipe.threshold,
            path_ends=None,
            lack_factors=(),
        )
    titles = None
    if recipe.keep_titles and base_models.find(Voters) is not None:
        titles = Titles([d.id for d in corpus.documents], [d.caption for d in corpus.documents])
    return Model(
        taxonomy=corpus.taxonomy,
        recipe=recipe,
        base_models=base_models.final(),
        stacker=stacker,
        tuning=tuning,
        fingerprints=fingerprints_of(corpus.documents),
        titles=titles,
        main_rates=fit_main_rates(corpus),
        provenance=_provenance(corpus),
        text_profile=TextProfile.fit(documents),
    )


def _for_stacker(recipe: Recipe, plan: TreePlan) -> Recipe:
    """With an embedding the network learns twice as long. Under a wide parent it is twice as large too."""
    if not plan.is_embedded:
        return recipe
    settings = recipe.calibration
    hidden = settings.hidden * (2 if plan.wide_parents else 1)
    doubled = settings.model_copy(update={"hidden": hidden, "epochs": 2 * settings.epochs})
    return recipe.model_copy(update={"calibration": doubled})


def _provenance(corpus: Corpus) -> Provenance:
    days = publication_days(corpus.documents)
    days = days[days > 0]
    return Provenance(
        n_documents=len(corpus),
        n_unlabelled=len(corpus.unlabelled),
        n_checked=sum(document.is_checked for document in corpus.documents),
        n_with_main=sum(bool(document.main) for document in corpus.documents),
        n_dated=len(days),
        days=(int(days.min()), int(days.max())) if len(days) else None,
        label_counts=corpus.label_counts,
        trained_on=date.today().isoformat(),
        release=version("germeval"),
    )


def _nothing_to_read(corpus: Corpus, recipe: Recipe) -> InputError:
    wanted = sorted({field for view in recipe.views.values() for field in view.fields})
    found = sorted(
        {field for document in (*corpus.documents, *corpus.unlabelled) for field in document.fields}
    )
    return InputError(
        f"The recipe finds no features. It reads {', '.join(wanted)}, "
        f"and the documents have {', '.join(found)}. "
        "Name the column that holds the text, or give more documents."
    )


def _has_words(taxonomy: Taxonomy) -> bool:
    """Whether any label comes with a run of letters that is longer than those of codes."""
    texts = (*taxonomy.names, *taxonomy.notes, *(synonym for synonym, _ in taxonomy.synonyms))
    return any(re.search(r"[^\W\d_]{5}|[^\W\dA-Z_]{2}", text) for text in texts)


def _report_unread_views(corpus: Corpus, recipe: Recipe) -> None:
    """A usual field may well be lacking. One that the user named is more likely misspelt."""
    for name, view in recipe.views.items():
        is_own = view.weight > 0 and set(view.fields).isdisjoint(USUAL_FIELDS)
        if is_own and not any(
            field in d.fields for d in (*corpus.documents, *corpus.unlabelled) for field in view.fields
        ):
            log.warning("No document has the field %s, so the view %s is not used.", view.fields[0], name)


def _report_rare_labels(corpus: Corpus, n_folds: int) -> None:
    counts = corpus.label_counts
    if n_rare := int(np.count_nonzero(counts < n_folds)):
        outlook = (
            "Their names are the main evidence for them"
            if corpus.has_pool
            else "They will rarely be suggested"
        )
        n_unused = int(np.count_nonzero(counts == 0))
        unused = f", of which {counted(n_unused, 'has', 'have')} none" if n_unused else ""
        log.info(
            "Labels with fewer than %d examples: %s of %s%s. %s.",
            *(n_folds, f"{n_rare:,}", f"{len(counts):,}", unused, outlook),
        )
    if n_constant := int(np.count_nonzero(counts == len(corpus))):
        log.info("%s on every document.", counted(n_constant, "label is", "labels are"))
