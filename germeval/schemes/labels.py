"""A scheme's rules, applied to a model whose labels are its codes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from germeval.documents import Prediction, Product, Subjects
from germeval.matrices import LabelSets, Scores, label_sets, values_at
from germeval.schemes import OWN, Rules, Selection, code_of
from germeval.schemes.base import NO_SUBJECTS
from germeval.taxonomy import Taxonomy

LEAST_DOUBTED = 0.05
"""Every prediction holds the scores that reach this, so what is made of it never depends on an option."""


def obey(
    rules: Rules,
    labels: LabelSets,
    scores: Scores,
    taxonomy: Taxonomy,
    limit: int | None,
    *,
    calibrated: bool,
) -> LabelSets:
    """Each document's labels as the rules allow them, at most `limit`, without their ancestors."""
    specific = taxonomy.most_specific(labels)
    columns, values = specific.indices.tolist(), values_at(scores, specific).tolist()
    chosen: list[list[int]] = []
    for row, (start, end) in enumerate(pairwise(specific.indptr.tolist())):
        ranked = sorted(range(start, end), key=lambda at: -values[at])
        labels_of = {code_of(taxonomy, columns[at]): columns[at] for at in ranked}
        codes = _without_doubted(rules, tuple(labels_of), limit) if ranked else ()
        if codes is None:
            span = slice(*scores.indptr[row : row + 2])
            scored = dict(zip(scores.indices[span].tolist(), scores.data[span].tolist(), strict=True))
            given, doubted = _as_codes(rules, taxonomy, *rank(taxonomy, columns[start:end], scored))
            dropped = (
                rules.doubtful({code_of(taxonomy, at): p for at, p in scored.items()}) if calibrated else []
            )
            sure = [code for code in given if code not in dropped] or list(given)
            codes, labels_of = rules.select(sure, list(doubted), limit=limit).codes, doubted | given
        chosen.append([labels_of[code] for code in codes])
    return label_sets(chosen, len(taxonomy))


@lru_cache(1 << 14)
def _without_doubted(rules: Rules, given: tuple[str, ...], limit: int | None) -> Sequence[str] | None:
    """The selection, if no doubted code could change it. Most titles need none, and share their codes."""
    subjects = [code for code in given if not rules.is_qualifier(code)]
    if rules.leaves_only or _check(rules, given).breach or not rules.may_be_main(subjects[0]):
        return None
    if any(rules.is_in_doubt(code, dict.fromkeys(given, 1.0)) for code in subjects):
        return None
    return rules.select(given, limit=limit).codes


@lru_cache(1 << 14)
def _check(rules: Rules, codes: tuple[str, ...]) -> Selection:
    return rules.check(codes)


@lru_cache(1 << 14)
def _mains(rules: Rules, codes: tuple[str, ...]) -> Sequence[str]:
    return rules.allowed_mains(codes)


def allowed_mains(rules: Rules, labels: LabelSets, specific: np.ndarray, taxonomy: Taxonomy) -> np.ndarray:
    """Which of the `specific` entries of `labels` may be their document's main subject."""
    allowed = np.zeros_like(specific)
    columns, is_specific, places = labels.indices.tolist(), specific.tolist(), []
    for start, end in pairwise(labels.indptr.tolist()):
        entries = {code_of(taxonomy, columns[at]): at for at in range(start, end) if is_specific[at]}
        places += [entries[code] for code in _mains(rules, tuple(entries))]
    allowed[places] = True
    return allowed


def with_breach(rules: Rules, prediction: Prediction, taxonomy: Taxonomy) -> Prediction:
    """The same labels, with a main subject that the rules allow, and the rule that they break, if any."""
    if rules is OWN:
        return prediction
    given, _ = rank_prediction(prediction, taxonomy, with_doubted=False)
    if not given:
        return replace(prediction, breach="")
    ids = {code_of(taxonomy, label): taxonomy.labels[label] for label in given}
    codes, breach = _check(rules, tuple(ids))
    if prediction.is_acceptable and prediction.calibrated:
        scores = {
            code_of(taxonomy, taxonomy.index[id]): p
            for id, p in (prediction.scores | prediction.beyond_top).items()
            if p >= LEAST_DOUBTED
        }
        if rules.is_in_doubt(codes[0], scores):
            prediction = replace(prediction, is_acceptable=False)
    return replace(prediction, main=ids[codes[0]] if rules.may_be_main(codes[0]) else None, breach=breach)


