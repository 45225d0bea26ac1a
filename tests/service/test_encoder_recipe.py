"""The encoder recipe with its real encoder, on the example."""

from dataclasses import replace

import numpy as np
import pytest

from germeval import explain, load_model, read_documents, read_taxonomy, review
from germeval.corpus import build_corpus
from germeval.errors import InputError
from germeval.metrics import micro_scores
from germeval.recipe import load_recipe
from germeval.store import save_model
from germeval.training import train

pytestmark = pytest.mark.usefixtures("real_encoder")


@pytest.fixture(scope="module")
def corpora(example, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GERMEVAL_CACHE", str(tmp_path_factory.mktemp("cache")))
        taxonomy = read_taxonomy(example.hierarchy)
        yield [build_corpus(read_documents(path), taxonomy) for path in (example.train, example.test)]


@pytest.fixture(scope="module")
def model(corpora):
    return train(corpora[0], load_recipe("encoder"))


def test_the_encoder_beats_the_default_on_few_documents(corpora):
    few = corpora[0].subset(np.arange(70))

    def f1(fitted):
        given = fitted.score(corpora[1].documents)[0] >= fitted.tuning.threshold
        return micro_scores(corpora[1].truth, given)["f1"]

    assert f1(train(few, load_recipe("encoder"))) > f1(train(few, load_recipe()))


def test_a_documents_scores_do_not_depend_on_its_batch(model, corpora):
    unseen = corpora[1].documents
    assert model.predict(unseen, all_scores=True) == [model.predict([d], all_scores=True)[0] for d in unseen]


def test_a_saved_model_explains_reviews_and_serves(model, corpora, tmp_path, serving):
    save_model(model, tmp_path / "books.germeval")
    loaded, unseen = load_model(tmp_path / "books.germeval"), corpora[1].documents
    expected = model.predict(unseen)
    assert [p.labels for _, p in review(loaded, unseen, 0.8)] == [p.labels for p in expected]
    assert explain(loaded, unseen[0]).reasons
    with serving(tmp_path / "books.germeval") as client:
        found = client.post("/v1/projects/books/suggest", data={"text": unseen[0].text}).json()["results"]
    assert found[0]["uri"] in expected[0].scores


def test_another_revision_of_the_encoder_is_refused(model, corpora):
    channel = next(channel for channel in model.base_models.classifiers.channels if channel.name == "meaning")
    view = replace(channel.views["meaning"], revision="sha256:0")
    with pytest.raises(InputError, match="encoder"):
        view.transform(["Ein Text"])


def test_a_label_with_a_name_and_no_examples_is_suggested(corpora):
    corpus, taxonomy = corpora[0], corpora[0].taxonomy
    leaves = [label for label in range(len(taxonomy)) if all(label not in of for of in taxonomy.parents)]
    own, others = [], []
    for label in leaves[::3]:
        has_it = corpus.truth.toarray()[:, label]
        model = train(corpus.subset(np.flatnonzero(~has_it)), load_recipe("encoder"))
        own += model.score(corpus.subset(np.flatnonzero(has_it)).documents)[0].toarray()[:, label].tolist()
        others += model.score(corpora[1].documents)[0].toarray()[:, label].tolist()
    assert np.mean(own) > 3 * np.mean(others)
    assert np.mean(np.array(own) >= 0.05) > 0.3
