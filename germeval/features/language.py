"""Stop lists and stemmers, by language code."""

from collections.abc import Callable
from functools import cache, lru_cache

from germeval.errors import InputError


@cache
def stop_list(language: str) -> frozenset[str]:
    from stop_words import StopWordError, get_stop_words

    try:
        return frozenset(get_stop_words(language))
    except StopWordError:
        raise InputError(
            f"There is no stop list for {language!r}. Check --language, or turn it off."
        ) from None


@cache
def stemmer(language: str) -> Callable[[str], str]:
    from nltk.stem.snowball import SnowballStemmer
    from stop_words import LANGUAGE_MAPPING

    name = LANGUAGE_MAPPING.get(language, language)
    if name not in SnowballStemmer.languages:
        raise InputError(f"There is no stemmer for {language!r}. Check --language, or turn stemming off.")
    return lru_cache(maxsize=500_000)(SnowballStemmer(name).stem)
