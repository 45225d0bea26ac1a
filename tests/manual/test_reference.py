"""The examples in the reference pages that use the shipped data."""

from pathlib import Path

from tests.manual.files import rows, subtask_b_f1
from tests.reviewing.editing import edit


def test_commands(follow):
    printed = follow("docs/commands.md")
    assert subtask_b_f1(printed["run"]) == subtask_b_f1(printed["evaluate"]) > 0.5
    assert all(row["predicted_labels"] and "|" not in row["predicted_labels"] for row in rows("labels.xlsx"))


def test_python(follow):
    names = follow("docs/python.md")["python"]
    assert Path("labels.csv").stat().st_size
    assert names["beginner"].model_.provenance.n_documents == 50
    assert names["pipeline"].predict(["a murder"]).tolist() == [["Novel", "Crime"]]
    assert names["search"].best_score_ > 0.3


def test_monitoring(follow):
    by_hand = {"germeval audit": lambda: edit(Path("spring-queue.xlsx"), *[{"status": "ok"}] * 20)}
    assert "In 20 checked titles" in follow("docs/monitoring.md", by_hand)["audit"]
    assert len(rows("sample.xlsx")) == 20


def test_evaluation(follow):
    printed = follow("docs/evaluation.md")
    assert f"{subtask_b_f1(printed['evaluate']):.4f}" in printed["report"]
