"""A model remembers its columns, sheet, scheme and language."""

import csv
import json

import openpyxl
import pytest

from germeval import ReadOptions, TaxonomyClassifier, load_model, read_documents
from germeval.cli import main
from germeval.formats.options import Remembered

FAST = ("--recipe", "fast")
FLAGS = ("--column", "id=Nr", "--column", "body=Werbung", "--column", "labels=Regal")


def write_sheet(path, source, header=("Nr", "Titel", "Werbung", "Regal")):
    books = map(json.loads, source.read_text("utf-8").splitlines())
    rows = ([b["id"], b["title"], b["body"], " | ".join(b["labels"])] for b in books)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


@pytest.fixture(scope="module")
def model(example, tmp_path_factory):
    folder = tmp_path_factory.mktemp("remembered")
    sheet, path = write_sheet(folder / "train.csv", example.train), folder / "m.germeval"
    flags = [*FLAGS, *FAST, "--hierarchy", example.hierarchy, "--language", "nl", "--scheme", "own:Regale"]
    with pytest.raises(SystemExit, match="0"):
        main(list(map(str, ["train", sheet, *flags, "-o", path])))
    return path


@pytest.fixture
def sheet(example, tmp_path):
    return write_sheet(tmp_path / "new.csv", example.test)


@pytest.mark.parametrize(
    "command",
    [("predict",), ("review",), ("explain",), ("report", "-o", "r.html"), ("sweep", "-o", "s.png")],
    ids=lambda command: command[0],
)
def test_a_command_needs_the_flags_no_more(cli, model, sheet, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = cli(command[0], model, sheet, *command[1:])
    assert (outcome.status, outcome.out) == (0, cli(command[0], model, sheet, *command[1:], *FLAGS).out)
    assert "body from 'Werbung'" in outcome.err


def test_a_file_with_usual_names_reads_as_ever(cli, example, model, sheet, tmp_path):
    usual = cli(
        "predict", model, write_sheet(tmp_path / "u.csv", example.test, ("id", "title", "body", "labels"))
    )
    assert usual.out == cli("predict", model, sheet).out != ""
    assert "Warning" not in usual.err


def test_the_service_reads_an_upload_alike(model, sheet):
    from germeval import Decision
    from germeval.service.projects import load_projects
    from germeval.service.uploads import read_upload

    options = load_projects([model], Decision(), ReadOptions())["m"].reading
    assert all("body" in d.fields for d in read_upload(sheet.read_bytes(), "new.csv", options)[0])


def test_a_retraining_takes_them_over_and_a_flag_wins(cli, example, model, sheet, tmp_path):
    def retrained(source, *flags):
        flags += ("--hierarchy", example.hierarchy, "--against", model, "-o", tmp_path / "new")
        assert cli("train", source, *FAST, *flags).status == 0
        found = cli("info", tmp_path / "new", "--json").json
        return found["columns"], found["scheme"], found["language"]

    columns = {"id": ["Nr"], "body": ["Werbung"], "labels": ["Regal"]}
    assert retrained(sheet) == (columns, "own:Regale", "nl")
    assert retrained(sheet, "--set", "language=en")[2] == "en"
    other = write_sheet(tmp_path / "other.csv", example.test, ("Nr", "Titel", "Inhalt", "Regal"))
    found = retrained(other, "--column", "text=Inhalt", "--scheme", "own", "--language", "de")
    assert found == (columns | {"body": ["Inhalt"]}, "own", "de")
    assert "--column body=Inhalt" in cli("info", tmp_path / "new").out


def test_the_scheme_of_a_sheet_is_remembered_with_its_rules(cli, example, jsonl, tmp_path):
    books = [json.loads(line) for line in example.train.read_text("utf-8").splitlines()]
    coded = jsonl("wgs.jsonl", [book | {"labels": ["1121", "1112"]} for book in books[:40]])
    n_labels = []
    for flags in ((), ("--scheme", "wgs")):
        assert cli("train", coded, *FAST, *flags, "-o", tmp_path / "m").status == 0
        lines = cli("predict", tmp_path / "m", example.test).out.splitlines()
        n_labels.append({len(json.loads(line)["labels"]) for line in lines})
    assert n_labels == [{2}, {1}]


def test_the_estimator_keeps_them_through_load_and_save(cli, model, sheet, tmp_path):
    TaxonomyClassifier.load(model).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == model.read_bytes()
    TaxonomyClassifier.load(tmp_path / "again").predict_file(sheet, tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").read_text("utf-8") == cli("predict", model, sheet, *FLAGS).out
    assert "body" in next(read_documents(sheet, load_model(model).read_options)).fields


def test_the_estimator_remembers_its_own(example, sheet, tmp_path):
    with sheet.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    columns = {"body": "Werbung", "labels": "Regal"}
    fitted = TaxonomyClassifier(example.hierarchy, recipe="fast", columns=columns).fit(rows)
    fitted.save(tmp_path / "m")
    assert TaxonomyClassifier.load(tmp_path / "m").evaluate(rows) == fitted.evaluate(rows)


@pytest.mark.parametrize(
    ("remembered", "typed", "table", "fields", "labels"),
    [
        ({"body": ["B"]}, {}, "body,B\nx,y", {"body": "y"}, ()),
        ({"body": ["B"]}, {}, "Neue Titel\nB\ny", {"body": "y"}, ()),
        ({"body": ["B"]}, {"columns": {"body": "C"}}, "B,C\nx,y", {"body": "y", "b": "x"}, ()),
        ({"body": ["B"]}, {"columns": {"title": "B"}}, "body,B\nx,y", {"body": "x", "title": "y"}, ()),
        ({"series": ["R"], "labels": ["G"]}, {}, "body\nx", {"body": "x"}, ()),
        ({"published": []}, {}, "body,Jahr\nx,2020", {"body": "x", "jahr": "2020"}, ()),
        ({"body": ["2"], "labels": ["1"]}, {}, "a,x\nb,y", {"body": "x"}, (("a",),)),
        ({"body": ["2"], "labels": ["1"]}, {}, "body,title\nx,y", {"body": "x", "title": "y"}, ()),
        ({"levels": ["A", "B"]}, {}, "body,A,B\nx,a,b", {"body": "x"}, (("a", "b"),)),
        ({"levels": ["A", "B"]}, {}, "body,labels\nx,c", {"body": "x"}, (("c",),)),
        (
            {"levels": ["A"]},
            {"columns": {"labels": "B"}},
            "body,A,B\nx,a,b",
            {"body": "x", "a": "a"},
            (("b",),),
        ),
        ({"labels": ["A"]}, {"levels": ["B"]}, "body,A,B\nx,a,b", {"body": "x", "a": "a"}, (("b",),)),
    ],
)
def test_a_column_counts_where_the_table_has_it(tmp_path, remembered, typed, table, fields, labels):
    (tmp_path / "a.csv").write_text(table + "\n", "utf-8")
    levels = remembered.pop("levels", ())
    first = next(
        read_documents(tmp_path / "a.csv", ReadOptions(**typed, remembered=Remembered(remembered, levels)))
    )
    assert (first.fields, first.labels) == (fields, labels)


def test_that_the_training_file_had_no_usable_ids_is_not_remembered(cli, example, tmp_path):
    training = ("train", example.test, "--hierarchy", example.hierarchy, *FAST, "--column", "id=")
    assert cli(*training, "-o", tmp_path / "m").status == 0
    assert (
        json.loads(cli("predict", tmp_path / "m", example.train).out.splitlines()[0])["id"] == "beispiel-001"
    )


def test_the_sheet_counts_where_the_workbook_has_it_and_holds_no_review(tmp_path, caplog):
    def titles(sheets, **options):
        book = openpyxl.Workbook()
        for name, more in sheets.items():
            sheet = book.create_sheet(name)
            sheet.append(["title", *more])
            sheet.append([name])
        book.save(tmp_path / "a.xlsx")
        options = ReadOptions(**options, remembered=Remembered(sheet="Alt"))
        return [document.caption for document in read_documents(tmp_path / "a.xlsx", options)]

    assert titles({"Neu": (), "Herbst": ()}) == ["Neu", "Herbst"]
    assert titles({"Neu": (), "Alt": ()}, sheet="Neu") == ["Neu"]
    assert titles({"Neu": ["reviewed_labels"], "Alt": ()}) == ["Neu"]
    assert "as in training" not in caplog.text
    assert titles({"Neu": (), "Alt": ()}) == ["Alt"]
    assert "only 'Alt' is read" in caplog.text
