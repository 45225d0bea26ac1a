"""Steps with `review`, its queues and its checked file that must not lose or change a verdict."""

import json
import shutil
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

from germeval import load_model, read_documents
from germeval.formats import holds_review
from germeval.formats.tables.translation import GERMAN_MARK
from germeval.reviewing.checked import CheckedFile
from germeval.reviewing.sheet import write_review_sheet
from tests.formats.onix.feeds import described, feed, product, save, subject
from tests.reviewing.editing import edit, rows_of, save_as
from tests.reviewing.test_verdicts import CROSSWALK, each_format, subjects

ISBN = "9783161484100"
SECOND_LAYOUT = Path(__file__).parent / "second_layout"
table_or_records = pytest.mark.parametrize("suffix", [".xlsx", ".jsonl"])


@pytest.fixture(autouse=True)
def in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def books(example):
    return [{key: book[key] for key in ("id", "title", "body")} for book in rows_of(example.test)[:4]]


@pytest.fixture
def review(cli, example_model, books, jsonl):
    """Everything is queued. `checked` holds the main subject of each title that an editor decided."""
    new = jsonl("new.jsonl", books)

    def run(*flags, source=new, model=example_model, status=0):
        done = cli("review", model, source, "--precision", 1, *flags)
        assert done.status == status, done.err
        return done

    return run


def mains(done):
    return [
        r.get("main") if r["decided_by"] == "editor" else None for r in map(json.loads, done.out.splitlines())
    ]


def type_in(path, *labels):
    edit(Path(path), *({"reviewed_labels": label} if label else {} for label in labels))


def n_learned(cli, example, *files):
    done = cli("train", example.train, *files, "--recipe", "fast", "-o", "new.germeval", "--json")
    return done.json["training_documents"] - 260


@pytest.mark.parametrize("isbn", ["978-3-442-XXXXX-X", "9999999999999", ISBN])
def test_books_with_one_isbn_are_checked_and_learned_separately(review, cli, example, books, jsonl, isbn):
    source = jsonl("shared.jsonl", [book | {"id": "", "isbn": isbn} for book in books])
    first = review("-o", "queue.xlsx", source=source)
    assert ("line 2: 3 rows have the ISBN of another" in first.err) == (isbn == ISBN)
    type_in("queue.xlsx", "Garten", None, "Kochen")
    done = review("--corrections", "queue.xlsx", "--checked", "checked.csv", source=source)
    assert mains(done) == ["Garten", None, "Kochen", None]
    assert n_learned(cli, example, "checked.csv") == 2
    found = cli("check", "checked.csv", "--json").json
    assert (found["usable"], found["blockers"]) == (2, [])


def test_a_plain_table_works_by_id_unless_books_share_it(review, books, jsonl):
    source = jsonl("ids.jsonl", [book | {"id": id} for book, id in zip(books, "1223", strict=True)])
    Path("plain.csv").write_text("id,labels\n1,Garten\n2,Kochen\n")
    done = review("--corrections", "plain.csv", source=source)
    assert (
        mains(done) == ["Garten", None, None, None]
        and "2 titles are queued again, because an earlier" in done.err
    )


def test_a_plain_table_without_ids_is_not_matched_by_position(review, books, jsonl):
    source = jsonl("numbered.jsonl", [book | {"id": ""} for book in books])
    Path("plain.csv").write_text("Nummer,labels\n3,Garten\n")
    assert "neither an id nor a text" in review("--corrections", "plain.csv", source=source, status=2).err


def test_books_that_share_an_isbn_and_the_blurb_of_their_series_are_two_titles(review, books, jsonl):
    source = jsonl("series.jsonl", [book | {"id": ISBN, "body": books[0]["body"]} for book in books[:2]])
    review("-o", "queue.csv", source=source)
    type_in("queue.csv", "Garten")
    assert mains(review("--corrections", "queue.csv", source=source)) == ["Garten", None]


