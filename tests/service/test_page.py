import json

import pytest
from playwright.sync_api import expect

from germeval.store import load_model
from tests.service.editing import CRIME, add_label, chosen, confirm, download, load

SCRIPT = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'> Mord"


@pytest.fixture(autouse=True)
def stays_on_the_service(page, service):
    """The page's policy holds back a request for another address. Such an attempt fails the test."""
    strays, own = [], (service.url, f"blob:{service.url}", "data:")
    page.on("request", lambda request: request.url.startswith(own) or strays.append(request.url))
    page.on("console", lambda said: "Content Security Policy" in said.text and strays.append(said.text))
    yield
    assert not strays


@pytest.fixture
def open_file(page, service, desk, jsonl):
    def open_(records, model="books", precision="0.9"):
        load(page, f"{service.url}?model={model}#file")
        page.locator("#shelf").wait_for()
        if precision:
            page.select_option("#precision", precision)
        page.set_input_files("#file-input", jsonl("list.jsonl", records))
        page.locator("#desk").wait_for()

    return open_


def test_a_blurb_shows_its_tree_and_the_words_behind_a_label(page, service):
    page.goto(service.url)
    page.get_by_label("Blurb", exact=True).fill(CRIME)
    answer = service.post("/api/projects/books/predict", json={"documents": [{"body": CRIME}]})
    score = answer.json()["predictions"][0]["scores"]["Regionalkrimi"]
    row = page.locator("#blurb-evidence .tree > li > ul > li > ul .row", has_text="Regionalkrimi")
    expect(row).to_contain_text(">99%" if score > 0.995 else f"{score:.0%}")
    page.get_by_role("button", name="Krimi & Thriller").click()
    expect(page.locator("#blurb-evidence .reasons")).to_contain_text("Why Krimi & Thriller")
    assert "Mord" in page.locator("#blurb-marks mark.for").all_inner_texts()


def test_the_queue_starts_with_the_least_sure_title(page, service, open_file, new_books):
    open_file(new_books, precision="1")
    answer = service.post("/api/projects/books/predict", json={"documents": new_books, "precision": 1})
    titles = {book["id"]: book["title"] for book in new_books}
    queue = [record for record in answer.json()["predictions"] if record["status"] == "review"]
    expected = [titles[record["id"]] for record in sorted(queue, key=lambda record: -record["priority"])]
    assert page.locator("#queue li span:first-child").all_inner_texts() == expected[:50]
    for key, place in [("j", 1), ("j", 2), ("k", 1), ("Enter", 2), ("u", 1)]:
        page.keyboard.press(key)
        expect(page.locator("#book-title")).to_have_text(expected[place])
    expect(page.locator("#progress-text")).to_have_text(f"0 of {len(queue)} checked")


def test_unticking_a_label_unticks_those_below_it(page, open_file):
    open_file([{"title": "Watt", "body": CRIME, "labels": ["Regionalkrimi"]}], precision="1")
    number = page.locator("#book-evidence .row", has_text="Krimi & Thriller").locator("kbd").inner_text()
    page.keyboard.press(number)
    assert chosen(page) == ["Belletristik"]
    page.get_by_role("checkbox", name="Regionalkrimi").check()
    assert chosen(page) == ["Regionalkrimi"]


def test_train_reads_the_corrections_with_and_without_a_hierarchy(
    page, open_file, new_books, cli, example, tmp_path
):
    open_file(new_books[:15], precision="1")
    title = page.inner_text("#book-title")
    for name in chosen(page):
        page.get_by_label(f"Remove {name}").click()
    add_label(page, "backen")
    confirm(page, 10)
    path, records = download(page, "checked", tmp_path)
    assert len(records) == 10 and {record["status"] for record in records} == {"checked"}
    (corrected,) = (record for record in records if record["title"] == title)
    assert corrected["labels"] == [["Ratgeber", "Essen & Trinken", "Backen"]]
    assert corrected["body"] == next(book["body"] for book in new_books if book["title"] == title)
    for flags in ([], ["--hierarchy", example.hierarchy]):
        outcome = cli("train", path, *flags, "--recipe", "fast", "-o", tmp_path / "new.germeval")
        assert outcome.status == 0, outcome.err
        taxonomy = load_model(tmp_path / "new.germeval").taxonomy
        assert [taxonomy.names[at] for at in taxonomy.path(taxonomy.index["Backen"])] == corrected["labels"][
            0
        ]
    _, everything = download(page, "all", tmp_path)
    assert [record["id"] for record in everything] == [book["id"] for book in new_books[:15]]
    assert [record["status"] for record in everything].count("review") == 5


