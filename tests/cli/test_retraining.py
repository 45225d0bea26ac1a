"""train --against, and the models that train and run replace."""

import json
import random
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from germeval import TaxonomyClassifier, load_model

FAST = ("--recipe", "fast")
STORED = Path(__file__).parents[1] / "stored"
N_OLD = 70


@pytest.fixture(scope="module")
def books(example):
    return [json.loads(line) for line in example.train.read_text("utf-8").splitlines()]


@pytest.fixture(scope="module")
def parents(example):
    return dict(line.split("\t")[::-1] for line in example.hierarchy.read_text("utf-8").splitlines())


@pytest.fixture(scope="module")
def old(example, books, tmp_path_factory):
    path = tmp_path_factory.mktemp("old") / "old.germeval"
    TaxonomyClassifier(example.hierarchy).fit(books[:N_OLD]).save(path)
    return path


@pytest.fixture
def retrain(cli, jsonl, example, old, tmp_path):
    def run(records, *flags, hierarchy=example.hierarchy):
        flags += ("--hierarchy", hierarchy) if hierarchy else ()
        return cli("train", jsonl("all.jsonl", records), "--against", old, "-o", tmp_path / "new", *flags)

    return run


def path_of(label, parents):
    return [*path_of(parents[label], parents), label] if label in parents else [label]


def old_f1(old, books, parents, renamed=None):
    """By scikit-learn, after renaming the most specific labels and placing them under `parents`."""
    classifier, renamed = TaxonomyClassifier.load(old), renamed or {}
    taxonomy = classifier.taxonomy_

    def closed(labels):
        above = {taxonomy.labels[at] for at in taxonomy.ancestors(*map(taxonomy.index.get, labels))}
        new = filter(None, (renamed.get(label, label) for label in labels if label not in above))
        return {step for label in new for step in path_of(label, parents)}

    true, given = (
        [closed(row) for row in rows] for rows in ([b["labels"] for b in books], classifier.predict(books))
    )
    binariser = MultiLabelBinarizer().fit(true + given)
    return f1_score(binariser.transform(true), binariser.transform(given), average="micro")


def test_more_documents_make_a_better_model(retrain, old, books, parents):
    found = retrain(books, "--json").json["against"]
    assert (found["verdict"], found["documents"]) == ("better", len(books) - N_OLD)
    assert found["other_f1"] == pytest.approx(old_f1(old, books[N_OLD:], parents))
    assert 0 < found["low"] < found["f1"] - found["other_f1"] < found["high"]
    assert retrain(books).out.splitlines()[-2:] == [
        f"On the 190 documents that the old model has not seen, its F1 is {found['other_f1']:.3f}. "
        f"The new model's cross-validated F1 is {found['f1']:.3f}.",
        f"The new model is better: F1 changes by {found['difference']:+.3f}, "
        f"with a 95% interval from {found['low']:+.3f} to {found['high']:+.3f}.",
    ]


def test_a_backlist_with_mixed_up_labels_makes_a_worse_one(retrain, books):
    mixed = [book | {"labels": other["labels"]} for book, other in pairwise(books[: N_OLD + 1])]
    assert "The new model is worse" in retrain([*mixed, *books[N_OLD : N_OLD + 40]], *FAST).out


def test_the_new_model_is_not_scored_on_what_it_learned(retrain, books):
    """Nothing can foresee labels that were drawn by lot, though a model gives those that it has seen."""
    lot = random.Random(0)
    drawn = [book | {"labels": lot.choice(books)["labels"]} for book in books[N_OLD:]]
    found = retrain([*books[:N_OLD], *drawn], "--json").json["against"]
    assert found["f1"] < 0.35


def test_editions_and_revised_texts_of_known_documents_are_not_new(retrain, books, tmp_path):
    editions = [
        book | {"id": f"tb-{i}", "title": f"Ausgabe {i}", "body": f"{book['body']} Jetzt als Taschenbuch."}
        for i, book in enumerate(books[:40])
    ]
    revised = [book | {"body": f"Neu {i}"} for i, book in enumerate(books[40:N_OLD])]
    records = [*books[:40], *editions, *revised, *books[N_OLD : N_OLD + 5]]
    assert retrain(records, *FAST, "--json").json["against"] == {"verdict": "too_few", "documents": 5}
    assert "too few to tell" in retrain(records, *FAST).out
    assert load_model(tmp_path / "new").provenance.n_documents == len(records)


