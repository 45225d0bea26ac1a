from dataclasses import replace

import numpy as np
import orjson
import pytest
from scipy.sparse import csr_array

from germeval import InputError, Taxonomy, load_model, read_documents, read_taxonomy
from germeval.compute.tasks import SERIAL, Runner
from germeval.corpus import build_corpus
from germeval.documents import Document, make_document
from germeval.explanation import attribution
from germeval.explanation.explain import explain, explain_all
from germeval.explanation.shares import Shares
from germeval.features.channels import Batch, Channel
from germeval.features.dense import EncoderView
from germeval.recipe import ViewSettings, load_recipe
from germeval.training import train


@pytest.fixture(scope="module")
def corpus(example):
    return build_corpus(read_documents(example.train), read_taxonomy(example.hierarchy))


@pytest.fixture(scope="module")
def documents(example):
    return list(read_documents(example.test))[:8]


@pytest.fixture(scope="module")
def model(corpus):
    return train(corpus, load_recipe("default", {"calibration.min_documents": 0}), SERIAL)


@pytest.fixture(scope="module")
def twistbytes(corpus):
    return train(corpus.subset(np.arange(80)), load_recipe("twistbytes"), SERIAL)


def steps_of(explanation):
    return [step for reason in explanation.reasons for step in reason.path]


def total(step):
    words = sum(word.weight for word in step.words_for + step.words_against) + step.other_words
    assert words == pytest.approx(sum(step.fields.values()), abs=1e-6)
    return step.bias + words + step.whole_text


def assert_adds_up_to_the_engines_margins(model, document, **options):
    classifiers, branching, index = model.base_models.classifiers, model.branching, model.taxonomy.index
    batch, zero = Batch.of([document], classifiers.channels), np.zeros(1, np.int64)
    explanation = explain(model, document, **options)
    assert explanation.reasons
    for reason in explanation.reasons:
        parent = 0
        for step in reason.path:
            margins = sum(
                weights.margins(matrix, zero, zero + parent, 0) * is_present
                for weights, matrix, is_present in zip(
                    classifiers.weights, batch.matrices, batch.present[0], strict=True
                )
            )
            expected = margins[branching.children_of(parent).tolist().index(index[step.label])]
            assert [step.margin, total(step)] == pytest.approx([expected] * 2, abs=1e-4)
            parent = max(branching.parent_of_label[index[step.label]], 0)


def test_contributions_and_bias_add_up_to_the_margin(model, documents):
    for document in documents:
        assert_adds_up_to_the_engines_margins(model, document)
        assert_adds_up_to_the_engines_margins(model, replace(document, fields={"body": document.text}))


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [("platt", {"calibration.folds": 2}), ("fast", {"learner.policy": "flat", "views.words.stem": True})],
)
def test_they_add_up_under_other_recipes(corpus, documents, recipe, settings):
    model = train(corpus.subset(np.arange(80)), load_recipe(recipe, settings), SERIAL)
    assert_adds_up_to_the_engines_margins(model, documents[0])


def test_they_add_up_along_one_path_of_a_dag(corpus, documents):
    tree = corpus.taxonomy
    edges = [(tree.labels[p], tree.labels[c]) for c, parents in enumerate(tree.parents) for p in parents]
    dag = Taxonomy.from_edges([*edges, *((top, "Krimi & Thriller") for top in tree.labels[:2])], tree.labels)
    model = train(build_corpus(corpus.documents, dag), load_recipe("fast"), SERIAL)
    assert_adds_up_to_the_engines_margins(model, documents[0], labels=dag.labels)


def test_a_long_text_scored_in_parts_adds_up_too(model, corpus, monkeypatch):
    monkeypatch.setattr(attribution, "MOST_CONTRIBUTIONS", 1000)
    body = " ".join(document.text for document in corpus.documents)
    assert_adds_up_to_the_engines_margins(model, make_document("long", {"body": body}))


def test_twistbytes_explanations_add_up_to_its_scores(twistbytes, documents):
    explanation = explain(twistbytes, documents[0])
    margins = twistbytes.predict(documents[:1], all_scores=True)[0].scores
    assert steps_of(explanation) and not explanation.calibrated
    for step in steps_of(explanation):
        assert total(step) == pytest.approx(margins[step.label], abs=1e-4)