@pytest.mark.parametrize("has_ids", [True, False])
def test_download_all_counts_exactly_the_checked_titles(
    page, open_file, new_books, cli, models, example, tmp_path, has_ids
):
    open_file([book if has_ids else book | {"id": ""} for book in new_books], precision="0.95")
    add_label(page, "backen")
    confirm(page, 3)
    path, records = download(page, "all", tmp_path)
    checked = {record["title"] for record in records if record["status"] == "checked"}
    assert len(checked) == 3 and {"accepted", "review"} < {record["status"] for record in records}
    done = cli("review", models / "books.germeval", tmp_path / "list.jsonl", "--corrections", path)
    assert {
        r["title"] for r in map(json.loads, done.out.splitlines()) if r["decided_by"] == "editor"
    } == checked
    assert "An editor checked 3." in done.err
    assert cli("check", path, "--hierarchy", example.hierarchy, "--json").json["usable"] == 3


def test_a_download_without_ids_trains_beside_another_such_file(
    page, open_file, cli, jsonl, example, tmp_path
):
    records = [json.loads(line) | {"id": ""} for line in example.train.read_text("utf-8").splitlines()]
    open_file([{"title": "Watt", "body": CRIME}])
    page.keyboard.press("Enter")
    path, _ = download(page, "checked", tmp_path)
    files = [jsonl("old.jsonl", records), path, "--hierarchy", example.hierarchy]
    assert "261 documents" in cli("train", *files, "--recipe", "fast", "-o", tmp_path / "new.germeval").out


def test_labels_in_the_file_are_kept_and_checked_where_the_model_differs(page, open_file, tmp_path):
    open_file([{"id": "a", "title": "Watt", "body": CRIME, "labels": ["Garten"]}], precision="1")
    expect(page.locator("#book-state")).to_contain_text("differs")
    assert download(page, "all", tmp_path)[1][0]["labels"] == [["Ratgeber", "Garten"]]


def test_the_suggestions_in_a_review_sheet_are_not_the_files_own_labels(page, open_file, tmp_path):
    queued = {"body": CRIME, "labels": ["Garten"], "status": "review", "queued": True}
    open_file([queued, queued | {"body": "Rosen im Beet", "status": "ok"}], precision="1")
    assert [record["decided_by"] for record in download(page, "all", tmp_path)[1]] == ["", "editor"]


def test_a_reload_loses_no_correction_even_in_a_large_file(page, open_file, new_books):
    records = [book | {"notes": "Notiz " * 24_000} for book in new_books]  # More than localStorage holds.
    open_file(records, precision="1")
    confirm(page)
    add_label(page, "backen")
    title, labels = page.inner_text("#book-title"), chosen(page)
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator("#book-title")).to_have_text(title)
    assert chosen(page) == labels and "Backen" in labels
    expect(page.locator("#progress-text")).to_have_text("2 of 60 checked")
    open_file(records, precision="1")
    expect(page.locator("#progress-text")).to_have_text("2 of 60 checked")


def test_a_second_tab_continues_the_work_and_shares_it(page, service, open_file, new_books):
    open_file(new_books, precision="1")
    confirm(page)
    other = page.context.new_page()
    other.goto(f"{service.url}#file")
    other.get_by_label("Continue list.jsonl").click()
    other.click("#confirm")
    expect(page.locator("#progress-text")).to_have_text("2 of 60 checked")


def test_a_browser_whose_storage_is_full_still_saves(page, open_file, new_books):
    page.add_init_script(
        "Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') }"
    )
    open_file(new_books, precision="1")
    confirm(page)
    page.locator("#desk[data-saved=true]").wait_for()
    page.reload()
    expect(page.locator("#progress-text")).to_have_text("1 of 60 checked")