def select_codes(rules: Rules, product: Product, prediction: Prediction, taxonomy: Taxonomy) -> Selection:
    """The prediction's labels as codes, together with those that the record has."""
    given, doubted = _as_codes(rules, taxonomy, *rank_prediction(prediction, taxonomy))
    return select_for(rules, product, prediction, list(given), list(doubted))


def select_for(
    rules: Rules, product: Product | None, prediction: Prediction, given: list[str], doubted: list[str]
) -> Selection:
    """The record's own subjects count, as far as an editor has left them."""
    codes, main = product.subjects.get(rules.name, NO_SUBJECTS) if product else NO_SUBJECTS
    kept = tuple(code for code in codes if not is_removed(rules, code, prediction))
    if rules.name in prediction.typed_codes:
        return rules.check([*dict.fromkeys([*given, *filter(rules.is_assignable, kept)])])
    # An editor's labels outrank the record's main subject, where the rules forbid them beside it.
    is_editors = prediction.suggested and not (prediction.verdict and prediction.verdict.is_assumed)
    is_outranked = (
        is_editors and main and any(rules.conflict([main, code]) for code in given if rules.may_be_main(code))
    )
    if main not in kept or prediction.is_main_chosen or is_outranked:
        main = ""
    return rules.select(given, doubted, present=Subjects(kept, main), form=product.form if product else "")


def is_removed(rules: Rules, code: str, prediction: Prediction) -> bool:
    """Whether an editor took the code out. Where a title has only one, hers takes its place."""
    if rules.leaves_only and rules.name in prediction.typed_codes:
        return True
    removed = (each.partition(":") for each in prediction.removed)
    return any(
        key == rules.name and rules.subject_of(own) == rules.subject_of(code) for key, _, own in removed
    )


def removed_labels(prediction: Prediction, taxonomy: Taxonomy) -> set[int]:
    return {taxonomy.index[id] for id in prediction.removed if id in taxonomy.index}


def removing(rules: Rules, codes: list[str], prediction: Prediction) -> Prediction:
    """The prediction with these codes among what the editor removed."""
    removed = [f"{rules.name}:{code}" for code in codes]
    return replace(prediction, removed=[*prediction.removed, *removed]) if removed else prediction


def rank_prediction(
    prediction: Prediction, taxonomy: Taxonomy, *, with_doubted: bool = True
) -> tuple[list[int], list[int]]:
    """`rank` for a prediction, whose main subject comes first."""
    index = taxonomy.index
    scores = {index[id]: prediction.scores.get(id, 0.0) for id in prediction.labels}
    labels = list(scores)
    if with_doubted:
        known = prediction.scores | prediction.beyond_top
        scores |= {index[id]: score for id, score in known.items() if score >= LEAST_DOUBTED}
    if prediction.main is not None:
        scores[index[prediction.main]] = np.inf
    return rank(taxonomy, labels, scores)


def rank(
    taxonomy: Taxonomy, labels: Collection[int], scores: Mapping[int, float]
) -> tuple[list[int], list[int]]:
    """The most specific of the `labels`, and the labels with a score that they do not imply.

    Both run from the best to the worst, but a label below one that was given comes before the others.
    """
    implied = {parent for label in labels for parent in taxonomy.parents[label]}
    if not implied.issubset(labels):  # Most label sets hold their ancestors, which are slow to look up.
        implied = taxonomy.ancestors(*labels)
    given = [label for label in labels if label not in implied]
    given.sort(key=lambda label: (-scores.get(label, -np.inf), label))
    if scores.keys() <= set(labels):
        return given, []
    # A parent precedes its children, so one pass finds all descendants.
    below, doubted = set(given), sorted(scores.keys() - implied - set(given))
    for label in doubted:
        if not below.isdisjoint(taxonomy.parents[label]):
            below.add(label)
    return given, sorted(doubted, key=lambda label: (label not in below, -scores[label]))


def _as_codes(
    rules: Rules, taxonomy: Taxonomy, given: list[int], doubted: list[int]
) -> tuple[dict[str, int], dict[str, int]]:
    """Both lists, as the label of each code."""
    if rules.leaves_only:
        inner = {parent for label in doubted for parent in taxonomy.parents[label]}
        # The best label's descendants come before the second best label.
        leaves = (leaf for label in given for leaf in _leaves_below(label, doubted, inner, taxonomy))
        given, doubted = list(leaves), [label for label in doubted if label not in inner]
    first, rest = ({code_of(taxonomy, label): label for label in part} for part in (given, doubted))
    return first, rest


def _leaves_below(label: int, doubted: list[int], inner: set[int], taxonomy: Taxonomy) -> list[int]:
    if label not in inner:
        return [label]
    return [other for other in doubted if other not in inner and label in taxonomy.ancestors(other)]