@pytest.fixture
def worked_on(review):
    """The rows of a queue with a correction, an approval and a typed main subject."""
    review("-o", queue := Path("queue.csv"))
    edit(queue, {"reviewed_labels": "Garten"}, {"status": "ok"}, {"main_subject": "Kochen"})
    return rows_of(queue)


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
@pytest.mark.parametrize("respelled", [str.upper, lambda name: name.replace("_", " ").title()])
def test_headings_in_another_spelling_keep_their_verdicts(review, worked_on, suffix, respelled):
    save_as(sheet := Path(f"sheet{suffix}"), [{respelled(k): v for k, v in r.items()} for r in worked_on])
    expected = ["Garten", worked_on[1]["main_subject"], "Kochen", None]
    assert mains(review("--corrections", sheet)) == mains(review(source=sheet)) == expected


@pytest.mark.parametrize("heading", [GERMAN_MARK, GERMAN_MARK.upper(), "Reviewed Labels"])
def test_a_workbook_is_known_as_a_review_in_either_language_and_any_case(heading):
    save_as(sheet := Path("sheet.xlsx"), [{"id": "1", heading: "Garten", "decided_by": "editor"}])
    assert holds_review(sheet)


@pytest.mark.parametrize(
    "column", ["reviewed_labels", "predicted_ids", "main_subject", "status", "review_stamp"]
)
def test_she_is_told_what_a_renamed_column_costs(review, worked_on, column):
    save_as(Path("sheet.csv"), [{"Meine" if k == column else k: v for k, v in r.items()} for r in worked_on])
    done = review("--corrections", "sheet.csv", status=2 if column == "reviewed_labels" else 0)
    assert f"has no column {column}, so" in done.err
    assert "has no column" not in review("--corrections", "queue.csv").err


def test_untouched_rows_stay_unchecked_when_she_keeps_only_the_columns_that_she_uses(review, worked_on):
    save_as(Path("sheet.csv"), [{k: r[k] for k in ("id", "reviewed_labels", "status")} for r in worked_on])
    done = review("--corrections", "sheet.csv")
    assert mains(done)[1:] == [worked_on[1]["main_subject"], None, None] and "predicted_ids" in done.err


def test_two_checked_files_that_are_pasted_together_show_their_conflict(review, cli, example):
    rows = []
    for name, label in [("a", "Garten"), ("b", "Kochen")]:
        review("-o", f"{name}.csv")
        type_in(f"{name}.csv", label)
        review("--corrections", f"{name}.csv", "--checked", checked := Path(f"checked-{name}.csv"))
        assert mains(review("--checked", checked))[0] == label
        rows += rows_of(checked)
    save_as(both := Path("both.csv"), rows)
    for done in (review("--corrections", both, status=2), cli("train", example.train, both, "-o", "model")):
        assert "line 2 has Garten" in done.err and "line 3 has Kochen" in done.err


def test_conflicting_evidence_queues_the_title_and_shows_the_earlier_verdict(review, books, jsonl):
    old = jsonl("old.jsonl", [books[0] | {"id": ISBN, "labels": "Garten"}])
    for changed, main in [({"title": "Neu"}, "Garten"), ({"body": "Neu"}, "Garten"), (books[1], None)]:
        done = review("--corrections", old, source=jsonl("now.jsonl", [books[0] | changed | {"id": ISBN}]))
        assert mains(done) == [main]
    assert done.json["earlier_verdict"].startswith("Garten (old.jsonl") and books[0]["title"] in done.out


@table_or_records
def test_a_later_sheet_outranks_the_queue_that_it_came_from(review, suffix):
    queue, later = f"queue{suffix}", f"later{suffix}"
    review("-o", queue)
    type_in(queue, "Garten")
    review("--corrections", queue, "-o", later)
    type_in(later, "Kochen")
    assert mains(review("--corrections", queue, source=later))[0] == "Kochen"
    assert mains(review("--corrections", later, "--corrections", queue))[0] == "Kochen"
    assert len(json.loads(review("--corrections", later).out.splitlines()[0])["top_labels"]) == 1


