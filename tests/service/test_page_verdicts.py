"""What an editor decides on the page is kept, whatever her colleagues, her tabs or the model do meanwhile."""

import openpyxl
import pytest
from playwright.sync_api import expect

from germeval import read_documents
from tests.formats.onix.feeds import described, feed, product, save
from tests.service.editing import (
    CRIME,
    add_label,
    chosen,
    download,
    fetch,
    file_under,
    open_file,
    wait_until_saved,
)

API = "/api/projects/books"
GARDEN = "Rosen, Beete und Stauden: So blüht der Garten das ganze Jahr."
BOOKS = [{"id": "a", "title": "Watt", "body": CRIME}, {"id": "b", "title": "Rosen", "body": GARDEN}]


def go_offline(page):
    page.context.route("**/api/**", lambda route: route.abort())


def standing(desk):
    shown = desk.get(f"{API}/lists/{desk.get(f'{API}/lists').json()[0]['id']}").json()
    verdicts = {verdict["title"]: verdict["labels"] for verdict in shown["verdicts"]}
    return [verdicts.get(key) for key in shown["keys"]]


def as_colleague(desk, labels):
    """Ben decides on the first title, knowing its verdict."""
    shown = desk.get(f"{API}/lists/1").json()
    seen = max((verdict["id"] for verdict in shown["verdicts"]), default=0)
    change = {"labels": labels, "main": labels[0], "editor": "Ben", "seen": seen}
    assert desk.put(f"{API}/titles/{shown['keys'][0]}/verdict", json=change).status_code == 200


@pytest.mark.parametrize("is_online", [True, False])
@pytest.mark.parametrize("step", ["undo", "change"])
def test_a_colleagues_equal_verdict_outlasts_her_second_thoughts(page, desk, jsonl, step, is_online):
    open_file(page, desk, jsonl("list.jsonl", BOOKS[:1]))
    page.route("**/news", lambda route: route.abort())
    if not is_online:
        page.context.route("**/verdict", lambda route: route.abort())
    as_colleague(desk, suggested := chosen(page))
    page.keyboard.press("Enter")
    if is_online:
        wait_until_saved(page)
    else:  # Her tab hears of his verdict, but still shows her own.
        page.unroute_all()
        for _ in range(2):
            page.wait_for_event("response", lambda response: response.url.endswith("/news"))
    if step == "undo":
        page.keyboard.press("u")
    else:
        add_label(page, "backen")
    page.context.unroute_all()
    wait_until_saved(page)
    assert standing(desk) == [suggested] and chosen(page) == suggested
    if step == "undo":
        expect(page.locator("#book-state")).to_contain_text("Ben")
    else:
        expect(page.locator("#conflicts")).to_contain_text("Yours: ★ Regionalkrimi, Backen")
        add_label(page, "kochen")
        expect(page.get_by_role("alert")).to_contain_text("First choose")
        page.get_by_role("button", name="Use mine").click()
        wait_until_saved(page)
        assert sorted(*standing(desk)) == ["Backen", "Regionalkrimi"]


def test_a_new_model_leaves_her_work_on_screen_alone(page, desk, jsonl):
    open_file(page, desk, jsonl("list.jsonl", BOOKS))
    title, labels = page.inner_text("#book-title"), chosen(page)
    page.keyboard.press("/")
    page.keyboard.type("Bac")

    def with_another_model(route):
        answer = route.fetch().json()
        if isinstance(answer, list):
            return route.fulfill(json=[project | {"version": "new"} for project in answer])
        suggested = {
            "labels": ["Phantastik"],
            "start_labels": ["Phantastik"],
            "start_main": None,
            "main": None,
        }
        return route.fulfill(json=answer | {"documents": [each | suggested for each in answer["documents"]]})

    page.route("**/lists/1", with_another_model)
    with page.expect_response("**/lists/1"):
        page.route("**/api/projects", with_another_model)
    with page.expect_response("**/news"):
        expect(page.locator("#notice")).to_contain_text("The model has changed")
    expect(page.locator("#search:focus")).to_have_value("Bac")
    assert (page.inner_text("#book-title"), chosen(page)) == (title, labels)
    page.keyboard.press("Escape")
    page.keyboard.press("Enter")
    assert chosen(page) == ["Phantastik"]
    wait_until_saved(page)
    assert [verdict for verdict in standing(desk) if verdict] == [labels]
    page.keyboard.press("u")
    expect(page.locator("#progress-text")).to_have_text("0 of 2 checked")
    page.unroute_all(behavior="ignoreErrors")


def test_waiting_changes_outlast_the_list_and_are_sent_once_by_two_tabs(page, desk, jsonl):
    open_file(page, desk, path := jsonl("list.jsonl", BOOKS))
    second = page.context.new_page()
    second.goto(page.url)
    second.locator("#desk").wait_for()
    go_offline(page)
    for _ in BOOKS:
        file_under(page, "backen", "kochen")
        page.keyboard.press("Enter")
    expect(second.locator("#progress-text")).to_have_text("2 of 2 checked")
    desk.delete(f"{API}/lists/1")
    page.context.unroute_all()
    for tab in (page, second):
        expect(tab.locator("#removed")).to_be_visible()
        wait_until_saved(tab)
        assert tab.inner_text("#messages") == tab.inner_text("#book-notes") == ""
    desk.post(f"{API}/lists", data=path.read_bytes())
    assert [sorted(labels) for labels in standing(desk)] == [["Backen", "Kochen"]] * 2


