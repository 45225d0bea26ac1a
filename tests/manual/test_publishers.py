"""The two guides for publishers, followed from start to finish on the example's books."""

import re
from dataclasses import replace
from pathlib import Path

from germeval import load_model, read_documents
from tests.formats.books import save_onix, save_workbook
from tests.manual.files import (
    THEMA,
    assert_is_valid,
    rows,
    save_thema,
    subjects,
    thema_codes,
    with_genre_paths,
    with_thema,
    without_labels,
)
from tests.reviewing.editing import edit, save_as


def test_a_publisher_gets_from_her_genres_to_a_feed_with_the_trades_codes(follow, example, shared_data):
    coded = list(with_thema(example.train, 0))
    *new, last = with_thema(example.test, 1000)
    # A title without text is never accepted, so the queue has a row however good the model is.
    new.append(replace(last, fields={key: last.fields[key] for key in ("isbn", "published")}))
    save_thema(shared_data)
    save_workbook("backlist.xlsx", with_genre_paths(coded, example), "Genres")
    save_workbook("coded.xlsx", coded, "Thema")
    save_onix(Path("spring.xml"), without_labels(new))

    def correct_the_crosswalk():
        corrected = [
            row | {"thema": "; ".join(THEMA[row["label"]]), "thema qualifiers": None, "wgs": "1110"}
            for row in rows("crosswalk.xlsx")
        ]
        save_as(Path("crosswalk.xlsx"), corrected)

    def correct_the_queue():
        typed = {"reviewed_labels": "Krimi & Thriller > Cosy Crime | Garten", "main_subject": "Garten"}
        edit(Path("feed-queue.xlsx"), typed)

    def copy_the_existing_genres():
        existing = [row["path"] for row in rows("crosswalk.xlsx")]
        Path("finer.txt").write_text("\n".join([*existing, Path("finer.txt").read_text("utf-8")]), "utf-8")

    printed = follow(
        "docs/publishers.md",
        {
            "--crosswalk": correct_the_crosswalk,
            "--corrections feed-queue.xlsx": correct_the_queue,
            "train broad.xlsx codes.xlsx": lambda: edit(Path("codes.xlsx"), {"reviewed_labels": "FFP"}),
            "finer.txt": copy_the_existing_genres,
            "train backlist.xlsx sorting.xlsx": lambda: edit(
                Path("sorting.xlsx"), {"reviewed_labels": "Gemüse & Beete"}
            ),
        },
    )
    assert printed["check"].endswith("Nothing here stops training.\n")
    assert "Accepted at 0.8" in printed["info"]

    edited, *untouched = (row["id"] for row in rows("feed-queue.xlsx"))
    feed = subjects("feed.xml")
    assert {s for s in feed[edited] if s[0] != "24"} == {
        ("93", "FF", True),  # In Thema, the main subject of fiction is under F.
        ("93", "WM", False),
        ("26", "1110", True),
    }
    accepted = feed.keys() - {edited, *untouched}
    assert accepted and not any(feed[id] for id in untouched)
    assert {row["id"] for row in rows("feed-queue-2.xlsx")} == set(untouched)
    for id in accepted:
        assert sorted(scheme for scheme, _, is_main in feed[id] if is_main) == ["24", "26", "93"]
    broad = thema_codes("feed.xml")
    right = [book.labels[0][0] in broad[book.id] for book in new if book.id in accepted]
    assert sum(right) > 0.6 * len(right)

    assert [book.id for book in read_documents("checked.xlsx")] == [edited]
    assert Path("genres.backup-1.germeval").exists()
    genres = load_model("genres.germeval").taxonomy.names
    assert "Cosy Crime" in genres and "Backen" not in genres

    for row in rows("broad.xlsx"):
        own = [path.split(" > ")[-1] for path in row["Genres"].split("\n")]
        assert set(row["predicted_labels"].split(" | ")) == set(own)
    narrower = {id: set(codes) - set(broad[id]) for id, codes in thema_codes("detailed.xml").items()}
    assert any(narrower[id] for id in accepted)
    for id in accepted:
        assert all(code.startswith(tuple(broad[id])) for code in narrower[id])
    assert_is_valid("detailed.xml", shared_data)

    gardens = [row for row in rows("sorted.xlsx") if "Garten" in row["Genres"]]
    assert gardens and all(re.search("Balkon|Gemüse", row["reviewed_labels"]) for row in gardens)
    assert {row["status"] for row in gardens if row["decided_by"] != "editor"} == {"review"}
    assert {row["status"] for row in rows("sorted.xlsx") if row["Genres"].endswith("Fantasy")} == {"accepted"}

    direct, queued = thema_codes("coded.xml"), {row["id"] for row in rows("coded-queue.xlsx")}
    right = [book.labels[0][0] in direct[book.id] for book in new if book.id not in queued]
    assert sum(right) > 0.6 * len(right)


def test_a_publisher_without_labels_gets_from_thema_to_a_feed(follow, example, shared_data):
    titles, new = list(with_thema(example.train, 0)), list(with_thema(example.test, 1000))
    codes = {book.id: " | ".join(code for (code,) in book.labels) for book in [*titles, *new]}
    save_thema(shared_data)
    save_workbook("titles.xlsx", without_labels(titles), "Genres")
    save_onix(Path("spring.xml"), without_labels(new))

    def label(sheet, n):
        ids = [str(row.get("id") or row["EAN"]) for row in rows(sheet)[:n]]
        edit(Path(sheet), *({"reviewed_labels": codes[id], "status": "ok"} for id in ids))

    follow(
        "docs/starting.md",
        {
            "train round-1.xlsx": lambda: label("round-1.xlsx", 100),
            "--corrections": lambda: label("feed-queue.xlsx", 10),
        },
    )
    model = load_model("thema.germeval")
    assert (model.provenance.n_documents, model.provenance.n_unlabelled) == (100, 160)
    right = [book.labels[0][0] in found.labels for book, found in zip(new, model.predict(new), strict=True)]
    assert sum(right) > 0.5 * len(new)
    assert sum(map(bool, thema_codes("feed.xml").values())) >= 10
    assert_is_valid("feed.xml", shared_data)
