"""An editor's verdicts: how they are read, kept and learned from."""

import subprocess
import sys
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from lxml import etree

from germeval import TaxonomyClassifier, evaluate, load_model, read_documents
from tests.formats.onix.feeds import described, feed, product, save
from tests.reviewing.editing import edit, rows_of

SUFFIXES = [".xlsx", ".csv", ".jsonl", ".parquet"]
each_format = pytest.mark.parametrize("suffix", SUFFIXES)
CROSSWALK = "label,thema\nBelletristik,FB\nKrimi & Thriller,FF\nSachbuch,GT\nGarten,WM\nRatgeber,VS\n"


@pytest.fixture(autouse=True)
def in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def new(example, jsonl):
    books = rows_of(example.test)[:12]
    return jsonl("new.jsonl", [{k: v for k, v in book.items() if k != "labels"} for book in books])


@pytest.fixture
def review(cli, example_model, new):
    """The precision is out of reach, so that every title is queued."""

    def run(*flags, source=new, model=example_model, status=0):
        done = cli("review", model, source, "--precision", 1, *flags)
        assert done.status == status, done.err
        return done

    return run


@pytest.fixture
def train(cli, example):
    def run(*more, catalogue=example.train, hierarchy=("--hierarchy", example.hierarchy)):
        done = cli("train", catalogue, *more, *hierarchy, "--recipe", "fast", "-o", "new.germeval", "--json")
        return done.json["training_documents"] - 260, done.err

    return run


def labels_in(path):
    return {book.id: {label[-1] for label in book.labels} for book in read_documents(path)}


def subjects(path, reference):
    """Each subject's scheme and code, the main subjects apart from the others."""
    (record,) = etree.parse(path).xpath("Product[RecordReference = $id]", id=reference)
    found = {True: set(), False: set()}
    for s in record.iter("Subject"):
        code = s.findtext("SubjectCode") or s.findtext("SubjectHeadingText")
        found[s.find("MainSubject") is not None].add((s.findtext("SubjectSchemeIdentifier"), code))
    return found[True], found[False]


@pytest.fixture
def onix(new, tmp_path):
    books = [product(rest=described(escape(book.text)), reference=book.id) for book in read_documents(new)]
    return save(tmp_path, feed(*books))


@each_format
def test_a_sheet_that_would_be_replaced_is_kept_under_a_number(review, cli, example_model, new, suffix):
    sheet = Path(f"reviewed{suffix}")
    assert "backup" not in review("-o", sheet).err
    edit(sheet, {"reviewed_labels": "Garten"})
    work = sheet.read_bytes()
    assert f"reviewed.backup-1{suffix}" in review("-o", sheet).err
    untouched = sheet.read_bytes()
    assert f"reviewed.backup-2{suffix}" in cli("predict", example_model, new, "-o", sheet).err
    assert "backup" not in cli("predict", example_model, new, "-o", sheet).err
    assert [path.read_bytes() for path in sorted(Path().glob("*backup*"))] == [work, untouched]


@each_format
def test_unchecked_suggestions_are_no_gold_labels(review, cli, example, example_model, new, suffix):
    review("-o", sheet := Path(f"reviewed{suffix}"))
    cli("predict", example_model, new, "-o", "labels.jsonl")
    scoring = "evaluate", sheet, "labels.jsonl", "--hierarchy", example.hierarchy, "--json"
    assert "no documents to score" in cli(*scoring).err
    assert cli(*scoring, "--all-checked").json["subtask_b"]["f1"] == 1

    edit(sheet, {}, {"reviewed_labels": "Garten"}, {}, {"reviewed_labels": "Ratgeber"})
    predicted = [row["labels"] for row in rows_of(Path("labels.jsonl"))]
    alone = evaluate([["Garten"], ["Ratgeber"]], predicted[1:4:2], hierarchy=example.hierarchy)["subtask_b"]
    done = cli(*scoring)
    assert "Left out 10 rows" in done.err
    assert done.json["subtask_b"]["f1"] == pytest.approx(alone["f1"]) != 1
    assert evaluate(sheet, predicted, hierarchy=example.hierarchy)["subtask_b"] == alone
    score = TaxonomyClassifier.load(example_model).score(read_documents(sheet))
    assert score == pytest.approx(alone["f1"])


def test_sweep_and_run_score_only_the_checked_rows(review, cli, example, example_model):
    review("-o", sheet := Path("reviewed.csv"))
    edit(sheet, {}, {"reviewed_labels": "Garten"})
    assert cli("sweep", example_model, sheet, "-o", "sweep.svg", "--json").json["documents"] == 1
    files = "--train", example.train, "--test", sheet, "--hierarchy", example.hierarchy
    assert cli("run", *files, "--recipe", "fast", "-o", "out", "--json").json["documents"] == 1
    assert len(labels_in("out/answer.txt")) == 12


