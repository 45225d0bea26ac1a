"""Scripts without spaces, and the language of a corpus."""

from itertools import pairwise

import pytest
from hypothesis import given, strategies as st

from germeval import TaxonomyClassifier, read_documents
from germeval.compute.tasks import SERIAL
from germeval.features.language import detect_language
from germeval.features.terms import NGRAMS, WORDS, hash_terms
from germeval.features.tfidf import TermView
from germeval.recipe import ViewSettings

ENGLISH = ["The garden is full of roses and other flowers", "This engine drives the wheels of the car"] * 15


def terms(texts, mode=WORDS, **options):
    hashes, starts = hash_terms(texts, mode, (3, 5), **options)
    return [sorted(hashes[start:end].tolist()) for start, end in pairwise(starts)]


@given(st.lists(st.text("東京都書 。ab", max_size=12), max_size=4))
def test_han_gives_its_characters_and_their_pairs(texts):
    def spelled_out(text):
        pieces = [text[i : i + n] for i in range(len(text)) for n in range(1, min(2, len(text) - i) + 1)]
        latin = "".join(letter if letter.isascii() else " " for letter in text)
        return " ".join([latin, *(piece for piece in pieces if set(piece) <= set("東京都書"))])

    assert terms(texts, splits_scripts=True) == terms(list(map(spelled_out, texts)))


@given(st.lists(st.text("aÄßI „“–…€.", max_size=12), max_size=4), st.sampled_from([WORDS, NGRAMS]))
def test_german_is_unchanged_even_beside_another_script(texts, mode):
    assert terms([*texts, "東京"], mode, splits_scripts=True)[:-1] == terms(texts, mode)


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("ミステリー", "これはミステリーの本です"),
        ("อาหาร", "หนังสือทำอาหารไทย"),
        ("ışık", "IŞIK"),
        ("λόγος", "ΛΌΓΟΣ"),
    ],
)
def test_a_word_is_found_in_running_text_but_not_by_an_older_model(word, text):
    view = TermView.fit([word], ViewSettings(kind="words"), "", SERIAL)
    assert view.transform([text]).nnz == view.n_features > 0
    assert set(terms([word])[0]).isdisjoint(terms([text])[0])


def test_a_model_knows_its_language_unless_it_is_given_one(example):
    assert detect_language([document.text for document in read_documents(example.train)]) == "de"
    for given_language, expected in ((None, "en"), ("fr", "fr")):
        fitted = TaxonomyClassifier(recipe="fast", language=given_language).fit(ENGLISH, ["a", "b"] * 15)
        assert fitted.model_.recipe.language == expected


@given(
    st.text("東กあa ", max_size=12), st.sampled_from([WORDS, NGRAMS]), st.integers(1, 4), st.integers(0, 3)
)
def test_the_terms_of_any_mix_of_scripts_have_room(piece, mode, shortest, more):
    hashes, starts = hash_terms([piece * 20], mode, (shortest, shortest + more), splits_scripts=True)
    assert len(hashes) == starts[-1]