def test_character_ngrams_are_credited_to_their_word(model):
    document = make_document("1", {"body": "Ein Serienmordkommissarchen und qqqq"})
    step = explain(model, document, labels=["Krimi & Thriller"]).reasons[0].path[-1]
    assert (step.words_for[0].text, step.words_for[0].field) == ("Serienmordkommissarchen", "body")
    assert "qqqq" not in [word.text for word in step.words_for + step.words_against]
    assert step.whole_text == 0


def test_a_dense_view_is_credited_to_no_word():
    view = EncoderView(ViewSettings(kind="encoder", model="any"), "", np.zeros(3), np.eye(3))
    row = csr_array(np.array([[0.5, -0.5, 0.7]], np.float32))
    shares = Shares.of(
        [make_document("1", {"body": "Zwei Sätze. Hier."})], Channel("e", {"e": view}), "e", row
    )
    assert shares.texts == []
    assert (shares.rest != row).nnz == 0


@pytest.mark.parametrize("fixture", ["model", "twistbytes"])
def test_an_explanation_does_not_depend_on_its_batch(request, documents, fixture, monkeypatch):
    model = request.getfixturevalue(fixture)
    odd = [
        make_document("e", {}),
        make_document("a", {"authors": "Nie Gehört"}),
        make_document("p", {"body": "…"}),
    ]
    mixed = [*documents[:4], *odd, *documents[4:]]
    alone = [(document, explain(model, document)) for document in mixed]
    assert list(explain_all(model, mixed)) == alone
    monkeypatch.setattr("germeval.explanation.explain.BATCH", 3)
    assert list(explain_all(model, iter(mixed), runner=Runner(2))) == alone


def test_the_last_of_many_siblings_adds_up_too(corpus, documents):
    shelved = [replace(d, labels=((f"shelf {i % 70:02}",),)) for i, d in enumerate(corpus.documents)]
    model = train(build_corpus(shelved, None), load_recipe("fast"), SERIAL)
    assert_adds_up_to_the_engines_margins(model, documents[0], labels=model.taxonomy.labels)


def test_labels_and_probabilities_are_those_of_predict(model, documents):
    for document, prediction in zip(documents, model.predict(documents), strict=True):
        explanation = orjson.loads(orjson.dumps(explain(model, document)))
        assert explanation["labels"] == prediction.labels
        shown = {s["label"]: s["score"] for r in explanation["reasons"] if r["given"] for s in r["path"]}
        assert shown == pytest.approx(
            {label: prediction.scores[label] for label in prediction.labels}, abs=1e-5
        )


def test_a_training_document_is_most_similar_to_itself(model, corpus):
    document = corpus.documents[7]
    nearest = explain(model, document).similar[0]
    assert (nearest.id, nearest.title) == (document.id, document.fields["title"])
    assert set(nearest.labels) == {path[-1] for path in document.labels}


def test_a_model_without_titles_holds_and_names_none(cli, example, corpus, tmp_path):
    path, settings = (
        tmp_path / "m.germeval",
        ["--set", "calibration.min_documents=0", "--set", "keep_titles=false"],
    )
    assert cli("train", example.train, "--hierarchy", example.hierarchy, *settings, "-o", path).status == 0
    model = load_model(path)
    assert model.titles is None
    assert explain(model, corpus.documents[7]).similar == []


def test_an_empty_document_has_no_reasons_and_an_unknown_label_is_refused(model, documents):
    assert explain(model, make_document("1", {})).reasons == []
    with pytest.raises(InputError, match="Nonsens"):
        explain(model, documents[0], labels=["Nonsens"])


def test_the_nearest_by_author_and_by_text_come_before_a_title_that_looks_alike(model, corpus):
    by_author, by_text, by_title = (corpus.documents[at] for at in (7, 100, 200))
    fields = {"authors": by_author.fields["authors"], "body": by_text.fields["body"]}
    similar = explain(model, Document("", fields | {"title": by_title.fields["title"]})).similar
    authors = {document.id: document.fields.get("authors") for document in corpus.documents}
    assert [each.view for each in similar[:2]] == ["authors", "words"]
    assert authors[similar[0].id] == fields["authors"] and similar[1].id == by_text.id
    assert by_title.id in [each.id for each in similar[2:]]
