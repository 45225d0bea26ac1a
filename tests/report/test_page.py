import json

import pytest

HOSTILE = '<script>document.title = "owned"</script><img src=x onerror="document.title = 1">'


def records(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@pytest.fixture
def report(cli, page, tmp_path):
    """Opens the report of a model on a file, and gives its scores."""

    def show(model, file):
        path, requests = tmp_path / "report.html", []
        scores = cli("report", model, file, "-o", path, "--json").json
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        return scores

    return show


def test_the_report_agrees_with_evaluate_and_review(report, page, cli, example, example_model, tmp_path):
    report(example_model, example.test)
    labelled = tmp_path / "out.jsonl"
    summary = cli("review", example_model, example.test, "--precision", 0.8, "-o", labelled, "--json").json
    scores = cli("evaluate", example.test, labelled, "--hierarchy", example.hierarchy, "--json").json
    assert page.locator(".tiles b").first.inner_text() == f"{scores['subtask_b']['f1']:.3f}"
    assert (
        page.locator("#deliveries tr:last-child td").nth(1).inner_text() == f"{summary['share_accepted']:.0%}"
    )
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
    fantasy = page.locator(".name", has_text="also in")
    assert fantasy.is_hidden()
    page.get_by_label("Find a label").fill("fanta")
    assert fantasy.is_visible() and fantasy.inner_text().startswith("Fantasy")
    assert page.locator(".name", has_text="Krimi & Thriller").is_hidden()
    page.get_by_label("Find a label").fill("nothing like it")
    assert page.locator("#unfound").is_visible()
