"""The audit of a list's accepted titles, and the drift alarm."""

import pytest
from playwright.sync_api import expect

from germeval import audit
from tests.service.editing import download, file_under, open_file
from tests.service.office import office, rows_in, table, typed

ENGLISH = "When the old lighthouse keeper disappears, his daughter returns to the island and asks why. " * 3


@pytest.fixture
def titles(new_books):
    return table(*(["", book["title"], book["body"]] for book in new_books))


def test_an_audit_is_delivered_and_agrees_with_the_command(
    example, example_model, titles, tmp_path, quick_learning
):
    with office(example_model, tmp_path, catalogue=[example.train]) as desk:
        id = desk.add(titles)
        assert desk.client.put(f"lists/{id}/audit", json={}).status_code == 400
        desk.call("PUT", f"lists/{id}/precision", json={"precision": 0.8})
        shown = desk.open(id)
        documents = dict(zip(shown["keys"], shown["documents"], strict=True))
        assert shown["drift"]["alarm"] is False
        keys = desk.call("PUT", f"lists/{id}/audit", json={"size": 4}).json()["keys"]
        assert [documents[key]["status"] for key in keys] == ["accepted"] * 4
        right, wrong, withdrawn, untouched = keys
        other = next(label for label in ("Garten", "Fantasy") if label not in documents[wrong]["labels"])
        desk.send(right, documents[right]["start_labels"])
        desk.send(wrong, [other])
        desk.send(withdrawn, None, seen=desk.send(withdrawn, [other]).json()["id"])
        result = desk.call("GET", f"lists/{id}/audit").json()["result"]
        n_right, n_wrong = (len(documents[key]["start_labels"]) for key in (right, wrong))
        assert (result["documents"], result["unchecked"]) == (2, 2)
        assert (result["right"], result["labels"]) == (n_right, n_right + n_wrong)

        for name, content in {"a.csv": desk.download(id), "a.xlsx": desk.sheet(id, language="de")}.items():
            (tmp_path / name).write_bytes(content)
            assert audit(tmp_path / name) == result
        rows = dict(zip(shown["keys"], rows_in(sheet := desk.sheet(id)), strict=True))
        assert {key for key, row in rows.items() if row["audit"] == "yes"} == set(keys)
        assert {rows[key]["status"] for key in keys} == {"accepted"} and rows[wrong][
            "reviewed_labels"
        ] == other
        edited = desk.add(typed(sheet, shown["keys"].index(untouched), status="ok"))
        (tmp_path / "b.xlsx").write_bytes(desk.download(edited))
        assert audit(tmp_path / "b.xlsx")["by_batch"] == [result["by_batch"][0] | {"checked": 3}]
        larger = desk.call("PUT", f"lists/{id}/audit", json={"size": 6}).json()
        assert larger["keys"][:4] == keys and larger["result"]["documents"] == 3

        desk.learn()
        assert desk.call("GET", f"lists/{id}/audit").json() == larger | {"is_outdated": True}
        anew = desk.call("PUT", f"lists/{id}/audit", json={"size": 100}).json()
        assert not anew["is_outdated"] and {right, wrong, untouched}.isdisjoint(anew["keys"])


def test_the_editor_audits_a_list(page, desk, titles, tmp_path):
    (path := tmp_path / "titles.csv").write_bytes(titles)
    open_file(page, desk, path, "0.8")
    expect(page.locator("#drift")).to_be_hidden()
    page.click("#audit summary")
    page.get_by_role("button", name="Draw a sample").click()
    expect(page.locator("#book-state")).to_have_text("Audit: are these labels right?")
    for _ in range(5):
        file_under(page, "sachbuch" if "Sachbuch" not in page.inner_text("#chosen") else "ratgeber")
        page.keyboard.press("Enter")
    expect(page.locator("#audit-result")).to_contain_text("In 5 checked titles, 0 of the model's")
    expect(page.locator("#audit-result")).to_contain_text("The promise of 80% is not kept")
    result = audit(download(page, "all", tmp_path)[0])
    assert (result["documents"], result["verdict"]) == (5, "falls short") and result["unchecked"]


def test_the_alarm_says_in_german_what_is_unusual(german, desk, jsonl):
    open_file(german, desk, jsonl("list.jsonl", [{"body": f"{ENGLISH} {n}"} for n in range(30)]), "0.8")
    expect(german.locator("#drift")).to_contain_text("100 % scheinen in einer anderen Sprache")
    expect(german.locator("#drift")).to_contain_text("wohl Englisch")
