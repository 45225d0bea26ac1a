import csv
import gzip
import random
import re
import shutil
import zipfile
from pathlib import Path

import pytest

from germeval import evaluate, load_model, read_documents
from tests.formats.answer_files import read_answers
from tests.formats.books import some_blurbs
from tests.manual.files import subtask_b_f1


def save_papers():
    """One paper in five has the text of a random topic, so that the folds' scores differ."""
    draw, lines = random.Random(0), ["text,l1,l2,l3"]
    for number in range(60):
        topic = number % 4
        written = topic if number % 5 else draw.randrange(4)
        lines.append(f"topic{written} paper {number},field{topic // 2},area{topic},niche{topic}")
    Path("papers.csv").write_text("\n".join(lines))


def save_some_emotions(source):
    header, data = gzip.decompress((source / "emotions.arff.gz").read_bytes()).decode().split("@data")
    Path("sets").mkdir()
    Path("sets/emotions.arff").write_text("\n".join([header, "@data", *data.split()[::4]]))
    shutil.copy(source / "emotions.xml", "sets")


def test_a_researcher_gets_a_table_a_submission_and_comparisons(follow, shared_data):
    source = shared_data / "germeval2019"
    for name, file, size in [
        ("train", "train_part", 60),
        ("dev", "dev", 30),
        ("test", "test_participants", 10),
    ]:
        Path(f"blurbs_{name}.txt").write_text(some_blurbs(source / f"blurbs_{file}.txt", 0, size), "utf-8")
    shutil.copy(source / "hierarchy.txt", ".")
    save_papers()
    save_some_emotions(shared_data / "multilabel/emotions")

    printed = follow("docs/researchers.md")
    table = printed["python"]["table"]
    assert table.shape == (6, 2)
    mean, low, high = map(float, re.findall(r"[\d.]+", table.loc[("default", 1), "f1"]))
    assert 0.4 < low < mean < high

    assert zipfile.ZipFile("final/submission.zip").namelist() == ["answer.txt"]
    answers, ids = read_answers("final/submission.zip"), [b.id for b in read_documents("blurbs_test.txt")]
    assert list(answers.subtask_a) == list(answers.subtask_b) == ids

    assert load_model("baseline/model.germeval").recipe.name == "twistbytes"
    compared = evaluate("blurbs_dev.txt", "default/answer.txt", against="baseline/answer.txt")
    difference = compared["against"]["subtask_b"]["difference"]
    assert difference == pytest.approx(
        subtask_b_f1(printed["evaluate"]) - subtask_b_f1(printed["run"]), abs=2e-4
    )
    assert f"{difference:.4f}" in printed["evaluate"]

    assert subtask_b_f1(printed["cv"]) > 0.25
    assert len(Path("folds.jsonl").read_bytes().splitlines()) == 60
    assert "The weakest labels" in Path("report.html").read_text("utf-8")
    assert Path("sweep.png").read_bytes().startswith(b"\x89PNG")
    assert len(read_answers("pt-f1.txt").subtask_b) == 30
    with Path("study/scores.csv").open() as file:
        study = {(row["strategy"], row["measure"]): float(row["value"]) for row in csv.DictReader(file)}
    assert len(study) == 8 * 3
    assert study["pt-f1", "f1"] > study["base", "f1"] > 0.4
