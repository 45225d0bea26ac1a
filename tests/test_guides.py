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
from germeval.documents import is_isbn13
from tests.formats.answer_files import read_answers
from tests.formats.books import save_onix, save_workbook, some_blurbs
from tests.reviewing.editing import edit
from tests.schemes.trade import THEMA_FILE, ThemaChecker, schema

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


def test_a_publisher_gets_from_her_genres_to_a_feed_with_the_trades_codes(follow, example, shared_data):
    parents = dict(line.split("\t")[::-1] for line in example.hierarchy.read_text("utf-8").splitlines())

    def path_of(genre):
        return (*path_of(parents[genre]), genre) if genre in parents else (genre,)

    coded = list(with_thema(example.train, 0))
    backlist = [
        replace(book, labels=tuple(path_of(genre) for (genre,) in own.labels))
        for book, own in zip(coded, read_documents(example.train), strict=True)
    ]
    *new, last = with_thema(example.test, 1000)
    # A title without text is never accepted, so the queue has a row however good the model is.
    new.append(replace(last, fields={key: last.fields[key] for key in ("isbn", "published")}))
    Path("thema.json").symlink_to(shared_data / "formats/thema/20250204_Thema_v1.6_de.json")
    Path("series.toml").write_text(*blocks("publishers.md", "toml"))
    Path("changes.csv").write_text(*blocks("publishers.md", "csv"))
    save_workbook("backlist.xlsx", backlist, "Genres")
    save_workbook("coded.xlsx", coded, "Thema")
    save_workbook("spring.xlsx", [replace(book, labels=()) for book in new], "Genres")
    save_onix(Path("spring.xml"), [replace(book, labels=()) for book in new])

    def correct_the_crosswalk(without=()):
        workbook = openpyxl.Workbook()
        workbook.active.append(["label", "thema", "wgs"])
        for row in rows("crosswalk.xlsx"):
            if row["label"] not in without:
                workbook.active.append([row["label"], "; ".join(THEMA[row["label"]]), "1110"])
        workbook.save("crosswalk.xlsx")

    def edit_the_queue():
        typed = {"reviewed_labels": "Krimi & Thriller > Cosy Crime | Garten", "main_subject": "Garten"}
        edit(Path("feed-queue.xlsx"), typed)

    def plan_the_split():
        finer = ["Garten\tBalkon & Kübel\n", "Garten\tGemüse & Beete\n"]
        Path("finer.txt").write_text("".join([example.hierarchy.read_text("utf-8"), *finer]), "utf-8")

    def sort_some_titles():
        if Path("sorting.xlsx").exists():
            edit(Path("sorting.xlsx"), {"reviewed_labels": "Gemüse & Beete"})

    def forget_the_old_genres():
        correct_the_crosswalk(without=("Politthriller", "Backen"))

    plan_the_split()
    by_hand = {
        "spring.xlsx": correct_the_crosswalk,
        "feed-queue.xlsx": edit_the_queue,
        "finer.txt": sort_some_titles,
        "broad.csv": forget_the_old_genres,
    }
    printed = follow("publishers.md", by_hand)
    assert printed["check"].endswith("Nothing here stops training.\n")
    assert subtask_b_f1(printed["cv"]) > 0.5

    edited, *untouched = (row["id"] for row in rows("feed-queue.xlsx"))
    feed = subjects("feed.xml")
    assert {s for s in feed[edited] if s[0] != "24"} == {
        ("93", "FF", True),  # In Thema, the main subject of fiction is under F.
        ("93", "WM", False),
        ("26", "1110", True),
    }
    accepted = feed.keys() - {edited, *untouched}
    assert accepted and not any(feed[id] for id in untouched)
    table = {str(row["EAN"]): row["predicted_thema"] for row in rows("labelled.xlsx")}
    for id in accepted:
        assert {code for scheme, code, _ in feed[id] if scheme not in ("24", "26")} == set(
            table[id].split("; ")
        )
        assert sorted(scheme for scheme, _, is_main in feed[id] if is_main) == ["24", "26", "93"]

    assert [book.id for book in read_documents("checked.xlsx")] == [edited]
    assert {"Politthriller", "Backen"}.isdisjoint(load_model("genres.germeval").taxonomy.names)
    direct = subjects("coded.xml")
    assert sum(any(s[1] == book.labels[0][0] for s in direct[book.id]) for book in new) > 0.4 * len(new)
    assert "series" in load_model("series.germeval").recipe.views

    gardens = [row for row in rows("sorted.xlsx") if "Garten" in row["Genres"]]
    assert gardens and all(re.search("Balkon|Gemüse", row["reviewed_labels"]) for row in gardens)
    assert {row["status"] for row in gardens if row["decided_by"] != "editor"} == {"review"}
    assert {row["status"] for row in rows("sorted.xlsx") if row["Genres"].endswith("Fantasy")} == {"accepted"}

    detailed = thema_codes("detailed.xml")
    narrower = {id: set(codes) - set(thema_codes("feed.xml")[id]) for id, codes in detailed.items()}
    assert any(narrower[id] for id in accepted)
    for id in accepted:
        assert all(code.startswith(tuple(thema_codes("feed.xml")[id])) for code in narrower[id])
    assert_is_valid("detailed.xml", shared_data)


