"""The reference view: scikit-learn's TfidfVectorizers in a FeatureUnion, as TwistBytes has them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array, hstack

from germeval.features.language import stop_list
from germeval.features.terms import hash_lines
from germeval.recipe import Block, ViewSettings


@dataclass(frozen=True)
class Vocabulary:
    block: Block
    hashes: np.ndarray
    """Of the term in each column. The terms themselves would give the training texts away."""
    idf: np.ndarray
    stop_words: list[str]

    @cached_property
    def _analyzer(self) -> Callable[[str], list[str]]:
        return _vectorizer(self.block, self.stop_words).build_analyzer()

    @cached_property
    def _ordered(self) -> tuple[np.ndarray, np.ndarray]:
        columns = np.argsort(self.hashes).astype(np.int32)
        return self.hashes[columns], columns

    def transform(self, lines: Sequence[str]) -> csr_array:
        """What the fitted TfidfVectorizer gave."""
        from sklearn.preprocessing import normalize

        hashes, columns = self._ordered
        found, counts = [columns[:0]], [np.zeros(0, np.int64)]
        for line in lines:
            terms, count = np.unique(hash_lines(self._analyzer(line)), return_counts=True)
            places = hashes.searchsorted(terms).clip(max=len(hashes) - 1)
            is_known = hashes[places] == terms
            found.append(columns[places[is_known]])
            counts.append(count[is_known])
        indices, indptr = np.concatenate(found), np.cumsum(list(map(len, found)), dtype=np.int32)
        values = ((1 + np.log(np.concatenate(counts))) * self.idf[indices]).astype(np.float32)
        return normalize(csr_array((values, indices, indptr), (len(lines), len(hashes))), copy=False)


@dataclass(frozen=True)
class ReferenceView:
    kind: ClassVar[str] = "sklearn"

    settings: ViewSettings
    vocabularies: list[Vocabulary]

    @classmethod
    def fit_transform(
        cls, texts: Sequence[str], settings: ViewSettings, language: str
    ) -> tuple[Self, csr_array]:
        lines = _one_line(texts)
        stopped = [_stop_words(language) if block.stop_words else [] for block in settings.blocks]
        blocks = [
            (b, words, _vectorizer(b, words)) for b, words in zip(settings.blocks, stopped, strict=True)
        ]
        # scikit-learn refuses a block that finds no term.
        blocks = [block for block in blocks if any(map(block[2].build_analyzer(), lines))]
        if not blocks:
            return cls(settings, []), csr_array((len(texts), 0), dtype=np.float32)
        matrix = _union([vectorizer for *_, vectorizer in blocks]).fit_transform(lines)
        vocabularies = [
            Vocabulary(block, hash_lines(list(fitted.get_feature_names_out())), fitted.idf_, words)
            for block, words, fitted in blocks
        ]
        return cls(settings, vocabularies), csr_array(matrix) * np.float32(settings.weight**0.5)

    @property
    def n_features(self) -> int:
        return sum(len(vocabulary.idf) for vocabulary in self.vocabularies)

    def transform(self, texts: Sequence[str]) -> csr_array:
        lines = _one_line(texts)
        blocks = [vocabulary.transform(lines) for vocabulary in self.vocabularies]
        return csr_array(hstack(blocks, format="csr")) * np.float32(self.settings.weight**0.5)

    def pieces(self, text: str) -> list[str]:
        return text.split()


def _one_line(texts: Sequence[str]) -> list[str]:
    return [" ".join(text.split()) for text in texts]


def _stop_words(language: str) -> list[str]:
    """Only those that scikit-learn's tokeniser can produce; it warns of the rest."""
    return sorted(word for word in stop_list(language) if re.fullmatch(r"\w+", word))


def _vectorizer(block: Block, stop_words: list[str]) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    settings = block.model_dump() | {"stop_words": stop_words or None}
    return TfidfVectorizer(**settings, sublinear_tf=True, dtype=np.float32)


def _union(vectorizers: list[Any]) -> Any:
    from sklearn.pipeline import FeatureUnion

    return FeatureUnion([(str(number), vectorizer) for number, vectorizer in enumerate(vectorizers)])