@pytest.mark.parametrize("as_paths", [False, True])
def test_the_old_labels_are_renamed_merged_moved_and_dropped(
    retrain, old, books, parents, tmp_path, as_paths
):
    renamed = {"Belletristik": "Roman", "Backen": "Kochen", "Liebesroman": "Familienroman", "Bilderbuch": ""}
    moved = {"Garten": "Sachbuch > Garten", "Liebesroman": "Roman > Familienroman"}
    table = [f"{a},{b}" for a, b in (renamed | moved).items()]
    (tmp_path / "relabel.csv").write_text("\n".join(["old,new", *table]), "utf-8")
    new_parents = {
        child: renamed.get(parent, parent) for child, parent in parents.items() if child not in renamed
    }
    new_parents["Garten"] = "Sachbuch"
    (tmp_path / "tree.txt").write_text("".join(f"{p}\t{c}\n" for c, p in new_parents.items()), "utf-8")
    records = books
    if as_paths:
        records = [
            b | {"labels": [" > ".join(path_of(label, parents)) for label in b["labels"]]} for b in books
        ]
    hierarchy = None if as_paths else tmp_path / "tree.txt"
    outcome = retrain(records, *FAST, "--relabel", tmp_path / "relabel.csv", "--json", hierarchy=hierarchy)
    scored = [book for book in books[N_OLD:] if book["labels"] != ["Bilderbuch"]]
    assert outcome.json["against"]["other_f1"] == pytest.approx(old_f1(old, scored, new_parents, renamed))
    assert "no longer in the taxonomy" not in outcome.err


def test_a_label_that_was_renamed_in_the_files_alone_is_pointed_out(retrain, example, books, tmp_path):
    (tmp_path / "tree.txt").write_text(
        example.hierarchy.read_text("utf-8").replace("Phantastik", "Fantastik").replace("Sachbuch", "Wissen"),
        "utf-8",
    )
    records = [
        b | {"labels": [{"Phantastik": "Fantastik", "Sachbuch": "Wissen"}.get(x, x) for x in b["labels"]]}
        for b in books
    ]
    outcome = retrain(records, *FAST, hierarchy=tmp_path / "tree.txt")
    assert outcome.status == 0
    assert "no longer in the taxonomy" in outcome.err
    assert "--relabel" in outcome.err


def test_a_recipe_without_probabilities_is_compared_too(retrain, books):
    found = retrain(books[N_OLD - 15 : N_OLD + 30], "--recipe", "twistbytes", "--json").json["against"]
    assert found["documents"] == 30
    assert 0.2 < found["f1"] < 0.9


def test_models_of_format_1_are_compared_if_they_know_their_titles(cli, example, jsonl, books, tmp_path):
    known = load_model(STORED / "1-default.model").titles.titles[:50]
    records = [book | {"title": title} for book, title in zip(books, known, strict=False)] + books[-3:]
    source = jsonl("all.jsonl", records)
    training = ("train", source, "--hierarchy", example.hierarchy, *FAST, "-o", tmp_path / "new")
    refused = cli(*training, "--against", STORED / "1-twistbytes.model")
    assert (refused.status, list(tmp_path.iterdir())) == (2, [source])
    assert "does not record" in refused.err
    found = cli(*training, "--against", STORED / "1-default.model", "--json").json
    assert found["against"] == {"verdict": "too_few", "documents": 3}


def test_a_replaced_model_is_kept_with_its_titles(cli, example, old, tmp_path):
    path = tmp_path / "m.germeval"
    for suffix in ("", ".titles"):
        shutil.copy(f"{old}{suffix}", f"{path}{suffix}")
    training = ("train", example.train, "--hierarchy", example.hierarchy, *FAST, "-o", path)
    outcome = cli(*training, "--against", path, "--json")
    assert outcome.json["against"]["documents"] == 190
    assert f"kept as {tmp_path / 'm.backup-1.germeval'}" in outcome.err
    second = path.read_bytes()
    assert "m.backup-2.germeval" in cli(*training, "--seed", 1).err
    assert (tmp_path / "m.backup-1.germeval").read_bytes() == old.read_bytes()
    assert load_model(tmp_path / "m.backup-1.germeval").titles == load_model(old).titles is not None
    assert (tmp_path / "m.backup-2.germeval").read_bytes() == second != path.read_bytes()


def test_a_failed_training_moves_nothing(cli, jsonl, old, tmp_path):
    path = shutil.copy(old, tmp_path / "m.germeval")
    assert cli("train", jsonl("bad.jsonl", [{"title": "Ohne"}]), "-o", path, "--against", path).status == 2
    assert {found.name for found in tmp_path.iterdir()} == {"bad.jsonl", "m.germeval"}


def test_run_keeps_the_model_that_it_replaces(cli, old, tmp_path):
    shutil.copy(old, tmp_path / "model.germeval")
    assert "model.backup-1.germeval" in cli("run", "--example", *FAST, "-o", tmp_path).err
    assert (tmp_path / "model.backup-1.germeval").read_bytes() == old.read_bytes()
    assert load_model(tmp_path / "model.germeval").recipe.name == "fast"


def test_a_model_behind_a_link_is_kept_and_the_link_stays(cli, example, old, tmp_path):
    link = tmp_path / "current.germeval"
    link.symlink_to(shutil.copy(old, tmp_path / "spring.germeval"))
    assert cli("train", example.test, "--hierarchy", example.hierarchy, *FAST, "-o", link).status == 0
    assert link.is_symlink()
    assert load_model(link).recipe.name == "fast"
    assert (tmp_path / "spring.backup-1.germeval").read_bytes() == old.read_bytes()
