"""--top, the measures at a rank, --exclude, and the language of the names."""

import json
from dataclasses import asdict

import numpy as np
import openpyxl
import pytest
from sklearn.metrics import ndcg_score

from germeval import Decision, load_model, read_documents
from germeval.explanation.explain import explain_all
from germeval.reviewing.cutoff import review_cutoff
from germeval.schemes.crosswalk import Crosswalk
from tests.reviewing.editing import edit, rows_of


def records(outcome):
    assert outcome.status == 0, outcome.err
    return [json.loads(line) for line in outcome.out.splitlines()]


@pytest.mark.parametrize("top", [1, 7, 1000])
def test_top_gives_the_best_scores_and_those_of_the_labels(cli, example, example_model, top):
    whole = records(cli("predict", example_model, example.test, "--all-scores"))
    for cut, record in zip(
        records(cli("predict", example_model, example.test, "--top", top)), whole, strict=True
    ):
        scores, every = cut.pop("scores"), record.pop("scores")
        assert cut == record and scores.items() <= every.items() and set(cut["labels"]) <= scores.keys()
        best = sorted(every.values(), reverse=True)[:top]
        assert list(filter(None, list(scores.values())[:top])) == list(filter(None, best))
        assert set(list(scores)[top:]) <= set(cut["labels"])


def test_a_crosswalk_sees_the_scores_beyond_the_top(example, example_model):
    model, documents = load_model(example_model), list(read_documents(example.test))
    taxonomy = model.taxonomy
    # Only leaves have codes, so a title that stops at an inner label needs a doubted one.
    inner = {parent for parents in taxonomy.parents for parent in parents}
    codes = {id: [str(1100 + label)] for label, id in enumerate(taxonomy.labels) if label not in inner}
    crosswalk = Crosswalk(taxonomy, {"wgs": codes})
    whole, cut = ([p for _, p in crosswalk.apply(model.label(documents, top=top))] for top in (None, 1))
    assert any(p.codes["wgs"] and codes.keys().isdisjoint(p.scores) for p in cut)
    assert [p.codes for p in cut] == [p.codes for p in whole]


@pytest.mark.parametrize("flags", [["--top", 0], ["--top", 3, "--all-scores"]])
def test_a_senseless_top_is_refused(cli, example, example_model, flags):
    for command in (["predict", example_model, example.test], ["cv", example.train]):
        outcome = cli(*command, *flags)
        assert outcome.status == 2 and "--top" in outcome.err


@pytest.mark.parametrize("has_vocabulary", [False, True])
def test_the_measures_at_a_rank_count_unknown_labels_as_missed(cli, jsonl, tmp_path, has_vocabulary):
    random, n_known = np.random.default_rng(0), 40
    truth = random.random((80, 50)) < np.linspace(0, 0.5, 80)[:, None]
    scores = np.where(np.arange(50) < n_known, (random.random(truth.shape) + truth / 3) / 2, 0)
    gold = [{"id": n, "labels": [f"s{at}" for at in np.flatnonzero(row)]} for n, row in enumerate(truth)]
    given = [
        {"id": n, "labels": [], "scores": {f"s{at}": row[at] for at in np.argsort(-row)[:20]}}
        for n, row in enumerate(scores)
    ]
    (tmp_path / "vocabulary.tsv").write_text("".join(f"s{at}\n" for at in range(n_known)))
    flags = ["--hierarchy", tmp_path / "vocabulary.tsv", "--skip-unknown-labels"] * has_vocabulary
    found = cli("evaluate", jsonl("gold.jsonl", gold), jsonl("given.jsonl", given), *flags, "--json").json
    expected = {"length": 20}
    for k in (5, 10, 20):
        hits = np.take_along_axis(truth, np.argsort(-scores)[:, :k], 1).sum(1)
        expected[f"precision_at_{k}"] = hits.mean() / k
        expected[f"recall_at_{k}"] = (hits / truth.sum(1).clip(1)).mean()
        expected[f"ndcg_at_{k}"] = ndcg_score(truth, scores, k=k)
    assert found["ranking"] == pytest.approx(expected)


def test_a_short_ranking_gains_no_precision(cli, jsonl):
    gold = jsonl("gold.jsonl", [{"id": 1, "labels": ["a", "b"]}])
    given = jsonl("given.jsonl", [{"id": 1, "labels": ["a"], "scores": {"a": 0.9}}])
    found = cli("evaluate", gold, given, "--json").json
    assert (found["ranking"]["precision_at_10"], found["as_catalogued"]["precision_at_10"]) == (0.1, 1)
    assert "--top" in cli("evaluate", gold, given).out


