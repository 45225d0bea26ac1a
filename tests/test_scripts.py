"""The scripts, and the examples in the pages on Python and the commands, run as they stand."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest

import germeval

ROOT = Path(__file__).parents[1]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """An empty working folder with the example in its usual place."""
    monkeypatch.chdir(tmp_path)
    for name in ("data", "hierarchy"):
        Path(name).symlink_to(ROOT / name)


@pytest.fixture
def script(checkout, monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(ROOT / "scripts" / name, run_name="__main__")
        return capsys.readouterr().out

    return run


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def test_train_and_predict_prints_a_line_for_each_document(script, example):
    out = script("train_and_predict.py", example.train, example.test, "--hierarchy", example.hierarchy)
    rows = [line.split("\t") for line in out.splitlines()]
    assert [row[0] for row in rows] == [document.id for document in germeval.read_documents(example.test)]
    assert "Regionalkrimi" in {row[2] for row in rows}


def test_make_submission_writes_one_that_scores(script, example):
    script("make_submission.py", example.train, "--test", example.test, "--hierarchy", example.hierarchy)
    result = germeval.evaluate(example.test, "submissions/submission.zip", hierarchy=example.hierarchy)
    assert result["subtask_b"]["f1"] > 0.5


def test_sweep_threshold_writes_the_plot(script, example):
    script("sweep_threshold.py", example.train, example.test, "--hierarchy", example.hierarchy)
    assert Path("sweep.png").read_bytes().startswith(b"\x89PNG")


def test_the_twistbytes_experiment_holds_out_a_fifth(script, example):
    n = len(list(germeval.read_documents(example.test)))
    out = script("repeat_twistbytes.py", example.test, example.hierarchy)
    assert f"scored on {-(-n // 5)}." in out
    assert f"over all {len(germeval.read_taxonomy(example.hierarchy))} labels" in out
    micro, macro = map(float, re.findall(r": (\d\.\d+)", out))
    assert 0 < macro < micro < 1


def test_the_python_examples_run(checkout):
    names = {}
    for block in blocks("python.md", "python"):
        exec(block, names)
    assert Path("labels.csv").stat().st_size
    assert names["search"].best_score_ > 0.3


@pytest.mark.parametrize("page", ["commands.md", "evaluation.md"])
def test_the_commands_in_the_docs_run(cli, checkout, page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    assert lines
    for line in lines:
        outcome = cli(*shlex.split(line, comments=True)[1:])
        assert outcome.status == 0, (line, outcome.err)


def test_every_public_name_can_be_imported():
    assert all(getattr(germeval, name).__name__ == name for name in germeval.__all__)
