"""From a taxonomy and a sheet without labels to a trained model, through the command."""

import csv

import pytest

from germeval import read_documents


@pytest.fixture
def titles(example, tmp_path):
    """A sheet without labels, and the labels that an editor would give."""
    documents = list(read_documents(example.train))
    with (tmp_path / "titles.csv").open("w", encoding="utf-8", newline="") as file:
        rows = ([d.id, d.fields["title"], d.fields["body"]] for d in documents)
        csv.writer(file).writerows([["id", "Titel", "Klappentext"], *rows])
    return tmp_path / "titles.csv", {d.id: " | ".join(path[-1] for path in d.labels) for d in documents}


def edit(sheet, labels):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with sheet.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | {"reviewed_labels": labels[row["id"]], "status": "ok"} for row in rows)
    return {row["id"] for row in rows}


def test_each_round_of_picks_trains_the_next_model(cli, example, titles, tmp_path):
    (pool, labels), model, sheets, picked, scores = titles, tmp_path / "m", [], set(), []
    for number in range(3):
        flags = ["--unlabelled", pool, "--hierarchy", example.hierarchy, "-o", model, "--json"]
        trained = cli("train", *sheets, *flags)
        assert (trained.json["training_documents"], trained.json["unlabelled_documents"]) == (
            len(picked),
            260 - len(picked),
        )
        assert "--recipe encoder" in trained.err
        cli("predict", model, example.test, "-o", tmp_path / "out.jsonl")
        result = cli(
            "evaluate", example.test, tmp_path / "out.jsonl", "--hierarchy", example.hierarchy, "--json"
        )
        scores.append(result.json["subtask_b"]["f1"])
        sheets.append(tmp_path / f"round-{number}.csv")
        assert cli("pick", model, pool, "-n", 30, "-o", sheets[-1]).status == 0
        picked |= edit(sheets[-1], labels)
        assert len(picked) == 30 * (number + 1)
    assert scores[0] + 0.1 < scores[1] < scores[2]


def test_the_other_commands_take_a_model_without_labels(cli, example, titles, tmp_path):
    pool, model = titles[0], tmp_path / "run" / "model.germeval"
    flags = ["--unlabelled", pool, "--hierarchy", example.hierarchy]
    assert (
        cli("run", *flags, "--test", example.test, "-o", model.parent, "--json").json["subtask_b"]["f1"] > 0.3
    )
    assert cli("info", model, "--json").json["unlabelled_documents"] == 260
    assert "No labelled documents were held out" in cli("info", model).out
    reviewed = cli("review", model, pool, "-o", tmp_path / "out.csv", "--json")
    assert reviewed.json["accepted"] == 0 and "about 400 more labelled documents" in reviewed.err
    assert cli("explain", model, example.test).status == 0
    assert cli("report", model, example.test, "-o", tmp_path / "report.html").status == 0


def test_cross_validation_gains_from_unlabelled_documents(cli, example, titles):
    flags = [example.test, "--hierarchy", example.hierarchy, "--folds", 2, "--json"]
    alone, helped = (
        cli("cv", *flags, *more).json["subtask_b"]["f1"] for more in ([], ["--unlabelled", titles[0]])
    )
    assert helped > alone + 0.05


def test_an_unlabelled_file_need_not_have_the_named_label_column(cli, example, titles, tmp_path):
    (tmp_path / "few.csv").write_text("Text,Regal\nEin Mord am Hafen,Krimi & Thriller\n", "utf-8")
    flags = ["--column", "labels=Regal", "--hierarchy", example.hierarchy, "-o", tmp_path / "m", "--json"]
    assert (
        cli("train", tmp_path / "few.csv", "--unlabelled", titles[0], *flags).json["training_documents"] == 1
    )


@pytest.mark.parametrize("with_pool", [False, True])
def test_a_training_file_without_labels_is_an_error_that_names_the_flag(
    cli, example, titles, tmp_path, with_pool
):
    pool = ["--unlabelled", example.test] if with_pool else []
    refused = cli("train", titles[0], *pool, "--hierarchy", example.hierarchy, "-o", tmp_path / "m")
    assert refused.status == 2 and "--unlabelled" in refused.err


@pytest.mark.parametrize(("tree", "warns"), [("F\tFF\nF\t1DFG\n", True), ("Roman\tKrimi\n", False)])
def test_training_without_labels_says_if_the_codes_have_no_names(cli, jsonl, tmp_path, tree, warns):
    (tmp_path / "tree.txt").write_text(tree, "utf-8")
    pool = jsonl("pool.jsonl", [{"text": "Ein Krimi am Meer"}, {"text": "Ein Roman am Meer"}])
    trained = cli("train", "--unlabelled", pool, "--hierarchy", tmp_path / "tree.txt", "-o", tmp_path / "m")
    assert (trained.status, "codes without names" in trained.err) == (0, warns)
