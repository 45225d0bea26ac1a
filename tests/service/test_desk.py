"""One editor's day at the desk, with the slips and the files that come with it."""

import csv
import json
import re

import openpyxl
import pytest
from playwright.sync_api import expect

from germeval import read_documents
from germeval.service.app import PAGE
from tests.service.editing import (
    CRIME,
    add_label,
    choose_file,
    chosen,
    confirm,
    download,
    fetch,
    file_under,
    open_file,
    wait_until_saved,
)

ISBN = "9783161484100"


@pytest.fixture
def sheet(tmp_path):
    def write(name, *rows):
        if name.endswith(".xlsx"):
            workbook = openpyxl.Workbook()
            for row in rows:
                workbook.active.append(row)
            workbook.save(tmp_path / name)
        else:
            with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, delimiter=";").writerows(rows)
        return tmp_path / name

    return write


def hold_back(page, pattern):
    """The requests that match wait in this list."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


def test_a_file_without_blurbs_and_a_picture_are_called_what_they_are(page, desk, sheet, tmp_path):
    (tmp_path / "cover.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    for path, said in [
        (sheet("stock.csv", ["ISBN", "Preis", "Bestand"], [ISBN, "12,99", "4"]), "No blurb found"),
        (sheet("numbers.csv", ["ISBN"], [ISBN]), "No blurb found"),
        (tmp_path / "cover.png", "This is a picture"),
    ]:
        choose_file(page, desk, path)
        expect(page.get_by_role("alert")).to_contain_text(said)
        assert not re.search("--|`|UTF", page.inner_text("main"))
    assert desk.get("/api/projects/books/lists").json() == []


@pytest.mark.parametrize("first", ["Titel", "Name"])
def test_the_editor_picks_the_columns(page, desk, sheet, first):
    rows = [first, "Werbung", "Notiz"], ["Watt", CRIME * 2, "Rosen und Beete im Garten"]
    choose_file(page, desk, path := sheet("list.xlsx", *rows))
    page.select_option("#upload-columns [name=body]", "Werbung")
    page.click("#upload-columns button")
    expect(page.locator("#book-text")).to_have_text(CRIME * 2)
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator("#reading summary")).to_contain_text("Excel · Blurb ← Werbung")
    page.click("#reading summary")
    page.select_option("#list-columns [name=body]", "Notiz")
    page.click("#list-columns button")
    expect(page.locator("#book-text")).to_have_text(rows[1][2])
    open_file(page, desk, path)
    expect(page.locator("#book-text")).to_have_text(rows[1][2])


def test_no_title_is_confirmed_by_a_slip(page, desk, jsonl):
    open_file(page, desk, jsonl("list.jsonl", [{"title": f"Watt {n}", "body": CRIME} for n in range(3)]))
    page.dblclick("#confirm")
    expect(page.locator("#progress-text")).to_have_text("1 of 3 checked")
    open_file(page, desk, jsonl("other.jsonl", [{"title": "Xqzzy"}]))
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("without a label?")
    page.keyboard.press("Enter")
    expect(page.locator("#search")).to_be_focused()
    expect(page.locator("#progress-text")).to_have_text("0 of 1 checked")
    page.click("#confirm")
    page.get_by_role("button", name="Confirm without a label").click()
    expect(page.locator("#progress-text")).to_have_text("1 of 1 checked")


def test_keys_counts_and_unchecking_after_a_reload(page, desk, jsonl, new_books):
    open_file(page, desk, jsonl("list.jsonl", new_books), "0.95")
    left, title = page.locator(".tabs b").first, page.locator("#book-title")
    n, first = int(left.inner_text()), title.inner_text()
    page.mouse.click(2, 400)
    page.keyboard.press("j")
    expect(title).not_to_have_text(first)
    confirm(page)
    expect(left).to_have_text(str(n - 1))
    page.get_by_role("button", name="Accepted").click()
    confirm(page)
    expect(page.locator("#progress-text")).to_have_text(f"2 of {n + 1} checked")
    page.keyboard.press("k")
    page.reload()
    page.get_by_role("button", name="Uncheck").click()
    expect(page.locator("#progress-text")).to_have_text(f"1 of {n} checked")
    wait_until_saved(page)
    assert desk.get("/api/projects/books/lists").json()[0]["checked"] == 1


def test_a_slow_upload_leaves_the_editor_where_she_is(page, desk, jsonl, new_books):
    open_file(page, desk, jsonl("first.jsonl", new_books[:3]))
    page.click("#close-file")
    held = hold_back(page, re.compile(r"/lists\?"))
    page.set_input_files("#file-input", jsonl("large.jsonl", new_books[3:]))
    page.get_by_label("Continue first.jsonl").click()
    page.locator("#desk").wait_for()
    held[0].continue_()
    expect(page.locator("#notice")).to_contain_text("large.jsonl is ready")
    expect(page.locator("#file-name")).to_have_text("first.jsonl")


@pytest.mark.parametrize(("suffix", "part"), [("csv", "checked"), ("csv", "file"), ("xlsx", "file")])
def test_two_sheets_in_which_rows_lack_an_isbn_train_together(
    page, desk, sheet, new_books, cli, example, tmp_path, suffix, part
):
    downloads = []
    for n, isbn in enumerate([ISBN, "9780306406157"]):
        rows = ([isbn * (at == 0), book["title"], book["body"]] for at, book in enumerate(new_books[n:6:2]))
        open_file(page, desk, sheet(f"{n}.{suffix}", ["ISBN", "Titel", "Klappentext"], *rows))
        confirm(page, 3)
        downloads.append(fetch(page, part, tmp_path))
    assert cli("check", *downloads, "--hierarchy", example.hierarchy, "--json").json["usable"] == 6


def test_two_rows_with_one_isbn_share_a_verdict(page, desk, sheet, tmp_path):
    rows = ([ISBN, "Watt", CRIME, genre] for genre in ("Garten", "Kochen"))
    open_file(page, desk, sheet("list.csv", ["ISBN", "Titel", "Klappentext", "Genre"], *rows))
    expect(page.locator("#book-notes")).to_contain_text("appears in the file 2 times")
    assert chosen(page) == ["Garten", "Kochen"]
    file_under(page, "backen")
    for part, n in [("all", 2), ("checked", 1), ("file", 2)]:
        assert [d.labels[0][-1] for d in read_documents(fetch(page, part, tmp_path))] == ["Backen"] * n


def test_verdicts_follow_the_title_into_a_new_version_of_the_file(page, desk, jsonl):
    open_file(page, desk, jsonl("list.jsonl", [{"id": "a", "title": "Watt", "body": CRIME}]))
    file_under(page, "backen")
    wait_until_saved(page)
    revised = {"id": "a", "title": "Watt", "body": f"Neu: {CRIME}"}
    open_file(page, desk, jsonl("list.jsonl", [{"id": "a", "title": "Rosen", "body": "Ein Beet."}, revised]))
    expect(page.locator("#queue .checked")).to_have_text(re.compile("^Watt.*Backen"))


def test_a_main_subject_and_a_new_label_reach_the_workbook_and_review(
    page, desk, sheet, cli, models, tmp_path
):
    source = sheet("list.xlsx", ["ISBN", "Titel", "Klappentext", "Preis"], [ISBN, "Watt", CRIME, 12.5])
    open_file(page, desk, source)
    add_label(page, "Cosy Crime")
    expect(page.locator("#matches .new")).to_be_visible()
    assert chosen(page) == ["Regionalkrimi"]
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#new-parent")).to_have_value("Krimi & Thriller")
    page.keyboard.press("Enter")
    page.get_by_label("Main subject: Cosy Crime").click()
    wait_until_saved(page)
    page.reload()
    expect(page.get_by_label("Main subject: Cosy Crime")).to_have_attribute("aria-pressed", "true")
    workbook = fetch(page, "file", tmp_path)
    row = dict(zip(*openpyxl.load_workbook(workbook).worksheets[0].values, strict=True))
    assert (row["Preis"], row["main_subject"], row["decided_by"]) == (12.5, "Cosy Crime", "editor")
    for corrections in (workbook, fetch(page, "checked", tmp_path)):
        record = cli("review", models / "books.germeval", source, "--corrections", corrections).json
        assert record["new_labels"] == ["Belletristik > Krimi & Thriller > Cosy Crime"]
        assert record["main"] == "Cosy Crime" and "Regionalkrimi" in record["labels"]


def test_a_queue_opens_with_its_verdicts_and_an_old_copy_undoes_nothing(
    page, desk, jsonl, new_books, cli, models, tmp_path
):
    queue = tmp_path / "queue.xlsx"
    cli("review", models / "books.germeval", jsonl("a.jsonl", new_books[:3]), "--precision", 1, "-o", queue)
    workbook = openpyxl.load_workbook(queue)
    cells = workbook.worksheets[0]
    column = {cell.value: cell.column for cell in cells[1]}
    cells.cell(2, column["reviewed_labels"], "Ratgeber > Imkern")
    cells.cell(3, column["status"], "ok")
    workbook.save(queue)
    open_file(page, desk, queue)
    expect(page.locator("#progress-text")).to_have_text("2 of 3 checked")
    page.locator("#queue .checked", has_text="Imkern").click()
    page.keyboard.press("x")
    assert [d.is_checked for d in read_documents(fetch(page, "file", tmp_path))] == [False, True, False]
    open_file(page, desk, queue)
    expect(page.locator("#progress-text")).to_have_text("1 of 3 checked")


# As the first release's storage.js wrote them.
SAVE_AS_RELEASED = """async ([file, documents, corrections]) => {
    const stores = ["files", "documents", "corrections"], request = indexedDB.open("germeval", 1);
    request.onupgradeneeded = () => stores.forEach((name) => request.result.createObjectStore(name));
    await new Promise((resolve) => (request.onsuccess = resolve));
    const transaction = request.result.transaction(stores, "readwrite");
    transaction.objectStore("files").put(file, file.key);
    transaction.objectStore("documents").put(documents, file.key);
    for (const each of corrections) transaction.objectStore("corrections").put(each, [file.key, each[0]]);
    await new Promise((resolve) => (transaction.oncomplete = resolve));
}"""


def test_the_work_that_the_first_release_saved_is_moved_in_once(page, desk, tmp_path):
    said = {
        "labels": ["Ratgeber"],
        "top_labels": ["Ratgeber"],
        "scores": {"Ratgeber": 0.6},
        "status": "review",
    }
    documents = [
        said | {"id": id, "fields": {"title": f"Watt {id}", "body": CRIME, "preis": "9"}, "own_labels": own}
        for id, own in [("1", []), (ISBN, ["Garten"]), ("3", ["Kochen"]), ("4", [])]
    ]
    file = {"key": "books/0f", "project": "books", "name": "a.csv", "size": 4, "warnings": [], "opened": 1}
    page.goto(f"{desk.url}health")
    page.evaluate(
        SAVE_AS_RELEASED, [file, documents, [[0, ["Backen", "Abgeschafft"]], [1, ["Fantasy"]], [3, []]]]
    )
    page.goto(f"{desk.url}#file")
    expect(page.locator("#notice")).to_contain_text("a.csv was moved")
    page.get_by_label("Continue a.csv").click()
    records = download(page, "all", tmp_path)[1]
    assert [(r.get("id"), r["decided_by"], [path[-1] for path in r["labels"]]) for r in records] == [
        (None, "editor", ["Backen", "Abgeschafft"]),
        (ISBN, "editor", ["Fantasy"]),
        (None, "file", ["Kochen"]),
        (None, "editor", []),
    ]
    assert all(d["fields"].items() <= r.items() for d, r in zip(documents, records, strict=True))
    page.click("#close-file")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Remove a.csv").click()
    expect(page.locator("#saved")).to_be_hidden()
    page.reload()
    page.locator("#shelf").wait_for()
    assert desk.get("/api/projects/books/lists").json() == []


def test_one_blurb_shows_that_it_waits_keeps_its_text_and_recovers(page, service):
    page.goto(service.url)
    page.fill("#blurb-body", CRIME)
    evidence = page.locator("#blurb-evidence")
    expect(evidence).to_contain_text("Regionalkrimi")
    for leave in (page.reload, lambda: (page.goto(f"{service.url}health"), page.go_back())):
        leave()
        expect(page.locator("#blurb-body")).to_have_value(CRIME)
    held = hold_back(page, "**/predict")
    with page.expect_request("**/predict"):
        page.fill("#blurb-body", "Rosen, Beete und Stauden im Garten")
    expect(evidence).to_have_attribute("aria-busy", "true")
    page.route("**/api/projects", lambda route: route.abort())
    held[-1].abort()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.unroute_all()
    expect(evidence).to_contain_text("Garten")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_model_that_is_chosen_while_the_service_is_away_shows_no_other_labels(page, service):
    page.goto(service.url)
    page.fill("#blurb-body", CRIME)
    expect(page.locator("#blurb-evidence")).to_contain_text("How likely")
    page.route("**/api/**", lambda route: route.abort())
    page.select_option("#project", "margins")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.locator("#blurb-evidence")).to_be_hidden()
    page.unroute_all()
    expect(page.locator("#blurb-evidence")).to_contain_text("The margin")


def test_the_page_speaks_german_to_a_german_browser(new_page, page, desk, sheet):
    page.goto(desk.url)
    german = page.evaluate("import('./page/german.js').then((module) => module.GERMAN)")
    scripts = "".join(path.read_text("utf-8") for path in PAGE.glob("*.js"))
    html = (PAGE / "index.html").read_text("utf-8")
    texts = re.findall(r'\bt\("([^"]+)"', scripts) + re.findall(
        r'(?:label|placeholder|title)="([^"]+)"', html
    )
    texts += [text.strip() for text in re.findall(r">([^<]*[A-Za-z]{2}[^<]*)<", html)]
    assert set(texts) ^ set(german) == {"germeval", "API", "Enter", "This page needs JavaScript."}
    assert all(set(re.findall(r"{(\w+)", a)) == set(re.findall(r"{(\w+)", b)) for a, b in german.items())
    with new_page("austrian", locale="de-AT") as page:
        choose_file(page, desk, sheet("stock.csv", ["ISBN", "Preis"], [ISBN, "12,99"]))
        expect(page.get_by_role("alert")).to_contain_text("Kein Klappentext gefunden")
        open_file(page, desk, sheet("list.csv", ["Klappentext", "Termin"], [CRIME, "1.3.2026"]))
        expect(page.locator("#warnings")).to_contain_text("Die Spalte 'Termin' wird nicht gelesen")
        page.get_by_role("button", name="Bestätigen").click()
        expect(page.locator("#progress-text")).to_have_text("1 von 1 geprüft")


def test_advice_that_takes_a_flag_is_left_out(page, service):
    page.goto(service.url)
    message = 'a.csv, line 2: this is mixed. Save it as UTF-8, or pass `encoding="x"` to accept. Use --sheet.'
    reword = f"import('./page/messages.js').then((module) => module.forEditors({json.dumps(message)}))"
    assert page.evaluate(reword) == "a.csv, line 2: this is mixed. Save it as UTF-8."
