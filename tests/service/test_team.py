"""Several editors, a service that stops, the token, and learning."""

import json
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event
from xml.sax.saxutils import escape

import pytest
from annif_client import AnnifClient
from playwright.sync_api import expect

from germeval.decision import Decision
from germeval.documents import Document
from germeval.formats import ReadOptions
from germeval.reviewing.verdict_store import Change, VerdictStore
from germeval.reviewing.workspace import Workspace
from germeval.service.learning import Learner
from germeval.service.projects import load_projects
from germeval.service.retraining import Retraining
from germeval.store import load_model
from germeval.verdicts.verdict import Verdict
from tests.formats.onix.feeds import described, feed, product, save
from tests.service.conftest import Client
from tests.service.editing import CRIME, chosen, confirm, fetch, file_under, open_file, wait_until_saved

API = "/api/projects/books"


def test_two_editors_lose_no_verdict_when_the_service_is_killed(
    page, colleague, serving, models, jsonl, new_books, tmp_path
):
    model, workspace, confirmed = tmp_path / "books.germeval", tmp_path / "workspace", []
    shutil.copy(models / "books.germeval", model)

    def check(editor):
        confirmed.append(editor.inner_text("#book-details").split()[-1])
        confirm(editor)

    with serving(model, workspace=workspace) as first:
        first.post(f"{API}/file", data=json.dumps(new_books[0]))
        assert first.get(f"{API}/lists").json() == [] and not workspace.exists()
        open_file(page, first, jsonl("list.jsonl", new_books))
        colleague.goto(page.url)
        colleague.locator("#desk").wait_for()
        assert colleague.inner_text("#book-details") != page.inner_text("#book-details")
        colleague.get_by_label("Next page").click()
        for editor in [page, colleague] * 3:
            check(editor)
        first.process.kill()
    for editor in [page, colleague] * 2:
        check(editor)
    expect(page.get_by_role("alert")).to_contain_text("Not saved yet")
    address = colleague.url
    colleague.on("dialog", lambda dialog: dialog.accept())
    colleague.goto("about:blank")

    shutil.copy(models / "margins.germeval", model)
    with serving(model, workspace=workspace, port=first.port) as second:
        colleague.goto(address)
        for editor in (page, colleague):
            expect(editor.locator("#progress-text")).to_have_text("10 of 60 checked")
            expect(editor.get_by_role("alert")).to_be_hidden()
        expect(page.locator("#notice")).to_contain_text("The model has changed")
        for editor in (page, colleague):
            editor.keyboard.press("k")
            expect(editor.locator("#book-evidence")).to_contain_text("The margin")
        lines = map(json.loads, second.get(f"{API}/lists/1/file").text.splitlines())
        assert sorted(line["id"] for line in lines if line["decided_by"] == "editor") == sorted(confirmed)


@pytest.mark.parametrize(("choice", "label"), [("Keep theirs", "Backen"), ("Use mine", "Garten")])
def test_nobody_overwrites_a_colleague_unawares(page, colleague, desk, jsonl, choice, label):
    page.goto(f"{desk.url}#file")
    page.get_by_label("Your name").fill("Anna")
    open_file(page, desk, jsonl("list.jsonl", [{"title": "Watt", "body": CRIME}]))
    colleague.goto(page.url)
    expect(colleague.locator("#book-notes")).to_contain_text("Another editor has this title open")
    colleague.route("**/api/**", lambda route: route.abort())
    file_under(colleague, "garten")
    file_under(page, "backen")
    wait_until_saved(page)
    colleague.unroute_all()
    expect(colleague.locator("#conflicts")).to_contain_text("Anna decided on “Watt” before you: Backen.")
    assert chosen(colleague) == ["Backen"]
    colleague.get_by_role("button", name=choice).click()
    for editor in (page, colleague):
        expect(editor.locator("#chosen")).to_contain_text(label)


