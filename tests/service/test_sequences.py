"""Steps on the page, and between the page and a spreadsheet, that must not lose or change a verdict."""

import errno
import io
import json
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.sax.saxutils import escape

import openpyxl
import psutil
import pytest

from germeval import load_model, read_documents
from germeval.formats import ReadOptions
from germeval.identity import likeness
from germeval.reviewing.learned_models import LearnedModels
from germeval.reviewing.verdict_store import VerdictStore
from germeval.reviewing.workspace import Workspace
from germeval.service.retraining import Retraining
from tests.formats.marc import catalogue as marc
from tests.formats.onix import feeds as onix
from tests.service.office import HEADER, office, rows_in, table, typed

ISBN, OTHER_ISBN, PLACEHOLDER = "9783161484100", "9780306406157", "978-3-442-XXXXX-X"


@pytest.fixture(scope="module")
def running(example_model, tmp_path_factory):
    with office(example_model, tmp_path_factory.mktemp("workspace")) as opened:
        yield opened


@pytest.fixture
def desk(running):
    (running.folder / "workspace.sqlite").unlink(missing_ok=True)
    return running


@pytest.fixture
def books(new_books):
    return [(book["title"], book["body"]) for book in new_books]


@pytest.fixture
def title(desk, books):
    """The key of the one title in list 1."""
    return desk.open(desk.add(table([ISBN, *books[0]])))["keys"][0]


@pytest.mark.parametrize("isbn", [PLACEHOLDER, "9999999999999", "9783442000003", "9783161484101", "folgt"])
def test_books_with_one_placeholder_isbn_are_different_titles(desk, books, isbn):
    spring = desk.add(table(*([isbn, *book] for book in books[:4])))
    desk.decide(spring, 0, ["Garten"])
    desk.decide(spring, 2, ["Kochen"])
    assert desk.labels(spring) == [["Garten"], None, ["Kochen"], None]
    assert [row["decided_by"] for row in rows_in(desk.sheet(spring))] == ["editor", None, "editor", None]
    autumn = desk.add(table([isbn, *books[4]], [OTHER_ISBN, *books[2]]))
    assert desk.labels(autumn) == [None, ["Kochen"]]
    assert desk.open(autumn)["documents"][0]["earlier"] is None


def test_an_isbn_that_was_copied_to_the_next_row_gives_two_titles_and_a_warning(desk, books):
    id = desk.add(table([ISBN, *books[0]], [ISBN, *books[1]]))
    desk.decide(id, 0, ["Garten"])
    assert desk.labels(id) == [["Garten"], None]
    assert "line 3: 1 row has the ISBN of another title" in " ".join(desk.open(id)["warnings"])


@pytest.mark.parametrize("titles", [("Der Leuchtturm", "Brot und Salz"), ("N.N.", "N.N.")])
def test_a_running_number_and_a_placeholder_blurb_link_nothing(desk, titles):
    spring, autumn = (
        desk.add(table([1, title, "Text folgt", season], header=["id", *HEADER[1:], "Saison"]))
        for title, season in zip(titles, "FH", strict=True)
    )
    desk.decide(spring, 0, ["Garten"])
    assert desk.labels(autumn) == [None]
    desk.decide(autumn, 0, ["Kochen"])
    assert rows_in(desk.sheet(spring))[0]["reviewed_labels"] == "Garten"


def test_under_a_valid_isbn_a_book_may_change_and_conflicting_evidence_is_queued(desk, books):
    (title, blurb), (other_title, other_blurb) = books[:2]
    desk.decide(desk.add(table([ISBN, title, "Text folgt"])), 0, ["Garten"], editor="A")
    assert desk.labels(desk.add(table([ISBN, title, blurb]))) == [["Garten"]]
    assert desk.labels(desk.add(table([ISBN, "Der endgültige Titel", blurb]))) == [["Garten"]]
    doubted = desk.add(table([ISBN, other_title, other_blurb]), precision=0.1)
    (shown,), (row,) = desk.open(doubted)["documents"], rows_in(desk.sheet(doubted))
    assert (desk.labels(doubted), shown["status"], row["status"]) == ([None], "review", "review")
    assert shown["earlier"]["labels"] == ["Garten"] and row["earlier_verdict"].startswith("Garten (A, ")