@table_or_records
def test_a_correction_in_the_checked_file_outlasts_the_delivery_step(review, suffix):
    checked = Path(f"checked{suffix}")
    deliver = "--corrections", "queue.csv", "--checked", checked
    review("-o", "queue.csv")
    for label in ("Garten", "Backen", "Garten"):  # She changes her mind in the queue.
        type_in("queue.csv", label)
        assert mains(review(*deliver))[0] == label
    type_in(checked, "Kochen")
    for _ in range(2):
        assert mains(review(*deliver))[0] == "Kochen"
        assert [row.labels[-1] for row in read_documents(checked)] == [("Kochen",)]
    type_in("queue.csv", "Fantasy")
    assert f"{checked}, " in review(*deliver, status=2).err


def test_a_row_that_was_checked_in_a_later_queue_is_not_reported_as_untouched(review):
    review("-o", "first.csv")
    shutil.copy("first.csv", "second.csv")
    type_in("first.csv", "Garten")
    assert "3 rows are untouched" in review("--corrections", "first.csv").err
    type_in("second.csv", None, "Garten", "Garten", "Garten")
    done = review("--corrections", "first.csv", "--corrections", "second.csv")
    assert mains(done) == ["Garten"] * 4 and "untouched" not in done.err


def test_an_untouched_sheet_undoes_nothing_in_the_checked_file(review):
    review("-o", "untouched.csv")
    type_in(shutil.copy("untouched.csv", "edited.csv"), "Garten")
    review("--corrections", "edited.csv", "--checked", "checked.csv")
    done = review("--corrections", "untouched.csv", "--all-checked", "--checked", "checked.csv")
    assert mains(done)[0] == "Garten" and "row that was ignored" in done.err
    type_in("edited.csv", "Garten", "Kochen")
    assert mains(review("--corrections", "edited.csv", "--checked", "checked.csv"))[:2] == [
        "Garten",
        "Kochen",
    ]


def test_two_copies_that_disagree_stop_the_command_which_names_the_rows(review, cli, example, books):
    review("-o", "a.csv")
    type_in(shutil.copy("a.csv", "b.csv"), "Garten", "Kochen")
    type_in("a.csv", "Garten", "Backen")
    both = review("--corrections", "a.csv", "--corrections", "b.csv", "-o", "out.csv", status=2)
    for done in (both, cli("train", example.train, "a.csv", "b.csv", "-o", "model")):
        assert done.status == 2 and books[1]["title"] in done.err and books[0]["title"] not in done.err
        assert "a.csv, line 3 has Backen" in done.err and "b.csv, line 3 has Kochen" in done.err
    assert not Path("out.csv").exists()


def test_one_of_two_editors_who_agreed_cannot_change_the_checked_file_alone(review):
    review("-o", "a.csv")
    type_in(shutil.copy("a.csv", "b.csv"), "Ratgeber > Garten")
    type_in("a.csv", "Garten")
    review("--corrections", "a.csv", "--corrections", "b.csv", "--checked", "checked.csv")
    type_in("b.csv", "Kochen")
    assert "has Garten" in review("--corrections", "b.csv", "--checked", "checked.csv", status=2).err


def test_of_two_reviews_that_add_to_one_checked_file_at_once_one_is_refused(review, monkeypatch):
    review("-o", "a.csv")
    type_in(shutil.copy("a.csv", "b.csv"), None, "Kochen")
    type_in("a.csv", "Garten")
    review("--corrections", "b.csv", "--checked", "theirs.csv")
    write = CheckedFile.write
    with monkeypatch.context() as patch:
        patch.setattr(CheckedFile, "write", lambda *a: (shutil.copy("theirs.csv", "checked.csv"), write(*a)))
        assert "again" in review("--corrections", "a.csv", "--checked", "checked.csv", status=2).err
    Path("checked.csv.lock").touch()
    assert "another review" in review("--corrections", "a.csv", "--checked", "checked.csv", status=2).err
    Path("checked.csv.lock").unlink()
    review("--corrections", "a.csv", "--checked", "checked.csv")
    assert [row["reviewed_labels"] for row in rows_of(Path("checked.csv"))] == ["Kochen", "Garten"]


