import json
import re
from base64 import b64decode
from hashlib import sha256
from math import ceil, floor

import pytest
from scipy.stats import binomtest

from germeval import evaluate, load_model, read_documents, write_report

HOSTILE = '<script>document.title = "owned"</script><img src=x onerror="document.title = 1">'


def records(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@pytest.fixture
def report(cli, page, tmp_path):
    """Opens the report of a model on a file, and gives its scores."""

    def show(model, file, *flags):
        path, requests = tmp_path / "report.html", []
        scores = cli("report", model, file, "-o", path, "--json", *flags).json
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert {url for url in requests if not url.startswith("data:")} <= {path.as_uri()}
        return scores

    return show


def test_the_report_agrees_with_evaluate_and_review(report, page, cli, example, example_model, tmp_path):
    report(example_model, example.test)
    labelled = tmp_path / "out.jsonl"
    summary = cli("review", example_model, example.test, "--precision", 0.8, "-o", labelled, "--json").json
    scores = cli("evaluate", example.test, labelled, "--hierarchy", example.hierarchy, "--json").json
    assert page.locator(".tiles b").first.inner_text() == f"{scores['subtask_b']['f1']:.3f}"
    accepted = page.locator("#deliveries tr:last-child td").nth(1).inner_text()
    low, high = binomtest(summary["accepted"], 60).proportion_ci()
    shown = f"{summary['accepted']} of 60 ({floor(100 * low)}–{ceil(100 * high)}%)"
    assert accepted == f"{summary['share_accepted']:.0%}\n{shown}"
    assert sha256(example_model.read_bytes()).hexdigest()[:12] in page.inner_text("header")
    assert page.locator(".tree .node").count() == len(scores["by_label"])
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 3
    assert page.get_by_role("alert").count() == 0


def test_a_misfiled_document_is_listed_and_its_title_stays_text(report, page, example, example_model, jsonl):
    body = "Der Kommissar ermittelt: ein Mord, eine Leiche und ein Mörder. Ein Krimi, ein Thriller."
    misfiled = {
        "id": "x",
        "title": HOSTILE,
        "body": body * 3,
        "labels": [["Ratgeber", HOSTILE.replace(">", "")]],
    }
    report(example_model, jsonl("test.jsonl", [*records(example.test), misfiled]))
    assert HOSTILE in page.locator("#doubted h3").all_inner_texts()
    assert page.title() == "example on test.jsonl"
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 3)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_search_finds_a_label_of_a_dag_which_stands_once(report, page, cli, example, tmp_path):
    hierarchy, model = tmp_path / "dag.txt", tmp_path / "dag.germeval"
    hierarchy.write_text(example.hierarchy.read_text("utf-8") + "Sachbuch\tFantasy\n", "utf-8")
    assert cli("train", example.train, "--hierarchy", hierarchy, "--recipe", "fast", "-o", model).status == 0
    report(model, example.train)
    assert "trained on 260 of these" in page.get_by_role("alert").inner_text()
    fantasy = page.locator(".tree .name", has_text="also in")
    assert fantasy.is_hidden()
    page.get_by_label("Find a label").fill("fanta")
    assert fantasy.is_visible() and fantasy.inner_text().startswith("Fantasy")
    assert page.locator(".tree .name", has_text="Krimi & Thriller").is_hidden()
    page.get_by_label("Find a label").fill("nothing like it")
    assert page.locator("#unfound").is_visible()


def plot_source(image):
    return b64decode(image.evaluate("(image) => image.currentSrc").partition(",")[2]).decode()


def test_the_weakest_label_leads_and_opens_to_its_confusion(report, page, example, example_model, jsonl):
    books = records(example.train)
    moved = [book for book in books if "Backen" in str(book["labels"])]
    report(example_model, jsonl("a.jsonl", [b | {"labels": ["Garten"]} if b in moved else b for b in books]))
    assert page.locator("main section").first.get_attribute("id") == "weak"
    first_two = page.locator(".weak > summary .name").all_inner_texts()[:2]
    assert {name.split()[0] for name in first_two} == {"Backen", "Garten"}
    garden = page.locator(".weak", has=page.locator("summary .name", has_text="Garten"))
    assert garden.locator("cite").first.is_hidden()
    page.get_by_label("Find a label").fill("garten")
    page.locator(".match a").click()
    assert garden.locator("h3").first.inner_text() == f"Missed {len(moved)} times"
    assert "Backen" in garden.locator("li").first.inner_text()
    assert garden.locator("cite").first.inner_text() == moved[0]["title"]