@pytest.mark.parametrize("columns", [{"isbn": "Nummer"}, {"body": "Notiz"}, {"isbn": "", "title": "Notiz"}])
def test_verdicts_stay_with_their_rows_under_other_columns(desk, books, columns):
    rows = [ISBN, *books[0], OTHER_ISBN, "Eine Notiz"], ["", *books[1], "", "Noch eine"]
    id = desk.add(table(*rows, header=[*HEADER, "Nummer", "Notiz"]))
    desk.decide(id, 0, ["Garten"])
    desk.decide(id, 1, ["Kochen"])
    for chosen in (columns, {}):
        desk.call("PUT", f"lists/{id}/columns", json={"columns": chosen})
        assert [row["reviewed_labels"] for row in rows_in(desk.sheet(id))] == ["Garten", "Kochen"]
        assert desk.labels(id) == [["Garten"], ["Kochen"]]
    learned = VerdictStore(Workspace(desk.folder, "example")).checked_titles()
    assert [(title.caption, title.fields["body"]) for title, _ in learned] == books[:2]


def test_verdicts_do_not_follow_the_row_number_to_another_sheet(desk, books):
    workbook, saved = openpyxl.Workbook(), io.BytesIO()
    for sheet, book, more in zip(
        (workbook.active, workbook.create_sheet("Herbst")), books, ([], ["Preis"]), strict=False
    ):
        sheet.append([*HEADER[1:], *more])
        sheet.append(book)
    workbook.save(saved)
    desk.decide(id := desk.add(saved.getvalue()), 0, ["Garten"])
    for sheet, labels in [("Herbst", None), ("Sheet", ["Garten"])]:
        desk.call("PUT", f"lists/{id}/columns", json={"columns": {}, "sheet": sheet})
        assert desk.labels(id) == [labels]


@pytest.mark.parametrize("id", ["7", ISBN, PLACEHOLDER])
def test_rows_that_share_an_id_are_compared_with_few_others(desk, monkeypatch, id):
    pairs = []
    monkeypatch.setattr("germeval.identity.likeness", lambda *pair: pairs.append(pair) or likeness(*pair))
    rows = [[id, f"Band {n}", "Text folgt"] for n in range(500)]
    desk.add(table(*rows))
    revised = desk.add(table(*([id, title, f"Ein Roman über {title}"] for _, title, _ in rows)))
    assert len(set(desk.open(revised)["keys"])) == len(rows)
    assert 0 < len(pairs) < 30 * len(rows)


@pytest.mark.parametrize("is_offline", [False, True])
def test_an_undo_leaves_a_colleagues_equal_verdict(desk, title, is_offline):
    desk.send(title, ["Garten"], editor="A")
    mine = desk.send(title, ["Garten"], editor="B", change="b1").json()
    undone = desk.send(
        title, None, editor="B", undoes="b1", change="b2", seen=0 if is_offline else mine["id"]
    )
    assert (undone.json()["editor"], desk.labels(1)) == ("A", [["Garten"]])
    assert desk.send(title, ["Kochen"], editor="B", after="b2").status_code == 409


@pytest.mark.parametrize("names", [{"editor": "B"}, {"browser": "b"}, {}])
@pytest.mark.parametrize("is_offline", [False, True])
def test_a_change_after_an_equal_verdict_is_a_conflict(desk, title, is_offline, names):
    theirs = desk.send(title, ["Garten"], **dict.fromkeys(names, "a")).json()
    mine = desk.send(title, ["Garten"], change="b1", **names).json()
    refused = desk.send(title, ["Kochen"], **names, **{"after": "b1"} if is_offline else {"seen": mine["id"]})
    assert (refused.status_code, refused.json()["standing"]["id"]) == (409, theirs["id"])
    assert desk.send(title, ["Kochen"], seen=theirs["id"], **names).json()["labels"] == ["Kochen"]


def test_two_tabs_that_send_the_same_changes_have_no_conflict(desk, title):
    changes = [(["Garten"], {"change": "1"}), (["Kochen"], {"change": "2", "after": "1"})]
    changes += [(None, {"change": "3", "after": "2", "undoes": "2"})]
    assert {desk.send(title, labels, **change).status_code for labels, change in changes * 2} == {200}
    assert desk.labels(1) == [["Garten"]]


def test_a_title_of_a_removed_list_still_takes_its_verdict(desk, title, books):
    desk.call("DELETE", "lists/1")
    assert desk.call("POST", "lists/1/news", json={}).json()["is_removed"]
    assert desk.send(title, ["Garten"]).status_code == 200
    assert desk.labels(desk.add(table([ISBN, *books[0]]))) == [["Garten"]]


