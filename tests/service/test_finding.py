"""Finding one's way: the searches, the browser's Back button, links, and the page on a phone."""

import pytest
from playwright.sync_api import expect

from tests.service.editing import CRIME, add_label, chosen, open_file

PHONE = {"width": 390, "height": 664}


def test_a_title_is_found_by_its_title_author_or_isbn(page, desk, jsonl):
    books = [{"title": f"Band {n}", "authors": "Jan Roth", "body": CRIME} for n in range(120)]
    books[77] |= {"title": "Süße Rache", "authors": "Eva O'Neill", "isbn": "9780306406157"}
    open_file(page, desk, jsonl("list.jsonl", books))
    page.keyboard.press("f")
    for query in ["suesse RACHE", "o’neill eva", "978-0-306-40615-7", "0-306-40615-2"]:
        page.locator("#find:focus").fill(query)
        expect(page.locator("#queue li span:first-child")).to_have_text(["Süße Rache"])
    page.keyboard.press("Enter")
    expect(page.locator("#book-title")).to_have_text("Süße Rache")
    expect(page.locator("#progress-text")).to_have_text("0 of 120 checked")
    for query, said in [("roth", "119 titles match"), ("Lyrik", "0 titles match")]:
        page.fill("#find", query)
        expect(page.locator("#queue")).to_contain_text(said)
    page.keyboard.press("Escape")
    expect(page.locator("#queue [aria-current=true]")).to_contain_text("Süße Rache")


def test_the_search_for_a_label_asks_the_name_matcher(page, desk, jsonl):
    open_file(page, desk, jsonl("list.jsonl", [{"title": "Xqzzy"}]))
    for query in ["Biographien", "Historische Romane", "Krimi und Thriller", "Science Fiction"]:
        add_label(page, query)
        expect(page.locator("#book-title")).to_be_focused()
    assert set(chosen(page)) == {"Biografie", "Historischer Roman", "Krimi & Thriller", "Science-Fiction"}
    page.fill("#search", "Science Fiction")
    expect(page.locator("#matches")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#matches .new")).to_have_count(0)


def test_back_leads_from_a_list_to_the_shelf_even_after_a_link(page, desk, jsonl):
    open_file(page, desk, jsonl("list.jsonl", [{"title": "Watt", "body": CRIME}]))
    link = page.url
    for arrive in (lambda: None, page.reload, lambda: (page.goto("about:blank"), page.goto(link))):
        arrive()
        expect(page.locator("#desk")).to_be_visible()
        page.evaluate("history.back()")
        expect(page.locator("#shelf")).to_be_visible()
        page.evaluate("history.forward()")
        expect(page.locator("#book-title")).to_have_text("Watt")


def test_an_editor_who_arrives_by_a_link_is_asked_her_name_once(page, desk):
    desk.post("/api/projects/books/lists?precision=1", json={"title": "Watt", "body": CRIME})
    page.goto(f"{desk.url}?model=books&list=1#file")
    page.locator("#desk").wait_for()
    page.get_by_label("Your name").fill("Anna")
    page.keyboard.press("Enter")
    expect(page.locator("#progress-text")).to_have_text("0 of 1 checked")
    page.keyboard.press("Enter")
    expect(page.locator("#book-state")).to_contain_text("Checked · Anna")
    page.reload()
    expect(page.locator("#book-state")).to_contain_text("Checked · Anna")
    expect(page.get_by_label("Your name")).to_be_hidden()
    assert page.inner_text("#book-notes") == "", "She is not another editor after a reload"


def test_the_marks_clear_and_come_back_when_the_service_does(page, service):
    page.goto(service.url)
    page.fill("#blurb-body", CRIME)
    marks = page.locator("#blurb-marks mark")
    expect(marks.first).to_be_attached()
    page.route("**/explain", lambda route: route.abort())
    page.get_by_role("button", name="Krimi & Thriller").click()
    expect(page.locator("#blurb-evidence")).to_contain_text("when the service answers")
    assert marks.count() == 0
    page.unroute_all()
    expect(page.locator("#blurb-evidence")).to_contain_text("Why Krimi & Thriller")
    assert "Mord" in marks.all_inner_texts()


@pytest.mark.parametrize("view", ["blurb", "book"])
def test_on_a_phone_the_tree_and_the_words_are_in_view(page, desk, jsonl, new_books, view):
    page.set_viewport_size(PHONE)
    text = " ".join(book["body"] for book in new_books[:20])
    if view == "blurb":
        page.goto(desk.url)
        page.fill("#blurb-body", text)
        expect(page.locator("#blurb-evidence .row").first).to_be_in_viewport()
    else:
        open_file(page, desk, jsonl("list.jsonl", [{"body": text}]))
        assert page.locator("#book-text").bounding_box()["height"] < PHONE["height"] / 2
    page.locator(f"#{view}-evidence .row button").first.click()
    words, tapped = (page.locator(f"#{view}-evidence {part}") for part in (".reasons", ".row.selected"))
    expect(words).to_have_attribute("aria-busy", "false")
    expect(words.locator("dl")).to_be_in_viewport(ratio=0.99)
    assert 0 <= tapped.bounding_box()["y"] <= words.bounding_box()["y"] - tapped.bounding_box()["height"] + 1
