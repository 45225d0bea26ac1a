"""Where no held-out document is ever misjudged, the stacker must still tell right labels from wrong ones."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from germeval import Runner, Taxonomy, TaxonomyClassifier, review
from germeval.corpus import build_corpus
from germeval.documents import make_document
from germeval.recipe import load_recipe
from germeval.training import train

TOPICS = {"Food": "oven bread soup", "Garden": "rose tulip hedge", "Cars": "engine brake wheel"}


def made_up_words(random, n):
    return ["".join(random.choice(list("bdfglmnprstaeiou"), random.integers(4, 9))) for _ in range(n)]


@pytest.fixture(scope="module")
def three_topics():
    texts, labels = zip(
        *((f"{text} {i}", label) for i in range(20) for label, text in TOPICS.items()), strict=True
    )
    return TaxonomyClassifier(n_jobs=1).fit(list(texts), list(labels))


def test_one_more_word_does_not_make_a_car_of_a_soup(three_topics):
    texts = ["oven bread soup today", "rose tulip hedge today"]
    assert three_topics.predict(texts).tolist() == ["Food", "Garden"]


def test_placeholders_and_foreign_text_are_never_accepted(three_topics):
    texts = [
        "oven bread soup",
        "tbd",
        "Text folgt",
        "Пироги и супы",
        "Ein Buch über das Brot, mit einer rose",
    ]
    documents = [make_document("", {"body": text}) for text in texts]
    statuses = [prediction.status for _, prediction in review(three_topics.model_, documents, 0.8)]
    assert statuses == ["accepted", *["review"] * 4]


@settings(max_examples=16)
@given(
    n_each=st.sampled_from([4, 5, 20, 50, 150, 400]),
    n_labels=st.sampled_from([3, 9]),
    n_own_words=st.integers(3, 8),
    n_common_words=st.sampled_from([0, 3]),
    has_two_labels=st.booleans(),
    recipe=st.sampled_from(["default", "fast"]),
    seed=st.integers(0, 1000),
)
def test_unknown_words_and_longer_texts_leave_the_right_label(
    n_each, n_labels, n_own_words, n_common_words, has_two_labels, recipe, seed
):
    random = np.random.default_rng(seed)
    own, common = [made_up_words(random, n_own_words) for _ in range(n_labels)], made_up_words(random, 20)

    def words(label):
        return [*random.permutation(own[label])[:5], *random.choice(common, n_common_words)]

    def document(id, words, *labels):
        return make_document(str(id), {"body": " ".join(words)}, [(f"L{label}",) for label in labels])

    documents = [document(i, [*words(i % n_labels), str(i)], i % n_labels) for i in range(n_each * n_labels)]
    if has_two_labels:  # Then a threshold decides, and may give no label.
        documents.append(document("both", words(0) + words(1), 0, 1))
    taxonomy = Taxonomy.from_edges([(f"T{label % 3}", f"L{label}") for label in range(n_labels)])
    model = train(build_corpus(documents, taxonomy), load_recipe(recipe), Runner(1))
    for label in range(n_labels):
        texts = [words(label) + made_up_words(random, n) for n in (0, 1, 3, 8)]
        texts.append([word for _ in range(10) for word in words(label) + made_up_words(random, 1)])
        for prediction in model.predict([document("", text) for text in texts]):
            assert prediction.labels == [f"T{label % 3}", f"L{label}"]