def test_an_edit_is_taken_even_if_it_repeats_an_earlier_verdict_and_an_old_copy_is_not(desk, title):
    desk.decide(1, 0, ["Fantasy"])
    old = desk.sheet(1)
    desk.decide(1, 0, ["Science-Fiction"])
    assert desk.drop(old)["conflicts"] == 0 and desk.labels(1) == [["Science-Fiction"]]
    answer = desk.drop(typed(desk.sheet(1), 0, reviewed_labels="Fantasy"))
    assert (answer["replaced"], answer["conflicts"], desk.labels(1)) == (1, 0, [["Fantasy"]])
    desk.decide(1, 0, None)
    assert desk.drop(typed(desk.sheet(1), 0, reviewed_labels="Fantasy"))["conflicts"] == 0
    assert desk.labels(1) == [["Fantasy"]]


@pytest.mark.parametrize(("takes_incoming", "label"), [(True, "Kochen"), (False, "Garten")])
def test_an_edited_download_conflicts_with_a_newer_verdict(desk, title, books, takes_incoming, label):
    edited = typed(desk.sheet(1), 0, reviewed_labels="Kochen")
    desk.decide(1, 0, ["Garten"], editor="A")
    assert desk.drop(edited, name="mine.xlsx")["conflicts"] == 1
    (conflict,) = desk.open(1)["conflicts"]
    both = [(conflict[side]["editor"], conflict[side]["labels"]) for side in ("standing", "incoming")]
    assert (conflict["caption"], both) == (books[0][0], [("A", ["Garten"]), ("mine.xlsx", ["Kochen"])])
    desk.settle(conflict, takes_incoming)
    assert desk.drop(edited)["conflicts"] == 0
    assert (desk.labels(1), desk.open(1)["conflicts"]) == ([[label]], [])


def test_an_undo_on_the_page_reaches_the_checked_file(desk, title, cli, example_model, tmp_path):
    old, new, checked = (tmp_path / name for name in ("old.xlsx", "new.xlsx", "checked.csv"))
    desk.decide(1, 0, ["Garten"])
    old.write_bytes(desk.sheet(1))
    desk.decide(1, 0, None)
    new.write_bytes(desk.sheet(1))

    def is_checked(*arguments):
        return cli("review", example_model, *arguments).json["decided_by"] == "editor"

    assert is_checked(old, "--checked", checked) and not is_checked(old, "--corrections", new)
    assert not is_checked(new, "--checked", checked) and not is_checked(new, "--checked", checked)
    assert "Garten" not in checked.read_text("utf-8")


def test_a_stored_verdict_is_delivered_in_the_relabelled_taxonomy(desk, title, cli, example, tmp_path):
    desk.decide(1, 0, ["Science-Fiction", "Garten"], main="Science-Fiction")
    (changes := tmp_path / "changes.csv").write_text("old,new\nScience-Fiction,Fantasy\n")
    model = tmp_path / "example.germeval"
    assert cli("train", example.train, "--relabel", changes, "--recipe", "fast", "-o", model).status == 0
    with office(model, desk.folder, ReadOptions(relabel=changes)) as later:
        (row,) = rows_in(later.sheet(1))
        assert (set(later.labels(1)[0]), row["main_subject"]) == ({"Fantasy", "Garten"}, "Fantasy")
        assert "Science" not in row["reviewed_labels"] and not row["new_labels"]


def test_the_pages_json_carries_a_verdict_and_its_codes_are_not_taken_for_typed_ones(desk, title, jsonl):
    stamp = desk.decide(1, 0, ["Garten"], main="Garten", editor="A")["stamp"]
    record = {
        "id": ISBN,
        "labels": [["Ratgeber", "Garten"]],
        "main": "Ratgeber > Garten",
        "status": "checked",
    }
    record |= {"decided_by": "editor", "suggested_labels": [], "codes": {"thema": ["WM"]}}
    (row,) = read_documents(jsonl("checked.jsonl", [record | {"review_stamp": stamp}]))
    assert (row.verdict.editor, row.verdict.codes) == ("A", {})


def own_subjects(content, tmp_path):
    (path := tmp_path / "delivered").write_bytes(content)
    (document,) = read_documents(path, ReadOptions(scheme="own") if content[:1] == b"<" else ReadOptions())
    return {label[-1] for label in document.labels}, document.main and document.main[-1]


