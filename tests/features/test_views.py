import math
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from germeval.compute.tasks import SERIAL
from germeval.documents import TEXT_FIELDS, make_document
from germeval.errors import InputError
from germeval.features.channels import fit_channels
from germeval.features.reference import ReferenceView
from germeval.features.terms import NGRAMS, WORDS, hash_terms
from germeval.features.texts import FieldTexts
from germeval.features.tfidf import TermView
from germeval.formats import read_documents
from germeval.recipe import ViewSettings, load_recipe


def fitted(texts, language="de", **settings):
    return TermView.fit(texts, ViewSettings(**settings), language, SERIAL)


def gram(matrix):
    """Columns are in an order of our own, but inner products do not depend on it."""
    return (matrix @ matrix.T).toarray()


def words(text):
    return re.findall(r"[^\W_]+", text.lower())


def ngrams(text, shortest=2, longest=4):
    padded = [f" {word} " for word in words(text)]
    return [w[i : i + n] for w in padded for n in range(shortest, longest + 1) for i in range(len(w) - n + 1)]


TEXTS = st.lists(st.text("abÄäßΩω1 ,-_\n\0😀", max_size=30), min_size=1, max_size=6)


@pytest.mark.parametrize(
    ("settings", "analyzer"),
    [
        ({"kind": "words"}, words),
        ({"kind": "characters", "lengths": (2, 4)}, ngrams),
        ({"kind": "characters", "lengths": (1, 1)}, lambda text: ngrams(text, 1, 1)),
    ],
)
@given(texts=TEXTS)
def test_a_view_is_scikit_learns_sublinear_tfidf(settings, analyzer, texts):
    texts = [*texts, "ab"]
    expected = TfidfVectorizer(analyzer=analyzer, sublinear_tf=True).fit_transform(texts)
    assert gram(fitted(texts, **settings).transform(texts)) == pytest.approx(gram(expected), abs=1e-5)


def test_rare_terms_have_no_column_but_count_in_the_length():
    texts = ["der hund", "der hund bellt", "die katze"]
    view = fitted(texts, kind="words", min_df=2, weight=0.25)
    known, rare = math.log(4 / 3) + 1, math.log(4 / 2) + 1
    assert view.n_features == 2
    assert view.transform(["Hund schläft"]).data == pytest.approx([0.5 * known / math.hypot(known, rare)])


def test_the_commonest_terms_are_kept_when_there_are_too_many(example):
    texts = [document.text for document in read_documents(example.train)]
    commonest = Counter(word for text in texts for word in set(words(text))).most_common(3)
    view = fitted(texts, kind="words", max_features=3)
    assert view.transform([" ".join(word for word, _ in commonest)]).nnz == 3


def test_a_name_is_one_term_however_it_is_written():
    view = fitted(["Anna Weiß; Jan Roth", "Anna Roth"], kind="names")
    similar = gram(view.transform(["Anna Weiß, Jan Roth", "Roth, Jan; WEIß, Anna", "Anna Roth"]))
    assert similar[0] == pytest.approx([1, 1, 0])


def test_prefixes_match_from_the_start_only():
    view = fitted(["9783641117016"], kind="prefixes", lengths=(6, 11))
    matrix = view.transform(["978-3-641-11701-6", "9783641900000", "1978364111701"])
    assert np.diff(matrix.indptr).tolist() == [6, 2, 0]


def test_stemming_and_stop_words_follow_the_language():
    german = fitted(["die Kinder lesen"], kind="words", stem=True, stop_words=True)
    assert gram(german.transform(["die Kinder", "den Kindern"]))[0] == pytest.approx([1, 1])
    english = fitted(["the dogs"], "en", kind="words", stem=True, stop_words=True)
    assert gram(english.transform(["the dogs", "a dog"]))[0] == pytest.approx([1, 1])
    with pytest.raises(InputError, match="no stemmer for 'xx'"):
        fitted(["a"], "xx", kind="words", stem=True)


def test_a_field_that_the_corpus_lacks_drops_out():
    documents = [make_document(str(i), {"body": f"ein Text {i}", "authors": "Anna Roth"}) for i in range(3)]
    views = {name: view.for_texts(are_short=False) for name, view in load_recipe().views.items()}
    channels, _ = fit_channels(documents, views, "de", SERIAL)
    assert {c.name: list(c.views) for c in channels} == {
        "text": ["characters"],
        "words": ["words", "authors"],
        "authors": ["authors"],
    }


def test_the_reference_view_is_rebuilt_from_its_terms(example):
    texts = [document.text for document in read_documents(example.train)]
    view, matrix = ReferenceView.fit_transform(texts, load_recipe("platt").views["text"], "de")
    assert abs(view.transform(texts) - matrix).max() < 1e-6


@pytest.mark.parametrize(("n_words", "n_kept"), [(0, 0), (30, 30), (100, 40), (400, 100)])
def test_a_long_text_keeps_its_heaviest_terms_and_its_length(n_words, n_kept):
    texts = [" ".join(f"w{word}" for word in range(n)) for n in range(500)]
    given = ["w3 w4", texts[n_words] + " unknown", "w7"]
    whole, cut = (fitted(texts, kind="words", max_terms=most).transform(given).toarray() for most in (0, 40))
    is_kept = cut[1] > 0
    assert n_kept <= is_kept.sum() <= n_kept * 1.05
    assert whole[1, is_kept].min(initial=1) > whole[1, ~is_kept].max()
    expected = whole[1] * is_kept * np.linalg.norm(whole[1]) / np.linalg.norm(whole[1, is_kept]).clip(1e-9)
    assert cut == pytest.approx(np.array([whole[0], expected, whole[2]]), abs=1e-6)


TEXTS = st.lists(st.text("abcÄ, \n", max_size=25), min_size=1, max_size=5)


def plain_spans(text):
    letters = " ".join(["", *re.findall(r"\w+", text.lower()), ""])
    return [letters[i : i + n] for n in (2, 3, 4) for i in range(len(letters) - n + 1)]


def plain_pairs(text):
    words = re.findall(r"\w+", text.lower())
    return [" ".join(sorted([word, other])) for i, word in enumerate(words) for other in words[i + 1 : i + 3]]


@pytest.mark.parametrize(
    ("kind", "lengths", "analyzer"), [("spans", (2, 4), plain_spans), ("pairs", (1, 2), plain_pairs)]
)
@given(texts=TEXTS)
def test_the_views_for_short_texts_agree_with_scikit_learn(kind, lengths, analyzer, texts):
    texts = [*texts, "ab, c ab"]
    expected = TfidfVectorizer(analyzer=analyzer, sublinear_tf=True).fit_transform(texts)
    found = fitted(texts, kind=kind, lengths=lengths).transform(texts)
    assert gram(found) == pytest.approx(gram(expected), abs=1e-5)


@given(st.lists(st.dictionaries(st.sampled_from(TEXT_FIELDS), st.text("ab \0東", max_size=6)), min_size=1))
def test_fields_that_are_encoded_apart_give_the_terms_of_the_joined_text(records):
    documents = [make_document("", fields) for fields in records]
    texts, joined = FieldTexts(documents)[TEXT_FIELDS], [document.text for document in documents]
    assert list(texts) == joined
    for mode in (WORDS, NGRAMS):
        found, expected = (hash_terms(each, mode, (2, 3), splits_scripts=True) for each in (texts, joined))
        assert [part.tolist() for part in found] == [part.tolist() for part in expected]
