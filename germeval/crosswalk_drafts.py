"""A first crosswalk from a model's labels to the codes of a scheme, for an editor to correct.

Three things speak for a code. The label's titles and name resemble the code's name and notes. The two names
are spelled alike. And the model, given the code as a document, files it under the label. One code's few words
mislead, so the evidence is pooled over the code's descendants and over the label's ancestors.
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import expit
from sklearn.preprocessing import normalize

from germeval.base_models.pool.name_scores import NameScorer
from germeval.base_models.pool.similarity import Vectors, pooled_views
from germeval.compute.tasks import Runner, batches
from germeval.corpus import match_labels, without_unchecked
from germeval.documents import Document, make_document
from germeval.errors import InputError
from germeval.evaluation.scoring import score_documents
from germeval.features.channels import Channel, fit_channels, transform_channels
from germeval.formats import CodeList, Draft, Suggestion
from germeval.matrices import with_values
from germeval.model import Model
from germeval.recipe import ViewSettings
from germeval.schemes import code_of
from germeval.taxonomy import Taxonomy

N_CODES = 3
USUAL_AGE = "5AJ"
"""From eight years. It stands in where a label's names give no age."""

NAME = 0.1
"""The weight of a label's name in its vector, and that of its path, beside 1 for its titles."""
FILED, SPELLED_BELOW = 1.8, 0.3
"""Their weights in the evidence that is pooled, beside 1 for the label's vector."""
SPELLED, BRANCH, SECTION, GENERAL, BREADTH = 0.6, 1.4, 0.8, 0.8, 0.6
"""The parts of a code's fit, beside 1 for the evidence at and below it."""
DILUTION = 0.7
"""That evidence is divided by this power of the number of codes: at 1 it would be their mean."""

_LETTERS = ViewSettings(kind="characters", lengths=(3, 5))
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
    names = [make_document("", {"title": name}) for name in (*labels.names, *subjects.names)]
    letters, spellings = fit_channels(names, {"letters": _LETTERS}, model.recipe.language, runner)
    spelled = _likeness([spellings[0][: len(labels)]], subjects, letters, runner)
    channels = [of for of in model.base_models.classifiers.channels if not of.is_optional] or letters
    alike = _likeness(_label_vectors(labels, documents, channels, runner), subjects, channels, runner)
    evidence = alike + FILED * _filed(model, subjects, runner) + SPELLED_BELOW * spelled

    drafter, below = _Drafter(subjects, code_list), evidence @ subjects.lineage
    suggestions = []
    for path in map(labels.path, range(len(labels))):
        fit = drafter.fit(below[path].toarray()) + SPELLED * spelled[path[-1:]].toarray()[0]
        suggestions.append(drafter.suggest(fit, [labels.names[step] for step in path]))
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


def _label_vectors(
    labels: Taxonomy, documents: Iterable[Document] | None, channels: Sequence[Channel], runner: Runner
) -> list[csr_array]:
    """For each channel, labels × features: the direction of a label's titles, name and path together."""

    def vectors(texts: Sequence[Document]) -> list[csr_array]:
        parts = runner.map(
            transform_channels, channels, list(batches(texts, Document.size)) or [[]], "Reading"
        )
        return [vstack(of_channel, format="csr") for of_channel in zip(*parts, strict=True)]

    titles = [document for document in without_unchecked(documents or ()) if document.labels]
    members = csr_array(labels.close(match_labels(titles, labels, skip_unknown=True)).T, dtype=np.float32)
    if documents is not None and not members.nnz:
        raise InputError("No document has one of the model's labels. Give its training files, or none.")
    names, paths = (
        vectors([make_document("", {"title": text}) for text in texts])
        for texts in (labels.names, labels.path_names)
    )
    return [
        normalize(normalize(members @ of_titles) + NAME * (of_names + of_paths))
        for of_titles, of_names, of_paths in zip(vectors(titles), names, paths, strict=True)
    ]