@pytest.fixture
def feed(books):
    marked = onix.subject(24, "Garten").replace("<Subject>", "<Subject><MainSubject/>")
    subjects = marked + onix.subject(24, "Kochen") + onix.subject(24, "Backen") + onix.subject(93, "WM")
    return onix.feed(onix.product(subjects, onix.described(escape(books[0][1])))).encode()


@pytest.mark.parametrize("shown", [{}, {"shown": ["Garten", "Kochen", "Backen"]}])
def test_a_feed_has_the_subjects_that_the_page_showed(desk, feed, tmp_path, shown):
    id = desk.add(feed)
    desk.decide(id, 0, ["Garten", "Kochen"], main="Kochen", **shown)
    answer = desk.call("GET", f"lists/{id}/file")
    assert own_subjects(answer.content, tmp_path) == ({"Garten", "Kochen"}, "Kochen")
    assert b">WM<" in answer.content


def test_only_what_she_was_shown_leaves_a_feed(desk, feed, tmp_path, books):
    desk.decide(id := desk.add(feed), 0, ["Fantasy"], main="Fantasy", shown=[])
    everything = {"Garten", "Kochen", "Backen", "Fantasy"}
    assert own_subjects(desk.download(id), tmp_path) == (everything, "Garten")
    desk.decide(id, 0, ["Fantasy"], shown=["Kochen"], change="removal")
    assert own_subjects(desk.download(id), tmp_path)[0] == everything - {"Kochen"}
    desk.decide(id, 0, None, undoes="removal")
    assert own_subjects(desk.download(id), tmp_path)[0] == everything


def test_a_client_that_names_nothing_as_shown_saw_the_verdict_that_stood(desk, feed, tmp_path):
    desk.decide(id := desk.add(feed), 0, ["Garten", "Fantasy"], shown=[])
    desk.decide(tagged := desk.add(desk.download(id)), 0, ["Garten"])
    assert own_subjects(desk.download(tagged), tmp_path)[0] == {"Garten", "Kochen", "Backen"}


def test_a_marc_record_loses_the_subject_that_she_took_out(desk, books, tmp_path):
    subjects = [f"650 _7 $a{name}$2local" for name in ("Garten", "Kochen")]
    source = marc.save(tmp_path, marc.book(f"520 __ $a{books[0][1]}", *subjects, "650 _7 $aRose$2gnd"))
    id = desk.add(source.read_bytes())
    assert desk.open(id)["documents"][0]["start_labels"] == ["Garten", "Kochen"]
    desk.decide(id, 0, ["Kochen"])
    source.write_bytes(desk.download(id))
    assert [line for line in marc.lines(source)[0] if line[:3] == "650"] == [
        subjects[1],
        "650 _7 $aRose$2gnd",
    ]


def test_the_page_its_download_and_review_agree_where_the_file_has_other_labels(
    desk, books, cli, example_model, tmp_path
):
    (source := tmp_path / "list.csv").write_bytes(
        table(*(["", *book, "Garten"] for book in books), header=[*HEADER, "Genre"])
    )
    id = desk.add(source.read_bytes(), precision=0.7)
    shown, rows = desk.open(id)["documents"], rows_in(desk.sheet(id))
    reviewed = map(json.loads, cli("review", example_model, source, "--precision", 0.7).out.splitlines())
    statuses = [document["status"] for document in shown]
    assert statuses == [row["status"] for row in rows] == [record["status"] for record in reviewed]
    assert set(statuses) == {"accepted", "review"}
    for document, row in zip(shown, rows, strict=True):
        delivered = row["reviewed_labels"].split(" | ") if row["status"] == "accepted" else ["Garten"]
        assert document["start_labels"] == delivered


def test_a_list_keeps_its_level_until_it_is_changed_on_purpose(desk, books):
    content = table(*(["", *book] for book in books))

    def accepted():
        return sum(row["status"] == "accepted" for row in rows_in(desk.sheet(1)))

    desk.add(content, precision=1)
    assert (desk.drop(content, precision=0.7)["precision"], accepted()) == (1, 0)
    desk.call("PUT", "lists/1/precision", json={"precision": 0.7})
    assert desk.call("GET", "lists").json()[0]["precision"] == 0.7 and accepted()


def test_codes_that_the_page_left_out_are_not_learned_from_its_download(desk, books, cli, example, tmp_path):
    id = desk.add(table(*(["", *book, 1121] for book in books[:5]), header=[*HEADER, "Warengruppe"]))
    id = desk.add(desk.download(id))
    desk.decide(id, 0, ["Garten"])
    (download := tmp_path / "download.csv").write_bytes(desk.download(id))
    done = cli("train", example.train, download, "--recipe", "fast", "-o", tmp_path / "m", "--json")
    assert done.json["training_documents"] == 261 and "1121" not in load_model(tmp_path / "m").taxonomy.labels


