"""A first crosswalk from a model's labels to the codes of a scheme, for an editor to correct.

Three things speak for a code. Its name and notes are spelled like the label's name. The model, given them
as a document, files them under the label, which is how the label's own books count. And it lies in the
part of the scheme that fits the label's ancestors.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer

from germeval.compute.tasks import Runner
from germeval.documents import make_document
from germeval.evaluation.scoring import score_documents
from germeval.formats import CodeList, Draft, Suggestion
from germeval.matrices import with_values
from germeval.model import Model
from germeval.schemes import code_of
from germeval.taxonomy import Taxonomy

N_CODES = 3
USUAL_AGE = "5AJ"
"""From eight years. It stands in where a label's names give no age."""

# How much each kind of evidence counts, beside the likeness of the names. Each lies between 0 and 1.
NOTES, COVERED, FILED = 0.5, 0.4, 0.5
SECTION, BRANCH, PARENT, BREADTH, GENERAL = 0.25, 0.6, 0.3, 0.5, 0.45
SAME_NAME = 0.7
"""The likeness from which a label names a qualifier."""

# Notes go on to say what a code is not for, and name the codes that go with it.
_SENTENCE = re.compile(r"(?<=\w{3})\. |(?=S\. auch|See also)")
_CROSS_REFERENCE = re.compile(r"\*|\b[A-Z]{3,}\b|\b[1-6][A-Z]")
_LEAD_IN = re.compile(r"^[^:]{0,30}:(\s*\([^)]*\))?")
_NUMBER = re.compile(r"[0-9]+")


def draft_crosswalk(model: Model, code_list: CodeList, runner: Runner = Runner()) -> Draft:
    """The likeliest codes for each label, best first, and the qualifier that the rules then ask for."""
    drafter = _Drafter(model, code_list, runner)
    return Draft(code_list.rules.name, list(drafter.suggestions()))


