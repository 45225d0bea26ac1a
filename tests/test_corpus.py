from dataclasses import replace

import pytest

from germeval.corpus import build_corpus
from germeval.documents import make_document
from germeval.errors import InputError
from germeval.places import Place
from germeval.taxonomy import Taxonomy
from germeval.verdicts.verdict import Verdict

TAXONOMY = Taxonomy.from_edges([("Roman", "Krimi"), ("Roman", "Fantasy")])


def documents(*records, file="a.csv"):
    return [
        make_document(id, {"title": text}, [tuple(label.split("/")) for label in labels], Place(file, line))
        for line, (id, text, *labels) in enumerate(records, 2)
    ]


def truth(corpus):
    return [{corpus.taxonomy.labels[i] for i in row.nonzero()[0]} for row in corpus.truth.toarray()]


def test_rows_with_one_id_and_text_unite_their_labels():
    corpus = build_corpus(
        documents(("1", "A", "Krimi"), ("2", "B", "Roman"), ("1", "A", "Fantasy")), TAXONOMY
    )
    assert truth(corpus) == [{"Roman", "Krimi", "Fantasy"}, {"Roman"}]


def test_one_id_with_two_texts_is_an_error_that_names_both_places():
    with pytest.raises(InputError, match=r"line 3: the id 1 also appears at a\.csv, line 2"):
        build_corpus(documents(("1", "A", "Krimi"), ("1", "B", "Krimi")), TAXONOMY)


def test_an_unknown_label_is_an_error_with_the_nearest_match_unless_skipped(caplog):
    given = documents(("1", "A", "Krimmi", "Fantasy"))
    with pytest.raises(InputError, match=r"line 2: the label 'Krimmi'.*nearest is 'Krimi'"):
        build_corpus(given, TAXONOMY)
    assert truth(build_corpus(given, TAXONOMY, skip_unknown=True)) == [{"Roman", "Fantasy"}]
    assert "Skipped 1 label that" in caplog.text


def test_documents_without_labels_or_text_are_left_out_and_counted(caplog):
    given = documents(("1", "A", "Krimi"), ("2", "B"), ("3", " ", "Krimi"))
    given[2].fields["isbn"] = "9783579074030"
    assert [document.id for document in build_corpus(given, TAXONOMY).documents] == ["1"]
    assert "1 training document that has no labels" in caplog.text
    assert "1 training document that has no text" in caplog.text


def test_one_name_under_two_parents_is_two_labels():
    corpus = build_corpus(documents(("1", "A", "X/Y"), ("2", "B", "Z/X/Y"), ("3", "C", "Y")))
    assert truth(corpus) == [{"X", "X > Y"}, {"Z", "Z > X", "Z > X > Y"}, {"Y"}]


def test_a_file_of_bare_names_takes_its_places_from_a_file_of_paths():
    given = documents(("1", "A", "Roman/Krimi")) + documents(("2", "B", "Krimi", "Neu"), file="queue.csv")
    assert truth(build_corpus(given)) == [{"Roman", "Krimi"}, {"Roman", "Krimi", "Neu"}]


def test_flat_labels_are_pointed_out(caplog):
    build_corpus(documents(("1", "A", "X"), ("2", "B", "Y")))
    assert "the labels are flat" in caplog.text


def test_a_deprecated_concept_with_two_successors_is_skipped_as_unknown():
    taxonomy = Taxonomy.from_edges([], ["a", "b"], aliases=[("http://x/old", "a"), ("http://x/old", "b")])
    given = [make_document("1", {"title": "A"}, [("http://x/old",), ("a",)])]
    with pytest.raises(InputError, match="deprecated, and may mean 'a', 'b'"):
        build_corpus(given, taxonomy)
    assert truth(build_corpus(given, taxonomy, skip_unknown=True)) == [{"a"}]


def test_a_verdict_keeps_the_place_of_a_label_whose_only_record_it_replaces(caplog):
    catalogue = documents(("1", "Mord im Moor", "Roman/Krimi"), ("2", "Der letzte Drache", "Roman/Fantasy"))
    (checked,) = documents(("1", "Mord im Moor", "Krimi"), file="checked.csv")
    corpus = build_corpus([*catalogue, replace(checked, verdict=Verdict(checked.labels))])
    assert truth(corpus) == [{"Roman", "Krimi"}, {"Roman", "Fantasy"}]
    assert "only checked rows" not in caplog.text