def test_stored_work_needs_the_token_where_others_can_reach_it(page, serving, models, jsonl):
    with serving(models / "books.germeval", "--allow-host", "books.example") as service:
        bearer, blurb = {"Authorization": f"Bearer {service.token}"}, {"document": {"body": CRIME}}
        paths = service.get("/openapi.json").json()["paths"]
        public = ("projects", "taxonomy", "labels", "predict", "codes", "explain", "{project_id}/file")
        private = [p for p in paths if p.endswith("/learn") or (p[:4] == "/api" and not p.endswith(public))]
        assert len(private) == 15
        for path in private:
            for method in paths[path]:
                address = path.format(project_id="books", list_id=1, title=1, conflict_id=1)
                assert (
                    service.request(method, address, headers={"Authorization": "Bearer 0"}).status_code == 401
                )
        assert service.post("/v1/projects/books/suggest", data={"text": CRIME}).json()["results"]
        assert service.post(f"{API}/explain", json=blurb).json()["similar"] == []
        assert service.post(f"{API}/explain", json=blurb, headers=bearer).json()["similar"]

        page.goto(f"{service.url}#file")
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.locator("#wrong-token")).to_be_visible()
        page.get_by_label("Token").fill(f"http://books.example/?token={service.token}#file")
        page.keyboard.press("Enter")
        expect(page.locator("#shelf")).to_be_visible()
        page.evaluate("localStorage.clear()")
        page.goto(f"{service.url}?token={service.token}#file")
        open_file(page, service, jsonl("list.jsonl", [{"body": CRIME}]))
        assert service.token not in page.url

        page.goto(f"{service.url}docs")
        page.get_by_role("button", name="Authorize", exact=True).click()
        page.fill(".auth-container input", service.token)
        page.click(".auth-container button.authorize")
        page.click(".auth-container button.btn-done")
        page.click('.opblock-get [data-path="/api/projects/{project_id}/lists"]')
        page.get_by_text("Try it out").click()
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text("list.jsonl")


def test_behind_a_proxy_the_token_can_be_turned_off(serving, models):
    with serving(models / "books.germeval", "--allow-host", "books.example", "--no-token") as service:
        for origin, status in [("https://books.example", 200), ("https://films.example", 403)]:
            answer = service.post(
                f"{API}/lists", data=json.dumps({"body": CRIME}), headers={"Origin": origin}
            )
            assert answer.status_code == status


