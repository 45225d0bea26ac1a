"""`serve --refine`: a list's own labels stand, and the editor chooses below them."""

import re

import pytest
from playwright.sync_api import expect

from germeval import load_model, read_documents
from germeval.decision import Decision
from tests.service.editing import CRIME, chosen, download, open_file
from tests.service.office import office, table

BROAD, NARROW = "Krimi & Thriller", ["Politthriller", "Psychothriller", "Regionalkrimi"]


@pytest.fixture
def backlist(example, tmp_path):
    """Nothing in it is filed below the broad label."""
    books = list(read_documents(example.train))
    labels = [{BROAD if path[-1] in NARROW else path[-1] for path in book.labels} for book in books]
    rows = (
        [b.fields["title"], b.fields["body"], "|".join(sorted(own))]
        for b, own in zip(books, labels, strict=True)
    )
    (path := tmp_path / "backlist.csv").write_bytes(
        table(*rows, header=["Titel", "Klappentext", "Kategorie"])
    )
    return path


def test_learning_settles_the_checked_titles_and_leaves_the_others_open(
    cli, example, backlist, tmp_path, quick_learning
):
    model = tmp_path / "split.germeval"
    assert cli("train", backlist, "--hierarchy", example.hierarchy, "--refine", "-o", model).status == 0
    with office(model, tmp_path, decision=Decision(refine=True), catalogue=[backlist]) as desk:
        shown = desk.open(id := desk.add(backlist.read_bytes()))
        documents = dict(zip(shown["keys"], shown["documents"], strict=True))
        broad = {key: document for key, document in documents.items() if document["own_labels"] == [BROAD]}
        assert len(broad) > 10
        for document in broad.values():
            assert (sorted(document["candidates"]), document["status"]) == (NARROW, "review")
            assert document["start_labels"] and set(document["start_labels"]) <= set(NARROW)
        picks = desk.call("GET", f"lists/{id}/picks").json()
        assert all(documents[key]["candidates"] for key in picks)
        for key in (checked := [key for key in picks if key in broad][:5]):
            desk.send(key, ["Regionalkrimi"])
        assert desk.learn()["titles"] == 260
        assert set(desk.call("GET", f"lists/{id}/picks").json()) == set(picks) - set(checked)
    learned = load_model(next((tmp_path / "models").glob("*.germeval")))
    assert learned.provenance.label_counts[learned.taxonomy.index["Regionalkrimi"]] == 5
    assert len(learned.stacker.conditioner.open_fingerprints) == len(picks) - 5


def test_the_page_offers_the_candidates_first(page, serving, example_model, jsonl, tmp_path):
    with serving(example_model, "--refine") as service:
        open_file(page, service, jsonl("list.jsonl", [{"body": CRIME, "labels": [BROAD]}]))
        expect(page.locator("#book-state")).to_contain_text("which of the narrower labels")
        assert chosen(page) == ["Regionalkrimi"]
        numbered = page.locator(".row", has=page.locator("kbd", has_text=re.compile(r"\d")))
        assert sorted(name.strip() for name in numbered.locator(".name").all_inner_texts()) == NARROW
        (record,) = download(page, "all", tmp_path)[1]
        assert (record["labels"], record["decided_by"]) == ([["Belletristik", BROAD]], "file")
        page.fill("#search", "polit")
        expect(page.locator("#matches li").first).to_contain_text("Politthriller")
