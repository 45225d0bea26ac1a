import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

from germeval.corpus import build_corpus
from germeval.errors import InputError
from germeval.formats import read_documents
from germeval.formats.taxonomies import read_taxonomy
from germeval.recipe import load_recipe
from germeval.store import VERSION, load_model, save_model
from germeval.training import train

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("name", ["default", "fast", "platt", "twistbytes"])
def test_a_reloaded_model_gives_the_same_predictions(example, tmp_path, name):
    corpus = build_corpus(read_documents(example.train), read_taxonomy(example.hierarchy))
    model = train(corpus, load_recipe(name))
    save_model(model, tmp_path / "model")
    unseen = list(read_documents(example.test))
    assert load_model(tmp_path / "model").predict(unseen, all_scores=True) == model.predict(
        unseen, all_scores=True
    )


class LetterCounts:
    """In place of a network, whose vectors differ from one CPU to the next."""

    revision = "letters"

    def encode(self, texts):
        return np.array([[text.count(letter) for letter in "aeikmnrs"] for text in texts], np.float32)


@pytest.mark.parametrize("name", ["1-default", "1-encoder", "1-platt", "1-twistbytes"])
def test_a_file_of_each_format_version_still_gives_its_predictions(name, monkeypatch):
    """The files are never made anew: they stand for those that users keep."""
    monkeypatch.setattr("germeval.encoding.load_encoder", lambda *_, **__: LetterCounts())
    predictions = load_model(STORED / f"{name}.model").predict(
        list(read_documents(STORED / "documents.jsonl"))
    )
    expected = json.loads((STORED / f"{name}.json").read_text("utf-8"))
    assert [p.labels for p in predictions] == [record["labels"] for record in expected]
    assert [p.scores for p in predictions] == [
        pytest.approx(record["scores"], abs=1e-4) for record in expected
    ]


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


def test_a_cut_or_changed_file_is_refused_or_reads_the_same(example_model, example, tmp_path):
    data, random = example_model.read_bytes(), np.random.default_rng(0)
    unseen = list(read_documents(example.test))
    expected, refused = load_model(example_model).predict(unseen), 0
    shapes = [found.end() for found in re.finditer(rb"'shape': \(", data)][::4]
    largest = max(zipfile.ZipFile(example_model).infolist(), key=lambda member: member.file_size)
    header = data.index(b"NUMPY", largest.header_offset)
    for at in [
        0,
        1,
        *range(header, header + 80),
        *shapes,
        *random.integers(len(data), size=40),
        *range(len(data) - 3000, len(data), 97),
    ]:
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]):
            (tmp_path / "model").write_bytes(damaged)
            try:
                assert load_model(tmp_path / "model").predict(unseen) == expected
            except InputError as error:
                assert "damaged" in str(error)
                refused += 1
    assert refused > 100


def test_a_newer_file_asks_for_an_upgrade(example_model, tmp_path):
    def newer(name, data):
        return json.dumps(json.loads(data) | {"version": VERSION + 1}) if name == "model.json" else data

    with pytest.raises(InputError, match="newer release"):
        load_model(rewritten(example_model, tmp_path / "model", newer))


def test_a_pickled_array_is_refused(example_model, tmp_path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], object))
    path = rewritten(
        example_model, tmp_path / "m", lambda n, data: data if "json" in n else pickled.getvalue()
    )
    with pytest.raises(InputError, match="no germeval model"):
        load_model(path)