def test_a_damaged_file_is_kept_as_it_may_be_a_sheet(review):
    review("-o", sheet := Path("reviewed.xlsx"))
    sheet.write_bytes(damaged := sheet.read_bytes()[:-100])
    review("-o", sheet)
    assert Path("reviewed.backup-1.xlsx").read_bytes() == damaged


def test_a_run_that_fails_leaves_the_sheet_where_it_is(review, new):
    review("-o", "out.csv", "--queue", "queue.csv")
    before = {path: path.read_bytes() for path in Path().glob("*.csv")}
    new.write_text(new.read_text("utf-8") + "{broken\n", "utf-8")
    review("-o", "out.csv", "--queue", "queue.csv", status=2)
    assert {path: path.read_bytes() for path in Path().glob("*.csv")} == before


@each_format
def test_the_checked_file_gathers_verdicts_and_the_latest_counts(review, jsonl, example, suffix):
    queue, checked = Path(f"queue{suffix}"), Path(f"checked{suffix}")
    review("--queue", queue)
    first, second = edit(queue, {"reviewed_labels": "Garten"}, {"reviewed_labels": "Ratgeber"})
    review("--corrections", queue, "--checked", checked)
    later = [
        rows_of(example.test)[-1] | {"labels": ["Sachbuch"]},
        {"id": second["id"], "labels": "Belletristik"},
    ]
    done = review("--corrections", jsonl("later.jsonl", later), "--checked", checked, source=example.test)
    assert "keeps 1 earlier verdict" in done.err and "checked.backup-1" in done.err
    found = labels_in(checked)
    assert (found.pop(first["id"]) - {"Ratgeber"}, found) == (
        {"Garten"},
        {second["id"]: {"Belletristik"}, later[0]["id"]: {"Sachbuch"}},
    )
    assert all(book.is_checked and book.text for book in read_documents(checked))


def test_two_lists_may_give_one_id_to_different_titles(review, jsonl, train):
    for title in ("Rosen schneiden", "Mord im Moor"):
        books = jsonl("list.jsonl", [{"id": "1", "title": title, "labels": "Garten"}])
        review("--corrections", books, "--checked", "checked.csv", source=books)
    assert train("checked.csv")[0] == 2


def test_a_file_of_ones_own_is_not_taken_for_the_checked_file(review, new):
    Path("mine.csv").write_text(mine := "title,labels\nRosen,Garten\n")
    assert "not from a review" in review("--corrections", new, "--checked", "mine.csv", status=2).err
    assert Path("mine.csv").read_text() == mine


@each_format
def test_training_leaves_out_and_counts_the_unchecked_rows(review, train, suffix):
    review("-o", sheet := Path(f"reviewed{suffix}"))
    edit(sheet, {"reviewed_labels": "Garten"}, {"status": "ok"}, {"status": "no"})
    n_added, said = train(sheet)
    assert (n_added, "Left out 10 rows" in said, "--all-checked" in said) == (2, True, True)
    assert train(sheet, "--all-checked")[0] == 11


def test_check_and_cv_leave_them_out_too(review, cli, example):
    review("-o", "reviewed.csv")
    files = example.train, "reviewed.csv", "--hierarchy", example.hierarchy, "--recipe", "fast", "--json"
    found = cli("check", *files).json
    assert (found["records"], found["unchecked"], found["usable"]) == (272, 12, 260)
    assert "Left out 12 rows" in cli("cv", *files, "--folds", 2).err


def test_a_verdict_outlasts_a_new_blurb_in_the_catalogue(review, train, cli, jsonl, example):
    first, *others = rows_of(example.train)
    fix = jsonl("fix.jsonl", [first | {"labels": "Garten"}])
    review("--corrections", fix, "--checked", "checked.csv", source=fix)
    revised = jsonl("revised.jsonl", [first | {"body": "Jetzt als Taschenbuch."}, *others])
    n_added, said = train("checked.csv", catalogue=revised)
    assert (n_added, "For 1 record, the labels that an editor checked replace" in said) == (0, True)
    found = cli("check", revised, "checked.csv", "--json").json
    assert (found["usable"], found["blockers"]) == (260, [])


