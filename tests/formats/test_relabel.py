import json

import pytest

from germeval import ReadOptions, Taxonomy, TaxonomyClassifier, read_documents

TAXONOMY = Taxonomy.from_edges([("F", "FF"), ("F", "FH"), ("W", "WB")], names={"FF": "Krimi", "WB": "Kochen"})


@pytest.mark.parametrize(
    ("cell", "relabel", "taxonomy", "expected"),
    [
        ("A > B > C", {"B": "X"}, None, "A > X > C"),
        ("A > B > C", {"A > B": "X > Y"}, None, "X > Y > C"),
        ("A > B | A > C", {"B": "C"}, None, "A > C"),
        ("A > B | A > C", {"A": "X", "B": "C"}, None, "X > C"),
        ("A > B", {"B": "A"}, None, "A"),
        ("A > B > C | D", {"B": ""}, None, "D"),
        ("A | B", {"A": "B", "B": "A"}, None, "B | A"),
        ("A", {"A": ["B", "C"]}, None, "B | C"),
        ("FF", {"Krimi": "FH"}, TAXONOMY, "FH"),
        ("F > Krimi", {"FF": "Kochen"}, TAXONOMY, "Kochen"),
    ],
)
def test_labels_are_renamed_moved_merged_and_dropped(tmp_path, cell, relabel, taxonomy, expected):
    (tmp_path / "a.csv").write_text(f"title,labels\nT,{cell}\n")
    (document,) = read_documents(tmp_path / "a.csv", ReadOptions(relabel=relabel, taxonomy=taxonomy))
    assert " | ".join(map(" > ".join, document.labels)) == expected


def test_the_commands_read_a_table_and_never_overwrite_it(tmp_path, cli, example_model):
    table, gold, given = tmp_path / "new.csv", tmp_path / "gold.jsonl", tmp_path / "given.csv"
    table.write_bytes("new;old\nKüche;Kochen\n;Rest\n".encode("cp1252"))
    gold.write_text(json.dumps({"id": 1, "title": "T", "labels": ["Kochen", "Rest"]}))
    given.write_text("id,labels\n1,Küche\n", "utf-8")
    assert [line["label"] for line in cli("check", gold, "--relabel", table, "--json").json["tree"]] == [
        "Küche"
    ]
    assert cli("evaluate", gold, given, "--relabel", table, "--json").json["subtask_b"]["f1"] == 1
    assert "overwrite" in cli("predict", example_model, gold, "--relabel", table, "-o", table).err


@pytest.mark.parametrize(
    ("text", "message"), [("a,b\n", "header old, new"), ("old,new\na,b\na,\n", "line 3")]
)
def test_a_faulty_table_is_refused(tmp_path, cli, example, text, message):
    (tmp_path / "new.csv").write_text(text)
    outcome = cli("check", example.train, "--relabel", tmp_path / "new.csv")
    assert (outcome.status, message in outcome.err) == (2, True)


def test_the_estimator_relabels_y():
    texts, y = ["rose tulip", "wheel brake", "oven salt"] * 10, ["a", "b", "c"] * 10
    fitted = TaxonomyClassifier(recipe="fast", relabel={"c": "b"}, n_jobs=1).fit(texts, y)
    assert fitted.predict(texts[:3]) == [["a"], ["b"], ["b"]]
