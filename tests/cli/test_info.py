import json
import zipfile
from collections import Counter
from datetime import date
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import pytest
from sklearn.metrics import f1_score

from germeval import load_model
from germeval.provenance import FileChecksum
from germeval.reviewing.cutoff import review_cutoff

STORED = Path(__file__).parents[1] / "stored"


def test_it_tells_what_the_model_was_trained_on(cli, example, example_model):
    books = [json.loads(line) for line in example.train.read_text("utf-8").splitlines()]
    found, dates = cli("info", example_model, "--json").json, [book["published"] for book in books]
    assert (found["training_documents"], found["recipe"], found["language"]) == (len(books), "fast", "de")
    assert (found["published_from"], found["published_to"]) == (min(dates), max(dates))
    assert found["release"] == version("germeval")
    assert (date.today() - date.fromisoformat(found["trained_on"])).days in (0, 1)
    counts = {label["name"]: label["documents"] for label in found["by_label"]}
    assert counts["Backen"] == Counter(label for book in books for label in book["labels"])["Backen"]
    shown = cli("info", example_model).out
    assert f"from {min(dates)} to {max(dates)}" in shown
    assert f"{found['held_out']['random']['subtask_b']['f1']:.4f}" in shown
    assert str(example.train.parent) not in zipfile.ZipFile(example_model).read("model.json").decode()


@pytest.mark.parametrize(("part", "attribute"), [("random", "held_out"), ("newest", "forward")])
def test_the_scores_are_those_of_the_held_out_probabilities(cli, part, attribute):
    path = STORED / "1-default.model"
    tuning, found = load_model(path).tuning, cli("info", path, "--json").json["held_out"][part]
    held_out = getattr(tuning, attribute)
    given = held_out.probabilities.toarray() >= tuning.threshold
    assert found["documents"] == len(given)
    assert found["subtask_b"]["f1"] == pytest.approx(
        f1_score(held_out.truth.toarray(), given, average="micro")
    )


def test_the_cut_offs_are_those_of_review(cli, example, example_model, tmp_path):
    precisions = ("--precision", 0.8, "--precision", 0.95, "--precision", 1)
    held_out = cli("info", example_model, *precisions, "--json").json["held_out"]
    lax, strict, perfect = (held_out["newest"] or held_out["random"])["review"]
    reviewed = cli(
        "review", example_model, example.test, *precisions[:2], "-o", tmp_path / "r.csv", "--json"
    ).json
    assert lax["cutoff"] == reviewed["cutoff"]["new"]
    n_accepted, n_held_out = review_cutoff(load_model(example_model), 0.8).held_out_accepted
    assert lax["share_accepted"] == pytest.approx(n_accepted / n_held_out, abs=0.1)
    assert reviewed["share_accepted"] >= lax["share_accepted"] - 0.2
    assert lax["share_accepted"] > strict["share_accepted"] >= perfect["share_accepted"] == 0


@pytest.mark.parametrize(
    ("name", "documents"), [("default", 520), ("encoder", 80), ("platt", 30), ("twistbytes", None)]
)
def test_a_model_of_format_1_tells_what_it_knows(cli, name, documents):
    found = cli("info", STORED / f"1-{name}.model", "--json").json
    assert (found["recipe"], found["training_documents"], found["trained_on"]) == (name, documents, None)
    shown = cli("info", STORED / f"1-{name}.model").out
    assert "earlier release" in shown
    assert "None" not in shown


def test_mistakes_get_a_message(cli, example, example_model):
    assert "not a germeval model" in cli("info", example.train).err
    assert cli("info", example_model, "--precision", 90).status == 2


def test_the_version_is_that_of_the_package(cli):
    assert cli("--version")[:2] == (0, f"germeval {version('germeval')}\n")


def test_each_run_names_its_model_and_info_the_training_files(cli, example, tmp_path):
    def named(path):
        return {"name": path.name, "sha256": sha256(path.read_bytes()).hexdigest()}

    model = tmp_path / "m.germeval"
    training = ("train", example.train, "--hierarchy", example.hierarchy, "--recipe", "fast", "-o", model)
    assert cli(*training, "--json").json["model"] == named(model)
    found, shown = cli("info", model, "--json").json, cli("info", model).out
    assert found["training_files"] == [named(example.train), named(example.hierarchy)]
    assert found["model"] == named(model)
    assert all(named(path)["sha256"] in shown for path in (model, example.train, example.hierarchy))
    assert named(model)["sha256"][:12] in cli("predict", model, example.test).err


def test_the_checksum_of_a_folder_follows_its_files(tmp_path):
    (tmp_path / "1.txt").write_text("a")
    listing = f"{sha256(b'a').hexdigest()}  1.txt\n"
    assert FileChecksum.of(tmp_path).sha256 == sha256(listing.encode()).hexdigest()
    assert FileChecksum.of("-") == ("standard input", None)
