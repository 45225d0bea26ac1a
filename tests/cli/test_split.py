"""A label that --relabel splits, in the commands that check and score documents."""

import csv
from types import SimpleNamespace

import pytest

from germeval.evaluation import comparison

TEXTS = {"Alt": "Mord Kommissar Leiche", "Liebe": "Herz Kuss Hochzeit", "Recht": "Gesetz Urteil Gericht"}


@pytest.fixture
def files(tmp_path, jsonl):
    """Four documents for each of `TEXTS`. The taxonomy lacks "Alt"."""
    (tmp_path / "tree.txt").write_text("Roman\tRegio\nRoman\tThriller\nRoman\tLiebe\nSach\tRecht\n", "utf-8")
    (tmp_path / "split.csv").write_text("old,new\nAlt,Regio|Thriller\n", "utf-8")
    records = [
        {"id": f"{label}{n}", "text": f"{text} {label}{n}", "labels": [label]}
        for label, text in TEXTS.items()
        for n in range(4)
    ]
    relabel = ["--relabel", tmp_path / "split.csv"]
    flags = [*relabel, "--hierarchy", tmp_path / "tree.txt"]
    return SimpleNamespace(records=records, old=jsonl("old.jsonl", records), relabel=relabel, flags=flags)


def test_check_counts_the_documents_that_training_uses(cli, files, tmp_path):
    found = cli("check", files.old, *files.flags, "--json").json
    assert (found["usable"], found["unlabelled_documents"]) == (12, [])
    assert found["examples"][0]["labels"] == ["Regio or Thriller"]
    (tmp_path / "split.csv").write_text("old,new\nAlt,Regio|Triller\n", "utf-8")
    found = cli("check", files.old, *files.flags, "--json").json
    assert [label["label"] for label in found["unknown_labels"]] == ["Triller"]


@pytest.mark.parametrize("most_mentions", [1, comparison.MOST_MENTIONS])
def test_evaluate_leaves_out_split_documents(cli, files, jsonl, monkeypatch, most_mentions):
    monkeypatch.setattr(comparison, "MOST_MENTIONS", most_mentions)
    chosen = [of | {"labels": ["Regio"]} if of["labels"] == ["Alt"] else of for of in files.records]
    predicted = jsonl("predicted.jsonl", chosen)
    scored = cli("evaluate", files.old, predicted, *files.flags, "--against", predicted, "--json")
    assert (scored.json["documents"], scored.json["subtask_b"]["f1"]) == (8, 1)
    assert "leave out 4 documents" in scored.err
    assert "no labels" not in scored.err
    only_split = jsonl("split.jsonl", files.records[:4])
    assert "no correct labels" in cli("evaluate", only_split, only_split, *files.flags).err


def test_cv_labels_split_documents_and_does_not_score_them(cli, files, tmp_path):
    result = cli("cv", files.old, *files.flags, "--folds", 2, "-o", tmp_path / "out.jsonl", "--json").json
    assert result["documents"] == sum(fold["documents"] for fold in result["by_fold"]) == 8
    assert len((tmp_path / "out.jsonl").read_text("utf-8").splitlines()) == 12


def test_a_verdict_on_the_old_label_replaces_its_record(cli, files, tmp_path):
    model, sheet = tmp_path / "model", tmp_path / "sheet.csv"
    cli("train", files.old, *files.flags, "-o", model)
    assert "leave out 4 documents" in cli("sweep", model, files.old, *files.relabel, "-o", f"{model}.svg").err
    cli("pick", model, files.old, "--refine", *files.relabel, "-n", 1, "-o", sheet)
    header, row = sheet.read_text("utf-8-sig").splitlines()
    delimiter = ";" if ";" in header else ","
    header, row = csv.reader([header, row], delimiter=delimiter)
    row[header.index("reviewed_labels")] = "Alt"
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([header, row])
    assert (
        cli("train", files.old, sheet, *files.flags, "-o", model, "--json").json["training_documents"] == 12
    )


def test_refining_an_unknown_label_names_a_flag_that_the_command_has(cli, files, tmp_path):
    cli("train", files.old, *files.flags, "-o", tmp_path / "model")
    refused = cli("predict", tmp_path / "model", files.old, "--refine")
    assert (refused.status, "--relabel" in refused.err, "--skip-unknown" in refused.err) == (2, True, False)