@pytest.mark.parametrize(
    "headers", [{"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}]
)
def test_another_site_changes_nothing(desk, headers):
    assert desk.post(f"{API}/lists", data=json.dumps({"body": CRIME}), headers=headers).status_code == 403
    assert desk.get(f"{API}/lists").json() == []


def test_a_verdict_that_is_sent_twice_counts_once_and_a_bad_one_is_refused(desk):
    desk.post(f"{API}/lists", data=json.dumps({"body": CRIME}))
    path = f"{API}/titles/{desk.get(f'{API}/lists/1').json()['keys'][0]}/verdict"
    first, second = (desk.put(path, json={"labels": ["Ratgeber", "Garten"]}).json() for _ in range(2))
    assert first == second and first["labels"] == ["Garten"]
    assert desk.put(path, json={"labels": ["Backen"]}).json()["standing"] == first
    assert desk.put(path, json={"labels": ["Backen"], "main": "Garten", "seen": 1}).status_code == 400
    assert desk.put(path.replace("books", "large"), json={"labels": []}).status_code == 404


def test_a_workspace_from_a_newer_release_is_left_alone(cli, models, tmp_path):
    with closing(sqlite3.connect(tmp_path / "workspace.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    outcome = cli("serve", models / "books.germeval", "--workspace", tmp_path, "--port", 0)
    assert outcome.status == 2 and "newer release" in outcome.err


@pytest.mark.parametrize(("n_books", "outcome"), [(260, "worse"), (20, "has only 20 of the 260")])
def test_a_worse_model_and_a_partial_catalogue_change_nothing(
    example, example_model, jsonl, tmp_path, monkeypatch, n_books, outcome
):
    monkeypatch.setattr(Retraining, "run_apart", Retraining.run)
    monkeypatch.setattr("germeval.service.retraining.compare_with_old", lambda *_: {"verdict": "worse"})
    catalogue = jsonl("old.jsonl", map(json.loads, example.train.read_text("utf-8").splitlines()[:n_books]))
    projects = load_projects([example_model], Decision(), ReadOptions(), catalogue=[catalogue])
    given, workspace = projects["example"], Workspace(tmp_path, "example")
    # The catalogue has another title under this id.
    (title,) = workspace.title_keys([Document("beispiel-001", {"body": CRIME})])
    VerdictStore(workspace).record(title, Verdict((("Ratgeber",),)), Change())
    learner = Learner(projects, workspace)
    learner.start()
    while (status := learner.status())["is_training"]:
        time.sleep(0.05)
    assert outcome in str(status) and projects["example"] is given


def test_from_a_feed_to_the_labelled_feed_and_a_retrained_model(
    page, serving, example, example_model, new_books, cli, tmp_path
):
    products = (product(rest=described(escape(book["body"])), reference=book["id"]) for book in new_books)
    source, table = save(tmp_path, feed(*products)), tmp_path / "crosswalk.csv"
    table.write_text("label,thema\nBelletristik,FB\nRatgeber,WM\nSachbuch,JB\n")
    flags, workspace = ["--crosswalk", table], tmp_path / "workspace"
    with serving(example_model, *flags, "--catalogue", example.train, workspace=workspace) as service:

        def version():
            return service.get("/api/projects").json()[0]["version"]

        def suggest_until(done):
            with Client(service.url) as client:
                statuses = set()
                while not done.wait(0.02):
                    statuses.add(
                        client.post("/v1/projects/example/suggest", data={"text": CRIME}).status_code
                    )
                return statuses

        original = version()
        open_file(page, service, source, "0.95")
        file_under(page, "garten", "fantasy")
        page.get_by_label("Main subject: Fantasy").click()
        page.click("#search")
        page.keyboard.type("Imkern")
        page.click("#matches .new")
        page.select_option("#new-parent", "Ratgeber")
        page.get_by_role("button", name="Add the label").click()
        confirm(page, 3)
        ours, sheet, theirs = (
            fetch(page, "file", tmp_path),
            fetch(page, "sheet", tmp_path),
            tmp_path / "out.xml",
        )
        cli(
            "review", example_model, source, *flags, "--precision", 0.95, "--corrections", sheet, "-o", theirs
        )
        assert ours.read_bytes() == theirs.read_bytes() and b"Imkern" in ours.read_bytes()

        taught = [{"text": f"Hefeteig und Torte {n}", "subjects": [{"uri": "Backen"}]} for n in range(2)]
        assert AnnifClient(api_base=f"{service.url}v1/").learn("example", taught).status_code == 204
        expect(page.locator("#learning")).to_contain_text("5 titles have been checked")
        with ThreadPoolExecutor() as pool:
            statuses = pool.submit(suggest_until, done := Event())
            try:
                page.click("#learn")
                expect(page.locator("#learning")).to_contain_text("too early to tell", timeout=180_000)
                expect(page.locator("#notice")).to_contain_text("The model has changed")
                learned = version()
                expect(page.locator("#progress-text")).to_contain_text("3 of ")
                page.get_by_role("button", name="Go back").click()
                expect(page.locator("#learning")).to_contain_text("The original model is in use")
                assert version() == original != learned
                page.get_by_role("button", name="Use the new model").click()
                expect(page.locator("#learning")).not_to_contain_text("original")
            finally:
                done.set()
        assert statuses.result() == {200}
    model = load_model(next((workspace / "models").glob("*.germeval")))
    assert (model.provenance.n_documents, model.provenance.n_checked) == (265, 5)
    assert model.taxonomy.find(("Ratgeber", "Imkern"))
    with serving(example_model, workspace=shutil.copytree(workspace, tmp_path / "backup")) as service:
        assert version() == learned