def test_the_search_finds_a_label_among_thousands(page, open_file, new_books):
    open_file(new_books[:2], "large")
    page.keyboard.press("/")
    for query, first in [
        ("suesse kuche", "Süße <b>Küche</b>"),
        ("patiss", "Süße <b>Küche</b>"),
        ("x8999", "Sachgebiet 8999"),
        ("Sachgebiet 45", "Sachgebiet 45 X45"),
        ("67.3", "Garten"),
        ("ratgeber koch", "Kochen"),
        ("Lyrik", "No label matches."),
    ]:
        page.fill("#search", query)
        expect(page.locator("#matches li").first).to_contain_text(first)
    page.fill("#search", "Sachgebiet 899")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    assert "Sachgebiet 8990" in chosen(page)


def test_a_script_in_a_title_stays_text(page, open_file, tmp_path):
    body = f"{SCRIPT} {CRIME}"
    open_file([{"id": SCRIPT, "title": SCRIPT, "authors": SCRIPT, "body": body, "labels": [SCRIPT]}], "large")
    page.locator("#book-text mark").first.wait_for()
    add_label(page, "süße")
    for place in ("#book-title", "#book-text", "#book-details", "#queue li", "#warnings"):
        expect(page.locator(place)).to_contain_text("window.ran = 1</script><img src=x")
    assert download(page, "all", tmp_path)[1][0]["title"] == SCRIPT
    page.click("text=One blurb")
    page.fill("#blurb-body", body)
    page.locator("#blurb-marks mark").first.wait_for()
    assert page.locator("main script, main img, #chosen b").count() == 0
    assert page.evaluate("window.ran") is None


def test_a_dropped_file_opens_and_a_bad_one_is_explained(page, service, desk):
    page.goto(service.url)
    page.locator("#blurb-view").wait_for()
    drop = """(text) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "list.csv"));
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    page.evaluate(drop, "a,b\n1,2\n")
    expect(page.get_by_role("alert")).to_contain_text("list.csv: No blurb found.")
    page.goto("about:blank")
    page.goto(service.url)
    page.locator("#blurb-view").wait_for()
    page.evaluate(drop, "Titel;Klappentext\nWatt;Mord an der Küste\n")
    expect(page.locator("#book-text")).to_have_text("Mord an der Küste")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_model_without_probabilities_shows_margins(page, open_file, new_books):
    open_file(new_books[:3], "margins", precision=None)
    expect(page.locator("#book-evidence")).to_contain_text("margin")
    assert "%" not in page.inner_text("#book-evidence .tree")
    expect(page.locator("#progress-text")).to_have_text("0 of 3 checked")


def test_both_views_fit_a_phone_and_name_their_controls(page, open_file, new_books):
    if page.context.browser.browser_type.name != "chromium":
        pytest.skip("Only Chromium gives its accessibility tree")
    page.set_viewport_size({"width": 320, "height": 640})
    open_file([new_books[0] | {"title": "Donaudampfschiff" * 8}], precision="1")
    for step in (lambda: None, lambda: page.click("#close-file"), lambda: page.click("text=One blurb")):
        step()
        assert page.evaluate("document.documentElement.scrollWidth") <= 320
        nodes = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
        roles = ("button", "checkbox", "combobox", "textbox", "link")
        controls = [node for node in nodes if node.get("role", {}).get("value") in roles]
        assert controls and all(node["name"]["value"] for node in controls)


def test_the_first_undo_takes_back_a_change_that_was_confirmed(page, open_file):
    open_file([{"title": f"Watt {n}", "body": CRIME} for n in range(2)], precision="1")
    title, suggested = page.inner_text("#book-title"), chosen(page)
    add_label(page, "backen")
    page.keyboard.press("Enter")
    page.keyboard.press("u")
    assert (page.inner_text("#book-title"), chosen(page)) == (title, suggested)
    expect(page.locator("#progress-text")).to_have_text("0 of 2 checked")


def test_the_openapi_page_lists_both_apis(page, service):
    page.goto(f"{service.url}docs")
    for path in ("/v1/projects/{project_id}/suggest", "/api/projects/{project_id}/explain"):
        page.click(f'[data-path="{path}"]')
    expect(page.get_by_text("Try it out")).to_have_count(2)
    expect(page.locator(".errors-wrapper")).to_have_count(0)
