import json

import pytest

from germeval.cli import main

BOOKS = """Kennung;Titel;Genre
1;Mord;Krimi
1;Mord;Fantasy
2;Drachen;Fantasy
3;drachen;Roman > Fantasy
4;Liebe;Roman
5;Liebe;Krimi
6;;Krimi
7;Nichts;
8;Tippfehler;Krimmi
9;Eins;Roman
9;Zwei;Roman
"""


@pytest.fixture
def check(tmp_path, capsys):
    def check(books, *flags):
        (tmp_path / "a.csv").write_text(books)
        (tmp_path / "h.txt").write_text("Roman\tKrimi\nRoman\tFantasy\nRoman\tHorror\n")
        with pytest.raises(SystemExit) as stopped:
            main(["check", str(tmp_path / "a.csv"), "--hierarchy", str(tmp_path / "h.txt"), *flags])
        assert stopped.value.code == 0
        return capsys.readouterr().out.replace(f"{tmp_path}/", "")

    return check


def test_every_problem_is_found_at_once(check):
    found = json.loads(check(BOOKS, "--json"))
    assert found["columns"] == {"a.csv": {"id": ["Kennung"], "title": ["Titel"], "labels": ["Genre"]}}
    assert (found["records"], found["usable"], found["fields"]) == (11, 7, {"title": 10})
    assert [list(level.values()) for level in found["levels"]] == [[1, 1, 1, 7, 7], [2, 3, 2, 4, 5]]
    assert [(label["label"], label["place"]) for label in found["unknown_labels"]] == [
        ("Krimmi", "a.csv, line 10")
    ]
    assert {use["label"]: use["documents"] for use in found["rare_labels"]} == {"Krimi": 2, "Fantasy": 3}
    assert [use["label"] for use in found["unused_labels"]] == ["Horror"]
    assert found["empty_documents"] == ["a.csv, line 8"]
    assert found["unlabelled_documents"] == ["a.csv, line 9", "a.csv, line 10"]
    kinds = ("repeated_ids", "clashing_ids", "repeated_texts", "conflicting_copies")
    assert [["".join(group["ids"]) for group in found[kind]] for kind in kinds] == [
        ["11"],
        ["99"],
        ["23", "45"],
        ["45"],
    ]
    assert found["memory_bytes"] > 0
    assert len(found["blockers"]) == 2


def test_the_report_says_whether_training_would_stop(check):
    report = check(BOOKS)
    assert "The nearest is 'Krimi'" in report
    assert "Training would stop" in report
    assert "Nothing here stops" in check(BOOKS.removesuffix("9;Zwei;Roman\n"), "--skip-unknown-labels")


def test_an_unlabelled_file_is_reported_too(check):
    assert "no document has both a text and a label" in check("title\nA\n")


def test_documents_and_the_tree_are_shown_as_they_were_read(check):
    found = json.loads(check(BOOKS, "--json"))
    assert [(e["id"], e["fields"], e["labels"]) for e in found["examples"]] == [
        ("1", {"title": "Mord"}, ["Krimi"]),
        ("5", {"title": "Liebe"}, ["Krimi"]),
        ("9", {"title": "Zwei"}, ["Roman"]),
    ]
    assert "\n  Fantasy " in check(BOOKS)


@pytest.mark.parametrize(
    ("books", "flags", "stops"),
    [
        ("title,labels\nA a,Krimi\nB b,x\nC c,y\n", ["--skip-unknown-labels"], True),
        ("title,labels\nA a,Krimi\nB b,x\nC c,y\n", ["--skip-unknown-labels", "--one-branch"], False),
        ("Stichwort,labels\nA,Krimi\nB,Roman\n", [], True),
    ],
)
def test_check_and_train_agree(cli, tmp_path, books, flags, stops):
    (tmp_path / "a.csv").write_text(books)
    (tmp_path / "h.txt").write_text("Roman\tKrimi\n")
    arguments = [tmp_path / "a.csv", "--hierarchy", tmp_path / "h.txt", "--recipe", "fast", *flags]
    assert bool(cli("check", *arguments, "--json").json["blockers"]) == stops
    assert cli("train", *arguments, "-o", tmp_path / "a.germeval").status == 2 * stops