@pytest.mark.parametrize(
    "flags",
    [
        "--column body=Werbung --column labels=Regal --column series=Reihe",
        "--column title=1 --column body=2 --column labels=3",
        "--column body=Werbung --levels Regal,Fach",
    ],
)
def test_the_checked_file_is_read_under_the_flags_of_the_catalogue(review, cli, flags):
    header = "" if "body=2" in flags else "Titel,Werbung,Regal,Fach,Reihe\n"
    Path("list.csv").write_text(header + "Rosen,Vom Schnitt.,Ratgeber,Kochen,Grün\n", "utf-8")
    review(*flags.split(), "-o", sheet := Path("reviewed.xlsx"), source="list.csv")
    review(*flags.split(), "--corrections", sheet, "--checked", "checked.csv", source="list.csv")
    assert cli("check", "list.csv", "checked.csv", *flags.split(), "--json").json["records"] == 1
    edit(sheet, {"reviewed_labels": "Garten"})
    review(*flags.split(), "--corrections", sheet, "--checked", "checked.csv", source="list.csv")
    done = cli("check", "checked.csv", *flags.split(), "--json")
    (book,) = done.json["examples"]
    assert (book["fields"]["title"], book["fields"]["body"], book["labels"]) == (
        "Rosen",
        "Vom Schnitt.",
        ["Garten"],
    )
    assert "no column" not in done.err


@each_format
def test_an_editors_main_subject_is_that_of_the_feed(review, onix, suffix):
    Path("crosswalk.csv").write_text(CROSSWALK, "utf-8")
    queue, checked = Path(f"queue{suffix}"), Path(f"checked{suffix}")
    flags = "--scheme", "own", "--crosswalk", "crosswalk.csv", "-o", "out.xml"
    review(*flags, "--queue", queue, source=onix)
    both = {"reviewed_labels": "Garten | Biografie"}
    changes = (
        both | {"main_subject": "Garten"},
        both | {"main_subject": "Biografie"},
        {"main_subject": "Garten"},
    )
    ids = [row["id"] for row in edit(queue, *changes)]
    for corrections, more in ((queue, ("--checked", checked)), (checked, ())):
        review(*flags, "--corrections", corrections, *more, source=onix)
        garden, life = {("24", "Garten"), ("93", "WM")}, {("24", "Biografie"), ("93", "GT")}
        assert [subjects("out.xml", id) for id in ids[:2]] == [(garden, life), (life, garden)]
        # The third keeps its suggestions. If one is fiction, Thema's rules make that the main code.
        main, further = subjects("out.xml", ids[2])
        assert main == garden or (main == {("24", "Garten"), ("93", "FB")} and ("93", "WM") in further)
    mains = {book.id: book.main[-1] for book in read_documents(checked)}
    assert [mains[id] for id in ids] == ["Garten", "Biografie", "Garten"]


def test_choosing_another_of_the_suggestions_as_main_subject_is_a_verdict(review):
    review("--threshold", 0.01, "-o", sheet := Path("reviewed.csv"))
    row = rows_of(sheet)[0]
    other = next(label for label in row["reviewed_labels"].split(" | ") if label != row["main_subject"])
    edit(sheet, {"main_subject": other})
    review("--corrections", sheet, "-o", output := Path("out.csv"))
    (checked,) = (row for row in rows_of(output) if row["decided_by"] == "editor")
    assert (checked["main_subject"], checked["reviewed_labels"]) == (other, row["reviewed_labels"])


@each_format
@pytest.mark.parametrize("has_hierarchy", [True, False])
def test_a_new_genre_reaches_the_feed_the_checked_file_and_the_next_model(
    review, train, onix, example, suffix, has_hierarchy
):
    queue, checked = Path(f"queue{suffix}"), Path(f"checked{suffix}")
    flags = "--scheme", "own", "-o", "out.xml"
    review(*flags, "--queue", queue, source=onix)
    rows = edit(
        queue, {"reviewed_labels": "Krimi & Thriller > Cosy Crime"}, {"reviewed_labels": "Cosy Crime"}
    )
    done = review(*flags, "--corrections", queue, "--checked", checked, source=onix)
    assert "'Krimi & Thriller > Cosy Crime' is taken as a new label" in done.err
    assert [subjects("out.xml", row["id"])[0] for row in rows] == [{("24", "Cosy Crime")}] * 2
    assert train(checked, hierarchy=("--hierarchy", example.hierarchy) * has_hierarchy)[0] == 2
    taxonomy = load_model("new.germeval").taxonomy
    path = [taxonomy.names[label] for label in taxonomy.path(taxonomy.index["Cosy Crime"])]
    assert path[-2:] == ["Krimi & Thriller", "Cosy Crime"]
    assert path[0] == "Belletristik" or not has_hierarchy


