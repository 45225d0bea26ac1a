"""The commands in the pages for publishers, libraries and researchers run as they stand, on small files."""

import csv
import json
import re
import runpy
import shlex
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
from fastapi.testclient import TestClient
from lxml import etree

from germeval import load_model, read_documents
from germeval.formats.values import is_isbn13
from tests.formats.answer_files import read_answers
from tests.formats.books import save_onix, save_workbook, some_blurbs

ROOT = Path(__file__).parents[1]
GENRES = """Krimi & Thriller=FF, Regionalkrimi=FF 1DFG, Psychothriller=FHX, Politthriller=FHP, Phantastik=FM,
Fantasy=FM, Science-Fiction=FL, Liebesroman=FR, Historischer Roman=FV, Familienroman=FT, Bilderbuch=YBC 5AC,
Kinderbuch=YFB 5AJ, Abenteuergeschichten=YFC 5AJ, Tiergeschichten=YFP 5AJ, Jugendroman=YFB 5AQ, Geschichte=NH,
Politik, Wirtschaft & Gesellschaft=JP, Natur & Wissenschaft=PD, Tiere & Pflanzen=WNC, Physik & Weltall=PG,
Biografie=DNB, Essen & Trinken=WB, Kochen=WBA, Backen=WBVS, Gesundheit=VF, Garten=WM, Geld & Beruf=VS,
Belletristik=FB, Sachbuch=GT, Ratgeber=VS, Kinder & Jugend=YF 5AJ,"""
THEMA = {genre: codes.split() for genre, codes in re.findall(r"\s*(.+?)=(.+?),", GENRES)}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture
def follow(cli, capsys, monkeypatch, tmp_path):
    """Runs a page's commands in an empty folder, and gives what the last of each kind printed.

    `before` maps a word of a command to what the reader does by hand before it.
    """
    monkeypatch.chdir(tmp_path)
    apps = []
    monkeypatch.setattr("germeval.service.server.run", lambda app, listener: apps.append(app))

    def run(program, *words):
        if program == "curl":
            with TestClient(apps[-1]) as client:  # It calls the app directly, and opens no connection.
                assert set(words[1::2]) == {"-d"}
                return client.post(words[0], data=dict(pair.split("=") for pair in words[2::2])).text
        if program == "python":
            monkeypatch.setattr(sys, "argv", list(words))
            runpy.run_path(ROOT / words[0], run_name="__main__")
            return capsys.readouterr().out
        assert program == "germeval"
        outcome = cli(*words, *["--port", 0] * (words[0] == "serve"))
        assert outcome.status == 0, (words, outcome.err)
        return outcome.out

    def follow(page, before=None):
        printed = {}
        for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
            words = shlex.split(line)
            for word in (before or {}).keys() & set(words):
                before[word]()
            printed[words[words[0] == "germeval"]] = run(*words)
        return printed

    return follow


def subtask_b_f1(printed):
    return float(re.search(r"Subtask B \(all levels\)(?: +([\d.]+)){3}", printed)[1])


def with_thema(path, first_number):
    for number, book in enumerate(read_documents(path), first_number):
        isbn = next(filter(is_isbn13, (f"978300{number:06}{check}" for check in range(10))))
        fields = book.fields | {"isbn": isbn, "series": f"Reihe {book.labels[0][0]}"}
        codes = dict.fromkeys((code,) for (genre,) in book.labels for code in THEMA[genre])
        yield replace(book, id=isbn, fields=fields, labels=tuple(codes))


def rows(path):
    header, *cells = openpyxl.load_workbook(path).active.values
    return [dict(zip(header, row, strict=True)) for row in cells]


def subjects(path):
    """By ISBN, each subject's scheme, code, and whether it is the main one."""
    return {
        product.findtext(".//IDValue"): [
            (s.findtext("SubjectSchemeIdentifier"), s.findtext("SubjectCode"), s[0].tag == "MainSubject")
            for s in product.iter("Subject")
        ]
        for product in etree.parse(path).iter("Product")
    }


