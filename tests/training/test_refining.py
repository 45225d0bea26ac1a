"""A file's labels stand, and the model chooses below them or among their successors."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st

from germeval import (
    Decision,
    InputError,
    ReadOptions,
    Runner,
    Taxonomy,
    pick,
    read_documents,
    read_taxonomy,
    review,
)
from germeval.corpus import build_corpus
from germeval.documents import make_document
from germeval.recipe import load_recipe
from germeval.store import load_model, save_model
from germeval.training import train
from germeval.verdicts.verdict import Verdict

REFINE, PARENT = Decision(refine=True), "Krimi & Thriller"


@pytest.fixture(scope="module")
def backlist(example):
    """The example with the labels below one genre merged into it, and what each such document really has."""
    taxonomy = read_taxonomy(example.hierarchy)
    parent, documents, true = taxonomy.index[PARENT], [], {}
    for document in read_documents([example.train, example.test]):
        labels = [taxonomy.find_one(path) for path in document.labels]
        if below := {taxonomy.labels[label] for label in labels if parent in taxonomy.ancestors(label)}:
            true[document.id] = below
        merged = {parent if parent in taxonomy.ancestors(label) else label for label in labels}
        documents.append(replace(document, labels=tuple((taxonomy.labels[label],) for label in merged)))
    return taxonomy, documents, true


def trained(backlist, checked=()):
    taxonomy, documents, true = backlist
    verdicts = {id: tuple((label,) for label in true[id]) for id in checked}
    documents = [
        replace(d, labels=verdicts[d.id], verdict=Verdict(verdicts[d.id])) if d.id in verdicts else d
        for d in documents
    ]
    return train(build_corpus(documents, taxonomy, refine=True), load_recipe(), Runner(1))


@pytest.fixture(scope="module")
def model(backlist):
    return trained(backlist)


def accuracy(model, backlist, without=()):
    _, documents, true = backlist
    open = [d for d in documents if d.id in true and d.id not in without]
    return np.mean([not true[found.id].isdisjoint(found.labels) for found in model.predict(open, REFINE)])


@pytest.mark.parametrize("fields", [{}, {"body": "Xqzv"}])
def test_a_row_without_known_text_keeps_just_its_labels_and_is_queued(model, fields):
    documents = [make_document("1", fields, [(label,)], "row 1") for label in (PARENT, "Garten")]
    assert not model.predict(documents)[0].labels
    (_, broad), (_, leaf) = review(model, documents, 0.5, REFINE, Runner(1))
    assert (broad.scores, broad.status) == ({"Belletristik": 1, PARENT: 1}, "review")
    assert broad.labels == ["Belletristik", PARENT]
    assert (leaf.labels[-1], leaf.status) == ("Garten", "accepted")


def test_explain_says_where_the_score_of_a_label_without_examples_comes_from(model, cli, jsonl, tmp_path):
    save_model(model, path := tmp_path / "model")
    file = jsonl("one.jsonl", [{"body": "Der Kommissar findet eine Leiche im Watt."}])
    shown = cli("explain", path, file, "--label", "Regionalkrimi").out
    assert "Regionalkrimi: this label has no training examples" in shown and "similar documents" in shown
    assert f"{PARENT}: margin" in shown


def test_children_are_chosen_without_examples_and_better_with_verdicts(model, backlist):
    _, documents, true = backlist
    picked = {document.id for document, _ in pick(model, documents, 15, REFINE, Runner(1))}
    assert len(picked) == 15
    better = trained(backlist, picked & true.keys())
    chance = 1 / len(set().union(*true.values()))
    assert chance + 0.1 < accuracy(model, backlist, picked) < accuracy(better, backlist, picked)
    assert (picked & true.keys()).isdisjoint(d.id for d, _ in pick(better, documents, 100, REFINE, Runner(1)))


def test_the_files_labels_stand_and_the_scores_are_conditional(model, backlist, tmp_path):
    taxonomy, documents, _ = backlist
    # The labels are those of other texts, so the model disagrees with them.
    swapped = [
        replace(one, labels=other.labels) for one, other in zip(documents, documents[::-1], strict=True)
    ][::4]
    predictions = model.predict(swapped, REFINE, all_scores=True)
    for document, found in zip(swapped, predictions, strict=True):
        own = [taxonomy.find_one(path) for path in document.labels]
        standing = {taxonomy.labels[label] for label in {*own, *taxonomy.ancestors(*own)}}
        assert standing <= set(found.labels) and {id for id, p in found.scores.items() if p == 1} == standing
        for id in (id for id, p in found.scores.items() if 0 < p < 1):
            assert taxonomy.ancestors(taxonomy.index[id]) & set(own)
    save_model(model, tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    assert [loaded.predict([d], REFINE, all_scores=True)[0] for d in swapped[:25]] == predictions[:25]


def test_a_document_without_labels_is_labelled_as_usual(model, backlist):
    bare = [replace(document, labels=()) for document in backlist[1][:20]]
    assert model.predict([*bare, backlist[1][20]], REFINE)[:20] == model.predict(bare)


def test_review_queues_the_choices_until_their_precision_is_known(model, backlist):
    taxonomy, documents, true = backlist
    parents = {taxonomy.labels[label] for label in taxonomy.parent_matrix.indices}
    for document, found in review(model, documents, 0.7, REFINE, Runner(1)):
        if document.id in true:
            assert found.status == "review"
        elif parents.isdisjoint(path[-1] for path in document.labels):
            assert found.status == "accepted"


def test_an_ordinary_model_refines_too(example, example_model, backlist):
    unseen = {document.id for document in read_documents(example.test)}
    assert accuracy(load_model(example_model), backlist, backlist[2].keys() - unseen) > 0.7


SPLIT = Taxonomy.from_edges(
    [("Roman", "Krimi"), ("Roman", "Liebe"), ("Sachbuch", "Recht"), ("Krimi", "Regio")]
)


@pytest.mark.parametrize(
    ("rows", "truth", "unknown"),
    [
        (["Alt,Krimi|Liebe"], {"Roman"}, {"Krimi", "Liebe", "Regio"}),
        (["Alt,Liebe|Recht"], set(), {"Roman", "Liebe", "Sachbuch", "Recht"}),
        (["Alt,Liebe", "Alt,Recht"], {"Roman", "Liebe", "Sachbuch", "Recht"}, set()),
        (["Alt,Regio|Liebe", "Alt,Recht"], {"Roman", "Sachbuch", "Recht"}, {"Krimi", "Regio", "Liebe"}),
    ],
)
def test_a_split_means_one_successor_and_two_rows_mean_both(tmp_path, jsonl, rows, truth, unknown):
    (tmp_path / "table.csv").write_text("\n".join(["old,new", *rows]), "utf-8")
    file = jsonl("d.jsonl", [{"text": "Ein Buch", "labels": ["Alt"]}])
    corpus = build_corpus(
        read_documents(file, ReadOptions(taxonomy=SPLIT, relabel=tmp_path / "table.csv")), SPLIT
    )
    assert [{SPLIT.labels[at] for at in of.indices} for of in (corpus.truth, corpus.unknown)] == [
        truth,
        unknown,
    ]


def test_a_split_document_is_no_example_of_any_successor():
    """Were they negatives, the many open documents about murder would outvote the few that are settled."""
    texts = {
        "Krimi": "Mord Kommissar Leiche",
        "Liebe": "Kuss Herz Hochzeit",
        "Recht": "Gesetz Urteil Gericht",
    }
    documents = [
        make_document(f"{id}{i}", {"body": f"{text} {i}"}, [(id,)])
        for id, text in texts.items()
        for i in range(25)
    ]
    split = ((("Krimi",), ("Liebe",)),)
    documents += [
        replace(make_document(f"x{i}", {"body": f"{texts['Krimi']} x{i}"}), one_of=split) for i in range(300)
    ]
    model = train(build_corpus(documents, SPLIT), load_recipe(), Runner(1))
    (found,) = model.predict([make_document("", {"body": texts["Krimi"]})], all_scores=True)
    assert found.scores["Krimi"] > 0.9 and found.scores["Liebe"] < 0.1
    assert model.predict(documents[-1:], REFINE)[0].labels[:2] == ["Roman", "Krimi"]
    with pytest.raises(InputError, match="platt cannot learn from incomplete labels"):
        train(build_corpus(documents, SPLIT), load_recipe("platt"), Runner(1))


@given(st.lists(st.sets(st.sampled_from(SPLIT.labels), min_size=1), min_size=1, max_size=4), st.booleans())
def test_nothing_is_known_below_the_most_specific_labels_unless_checked(rows, is_checked):
    verdict = Verdict() if is_checked else None
    documents = [
        replace(make_document(str(i), {"body": f"Text {i}"}, [(id,) for id in row]), verdict=verdict)
        for i, row in enumerate(rows)
    ]
    corpus = build_corpus(documents, SPLIT, refine=True)
    for row, unknown in zip(rows, corpus.unknown.toarray(), strict=True):
        own = {SPLIT.index[id] for id in row}
        specific = set() if is_checked else own - SPLIT.ancestors(*own)
        assert unknown.tolist() == [bool(SPLIT.ancestors(label) & specific) for label in range(len(SPLIT))]


def test_a_choice_does_not_depend_on_the_batch_or_on_the_model_file(backlist, tmp_path):
    _, documents, true = backlist
    model, open = trained(backlist, list(true)[:10]), [d for d in documents if d.id in true][10:16]
    save_model(model, tmp_path / "model")
    together, loaded = model.score(open, refine=True).scores.toarray(), load_model(tmp_path / "model")
    alone = [loaded.score([document], refine=True).scores.toarray()[0] for document in open]
    assert np.array(alone) == pytest.approx(together, abs=1e-6)
