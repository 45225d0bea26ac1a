"""How well each code of a scheme fits each label.

A label's name is precise, so it speaks for single codes. Its titles, and the codes that the model files under
it, say little about any one code, so they speak for whole branches. What speaks for a label's ancestors also
speaks for the label, which keeps a family of genres in one part of the scheme.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array, eye_array
from sklearn.preprocessing import normalize

from germeval.crosswalk_drafts.terms import Terms
from germeval.matrices import with_values
from germeval.taxonomy import Taxonomy

# These seven were fitted together, as the logits of a softmax over the codes.
NAME, SECTION = 13.0, 6.0
"""The weights of the name's likeness to a code, and to the code's top-level section."""
TITLES, FILED = 33.0, 6.0
"""The weights of the two kinds of evidence for a branch."""
OWN_BRANCH = 0.3
"""The weight of the label's evidence for the code's branch, beside 1 for that of both their ancestries."""
DEPTH, SIZE = 1.0, 0.6
"""What a code loses for each level, and for the logarithm of the number of codes that it spans."""

INHERITED, NOTED = 0.7, 0.3
"""The weights of the terms in the names above a code and in its notes, beside 1 for those of its own."""
RELATIVES = 0.35
"""The weight of the names above a label, and that of the names below it, beside 1 for its own."""
STAND_IN = 0.3
"""Without titles, the codes that the model files under a label stand in for them, with this weight."""
DILUTION = 0.7
"""The model's scores in a branch are divided by this power of its size. At 1 they would be averaged."""

_SENTENCE_END = re.compile(r"(?<=\w{3})\. |;")
_CROSS_REFERENCE = re.compile(r"\*|\b[A-Z]{3,}\b|\b[1-6][A-Z]")


class Ranker:
    """`general` lists the codes of general fiction. Each stands for its parent's whole branch."""

    def __init__(self, labels: Taxonomy, subjects: Taxonomy, general: Sequence[str], language: str) -> None:
        self._labels, notes = labels, _descriptions(subjects)
        self._terms = Terms([*labels.names, *subjects.names, *notes], language)
        self._lineage = subjects.lineage.astype(np.float32)
        self._sizes = self._lineage.sum(axis=0)
        paths = [subjects.path(code) for code in range(len(subjects))]
        self._sections = np.array([path[0] for path in paths])
        self._stands_for = np.array(
            [path[-2:][0 if subjects.notations[path[-1]] in general else -1] for path in paths]
        )
        self._prior = -DEPTH * subjects.depths - SIZE * np.log(self._sizes)

        named = self._terms.transform(subjects.names)
        described = named.maximum(self._terms.transform(notes))
        n_codes = described.sum(axis=0)
        idf = np.log((len(subjects) + 1) / (n_codes + 0.5)) * (n_codes > 0)
        inherited = (_ancestors(subjects) @ named).sign()
        # Many names repeat their parent's, which does not tell them from their siblings.
        weighted = (named - named * inherited).maximum(INHERITED * inherited).maximum(NOTED * described)
        self._codes = _unit(weighted * idf)
        self._branches = _unit((self._lineage.T @ (named + NOTED * described)).sqrt() * idf)
        own, ancestors = _unit(self._terms.transform(labels.names) * idf), _ancestors(labels)
        self._names = _unit(own + RELATIVES * (_unit(ancestors @ own) + _unit(ancestors.T @ own)))

    def fits(self, texts: Sequence[str], members: csr_array, filed: csr_array) -> Iterator[np.ndarray]:
        """For each label in turn, so that no full matrix of labels × codes is needed, each code's logit.

        `members` (labels × texts) marks each label's titles, and `filed` (labels × codes) holds the model's
        scores for each code, taken as a document.
        """
        if texts:
            titles = _typical_terms(self._terms.transform(texts), members)
        else:
            titles = STAND_IN * _typical_terms(self._codes.sign(), filed)
        filed = normalize(csr_array(filed @ self._lineage / self._sizes**DILUTION), "max")
        codes, branches = self._codes.T.tocsr(), self._branches.T.tocsr()
        mean_over_ancestry = normalize(self._lineage, "l1")

        @lru_cache(maxsize=256)
        def evidence(label: int) -> tuple[np.ndarray, np.ndarray]:
            """What speaks for each code: for this label alone, and for its descendants too."""
            by_name = (self._names[label : label + 1] @ codes).toarray()[0]
            by_section = (by_name @ self._lineage / self._sizes)[self._sections]
            by_titles = (titles[label : label + 1] @ branches).toarray()[0]
            by_branch = (TITLES * by_titles + FILED * filed[label : label + 1].toarray()[0])[self._stands_for]
            shared = SECTION * by_section / (by_section.max() or 1) + mean_over_ancestry @ by_branch
            return NAME * by_name + OWN_BRANCH * by_branch, shared

        for label in range(len(self._labels)):
            own, shared = zip(*map(evidence, self._labels.path(label)), strict=True)
            yield self._prior + own[-1] + np.mean(shared, axis=0)


def _descriptions(subjects: Taxonomy) -> list[str]:
    """Each code's synonyms and note, without the sentences that refer to other codes and describe those."""
    parts = [
        [sentence for sentence in _SENTENCE_END.split(note) if not _CROSS_REFERENCE.search(sentence)]
        for note in subjects.notes or [""] * len(subjects)
    ]
    for synonym, code in subjects.synonyms:
        parts[code].append(synonym)
    return [" ".join(of_code) for of_code in parts]


def _typical_terms(documents: csr_array, members: csr_array) -> csr_array:
    """labels × terms: how much more often a label's titles have each term than all titles do."""
    usual, shares = documents.mean(axis=0), normalize(members, "l1") @ documents
    return _unit(with_values(shares, (np.sqrt(shares.data) - np.sqrt(usual[shares.indices])).clip(0)))


def _ancestors(taxonomy: Taxonomy) -> csr_array:
    return taxonomy.lineage.astype(np.float32) - eye_array(len(taxonomy), dtype=np.float32)


def _unit(rows: csr_array) -> csr_array:
    return normalize(csr_array(rows))
