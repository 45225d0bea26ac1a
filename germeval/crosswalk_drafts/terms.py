"""Terms by which a genre's name matches a code's, however the two inflect and compound their words."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer

from germeval.errors import InputError
from germeval.features.language import stemmer, stop_list
from germeval.features.terms import script_widths, split_words

TERM_LENGTH = 5
"""A stem is cut to so many letters, so that "Krimis" matches "Kriminalromane"."""
SHORTEST_PART, LONGEST_LINK, LONGEST_COMPOUND = 4, 2, 40
"""In letters. A link joins the parts of a compound, as "en" does in "Familiensaga"."""


class Terms:
    """The terms of some texts. Their words also tell where a compound divides, so no dictionary is needed."""

    def __init__(self, texts: Sequence[str], language: str) -> None:
        self._stem: Callable[[str], str] = str
        self._stop_words: frozenset[str] = frozenset()
        with suppress(InputError):  # Many languages have no stemmer, and some have no stop list either.
            self._stop_words = stop_list(language)
            self._stem = stemmer(language)
        words = [word for text in texts for word in self._words(text)]
        # Stemming a compound leaves its first part as it is, so whole words count as parts too.
        self._counts = Counter(form for word in words for form in {word, self._stem(word)})
        self._terms_of_word = cache(lambda word: self._terms(self._stem(word)))
        # The empty term keeps the vocabulary from being empty, which scikit-learn refuses.
        vocabulary = sorted({"", *(term for word in set(words) for term in self._terms_of_word(word))})
        self._vectorizer = CountVectorizer(
            analyzer=self.split, vocabulary=vocabulary, binary=True, dtype=np.float32
        )

    def transform(self, texts: Sequence[str]) -> csr_array:
        """texts × terms, with 1 where a text has the term."""
        return csr_array(self._vectorizer.transform(texts))

    def split(self, text: str) -> set[str]:
        return set().union(*map(self._terms_of_word, self._words(text)))

    def _words(self, text: str) -> set[str]:
        return {word for word in split_words(text.lower()) if len(word) > 1} - self._stop_words

    def _terms(self, stem: str) -> list[str]:
        if stem and script_widths()[ord(stem[0])]:  # In a script without spaces, this is a whole phrase.
            return [stem[at : at + 2] for at in range(len(stem) - 1)]
        return [stem[:TERM_LENGTH], *(term for part in self._parts(stem) for term in self._terms(part))]

    def _parts(self, stem: str) -> tuple[str, ...]:
        """The two most frequent words that this stem consists of, if there are any."""
        cuts = range(SHORTEST_PART, len(stem) - SHORTEST_PART + 1) if len(stem) <= LONGEST_COMPOUND else ()
        pairs = [
            (stem[:end], stem[cut:])
            for cut in cuts
            if stem[cut:] in self._counts
            for end in range(max(cut - LONGEST_LINK, SHORTEST_PART), cut + 1)
            if stem[:end] in self._counts
        ]
        return max(pairs, key=lambda pair: self._counts[pair[0]] * self._counts[pair[1]], default=())
