import logging
from collections import Counter

from germeval.corpus import build_corpus
from germeval.documents import make_document
from germeval.evaluation.cross_validation import cross_predict, outer_folds
from germeval.recipe import load_recipe


def book(id, work, labels=(("A",),)):
    fields = {"title": f"Titel {work}", "authors": "Ida Berg", "body": f"Ausgabe {id} " + "Text " * 30}
    return make_document(str(id), fields, labels)


EDITIONS = [book(i, i // 2) for i in range(60)]


def test_shuffled_folds_are_even_and_keep_editions_together():
    folds = outer_folds(EDITIONS, build_corpus(EDITIONS), 5, seed=0)
    assert (folds[::2] == folds[1::2]).all()
    assert Counter(folds.tolist()) == dict.fromkeys(range(5), 12)


def test_the_notices_of_training_come_once_and_are_about_the_whole_corpus(caplog):
    documents = [*EDITIONS[:10], book("first", 98, [("B",)]), book("second", 99, [("C",)])]
    corpus = build_corpus(documents)
    recipe = load_recipe("fast", {"views.series": {"kind": "names", "fields": ["reihe"]}})
    with caplog.at_level(logging.INFO):
        cross_predict(documents, corpus, outer_folds(documents, corpus, 2, seed=None), recipe)
    assert [line for line in caplog.messages if line.startswith("Of ")] == ["Of 3 labels: 2 with one."]
    assert caplog.text.count("No document has the field reihe") == 1


def test_the_seed_decides_the_folds():
    first, same, other = (outer_folds(EDITIONS, build_corpus(EDITIONS), 5, s).tolist() for s in (0, 0, 1))
    assert first == same != other


def test_unshuffled_folds_count_unlabelled_documents_and_part_editions_but_not_repeats():
    documents = [EDITIONS[0], book("bare", 99, ()), *EDITIONS[1:4], EDITIONS[0]]
    assert outer_folds(documents, build_corpus(documents), 3, seed=None).tolist() == [0, 1, 2, 0, 1, 0]