def test_an_ancestor_above_a_gap_does_not_head_the_ranking(cli, jsonl):
    gold = jsonl("gold.jsonl", [{"id": 1, "labels": ["a > b > c"]}])
    given = jsonl("given.jsonl", [{"id": 1, "labels": ["a", "c"], "scores": {"a": 0.9, "c": 0.8}}])
    assert cli("evaluate", gold, given, "--json").json["ranking"]["ndcg_at_5"] == 1


def test_cv_ranks_as_its_output_does(cli, example, tmp_path):
    flags, output = ["--hierarchy", example.hierarchy, "--json"], tmp_path / "out.jsonl"
    found = cli("cv", example.train, "--recipe", "fast", "--folds", 2, "--top", 9, "-o", output, *flags).json
    assert found["ranking"] == pytest.approx(cli("evaluate", example.train, output, *flags).json["ranking"])


def test_run_counts_skipped_labels_as_missed(cli, example, jsonl, tmp_path):
    book = json.loads(example.test.read_text("utf-8").splitlines()[0])
    test = jsonl("test.jsonl", [book | {"labels": ["Krimi & Thriller", "Lyrik"]}])
    flags = ["--hierarchy", example.hierarchy, "--recipe", "fast", "--skip-unknown-labels", "--json"]
    found = cli("run", "--train", example.train, "--test", test, "-o", tmp_path / "run", *flags).json
    assert found["ranking"]["recall_at_20"] == 0.5


@pytest.mark.parametrize("flags", [[], ["--all-scores"], ["--top", 3]])
def test_only_the_excluded_labels_go(cli, example, thesaurus, flags):
    predict, excluded = ("predict", thesaurus.model, example.test, *flags), set(thesaurus.excluded)
    before, after = records(cli(*predict)), records(cli(*predict, "--exclude", thesaurus.file))
    assert excluded <= {label for record in before for label in record["labels"]}
    for old, new in zip(before, after, strict=True):
        assert new["labels"] == [label for label in old["labels"] if label not in excluded]
        assert excluded.isdisjoint([*new["scores"], *new["top_labels"], new.get("main")])
        assert "--top" not in flags or len(new["scores"]) >= min(3, len(old["scores"].keys() - excluded))


@pytest.mark.parametrize(("command", "suffix"), [("predict", "csv"), ("predict", "txt"), ("review", "xlsx")])
def test_no_output_names_an_excluded_label(cli, example, thesaurus, jsonl, tmp_path, command, suffix):
    books = jsonl("new.jsonl", [{"id": d.id, "body": d.text} for d in read_documents(example.test)])
    output = tmp_path / f"out.{suffix}"
    assert cli(command, thesaurus.model, books, "--exclude", thesaurus.file, "-o", output).status == 0
    if suffix == "xlsx":
        cells = [cell for sheet in openpyxl.load_workbook(output) for row in sheet.values for cell in row]
    elif suffix == "csv":
        cells = [cell for row in rows_of(output) for cell in row.values()]
    else:
        cells = output.read_text("utf-8").replace("\n", "\t").split("\t")
    labels = [str(cell).split(" | ") for cell in cells]
    written = {label for listed in labels for label in listed}
    assert "Regionalkrimi" in written and written.isdisjoint(thesaurus.excluded)
    assert suffix == "txt" or not any({"Regionalkrimi", "Belletristik"} <= set(listed) for listed in labels)


def test_confidence_is_about_what_is_written(example, thesaurus):
    model, decision = load_model(thesaurus.model), Decision(exclude=thesaurus.excluded)
    taxonomy, documents = model.taxonomy, list(read_documents(example.test))

    def above(id):
        found = {taxonomy.labels[label] for label in taxonomy.ancestors(taxonomy.index[id])}
        return found - set(thesaurus.excluded)

    predictions = model.predict(documents, decision, all_scores=True)
    for p in predictions:
        written = set(p.labels).difference(*map(above, p.labels))
        assert p.confidence == pytest.approx(np.mean([p.scores[id] for id in written] or 0), abs=1e-5)
        assert p.main in (written or {None})
    # An excluded leaf is no place to go on to.
    assert any(p.is_acceptable and p.main == "Phantastik" for p in predictions)
    tops = Decision(exclude=taxonomy.labels[taxonomy.n_top :])
    assert review_cutoff(model, 0.8, tops).new != review_cutoff(model, 0.8).new