def thema_codes(path):
    return {id: [code for scheme, code, _ in own if scheme >= "93"] for id, own in subjects(path).items()}


def assert_is_valid(feed, shared_data):
    root = b'<ONIXMessage xmlns="http://ns.editeur.org/onix/3.0/reference"'
    message = etree.fromstring(Path(feed).read_bytes().replace(b"<ONIXMessage", root))
    for product in message.findall("{*}Product"):
        if not product.findtext(".//{*}TitleText"):  # It was invalid as it came.
            message.remove(product)
    schema().assertValid(message)
    checker = ThemaChecker(shared_data / THEMA_FILE)
    assert not [
        rule for product in etree.parse(feed).iter("Product") for rule in checker.record_breaches(product)
    ]


def test_a_publisher_without_labels_gets_from_thema_to_a_feed(follow, example, shared_data):
    titles, new = list(with_thema(example.train, 0)), list(with_thema(example.test, 1000))
    codes = {book.id: " | ".join(code for (code,) in book.labels) for book in [*titles, *new]}
    Path("thema.json").symlink_to(shared_data / THEMA_FILE)
    save_workbook("titles.xlsx", [replace(book, labels=()) for book in titles], "Genres")
    save_onix(Path("spring.xml"), [replace(book, labels=()) for book in new])

    def label(sheet, n):
        if Path(sheet).exists():
            ids = [str(row.get("id") or row["EAN"]) for row in rows(sheet)[:n]]
            edit(Path(sheet), *({"reviewed_labels": codes[id], "status": "ok"} for id in ids))

    follow(
        "starting.md",
        {
            "round-1.xlsx": lambda: label("round-1.xlsx", 100),
            "--corrections": lambda: label("feed-queue.xlsx", 10),
        },
    )
    model = load_model("thema.germeval")
    assert (model.provenance.n_documents, model.provenance.n_unlabelled) == (100, 160)
    right = [book.labels[0][0] in found.labels for book, found in zip(new, model.predict(new), strict=True)]
    assert sum(right) > 0.5 * len(new)
    assert sum(map(bool, thema_codes("feed.xml").values())) >= 10
    assert_is_valid("feed.xml", shared_data)
    for folder in ("data", "hierarchy"):
        Path(folder).symlink_to(ROOT / folder)
    exec(blocks("starting.md", "python")[0], scope := {})
    assert scope["classifier"].model_.provenance.n_documents == 50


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


def test_monitoring_and_evaluation(follow):
    for folder in ("data", "hierarchy"):
        Path(folder).symlink_to(ROOT / folder)
    printed = follow(
        "monitoring.md", {"audit": lambda: edit(Path("spring-queue.xlsx"), *[{"status": "ok"}] * 20)}
    )
    assert "In 20 checked titles" in printed["audit"]
    exec(blocks("monitoring.md", "python")[0], {})
    assert len(rows(Path("sample.xlsx"))) == 20
    printed = follow("evaluation.md")
    assert f"{subtask_b_f1(printed['evaluate']):.4f}" in printed["report"]