@pytest.mark.parametrize("is_copy", [False, True])
def test_the_german_workbook_shows_few_columns_and_reads_back(
    desk, books, cli, example_model, tmp_path, is_copy
):
    header, rows = [*HEADER, "Status"], [["", *book, "lieferbar"] for book in books[:3]]
    workbook, source = openpyxl.Workbook(), tmp_path / ("list.xlsx" if is_copy else "list.csv")
    for row in [header, *rows]:
        workbook.active.append(row)
    workbook.save(source) if is_copy else source.write_bytes(table(*rows, header=header))
    desk.decide(id := desk.add(source.read_bytes()), 0, ["Garten"])
    german = desk.sheet(id, language="de")
    sheet = openpyxl.load_workbook(io.BytesIO(german)).worksheets[0]
    visible = [cell.value for cell in sheet[1] if not sheet.column_dimensions[cell.column_letter].hidden]
    labels, *_, status = ours = [name for name in visible if name not in (*header, "id")]
    assert len(ours) == 6 and not any("_" in name for name in ours)
    assert [row[status] for row in rows_in(german)] == ["geprüft", "zu prüfen", "zu prüfen"]

    (edited := tmp_path / "edited.xlsx").write_bytes(typed(german, 1, **{labels: "Kochen"}))
    (as_text := tmp_path / "edited.csv").write_bytes(
        table(*(row.values() for row in rows_in(edited.read_bytes())), header=list(rows_in(german)[0]))
    )
    for file in (edited, as_text):
        done = cli("review", example_model, source, "--corrections", file, "--precision", 1)
        records = list(map(json.loads, done.out.splitlines()))
        assert [r["main"] for r in records if r["decided_by"] == "editor"] == ["Garten", "Kochen"]
    again = desk.add(edited.read_bytes())
    assert desk.labels(id) == desk.labels(again) == [["Garten"], ["Kochen"], None]
    english = rows_in(desk.sheet(again, language="en"))
    assert [row["reviewed_labels"] for row in english[:2]] == ["Garten", "Kochen"] and labels not in english[
        0
    ]


def test_learning_that_a_restart_cut_off_is_reported(example, example_model, books, tmp_path, monkeypatch):
    monkeypatch.setattr(Retraining, "run_apart", Retraining.run)
    LearnedModels(Workspace(tmp_path, "example"), "").note_run(True)
    with office(example_model, tmp_path, catalogue=[example.train]) as desk:
        assert desk.call("GET", "learning").json()["cut_off"]
        desk.decide(desk.add(table([ISBN, *books[0]])), 0, ["Garten"])
        assert desk.learn()["checked"] == 1 and desk.call("GET", "learning").json()["cut_off"] is None


def test_confirmed_suggestions_do_not_make_the_new_model_look_worse(
    example, example_model, books, tmp_path, monkeypatch
):
    monkeypatch.setattr(Retraining, "run_apart", Retraining.run)
    with office(example_model, tmp_path, catalogue=[example.train]) as desk:
        shown = desk.open(desk.add(table(*(["", *book] for book in books))))
        for key, document in zip(shown["keys"], shown["documents"], strict=True):
            desk.send(key, document["start_labels"])
        result = desk.learn()
    assert (result["other_f1"], result["verdict"]) == (1, "undecided") and result["f1"] < 1


def test_a_full_temporary_folder_gives_status_503(desk, title, books, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fail)
        answers = [desk.client.post("lists", content=table(["", *books[1]]))]
    monkeypatch.setattr("os.fsync", fail)
    answers.append(desk.client.get("lists/1/file"))
    assert all(each.status_code == 503 and "temporary folder" in each.text for each in answers)


def test_a_list_past_the_limit_is_closed_before_it_is_deleted(desk, books, monkeypatch):
    left_open = []
    monkeypatch.setattr("germeval.service.uploads.MAX_DOCUMENTS", 1)
    cleanup = TemporaryDirectory.cleanup

    def noting(folder):
        left_open.append([file for file in psutil.Process().open_files() if folder.name in file.path])
        cleanup(folder)

    monkeypatch.setattr(TemporaryDirectory, "cleanup", noting)
    answer = desk.client.post("lists", content=table(*(["", *book] for book in books)))
    assert (answer.status_code, left_open) == (413, [[]])
