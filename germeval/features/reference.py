"""The reference view: scikit-learn's TfidfVectorizers in a FeatureUnion, as TwistBytes has them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from germeval.features.language import stop_list
from germeval.recipe import Block, ViewSettings


@dataclass(frozen=True)
class Vocabulary:
    block: Block
    terms: str
    """One a line: a list of millions of strings would be slow to load."""
    idf: np.ndarray
    stop_words: list[str]


@dataclass(frozen=True)
class ReferenceView:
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
            Vocabulary(block, "\n".join(fitted.get_feature_names_out()), fitted.idf_, words)
            for block, words, fitted in blocks
        ]
        return cls(settings, vocabularies), csr_array(matrix) * np.float32(settings.weight**0.5)

    @property
    def n_features(self) -> int:
        return sum(len(vocabulary.idf) for vocabulary in self.vocabularies)

    @cached_property
    def _fitted(self) -> Any:
        vectorizers = []
        for stored in self.vocabularies:
            vectorizers.append(_vectorizer(stored.block, stored.stop_words, stored.terms.split("\n")))
            vectorizers[-1].idf_ = stored.idf
        return _union(vectorizers)

    def transform(self, texts: Sequence[str]) -> csr_array:
        return csr_array(self._fitted.transform(_one_line(texts))) * np.float32(self.settings.weight**0.5)

    def pieces(self, text: str) -> list[str]:
        return text.split()


def _one_line(texts: Sequence[str]) -> list[str]:
    return [" ".join(text.split()) for text in texts]


def _stop_words(language: str) -> list[str]:
    """Only those that scikit-learn's tokeniser can produce; it warns of the rest."""
    return sorted(word for word in stop_list(language) if re.fullmatch(r"\w+", word))


def _vectorizer(block: Block, stop_words: list[str], terms: list[str] | None = None) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    settings = block.model_dump() | {"stop_words": stop_words or None}
    return TfidfVectorizer(**settings, sublinear_tf=True, dtype=np.float32, vocabulary=terms)


def _union(vectorizers: list[Any]) -> Any:
    from sklearn.pipeline import FeatureUnion

    return FeatureUnion([(str(number), vectorizer) for number, vectorizer in enumerate(vectorizers)])
