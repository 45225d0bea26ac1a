"""The language of texts, and its stop list and stemmer."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from germeval.documents import Document
from germeval.errors import InputError
from germeval.recipe import AUTOMATIC, Recipe, ViewSettings
from germeval.taxonomy import base_language

_VOTERS, _TEXTS_PER_VOTER, _TEXT_BYTES = 9, 10, 200


def detect_language(texts: Sequence[str]) -> str | None:
    """The code of the language that most of a sample is in, or None if there is no clear one."""
    import chardet

    sample = [text[:_TEXT_BYTES] for text in texts[:: 1 + len(texts) // (_VOTERS * _TEXTS_PER_VOTER)]]
    # chardet reads 2 KB, so several parts of the sample vote.
    parts = (" ".join(sample[start::_VOTERS]).encode("utf-8", "ignore") for start in range(_VOTERS))
    votes = Counter(chardet.detect(part)["language"] for part in parts if len(part) > _TEXT_BYTES // 2)
    return next(
        (code for code, n in votes.most_common(1) if 3 * n >= 2 * votes.total() and code != "und"), None
    )


def language_name(code: str) -> str:
    from stop_words import LANGUAGE_MAPPING

    return LANGUAGE_MAPPING[code].title() if code in LANGUAGE_MAPPING else code


def with_language(recipe: Recipe, documents: Sequence[Document], of_names: str) -> Recipe:
    """The recipe with its language settled, and with the encoders that suit it."""
    language = _language(recipe, documents, of_names)
    views = {
        key: {name: _with_encoder(view, language) for name, view in getattr(recipe, key).items()}
        for key in ("views", "top_views")
    }
    return recipe.model_copy(update={"language": language, **views})


def _with_encoder(view: ViewSettings, language: str) -> ViewSettings:
    if view.model != AUTOMATIC:
        return view
    from germeval.encoding import encoder_for

    model, layers = encoder_for(base_language(language))
    return view.model_copy(update={"model": model, "layers": view.layers or layers})


def _language(recipe: Recipe, documents: Sequence[Document], of_names: str) -> str:
    """Unless the user gave one, that of the documents, or else that of the label names."""
    if "language" in recipe.model_fields_set:
        return recipe.language
    sample = documents[:: 1 + len(documents) // 1000]
    language = detect_language([document.text for document in sample]) or of_names or recipe.language
    views = [*recipe.views.values(), *recipe.top_views.values()]
    try:
        if any(view.stem for view in views):
            stemmer(language)
        if any(view.stop_words or any(block.stop_words for block in view.blocks) for view in views):
            stop_list(language)
    except InputError:  # Only a language that the user chose is worth stopping for.
        return recipe.language
    return language


@cache
def stop_list(language: str) -> frozenset[str]:
    """For training. A view keeps what it got, as the lists change from version to version."""
    if language in ("en", "english"):  # The package's own list has "computer" and "research".
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return ENGLISH_STOP_WORDS
    return packaged_stop_list(language)


def packaged_stop_list(language: str) -> frozenset[str]:
    from stop_words import StopWordError, get_stop_words

    try:
        return frozenset(get_stop_words(language))
    except StopWordError:
        raise InputError(
            f"There is no stop list for {language!r}. Check `language`, or turn stop words off."
        ) from None


@cache
def stemmer(language: str) -> Callable[[str], str]:
    from nltk.stem.snowball import SnowballStemmer
    from stop_words import LANGUAGE_MAPPING

    name = LANGUAGE_MAPPING.get(language, language)
    if name not in SnowballStemmer.languages:
        raise InputError(f"There is no stemmer for {language!r}. Check `language`, or turn stemming off.")
    return lru_cache(maxsize=500_000)(SnowballStemmer(name).stem)