def test_a_publisher_gets_from_a_sheet_with_thema_codes_to_a_labelled_feed(
    follow, example, shared_data, tmp_path
):
    *new, last = with_thema(example.test, 1000)
    # A title without text is never accepted, so the queue has a row however good the model is.
    new.append(replace(last, fields={key: last.fields[key] for key in ("isbn", "published")}))
    (tmp_path / "thema.json").symlink_to(shared_data / "formats/thema/20250204_Thema_v1.6_de.json")
    (tmp_path / "series.toml").write_text(*blocks("publishers.md", "toml"))
    save_workbook("backlist.xlsx", with_thema(example.train, 0), "Thema")
    save_workbook("new.xlsx", [replace(book, labels=()) for book in new], "Thema")
    save_onix(Path("new.xml"), [replace(book, labels=()) for book in new])

    def edit_the_queue():
        column = list(rows("tagged-queue.xlsx")[0]).index("reviewed_labels") + 1
        workbook = openpyxl.load_workbook("tagged-queue.xlsx")
        workbook.active.cell(2, column).value = "5AJ; YFCF"
        workbook.save("tagged-queue.xlsx")

    def share_right(path):
        found = subjects(path)
        return sum(any(s[1] == book.labels[0][0] for s in found[book.id]) for book in new) / len(new)

    printed = follow("publishers.md", {"--corrections": edit_the_queue})
    assert printed["check"].endswith("Nothing here stops training.\n")
    assert subtask_b_f1(printed["cv"]) > 0.5

    feed = subjects("labelled.xml")
    for row in rows("labelled.xlsx"):
        codes = set() if row["rule_breach"] else set((row["predicted_ids"] or "").split(" | ")) - {""}
        assert {code for _, code, _ in feed[str(row["EAN"])]} == codes
    for given in feed.values():
        assert all(scheme == {"1": "94", "5": "98"}.get(code[0], "93") for scheme, code, _ in given)
        assert [scheme for scheme, _, is_main in given if is_main] == sorted({s[0] for s in given} & {"93"})
    assert 0.4 < share_right("labelled.xml") < share_right("with-series.xml")

    edited, *untouched = (row["id"] for row in rows("tagged-queue.xlsx"))
    tagged = subjects("tagged.xml")
    assert sorted(tagged[edited]) == [("93", "YFCF", True), ("98", "5AJ", False)]
    assert all(tagged[id] == ([] if id in untouched else feed[id]) for id in feed if id != edited)
    assert [book.id for book in read_documents("checked.xlsx")] == [edited]


def test_a_library_gets_from_annifs_files_to_scores_and_suggestions(follow, shared_data, tmp_path):
    source = shared_data / "makupalat-ykl"
    (tmp_path / "vocabulary.ttl").symlink_to(source / "ykl-skos-2021-01-21.ttl")
    for name, step in (("train", 15), ("test", 5)):
        lines = (source / f"makupalat-{name}.tsv").read_bytes().splitlines(keepends=True)
        Path(f"{name}.tsv").write_bytes(b"".join(lines[::step]))

    printed = follow("libraries.md")
    assert printed["check"].endswith("Nothing here stops training.\n")
    assert len(rows("labels.xlsx")) == 108
    assert subtask_b_f1(printed["evaluate"]) > 0.25
    assert float(re.search(r"Suggestions \(10.0 a document\).* ([\d.]+)\n", printed["evaluate"])[1]) > 0.15
    suggestions = json.loads(printed["curl"])["results"]
    assert len(suggestions) == 3
    assert suggestions[0]["uri"].startswith("http://urn.fi/URN:NBN:fi:au:ykl:59")  # Medicine


def test_a_researcher_gets_from_the_task_files_to_a_submission_and_comparisons(follow, shared_data):
    source = shared_data / "germeval2019"
    for name, file, size in [
        ("train", "train_part", 80),
        ("dev", "dev", 50),
        ("test", "test_participants", 30),
    ]:
        Path(f"blurbs_{name}.txt").write_text(some_blurbs(source / f"blurbs_{file}.txt", 0, size), "utf-8")
    Path("hierarchy.txt").symlink_to(source / "hierarchy.txt")
    Path("sets").mkdir()
    for file in (shared_data / "multilabel/emotions").iterdir():
        Path("sets", file.name).symlink_to(file)

    printed = follow("researchers.md")
    assert zipfile.ZipFile("final/submission.zip").namelist() == ["answer.txt"]
    answers = read_answers("final/submission.zip")
    assert (
        list(answers.subtask_a)
        == list(answers.subtask_b)
        == [b.id for b in read_documents("blurbs_test.txt")]
    )

    scores = json.loads(printed["evaluate"])
    difference = scores["subtask_b"]["f1"] - subtask_b_f1(printed["run"])
    assert scores["against"]["subtask_b"]["difference"] == pytest.approx(difference, abs=1e-4)
    assert load_model("baseline/model.germeval").recipe.name == "twistbytes"

    assert subtask_b_f1(printed["cv"]) > 0.25
    assert len(Path("folds.jsonl").read_bytes().splitlines()) == 80
    assert Path("sweep.png").read_bytes().startswith(b"\x89PNG")
    assert len(read_answers("pt-f1.txt").subtask_b) == 50
    assert "Trained on 64 documents, and scored on 16." in printed["python"]
    with Path("study/scores.csv").open() as file:
        study = {(row["strategy"], row["measure"]): float(row["value"]) for row in csv.DictReader(file)}
    assert len(study) == 8 * 3
    assert study["pt-f1", "f1"] > study["base", "f1"] > 0.5