def test_a_change_that_is_refused_is_kept_and_named(page, desk, jsonl):
    open_file(page, desk, jsonl("list.jsonl", BOOKS))
    page.route("**/verdict", lambda route: route.fulfill(status=400, json={"detail": "Not today."}))
    for _ in BOOKS:
        page.keyboard.press("Enter")
    expect(page.locator("#conflicts li")).to_have_count(2)
    page.unroute_all()
    page.reload()
    for title in ("Watt", "Rosen"):
        page.locator("#conflicts li", has_text=title).get_by_text("Try again").click()
    expect(page.locator("#progress-text")).to_have_text("2 of 2 checked")
    wait_until_saved(page)
    assert all(standing(desk))


def test_a_list_shows_its_level_and_keeps_it_until_someone_changes_it(page, desk, jsonl, new_books, tmp_path):
    open_file(page, desk, path := jsonl("list.jsonl", new_books), "1")
    page.click("#close-file")
    page.reload()
    expect(page.locator("#precision")).to_have_value("1")
    expect(page.locator("#saved-files")).to_contain_text("none accepted unchecked")
    open_file(page, desk, path, "0.8")
    expect(page.locator("#notice")).to_contain_text("keeps its precision setting")
    expect(page.locator("#level")).to_have_value("1")
    assert {record["status"] for record in download(page, "file", tmp_path)[1]} == {"review"}

    page.select_option("#level", "0.8")
    expect(page.locator(".tabs b").last).not_to_have_text("0")
    page.get_by_role("button", name="Accepted").click()
    for key in ("Enter", "u"):
        page.keyboard.press(key)
    statuses = [record["status"] for record in download(page, "file", tmp_path)[1]]
    assert page.locator(".tabs b").last.inner_text() == str(statuses.count("accepted"))

    desk.put(f"{API}/lists/1/precision", json={"precision": 1})
    expect(page.locator("#notice")).to_contain_text("Another editor has changed")
    page.keyboard.press("j")
    expect(page.locator("#level")).to_have_value("1")


def test_a_feed_loses_what_she_removes_and_follows_her_main_subject(page, desk, tmp_path):
    open_file(page, desk, save(tmp_path, feed(product(rest=described(CRIME)))))
    file_under(page, "garten", "backen", "kochen")
    labelled = fetch(page, "file", tmp_path)
    (desk.workspace / "workspace.sqlite").unlink()
    open_file(page, desk, labelled)
    assert sorted(chosen(page)) == ["Backen", "Garten", "Kochen"]
    page.get_by_label("Remove Backen").click()
    page.get_by_label("Main subject: Kochen").click()
    delivered = fetch(page, "file", tmp_path)
    assert b"Backen" not in delivered.read_bytes() and b"Garten" in delivered.read_bytes()
    assert next(iter(read_documents(delivered))).main[-1] == "Kochen"


def edited_sheet(page, folder, **cells):
    workbook = openpyxl.load_workbook(path := fetch(page, "sheet", folder))
    sheet = workbook.worksheets[0]
    column = {cell.value: cell.column for cell in sheet[1]}
    for name, value in cells.items():
        sheet.cell(2, column[name], value)
    workbook.save(path)
    return path


@pytest.mark.parametrize(("choice", "label"), [("Keep the first", "Garten"), ("Use the second", "Backen")])
def test_an_edited_download_that_meets_a_newer_verdict_shows_both(page, desk, jsonl, tmp_path, choice, label):
    open_file(page, desk, jsonl("list.jsonl", BOOKS[:1]))
    path = edited_sheet(page, tmp_path, reviewed_labels="Backen")
    as_colleague(desk, ["Garten"])
    open_file(page, desk, path)
    for text in ("“Watt” has two verdicts. Ben", "Garten", "Backen"):
        expect(page.locator("#conflicts")).to_contain_text(text)
    page.get_by_role("button", name=choice).click()
    expect(page.locator("#conflicts li")).to_have_count(0)
    assert standing(desk) == [chosen(page)] == [[label]]


def test_an_earlier_verdict_is_shown_where_it_may_be_the_same_book(page, desk, jsonl):
    open_file(page, desk, jsonl("spring.jsonl", [{"isbn": "9783161484100", "title": "Watt", "body": CRIME}]))
    file_under(page, "backen")
    wait_until_saved(page)
    open_file(
        page, desk, jsonl("autumn.jsonl", [{"isbn": "9783161484100", "title": "Rosen", "body": GARDEN}])
    )
    expect(page.locator("#book-notes")).to_contain_text("same book as “Watt”, which was filed under: Backen")
    expect(page.locator("#progress-text")).to_have_text("0 of 1 checked")


def test_the_learning_panel_says_what_cannot_be_known(page, desk):
    projects = [project | {"can_learn": True} for project in desk.get("/api/projects").json()]
    time, result = "2026-03-01T10:00:00+00:00", {"verdict": "undecided", "confirmed": 40, "warnings": []}
    status = {"checked": 50, "models": [{"id": 1, "time": time, "result": result, "in_use": True}]}
    page.route("**/api/projects", lambda route: route.fulfill(json=projects))
    page.route("**/learning", lambda route: route.fulfill(json=status))
    page.goto(f"{desk.url}#file")
    panel = page.locator("#learning")
    expect(panel).to_contain_text("cannot be compared fairly: 40 titles were confirmed")
    expect(panel).to_contain_text("Last learned on Mar 1, 2026")
    status["cut_off"] = time
    expect(panel).to_contain_text("was interrupted")
    expect(panel).not_to_contain_text("compared")