def test_an_editor_s_labels_gain_no_excluded_ancestor(cli, example, thesaurus, tmp_path):
    queue, review = (
        tmp_path / "queue.csv",
        ("review", thesaurus.model, example.test, "--exclude", thesaurus.file),
    )
    cli(*review, "--queue", queue)
    (row,) = edit(queue, {"reviewed_labels": "Backen | Politthriller", "main_subject": ""})
    found = {record["id"]: record for record in records(cli(*review, "--corrections", queue))}
    assert found[row["id"]]["labels"] == ["Belletristik", "Backen", "Politthriller"]
    edit(queue, {"reviewed_labels": "Fantasy"})
    outcome = cli(*review, "--corrections", queue)
    assert outcome.status == 2 and "'Fantasy' is excluded" in outcome.err


def test_an_explanation_passes_over_excluded_labels(example, thesaurus):
    model, decision = load_model(thesaurus.model), Decision(exclude=thesaurus.excluded)
    found = [asdict(e) for _, e in explain_all(model, read_documents(example.test), decision, language="en")]
    paths = {tuple(step["name"] for step in reason["path"]) for e in found for reason in e["reasons"]}
    assert {("Belletristik (en)", "Regionalkrimi (en)"), ("Backen (en)",)} <= paths
    named = {step["label"] for e in found for reason in e["reasons"] for step in reason["path"]}
    named |= {label for e in found for each in (e, *e["similar"]) for label in each["labels"]}
    assert named.isdisjoint(thesaurus.excluded)


def test_a_slip_in_the_list_is_named_and_the_list_is_no_output(cli, example, thesaurus, tmp_path):
    listed = tmp_path / "exclude.txt"
    listed.write_text("garten (en)\tnote\nFantasie\n", "utf-8")
    outcome = cli("predict", thesaurus.model, example.test, "--exclude", listed)
    assert outcome.status == 2 and "line 2" in outcome.err and "'Fantasy'" in outcome.err
    outcome = cli("predict", thesaurus.model, example.test, "--exclude", listed, "-o", listed)
    assert outcome.status == 2 and "overwrite" in outcome.err


def test_language_chooses_the_names_and_nothing_else(cli, example, thesaurus, tmp_path):
    for language in ("de", "en-GB"):
        cli(
            "predict",
            thesaurus.model,
            example.test,
            "--language",
            language,
            "-o",
            tmp_path / f"{language}.csv",
        )
    for german, english in zip(rows_of(tmp_path / "de.csv"), rows_of(tmp_path / "en-GB.csv"), strict=True):
        assert english["main_subject"] == (german["main_subject"] and f"{german['main_subject']} (en)")
        assert english["probabilities"] == german["probabilities"]
    outcome = cli("predict", thesaurus.model, example.test, "--language", "fi")
    assert outcome.status == 2 and "It has de, en" in outcome.err


def test_a_queue_is_in_the_language_asked_and_is_read_back_in_any(cli, example, thesaurus, tmp_path):
    review = ("review", thesaurus.model, example.test, "--precision", 1, "-o", tmp_path / "out.jsonl")
    for language in ("de", "en"):
        assert cli(*review, "--language", language, "--queue", tmp_path / f"{language}.xlsx").status == 0
    german, english = (rows_of(tmp_path / f"{language}.xlsx") for language in ("de", "en"))
    assert [row["probabilities"] for row in english] == [row["probabilities"] for row in german]
    names = [row["reviewed_labels"].split(" | ") for row in english if row["reviewed_labels"]]
    assert names and all(" (en) [" in name for row in names for name in row)
    edit(tmp_path / "en.xlsx", {"reviewed_labels": "Garten (en) | Backen"})
    for flags in ([], ["--language", "en"]):
        assert cli(*review, *flags, "--corrections", tmp_path / "en.xlsx", "--json").json["checked"] == 1
        written = map(json.loads, (tmp_path / "out.jsonl").read_text("utf-8").splitlines())
        assert {"Garten", "Backen"} <= {*next(r for r in written if r["id"] == english[0]["id"])["labels"]}
    outcome = cli(*review, "--language", "fi")
    assert outcome.status == 2 and "It has de, en" in outcome.err


def test_a_report_is_in_the_language_asked(cli, example, thesaurus, tmp_path):
    page = tmp_path / "report.html"
    assert cli("report", thesaurus.model, example.test, "--language", "en", "-o", page).status == 0
    assert "Regionalkrimi (en)" in page.read_text("utf-8")
