"""The three codes for each label, and the qualifier that the scheme's rules ask for beside them."""

import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.preprocessing import normalize

from germeval.compute.tasks import Runner
from germeval.corpus import match_labels, without_unchecked
from germeval.crosswalk_drafts.ranking import Ranker
from germeval.documents import Document, make_document
from germeval.errors import InputError
from germeval.evaluation.scoring import score_documents
from germeval.formats import CodeList, Draft, Suggestion
from germeval.matrices import with_values
from germeval.model import Model
from germeval.schemes import code_of
from germeval.taxonomy import Taxonomy

N_CODES = 3
USUAL_AGE = "5AJ"
"""From eight years. It stands in where a label's names give no age."""
CLOSE = 1.0
"""A code is offered beside a broader one only if its logit is at most so much lower."""

_NUMBER = re.compile(r"[0-9]+")


def draft_crosswalk(
    model: Model,
    code_list: CodeList,
    runner: Runner = Runner(),
    *,
    documents: Iterable[Document] | None = None,
) -> Draft:
    """The likeliest codes for each label, best first, and the qualifier that the rules then ask for.

    `documents` are titles with the model's labels, such as those that it was trained on.
    """
    labels, subjects = model.taxonomy, _subjects(code_list)
    titles = [document for document in without_unchecked(documents or ()) if document.labels]
    members = csr_array(labels.close(match_labels(titles, labels, skip_unknown=True)).T, dtype=np.float32)
    if documents is not None and not members.nnz:
        raise InputError("No document has one of the model's labels. Give its training files, or none.")

    ranker = Ranker(labels, subjects, code_list.rules.general, model.recipe.language)
    fits = ranker.fits([title.text for title in titles], members, _filed(model, subjects, runner))
    drafter = _Drafter(subjects, code_list)
    suggestions = [
        drafter.suggest(fit, tuple(labels.names[step] for step in labels.path(label)))
        for label, fit in enumerate(fits)
    ]
    return Draft(code_list.rules.name, suggestions)


def _subjects(code_list: CodeList) -> Taxonomy:
    """The scheme without its qualifiers, which are most of Thema's codes."""
    scheme = code_list.taxonomy
    kept = {
        at: id for at, id in enumerate(scheme.labels) if not code_list.rules.is_qualifier(code_of(scheme, at))
    }
    if not kept:
        raise InputError(f"The list of {code_list.rules.title} has only qualifiers. Give one with subjects.")
    return Taxonomy.from_edges(
        [(kept[parent], id) for at, id in kept.items() for parent in scheme.parents[at] if parent in kept],
        kept.values(),
        names={id: scheme.names[at] for at, id in kept.items()},
        notations={id: code_of(scheme, at) for at, id in kept.items()},
        synonyms=[(synonym, kept[at]) for synonym, at in scheme.synonyms if at in kept],
        notes=dict(zip(scheme.labels, scheme.notes, strict=False)),
    )


def _filed(model: Model, subjects: Taxonomy, runner: Runner) -> csr_array:
    """labels × codes, with 1 for each label's best: the model's scores for each code's path and note."""
    texts = zip(subjects.names, subjects.path_names, subjects.notes or [""] * len(subjects), strict=True)
    documents = [make_document("", {"title": name, "body": f"{path}. {note}"}) for name, path, note in texts]
    scores = score_documents(model, documents, runner)
    return normalize(
        (scores if model.tuning.calibrated else with_values(scores, expit(scores.data))).T, "max"
    )


class _Drafter:
    def __init__(self, subjects: Taxonomy, code_list: CodeList) -> None:
        self._subjects, self._rules, self._codes = subjects, code_list.rules, subjects.notations
        self._assignable = np.array([self._rules.is_assignable(code) for code in self._codes])
        if self._rules.leaves_only:
            self._assignable[subjects.parent_matrix.indices] = False
        scheme = code_list.taxonomy
        self._names = {code_of(scheme, at): name for at, name in enumerate(scheme.names)}
        self._qualifiers = lru_cache(maxsize=16)(self._find_qualifiers)

    def suggest(self, fit: np.ndarray, path: tuple[str, ...]) -> Suggestion:
        order = np.argsort(-fit, kind="stable")
        ranked = order[self._assignable[order]].tolist()
        for main in (at for at in ranked if self._rules.may_be_main(self._codes[at])):
            need = self._rules.needs(self._codes[main])
            qualifiers = self._qualifiers(path, need[0])[:1] if need else []
            if qualifiers or not need:
                parts = self._led_by(main, ranked, fit), qualifiers
                return Suggestion(*({code: self._names[code] for code in part} for part in parts))
        return Suggestion({}, {})

    def _led_by(self, main: int, ranked: list[int], fit: np.ndarray) -> list[str]:
        """When the table is used, a narrower code displaces a broader one, so it stands before it."""
        chosen = [main]
        for at in ranked:
            if len(chosen) == N_CODES:
                break
            if at in chosen:
                continue
            ancestors = self._subjects.ancestors(at)
            broader = next((other for other in chosen if other in ancestors), None)
            if broader is None:
                chosen.append(at)
            elif fit[at] >= fit[broader] - CLOSE and self._can_replace(self._codes[at], self._codes[broader]):
                chosen.insert(chosen.index(broader), at)
        return [self._codes[at] for at in chosen]

    def _can_replace(self, code: str, broader: str) -> bool:
        return self._rules.may_be_main(code) and self._rules.needs(code) == self._rules.needs(broader)

    def _find_qualifiers(self, path: tuple[str, ...], kind: re.Pattern[str]) -> list[str]:
        """Those that the label or an ancestor names, such as "From 12", or else the usual age."""
        names = self._names
        fitting = [code for code in names if kind.match(code) and self._rules.is_assignable(code)]
        for step in reversed(path):
            number, words = _NUMBER.findall(step)[:1], re.compile(rf"\b{re.escape(step)}\b", re.IGNORECASE)
            named = [code for code in fitting if _NUMBER.findall(names[code])[:1] == number]
            if named := [code for code in named if number or words.search(names[code])]:
                return sorted(named, key=lambda code: (len(code), len(names[code])))  # Years before months.
        return [USUAL_AGE] if USUAL_AGE in fitting else []
