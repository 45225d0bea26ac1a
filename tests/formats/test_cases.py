"""Small files of kinds that people really have, each with its right reading."""

from pathlib import Path

import pytest

from germeval import InputError, ReadOptions, read_documents, read_taxonomy
from germeval.corpus import build_corpus

CASES = Path(__file__).parent / "cases"


def paths(taxonomy):
    return {"/".join(taxonomy.names[step] for step in taxonomy.path(i)) for i in range(len(taxonomy))}


@pytest.fixture(autouse=True)
def among_the_cases(monkeypatch):
    monkeypatch.chdir(CASES)


@pytest.mark.parametrize(
    ("file", "options", "labels"),
    [
        ("multi-hot-lists/docs.jsonl", {}, "0, 1, 2"),
        ("multi-hot-lists/columns.csv", {}, "label1, label2, label3"),
        ("list-literal-cells/docs.csv", {}, "garden, flowers, cooking"),
        (
            "level-columns-in-documents/docs.csv",
            {},
            "Garden, Garden/Tools, Garden/Other, Kitchen, Kitchen/Pans, Kitchen/Other",
        ),
        ("level-columns-in-documents/sub.csv", {}, "Garden, Garden/Tools, Kitchen, Kitchen/Pans"),
        ("entity-splits-label/docs.csv", {}, "oat &amp; honey bars, apple juice"),
        ("token-list-text/docs.jsonl", {"columns": {"body": "token"}}, "a, b, c"),
        ("headerless-corpora/fasttext.txt", {}, "garden, flowers, cooking"),
        ("headerless-corpora/three.tsv", {"columns": {"body": 1, "labels": 2, "id": 3}}, "2, 4"),
        ("annif-metadata/docs.jsonl", {}, "http://example.org/1"),
    ],
)
def test_the_labels_of_documents(file, options, labels):
    corpus = build_corpus(read_documents(file, ReadOptions(**options)))
    assert paths(corpus.taxonomy) == set(labels.split(", "))


@pytest.mark.parametrize(
    ("file", "ids"),
    [
        ("tsv-quotes/docs.tsv", "b1 b2 b3 b4 b5"),
        ("annif-json-folder/mixed", "1 2 3"),
        ("annif-json-folder/only", "2"),
        ("annif-metadata/docs.jsonl", "d1"),
        ("annif-stray-lines/docs.tsv", "1 2 3"),
    ],
)
def test_the_ids_of_documents(file, ids):
    assert [document.id for document in read_documents(file)] == ids.split()


@pytest.mark.parametrize(
    ("file", "title"), [("mac-roman", "Käse für Anfänger"), ("windows-1251", "Сад и огород")]
)
def test_an_old_encoding_gives_the_right_text(file, title):
    assert [document.fields["title"] for document in read_documents(f"encodings/{file}.csv")] == [title]


@pytest.mark.parametrize("file", ["encodings/mixed.csv", "undecodable-bytes-notice/docs.csv"])
def test_mixed_encodings_are_refused_with_the_line_and_the_flag(cli, file):
    outcome = cli("check", file)
    assert outcome.status == 2
    assert "line 2" in outcome.err
    assert "--encoding" in outcome.err


@pytest.mark.parametrize(
    ("file", "labels"),
    [
        (
            "id-prefixed-paths/dash.txt",
            "10 Garden, 11 Garden/Tools, 12 Garden/Tools/Spades, 13 Garden/Seeds, "
            "20 Kitchen, 21 Kitchen/Pans",
        ),
        ("table-ids-lost-to-tiers/tree.tsv", "150 Garden, 151 Garden/Roses, 160 Kitchen, 161 Kitchen/Pans"),
        ("table-ids-lost-to-tiers/plain.tsv", "150 Garden, 151 Garden/Roses, 160 Kitchen, 161 Kitchen/Pans"),
        (
            "code-list-read-flat/dotted.csv",
            "01 Food, 01.1 Food/Bread, 01.1.1 Food/Bread/Rye bread, 01.2 Food/Fruit, "
            "02 Drinks, 02.1 Drinks/Tea",
        ),
        ("nested-json-taxonomy/tree.json", "1 Garden, 2 Garden/Roses, 3 Kitchen"),
        ("taxonomy-header-not-recognised/names.csv", "1 garden, 2 kitchen, 3 cars"),
        ("taxonomy-header-not-recognised/tiers.tsv", "S1 Garden, S1-1 Garden/Roses, S2 Kitchen"),
        ("taxonomy-header-not-recognised/topics.xlsx", "100 Garten, 110 Garten/Rosen, 200 Küche"),
        ("taxonomy-header-not-recognised/topics-no-links.xlsx", "100 Garten, 110 Garten/Rosen, 200 Küche"),
        ("skos-labels/vocabulary.ttl", "animals Tiere, cats Tiere/Katzen, dogs Tiere/Hunde, plants Pflanzen"),
    ],
)
def test_the_ids_and_places_of_labels(file, labels):
    taxonomy = read_taxonomy(file)
    found = {
        f"{id.rpartition('/')[2]} {'/'.join(taxonomy.names[step] for step in taxonomy.path(label))}"
        for label, id in enumerate(taxonomy.labels)
    }
    assert found == set(labels.split(", "))


def test_headings_that_share_a_label_get_names_of_their_own():
    assert len(set(read_taxonomy("code-list-read-flat/headings.csv").names)) == 4


@pytest.mark.parametrize("file", ["tree", "advised"])
def test_parents_with_their_children_have_no_root(file):
    taxonomy = read_taxonomy(f"parent-then-children-rows/{file}.taxonomy")
    below = {"Garden": ("Tools", "Seeds", "Pots"), "Kitchen": ("Pans", "Knives")}
    assert paths(taxonomy) == {*below, *(f"{top}/{child}" for top in below for child in below[top])}


def test_levels_go_by_their_number():
    taxonomy = read_taxonomy("levels-reversed/levels.csv")
    assert taxonomy.labels[: taxonomy.n_top] == ("Belletristik", "Sachbuch")


def test_edges_from_child_to_parent_are_refused_with_the_columns_that_settle_it():
    with pytest.raises(InputError, match=r'"parent": 2, "child": 1'):
        read_taxonomy("levels-reversed/edges.tsv")


def test_check_and_train_agree_on_a_list_of_tokens(cli, tmp_path):
    file = "token-list-text/docs.jsonl"
    checked, trained = cli("check", file), cli("train", file, "-o", tmp_path / "a.germeval")
    assert (checked.status, checked.err) == (trained.status, trained.err)
    assert "--column body=token" in checked.err
    assert cli("check", file, "--column", "body=token", "--json").json["blockers"] == []


def test_every_stray_line_is_listed(cli):
    outcome = cli("check", "annif-stray-lines/docs.tsv", "--json")
    assert outcome.json["usable"] == 3
    assert [f"line {number}:" in outcome.err for number in range(1, 6)] == [False, True, False, True, False]


def test_a_uri_gets_no_advice_from_its_serial_number(cli):
    found = cli("check", "nearest-uri-advice/docs", "--hierarchy", "nearest-uri-advice/vocab.tsv", "--json")
    (unknown,) = found.json["unknown_labels"]
    assert "nearest" not in unknown["advice"]


def test_a_file_scores_1_against_itself(cli):
    gold, tree = "perfect-prediction-low-recall/gold.jsonl", "perfect-prediction-low-recall/tree.txt"
    result = cli("evaluate", gold, gold, "--hierarchy", tree, "--json").json
    rows = [row for row in result.values() if isinstance(row, dict)]
    assert {score for row in rows for score in row.values()} == {1.0}