def test_a_half_labelled_file_gives_the_figures_of_that_half(report, page, example, example_model, jsonl):
    books = records(example.test)
    expected = report(example_model, jsonl("half.jsonl", books[::2]))
    delivered = page.inner_text("#deliveries")
    mixed = [book | {"labels": []} if at % 2 else book for at, book in enumerate(books)]
    assert report(example_model, jsonl("mixed.jsonl", mixed)) == expected
    assert page.inner_text("#deliveries") == delivered
    assert "30 documents have no labels" in page.get_by_role("alert").inner_text()


def test_training_documents_are_recognised_without_ids(report, page, example, example_model, jsonl):
    report(
        example_model, jsonl("a.jsonl", [b | {"id": "", "isbn": ""} for b in records(example.train)[100:]])
    )
    assert "trained on 160 of these" in page.get_by_role("alert").inner_text()


def test_a_decision_flag_is_named_and_there_is_one_f1(report, page, example, example_model):
    f1 = report(example_model, example.test, "--max-labels", 1)["subtask_b"]["f1"]
    assert "--max-labels 1" in page.inner_text("header")
    assert re.findall(r"F1 (\d\.\d+)", plot_source(page.locator(".sweep"))) == [f"{f1:.3f}"]
    assert page.locator(".tiles b").first.inner_text() == f"{f1:.3f}"


def test_all_can_be_read_on_a_phone_in_the_dark_and_on_paper(report, page, example, example_model):
    if page.context.browser.browser_type.name != "chromium":
        pytest.skip("Playwright emulates dark mode and paper in Chromium only")
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    report(example_model, example.test)
    hidden = "[...document.querySelectorAll('.row > span, small')].filter((n) => !n.checkVisibility()).length"
    assert page.evaluate(hidden) > 0
    for image in page.locator("img").all():
        points = float(re.search(r'width="([\d.]+)pt"', plot_source(image))[1])
        assert 10 * image.bounding_box()["width"] / points >= 11  # The text has 10 points.
    paper = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(paper) == "rgb(22, 25, 29)"
    page.evaluate("document.querySelectorAll('details').forEach((part) => (part.open = true))")
    assert page.evaluate(hidden) == 0
    for part in ("html", ".scroll", ".tree"):
        assert page.locator(part).evaluate("(node) => node.scrollWidth <= node.clientWidth")
    page.emulate_media(media="print")
    assert page.evaluate(paper) == "rgb(255, 255, 255)"
    assert page.locator("h2:visible").all_inner_texts() == [
        "How much can be accepted without review?",
        "The weakest labels that matter",
        "Scores",
    ]
    assert page.locator(".weak:visible").count() == min(page.locator(".weak").count(), 10)
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) <= 4


def test_a_label_has_the_same_mistakes_everywhere(report, page, example, example_model, jsonl):
    books = records(example.train)
    cooking = [book for book in books if "Backen" in str(book["labels"])]
    stopped = [b | {"labels": ["Essen & Trinken"]} if b in cooking else b for b in books]
    scores = report(example_model, jsonl("a.jsonl", stopped), "--threshold", 0.9)
    page.evaluate("document.querySelectorAll('details').forEach((part) => (part.open = true))")
    by_name = {row["name"]: row for row in scores["by_label"]}
    for weak in page.locator(".weak").all():
        row = by_name[weak.locator(".name").inner_text().splitlines()[0].strip()]
        right = round(row["recall"] * row["gold"])
        missed, wrong = row["gold"] - right, row["predicted"] - right
        assert f"{right} right, {missed} missed, {wrong} wrong" in weak.inner_text()
        in_tree = page.locator(".row", has=page.locator(f"a[href='#{weak.get_attribute('id')}']"))
        assert in_tree.locator("> span").all_inner_texts()[1:3] == [str(missed), str(wrong)]
    baking = page.locator(".weak", has=page.locator("summary .name", has_text="Backen"))
    expected = [str(by_name["Backen"]["predicted"]), "stopped", "at", "Essen", "&", "Trinken"]
    assert baking.locator("li").first.inner_text().split() == expected


def test_evaluate_with_the_model_gives_the_scores_of_the_report(cli, example, example_model, jsonl, tmp_path):
    stranger = {"id": "x", "title": "Gedichte", "body": "Verse", "labels": [["Ratgeber", "Lyrik"]]}
    gold, labelled = jsonl("gold.jsonl", [*records(example.test), stranger]), tmp_path / "out.csv"
    model = load_model(example_model)
    expected = write_report(model, read_documents(gold), tmp_path / "r.html")["subtask_b"]
    assert cli("predict", example_model, gold, "-o", labelled).status == 0
    assert (
        cli("evaluate", gold, labelled, "--hierarchy", example_model, "--json").json["subtask_b"] == expected
    )
    assert evaluate(gold, labelled, hierarchy=model)["subtask_b"] == expected
    assert "or the model" in cli("evaluate", example.test, example.test).err