def test_a_new_genre_at_the_top_is_declared_in_its_column(review, train):
    review("-o", sheet := Path("reviewed.xlsx"))
    (row,) = edit(sheet, {"reviewed_labels": "Kalender", "new_labels": "Kalender"})
    review("--corrections", sheet, "--checked", "checked.csv")
    assert labels_in("checked.csv") == {row["id"]: {"Kalender"}}
    train("checked.csv")
    taxonomy = load_model("new.germeval").taxonomy
    assert "Kalender" in taxonomy.labels[: taxonomy.n_top]


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"reviewed_labels": "Phantastik > Fantsy"}, "The nearest is 'Fantasy'"),
        ({"reviewed_labels": "Phantastk > Romantasy"}, "The nearest is 'Phantastik'"),
        ({"main_subject": "Gartn"}, "The nearest is 'Garten'"),
        ({"reviewed_labels": "Cosy Crime"}, "as in 'Known label > New label'"),
    ],
)
def test_a_slip_is_not_taken_for_a_new_genre(review, change, advice):
    review("-o", sheet := Path("reviewed.xlsx"))
    edit(sheet, change)
    said = review("--corrections", sheet, "--checked", "checked.csv", status=2).err
    assert "reviewed.xlsx, row 2" in said and advice in said
    assert not Path("checked.csv").exists()


def test_training_without_a_hierarchy_points_out_a_slip(review, train):
    review("-o", sheet := Path("reviewed.xlsx"))
    edit(sheet, {"reviewed_labels": "Fantsy"}, {"reviewed_labels": "Garten"})
    (warning,) = (line for line in train(sheet, hierarchy=())[1].splitlines() if "only checked rows" in line)
    assert "row 2" in warning and "The nearest is 'Fantasy'" in warning


def test_a_new_label_must_be_a_code_where_the_labels_are_codes(review, cli, jsonl):
    codes = {"Mord": [["F", "FF"]], "Suppe": [["W", "WB"]]}
    books = jsonl(
        "books.jsonl", [{"title": f"{w} {n}", "labels": codes[w]} for n in range(10) for w in codes]
    )
    assert cli("train", books, "--recipe", "fast", "-o", "thema.germeval").status == 0
    for label, status, said in (
        ("F > Cosy Crime", 2, "is not a code of Thema"),
        ("F > FR", 0, "a new label"),
    ):
        fix = jsonl("fix.jsonl", [{"id": "beispiel-261", "labels": label}])
        assert (
            said
            in review("--scheme", "thema", "--corrections", fix, model="thema.germeval", status=status).err
        )


def test_the_queue_offers_the_most_probable_of_the_other_labels(review, example):
    review("--queue", queue := Path("queue.csv"), "-o", output := Path("out.jsonl"), source=example.test)
    records = {record["id"]: record for record in rows_of(output)}
    parents = dict(line.split("\t")[::-1] for line in example.hierarchy.read_text("utf-8").splitlines())
    n_offered = 0
    for row in rows_of(queue):
        record, offered = records[row["id"]], list(filter(None, row["next_best"].split(" | ")))
        others = {label: score for label, score in record["scores"].items() if label not in record["labels"]}
        scores = [others[label] for label in offered]
        assert scores == sorted(scores, reverse=True) and len(offered) <= 3 and bool(offered) == bool(others)
        broader = {parents.get(label) for label in offered}
        shown = {*offered, *broader, *map(parents.get, broader)}
        assert all(score <= min(scores) for label, score in others.items() if label not in shown)
        n_offered += len(offered)
    assert n_offered > 5


def test_a_crosswalks_columns_are_no_fields_when_a_sheet_is_read_back(review):
    Path("crosswalk.csv").write_text("label,thema,wgs\nBelletristik,FB,1110\n")
    review("--crosswalk", "crosswalk.csv", "-o", sheet := Path("reviewed.csv"))
    assert {"predicted_thema", "predicted_wgs", "rule_breach"} <= rows_of(sheet)[0].keys()
    fields = {field for book in read_documents(sheet) for field in book.fields}
    assert fields == {"title", "authors", "published", "body"}


@each_format
def test_a_sheet_that_is_reviewed_again_keeps_its_verdicts(review, suffix):
    review("-o", once := Path(f"once{suffix}"))
    (row,) = edit(once, {"reviewed_labels": "Ratgeber"})
    review("-o", twice := Path(f"twice{suffix}"), source=once)
    checked = {book.id: book.labels for book in read_documents(twice) if book.is_checked}
    assert checked == {row["id"]: (("Ratgeber",),)}


@pytest.mark.skipif(sys.platform != "linux", reason="It limits the size of files.")
def test_a_full_disk_names_the_queue(example_model, jsonl, tmp_path):
    books = jsonl("many.jsonl", [{"title": "Mord", "notes": "Notiz " * 5000}] * 300)
    program = """
import resource, sys
from germeval.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
main(sys.argv[1:])
"""
    flags = (
        "--precision",
        "1",
        "--column",
        "body=",
        "--jobs",
        "1",
        "--queue",
        "queue.xlsx",
        "-o",
        "answers.txt",
    )
    command = [sys.executable, "-B", "-c", program, "review", example_model, books, *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "queue.xlsx: cannot be written (disk I/O error)" in done.stderr
    assert list(tmp_path.iterdir()) == [books]
