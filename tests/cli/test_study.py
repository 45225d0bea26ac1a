import csv

import numpy as np
import pytest

from germeval.report.study import STUDY_FILES


@pytest.fixture
def sets(tmp_path):
    """A folder with one set, whose two labels are the signs of its two features."""
    features = np.random.default_rng(0).normal(size=(60, 2))
    header = ["@relation 'signs: -C 2'", "@attribute p {0,1}", "@attribute q {0,1}"]
    header += ["@attribute x numeric", "@attribute y numeric", "@data"]
    rows = [f"{int(x > 0)},{int(y > 0)},{x},{y}" for x, y in features]
    (tmp_path / "sets").mkdir()
    (tmp_path / "sets" / "signs.arff").write_text("\n".join(header + rows))
    return tmp_path / "sets"


def test_a_study_writes_its_scores_tables_and_diagrams(cli, sets, tmp_path):
    out = tmp_path / "new" / "out"
    flags = ["--learner", "ecc", "--learner", "br", "--folds", 3, "--jobs", 1, "--json"]
    printed = cli("study", sets, "-o", out, *flags).json
    assert {path.name for path in out.iterdir()} == set(STUDY_FILES)
    header, *rows = csv.reader((out / "scores.csv").read_text().splitlines())
    assert header == ["dataset", "learner", "strategy", "measure", "value"]
    scores = {tuple(row[:4]): float(row[4]) for row in rows}
    assert len(scores) == 2 * 8 * 3
    assert scores["signs", "br", "base", "f1"] > 0.9 > 0.1 > scores["signs", "ecc", "base", "hamming"]
    assert [record["value"] for record in printed["scores"]] == list(scores.values())
    assert (out / "tables.md").read_text().count("## ") == 4
    assert (out / "tables.tex").read_text().count(r"\begin{tabular}") == 4


def test_one_malformed_file_stops_the_study_before_any_training(cli, sets, tmp_path, monkeypatch):
    monkeypatch.setattr("germeval.study.experiment.run_study", lambda *_: pytest.fail("It trained."))
    (sets / "truncated.arff").write_text((sets / "signs.arff").read_text() + "\n1,0")
    outcome = cli("study", sets, "-o", tmp_path / "out")
    assert (outcome.status, outcome.out) == (2, "")
    assert "truncated.arff, line 67" in outcome.err
    assert not (tmp_path / "out").exists()


def test_an_unknown_learner_is_refused_with_the_choices(cli, sets, tmp_path):
    outcome = cli("study", sets, "-o", tmp_path / "out", "--learner", "svm")
    assert outcome.status == 2
    assert "br, iblr, ecc" in outcome.err