class _Drafter:
    """Works on one label at a time, so that no matrix of all labels × codes is needed."""

    def __init__(self, model: Model, code_list: CodeList, runner: Runner) -> None:
        self._labels, self._scheme, self._rules = model.taxonomy, code_list.taxonomy, code_list.rules
        labels, scheme, rules = self._labels, self._scheme, self._rules
        self._codes = [code_of(scheme, at) for at in range(len(scheme))]
        self._assignable = np.array([rules.is_assignable(code) for code in self._codes])
        if rules.leaves_only:
            self._assignable[scheme.parent_matrix.indices] = False
        self._is_subject = self._assignable & ~np.array([rules.is_qualifier(code) for code in self._codes])
        self._lineage = csr_array(scheme.lineage, dtype=np.float32)
        self._sections = np.array([scheme.path(at)[0] for at in range(len(scheme))])
        self._is_general = np.isin(self._codes, rules.general)

        notes = list(map(_scope, code_list.notes))
        letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True, dtype=np.float32)
        letters.fit([*scheme.names, *labels.names])
        of_labels, of_names, of_notes = (
            csr_array(letters.transform(t)) for t in (labels.names, scheme.names, notes)
        )
        # The cosine, and the share of the label's name that is covered, which a long note does not dilute.
        self._label_names = hstack([of_labels, of_labels**2], format="csr")
        self._code_texts = hstack(
            [of_names + NOTES * of_notes, COVERED * (of_names + of_notes > 0)]
        ).T.tocsr()
        self._scores = csr_array(_score_codes(model, scheme, notes, runner).T)

        self._siblings = _children(labels)
        self._below, self._likeness_of_all = lru_cache(256)(self._mean_below), lru_cache(256)(self._likeness)

    def suggestions(self) -> Iterator[Suggestion]:
        mains: list[int | None] = []
        for label, parents in enumerate(self._labels.parents):
            fit = self._fit(label, [code for parent in parents if (code := mains[parent]) is not None])
            order = np.argsort(-fit, kind="stable")
            ranked = order[self._is_subject[order]].tolist()
            main, qualifiers = next(self._mains(label, ranked), (None, []))
            mains.append(main)
            parts = [] if main is None else self._led_by(main, ranked), qualifiers
            yield Suggestion(*({self._codes[at]: self._scheme.names[at] for at in part} for part in parts))

    def _fit(self, label: int, parent_codes: Sequence[int]) -> np.ndarray:
        likeness, siblings = self._likeness(label), self._siblings[self._labels.parents[label][:1]]
        if len(siblings) > 1:
            # What the siblings' names say too, such as "literature" in a list of countries, says little.
            others = (self._likeness_of_all(*siblings) - likeness) / (len(siblings) - 1)
            likeness = np.maximum(likeness - others, 0)
        path = self._labels.path(label)
        branch = np.mean([self._branch(step) for step in path[:-1] or path], axis=0)
        # The share of the way down to a parent's code that each code goes along.
        ways = [self._lineage[[code]].toarray().ravel() for code in parent_codes]
        near = np.max([self._lineage @ way / way.sum() for way in ways], axis=0) if ways else 0
        section = _scaled(self._below(path[0])[self._sections])
        place = SECTION * section + BRANCH * branch + PARENT * near
        # Where nothing speaks for a narrow code, a broad one is right.
        general = self._is_general * self._branch(path[0])
        breadth = BREADTH / np.maximum(self._scheme.depths, 1) + GENERAL * general
        return likeness + FILED * self._filed(label) + place + breadth

    def _likeness(self, *labels: int) -> np.ndarray:
        return (self._label_names[list(labels)] @ self._code_texts).sum(axis=0)

    def _filed(self, label: int) -> np.ndarray:
        return _scaled(self._scores[[label]].toarray().ravel())

    def _mean_below(self, label: int) -> np.ndarray:
        """One code's few words mislead, so the evidence is averaged over it and its descendants."""
        return (self._filed(label) + self._likeness(label)) @ self._lineage / self._lineage.sum(axis=0)

    def _branch(self, label: int) -> np.ndarray:
        return _scaled(self._lineage @ self._below(label) / (self._scheme.depths + 1))

    def _led_by(self, main: int, ranked: list[int]) -> list[int]:
        """None lies below a better one, which it would displace when the table is used."""
        chosen = [main]
        for at in ranked:
            if len(chosen) == N_CODES:
                break
            if at != main and self._scheme.ancestors(at).isdisjoint(chosen):
                chosen.append(at)
        return chosen

    def _mains(self, label: int, ranked: list[int]) -> Iterator[tuple[int, list[int]]]:
        """The codes that can be the main subject, each with the qualifier that it needs."""
        for at in ranked:
            if self._rules.may_be_main(self._codes[at]):
                need = self._rules.needs(self._codes[at])
                if need is None:
                    yield at, []
                elif (qualifier := self._qualifier(label, need[0])) is not None:
                    yield at, [qualifier]

    def _qualifier(self, label: int, kind: re.Pattern[str]) -> int | None:
        """The one that the label or an ancestor names, such as "From 12", or else the usual age."""
        names = self._scheme.names
        fitting = [at for at, code in enumerate(self._codes) if kind.match(code) and self._assignable[at]]
        for step in reversed(self._labels.path(label)):
            likeness, numbers = self._likeness(step), _NUMBER.findall(self._labels.names[step])[:1]
            named = [at for at in fitting if numbers and _NUMBER.findall(names[at])[:1] == numbers]
            named = named or [
                at for at in fitting if likeness[at] >= SAME_NAME and not _NUMBER.search(names[at])
            ]
            if named:
                # Ages in months stand below those in years.
                return min(named, key=lambda at: (self._scheme.depths[at] * bool(numbers), -likeness[at]))
        return next((at for at in fitting if self._codes[at] == USUAL_AGE), None)


def _children(taxonomy: Taxonomy) -> defaultdict[tuple[int, ...], list[int]]:
    """The labels by their first parent, and the top level by ()."""
    children = defaultdict(list)
    for label, parents in enumerate(taxonomy.parents):
        children[parents[:1]].append(label)
    return children


def _score_codes(model: Model, scheme: Taxonomy, notes: Sequence[str], runner: Runner) -> csr_array:
    """codes × labels, from 0 to 1. A code's text is its name, its note, and the names of its children."""
    children, documents = _children(scheme), []
    for at, (name, note) in enumerate(zip(scheme.names, notes, strict=True)):
        body = ". ".join([name, note, *(scheme.names[child] for child in children[at,])])
        documents.append(make_document("", {"title": name, "body": body}))
    scores = score_documents(model, documents, runner)
    return scores if model.tuning.calibrated else with_values(scores, expit(scores.data))


def _scope(note: str) -> str:
    """The sentences of a note that say what the code covers."""
    sentences = (_LEAD_IN.sub("", sentence) for sentence in _SENTENCE.split(note))
    return ". ".join(sentence for sentence in sentences if not _CROSS_REFERENCE.search(sentence)).strip()


def _scaled(values: np.ndarray) -> np.ndarray:
    return values / max(values.max(), 1e-9)
