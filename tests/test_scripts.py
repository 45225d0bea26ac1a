"""The example scripts run as they stand."""

import re
import runpy
import sys
from pathlib import Path

import pytest

import germeval

ROOT = Path(__file__).parents[1]


@pytest.fixture
def script(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(ROOT / "scripts" / name, run_name="__main__")
        return capsys.readouterr().out

    return run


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


def test_every_public_name_can_be_imported():
    assert all(getattr(germeval, name).__name__ == name for name in germeval.__all__)
