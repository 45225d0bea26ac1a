"""A workspace of schema 1, as the release that wrote it left it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.service.office import office, rows_in, table, typed

STORED = Path(__file__).parents[1] / "stored"
SECOND_LAYOUT = Path(__file__).parents[1] / "reviewing" / "second_layout"
SPRING, FIRST, SECOND, AUTUMN = 1, 2, 3, 5
COSY = "Belletristik > Krimi & Thriller > Cosy Crime"
FIRST_TITLE = 2945802436733060


@pytest.fixture
def start(tmp_path):
    shutil.copy(SECOND_LAYOUT / "workspace.sqlite", tmp_path)
    (tmp_path / "models").mkdir()
    # The learned model is as large as the given one, which stands in for it.
    shutil.copy(STORED / "2-default.model", tmp_path / "models" / "books-2027-01-02-d2c094.germeval")
    model = Path(shutil.copy(STORED / "2-default.model", tmp_path / "books.germeval"))
    return lambda: office(model, tmp_path)


def earlier(desk, id):
    return [document["earlier"] and document["earlier"]["labels"] for document in desk.open(id)["documents"]]


def test_every_verdict_is_there_and_merged_books_are_separated_and_queued(start, new_books):
    for _ in range(2):
        with start() as desk:
            learning = desk.call("GET", "learning").json()
            assert (learning["checked"], [model["in_use"] for model in learning["models"]]) == (5, [True])
            spring = desk.open(SPRING)
            assert (len(set(spring["keys"])), spring["settings"]["precision"]) == (8, 0.8)
            assert desk.labels(SPRING) == [["Garten", "Kochen"], [COSY], *[None] * 4, ["Geschichte"], None]
            assert [(v["editor"], v["main"]) for v in spring["verdicts"][:2]] == [
                ("B", "Kochen"),
                ("A", None),
            ]
            assert earlier(desk, SPRING) == [*[None] * 3, *[["Biografie"]] * 3, None, None]
            assert {row["status"] for row in rows_in(desk.sheet(SPRING))[3:6]} == {"review"}
            assert [desk.labels(id) for id in (FIRST, SECOND)] == [[None, ["Gesundheit"]], [None, None]]
            assert earlier(desk, FIRST) == earlier(desk, SECOND) == [["Liebesroman"], None]
            # The placeholder's verdict was given in a list that has been removed.
            assert (desk.labels(AUTUMN), earlier(desk, AUTUMN)[0]) == (
                [None, ["Garten", "Kochen"]],
                ["Jugendroman"],
            )
            again = desk.add(table(["9783446274266", new_books[10]["title"], new_books[10]["body"]]))
            assert desk.labels(again) == [["Bilderbuch"]]


def test_a_book_that_got_its_blurb_and_then_its_title_keeps_its_verdict(example_model, new_books, tmp_path):
    blurb = new_books[0]["body"]
    with office(example_model, tmp_path) as desk:
        for texts in [("Watt", "Text folgt"), ("Watt", blurb), ("Ebbe", blurb)]:
            desk.decide(desk.add(table(["9780306406157", *texts])), 0, ["Garten"])
    with closing(sqlite3.connect(tmp_path / "workspace.sqlite")) as database, database:
        database.execute("DELETE FROM forms")  # As the migration of schema 1 leaves it.
    with office(example_model, tmp_path) as desk:
        assert [desk.labels(id) for id in (1, 2, 3)] == [[["Garten"]]] * 3


def test_waiting_changes_and_downloads_from_before_still_count(start):
    download = (SECOND_LAYOUT / "download.xlsx").read_bytes()
    with start() as desk:
        assert desk.send(FIRST_TITLE, ["Backen"], seen=1, shown=[]).status_code == 409
        assert desk.send(FIRST_TITLE, ["Backen"], seen=2, shown=[]).status_code == 200
        assert desk.drop(typed(download, 7, reviewed_labels="Fantasy"))["conflicts"] == 1
        labels = desk.labels(SPRING)
        assert (labels[0], labels[1], labels[7]) == (["Backen"], [COSY], ["Fantasy"])
