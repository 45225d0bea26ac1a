"""The browser's outbox in random sequences, and the changes that an earlier release left in it."""

import json
from collections import defaultdict
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.service.editing import CRIME

API = "/api/projects/books"
SEQUENCE = Path(__file__).with_name("outbox_sequences.js").read_text("utf-8")
SEEDS = range(1, 4)


@pytest.fixture
def new_list(desk):
    def add(name, size):
        books = ({"title": f"{name} {n}", "body": f"{name} {n}: {CRIME}"} for n in range(size))
        id = desk.post(f"{API}/lists", data="\n".join(map(json.dumps, books))).json()["id"]
        return id, desk.get(f"{API}/lists/{id}").json()["keys"]

    return add


@pytest.fixture
def play(page, desk, new_list):
    page.goto(desk.url)

    def play_(seed, editors, steps):
        id, titles = new_list(f"Watt {seed}", 2)
        settings = {"seed": 7919 * seed, "steps": steps, "editors": editors, "list": id, "titles": titles}
        outcome = page.evaluate(SEQUENCE, settings)
        assert outcome["stored"] == []
        assert all(shown == outcome["standing"] for shown in outcome["onScreen"])
        return outcome["events"], dict(zip(titles, outcome["standing"], strict=True))

    return play_


def of_kind(events, kind):
    return [event for event in events if event["kind"] == kind]


def test_an_editor_with_two_tabs_and_a_bad_network_gets_what_she_decided(play):
    for seed in SEEDS:
        events, standing = play(seed, ["Anna"], 70)
        made = of_kind(events, "made")
        undone = {change.get("undoes") for change in made}
        meant = {c["title"]: c["labels"] for c in made if not c.get("undoes") and c["key"] not in undone}
        assert of_kind(events, "told") == [], seed
        assert standing == dict.fromkeys(standing) | meant, seed
        assert len(of_kind(events, "recorded")) > len(made), "Some changes were sent twice"


def test_no_verdict_is_lost_or_replaced_without_someone_being_told(play):
    n_conflicts = 0
    for seed in SEEDS:
        events, final = play(seed, ["Anna", "Ben", "Cem"], 130)
        made = {change["key"]: change for change in of_kind(events, "made")}
        standing, recorded = dict.fromkeys(final), set()
        # For each title, the changes that its standing verdict rests on.
        behind = defaultdict(list)
        for event in of_kind(events, "recorded"):
            key, title, before = event["key"], event["title"], standing[event["title"]]
            is_changed = event["standing"] != before
            if key in recorded:
                assert not is_changed, (seed, "A change that was sent again did something")
            elif undoes := event.get("undoes"):
                has_colleague = any(made[other]["editor"] != event["editor"] for other in behind[title])
                assert not (is_changed and has_colleague), (seed, "Undo took back a colleague's verdict")
                behind[title] = [] if is_changed else [other for other in behind[title] if other != undoes]
            else:
                assert event["standing"] == event["labels"], seed
                assert not (is_changed and before) or made[key]["onScreen"] == before, (seed, "Unseen")
                behind[title] = [key] if is_changed else [*behind[title], key]
            recorded.add(key)
            standing[title] = event["standing"]
        assert standing == final

        accounted = recorded | {change["key"] for change in of_kind(events, "told")}
        undone = {change.get("undoes") for change in made.values()}
        last = {(c["editor"], c["title"]): c for c in made.values() if not c.get("undoes")}
        assert all(change["key"] in accounted | undone for change in last.values()), seed
        n_conflicts += len(of_kind(events, "told"))
    assert n_conflicts >= len(SEEDS)


def test_the_changes_that_waited_in_the_earlier_release_are_delivered(page, desk, new_list):
    id, (twice, undone, disputed) = new_list("Watt", 3)
    theirs = desk.put(f"{API}/titles/{disputed}/verdict", json={"labels": ["Kochen"], "editor": "Ben"}).json()
    old_verdict = {key: theirs[key] for key in ("id", "title", "editor", "time", "labels", "main")}
    changes = [
        {"title": twice, "labels": ["Garten"], "main": "Garten"},
        {"title": undone, "labels": ["Garten"], "main": "Garten"},
        {"title": twice, "labels": ["Garten", "Backen"], "main": "Backen"},
        {"title": undone, "labels": None, "main": None},
        {"title": disputed, "labels": ["Backen"], "main": "Backen", "standing": old_verdict},
    ]
    page.goto(f"{desk.url}health")
    for serial, change in enumerate(changes):  # As that release's outbox.js stored them.
        key = f"change 1790000000000 {serial:09} 12-34"
        stored = change | {"project": "books", "seen": 0, "caption": "Watt", "editor": "Anna", "key": key}
        page.evaluate(
            "([key, text]) => localStorage.setItem(key, text)", [f"germeval {key}", json.dumps(stored)]
        )
    page.goto(f"{desk.url}?list={id}#file")
    expect(page.locator("#conflicts li")).to_have_count(1)
    expect(page.locator("#conflicts")).to_contain_text(
        "Ben decided on “Watt” before you: Kochen. Yours: Backen."
    )
    page.get_by_role("button", name="Use mine").click()
    page.locator("#desk[data-saved=true]").wait_for()
    verdicts = {verdict["title"]: verdict for verdict in desk.get(f"{API}/lists/{id}").json()["verdicts"]}
    assert [
        (sorted(verdicts[title]["labels"] or ()), verdicts[title]["main"])
        for title in (twice, undone, disputed)
    ] == [
        (["Backen", "Garten"], "Backen"),
        ([], None),
        (["Backen"], "Backen"),
    ]
    assert verdicts[twice]["editor"] == "Anna"