@table_or_records
@pytest.mark.parametrize("has_ids", [False, True])
def test_any_label_name_survives_every_round_trip(review, cli, jsonl, suffix, has_ids):
    names = ["Krieg; Frieden", "Lyrik [alt]", "Haus | Hof", '"Zitat", 1', "=Formel"]
    ids = [f"L{n}" for n in range(5)] if has_ids else names
    records = [
        {"title": f"Wort{at} " * 3 + str(n), "labels": [id]} for n in range(8) for at, id in enumerate(ids)
    ]
    Path("tree.tsv").write_text(
        "id\tname\tparent\n"
        + "".join(
            f"L{n}\t{quoted}\t\n"
            for n, quoted in enumerate('"' + name.replace('"', '""') + '"' for name in names)
        )
    )
    tree = ("--hierarchy", "tree.tsv") if has_ids else ()
    assert cli("train", jsonl("odd.jsonl", records), *tree, "--recipe", "fast", "-o", "odd").status == 0
    source, queue, checked = (
        jsonl("five.jsonl", [{"title": r["title"]} for r in records[:5]]),
        f"q{suffix}",
        f"c{suffix}",
    )
    review("-o", queue, source=source, model="odd")
    assert not any(row.is_checked for row in read_documents(queue))
    edit(Path(queue), *[{"status": "ok"}] * 5)
    review("--corrections", queue, "--checked", checked, source=source, model="odd")
    assert mains(review("--corrections", checked, source=source, model="odd")) == ids
    assert [(row.labels, row.main) for row in read_documents(checked)] == [(((id,),), (id,)) for id in ids]


@pytest.fixture
def coded(review, books, tmp_path):
    """Reviews a feed of one record, which has the model's suggestion and another genre."""
    Path("crosswalk.csv").write_text(CROSSWALK.replace("\n", ",1110\n").replace("thema,1110", "thema,wgs"))
    suggested = json.loads(review().out.splitlines()[0])["main"]
    own = subject(24, escape(suggested)) + subject(24, "Backen")
    source = save(tmp_path, feed(product(own, described(escape(f"{books[0]['title']} {books[0]['body']}")))))
    flags = "--scheme", "own", "--crosswalk", "crosswalk.csv", "-o", "out.xml"

    def run(*more):
        done = review(*flags, *more, source=source)
        return {code for found in subjects("out.xml", "r1") for _, code in found}, done.err

    run.suggested = suggested
    return run


def test_a_subject_leaves_a_feed_only_if_she_took_it_out_of_its_cell(coded):
    coded("--queue", queue := Path("queue.csv"))
    own = {coded.suggested, "Backen"}
    assert own <= coded("--corrections", queue, "--all-checked")[0]
    edit(queue, {"status": "ok"})
    assert own <= coded("--corrections", queue)[0]
    edit(queue, {"reviewed_labels": "Garten"})
    for more in (("--corrections", queue, "--checked", "checked.xlsx"), ("--corrections", "checked.xlsx")):
        delivered, said = coded(*more)
        assert own & delivered == {"Backen"} and "Garten" in delivered and coded.suggested in said
    edit(queue, {"review_stamp": ""})  # As a queue from an earlier release has none.
    assert own <= coded("--corrections", queue)[0]


@pytest.mark.parametrize("suffix", [".xlsx", ".csv", ".jsonl"])
def test_typed_trade_codes_are_delivered_and_kept(coded, suffix):
    coded("--queue", queue := Path(f"queue{suffix}"))
    in_table = {"predicted_thema": "FFP; 1DFG", "predicted_wgs": 1121}
    edit(queue, {"codes": {"thema": ["FFP", "1DFG"], "wgs": ["1121"]}} if suffix == ".jsonl" else in_table)
    checked = f"checked{suffix}"
    for more in (("--corrections", queue, "--checked", checked), ("--corrections", checked)):
        assert coded(*more)[0] - {coded.suggested, "Backen"} == {"FFP", "1DFG", "1121"}
    assert [row.verdict.codes for row in read_documents(checked)] == [
        {"thema": ("FFP", "1DFG"), "wgs": ("1121",)}
    ]


def test_codes_that_she_typed_and_then_restored_are_no_longer_delivered(coded):
    coded("--queue", queue := Path("queue.csv"))
    (written,) = edit(queue, {"status": "ok", "predicted_thema": "FFP"})
    assert "FFP" in coded("--corrections", queue, "--checked", "checked.csv")[0]
    edit(queue, {"predicted_thema": written["predicted_thema"]})
    assert "FFP" not in coded("--corrections", queue, "--checked", "checked.csv")[0]