def _likeness(
    matrices: Sequence[csr_array], subjects: Taxonomy, channels: Sequence[Channel], runner: Runner
) -> csr_array:
    """labels × codes, with 1 for each label's best. `matrices` holds the labels' features in each channel."""
    views = pooled_views(channels)
    labels = Vectors.of(views, matrices)
    scorer = NameScorer.fit(subjects, channels, views, labels, runner)
    return normalize(vstack([scorer.scores(chunk) for _, chunk in labels.chunks(scorer.n_items)]), "max")


def _filed(model: Model, subjects: Taxonomy, runner: Runner) -> csr_array:
    """labels × codes, with 1 for each label's best: the model's scores for each code's path and note."""
    texts = zip(subjects.names, subjects.path_names, subjects.notes or [""] * len(subjects), strict=True)
    documents = [make_document("", {"title": name, "body": f"{path}. {note}"}) for name, path, note in texts]
    scores = score_documents(model, documents, runner)
    return normalize(
        (scores if model.tuning.calibrated else with_values(scores, expit(scores.data))).T, "max"
    )


class _Drafter:
    """Works on one label at a time, so that no full matrix of labels × codes is needed."""

    def __init__(self, subjects: Taxonomy, code_list: CodeList) -> None:
        self._subjects, self._rules, self._codes = subjects, code_list.rules, subjects.notations
        self._assignable = np.array([self._rules.is_assignable(code) for code in self._codes])
        if self._rules.leaves_only:
            self._assignable[subjects.parent_matrix.indices] = False
        self._sizes = np.bincount(subjects.lineage.indices)
        self._sections = np.array([subjects.path(at)[0] for at in range(len(subjects))])
        self._is_general = np.isin(self._codes, self._rules.general)
        scheme = code_list.taxonomy
        self._names = {code_of(scheme, at): name for at, name in enumerate(scheme.names)}

    def fit(self, below: np.ndarray) -> np.ndarray:
        """`below` has a row for each step of the label's path: the evidence at and below each code."""
        means, depths = below / self._sizes, self._subjects.depths
        branch = _scaled(self._subjects.lineage @ means.mean(axis=0) / (depths + 1))
        section = _scaled(means[0][self._sections])
        # Where nothing speaks for a narrow code, a broad one is right.
        breadth = BREADTH / np.maximum(depths, 1) + GENERAL * self._is_general * section
        return _scaled(below[-1] / self._sizes**DILUTION) + BRANCH * branch + SECTION * section + breadth

    def suggest(self, fit: np.ndarray, path: Sequence[str]) -> Suggestion:
        order = np.argsort(-fit, kind="stable")
        ranked = order[self._assignable[order]].tolist()
        for main in (at for at in ranked if self._rules.may_be_main(self._codes[at])):
            need = self._rules.needs(self._codes[main])
            qualifiers = self._qualifiers(path, need[0])[:1] if need else []
            if qualifiers or not need:
                parts = self._led_by(main, ranked), qualifiers
                return Suggestion(*({code: self._names[code] for code in part} for part in parts))
        return Suggestion({}, {})

    def _led_by(self, main: int, ranked: list[int]) -> list[str]:
        """None lies below a better one, which it would displace when the table is used."""
        chosen = [main]
        for at in ranked:
            if len(chosen) == N_CODES:
                break
            if at != main and self._subjects.ancestors(at).isdisjoint(chosen):
                chosen.append(at)
        return [self._codes[at] for at in chosen]

    def _qualifiers(self, path: Sequence[str], kind: re.Pattern[str]) -> list[str]:
        """Those that the label or an ancestor names, such as "From 12", or else the usual age."""
        names = self._names
        fitting = [code for code in names if kind.match(code) and self._rules.is_assignable(code)]
        for step in reversed(path):
            number, words = _NUMBER.findall(step)[:1], re.compile(rf"\b{re.escape(step)}\b", re.IGNORECASE)
            named = [code for code in fitting if _NUMBER.findall(names[code])[:1] == number]
            if named := [code for code in named if number or words.search(names[code])]:
                return sorted(named, key=lambda code: (len(code), len(names[code])))  # Years before months.
        return [USUAL_AGE] if USUAL_AGE in fitting else []


def _scaled(values: np.ndarray) -> np.ndarray:
    return values / max(values.max(), 1e-9)