def test_only_a_change_of_hers_displaces_the_main_subject_of_a_record(coded):
    marked = subject(93, "WM").replace("<Subject>", "<Subject><MainSubject/>")
    Path("feed.xml").write_text(Path("feed.xml").read_text().replace("<Subject>", marked + "<Subject>", 1))
    coded("--queue", queue := Path("queue.csv"))
    for change, main in [({}, "WM"), ({"status": "ok"}, "WM"), ({"reviewed_labels": "Fantasy"}, "FB")]:
        edit(queue, change)
        coded("--corrections", queue, "--all-checked")
        assert ("93", main) in subjects("out.xml", "r1")[0]


@pytest.mark.parametrize(("main", "is_overruled"), [("Garten", True), ("Politthriller", False)])
def test_she_is_told_where_themas_rules_overrule_her_main_subject(coded, main, is_overruled):
    coded("--queue", queue := Path("queue.csv"))
    edit(queue, {"reviewed_labels": "Garten | Politthriller", "main_subject": main})
    assert (
        "a different main subject from the one that the editor chose" in coded("--corrections", queue)[1]
    ) == is_overruled
    assert ("93", "FF") in subjects("out.xml", "r1")[0]


def test_a_text_that_no_cell_can_hold_does_not_stop_the_queue(review, books, tmp_path):
    texts = [books[0]["body"], books[1]["body"] * 200]
    source = save(tmp_path, feed(*(product("", described(escape(t)), f"r{n}") for n, t in enumerate(texts))))
    flags = "--scheme", "own", "-o", "out.xml"
    assert "record 2: the workbook shows only" in review(*flags, source=source).err
    type_in("out-queue.xlsx", "Garten", "Garten")
    assert review(*flags, "--corrections", "out-queue.xlsx", "--json", source=source).json["checked"] == 2


@each_format
def test_a_blurb_with_a_nul_comes_back(review, books, jsonl, suffix):
    source = jsonl("nul.jsonl", [{"body": books[0]["body"].replace(" ", "\0", 1)}])
    review("-o", queue := Path(f"queue{suffix}"), source=source)
    assert mains(review("--corrections", queue, "--all-checked", source=source))[0]


@table_or_records
def test_a_sheet_of_chosen_documents_keeps_its_notes_through_the_checked_file(review, example_model, suffix):
    model = load_model(example_model)
    chosen = list(model.label(read_documents("new.jsonl")))[1:3]
    for _, prediction in chosen:
        prediction.notes = {"audit": "yes"}
    write_review_sheet(sheet := Path(f"sheet{suffix}"), chosen, model.taxonomy)
    assert [(row["audit"], row["status"]) for row in rows_of(sheet)] == [("yes", "review")] * 2
    type_in(sheet, "Garten")
    review("--corrections", sheet, "--checked", "checked.csv")
    (row,) = read_documents("checked.csv")
    assert (row.verdict.notes, row.verdict.suggested[-1][-1]) == ({"audit": "yes"}, chosen[0][1].main)


@pytest.mark.parametrize("suffix", [".xlsx", ".csv", ".jsonl"])
def test_queues_and_checked_files_of_the_second_layout_open_whole(review, cli, example, suffix):
    queue, checked = (
        Path(shutil.copy(SECOND_LAYOUT / f"{name}{suffix}", ".")) for name in ("queue", "checked")
    )
    approved = rows_of(queue)[1]["suggested_main"]
    assert mains(review("--corrections", queue)) == [None] * 4
    assert mains(review("--corrections", checked)) == ["Politthriller", approved, "Cosy Crime", None]
    type_in(queue, None, None, None, "Kochen")
    done = review("--corrections", queue, "--checked", checked)
    assert (
        mains(done)
        == mains(review("--corrections", checked))
        == ["Politthriller", approved, "Cosy Crime", "Kochen"]
    )
    assert n_learned(cli, example, checked) == 4 and not any(
        row.verdict.shown for row in read_documents(checked)
    )
