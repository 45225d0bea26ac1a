import io
import json
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from germeval import explain, review
from germeval.compute.tasks import SERIAL
from germeval.corpus import build_corpus
from germeval.errors import InputError
from germeval.formats import read_documents
from germeval.formats.taxonomies import read_taxonomy
from germeval.recipe import load_recipe
from germeval.store import VERSION, load_model, save_model
from germeval.training import train

STORED = Path(__file__).parent / "stored"


@pytest.fixture(
    scope="module", params=[("default", 260), ("fast", 260), ("platt", 60), ("twistbytes", 60)], ids=str
)
def model(request, example):
    """Of each recipe, from documents with words that stand out. The slow recipes get fewer documents."""
    name, n_documents = request.param
    planted = [
        replace(
            d,
            id=f"geheim-{i}",
            fields=d.fields | {"title": f"Zyxwelda {i % 9}", "body": f"Quorbixel {d.fields['body']}"},
        )
        for i, d in enumerate(read_documents(example.train))
    ]
    return train(
        build_corpus(planted[:n_documents], read_taxonomy(example.hierarchy)), load_recipe(name), SERIAL
    )


def test_a_reloaded_model_gives_the_same_predictions(model, example, tmp_path):
    save_model(model, tmp_path / "model")
    unseen = list(read_documents(example.test))
    assert load_model(tmp_path / "model").predict(unseen, all_scores=True) == model.predict(
        unseen, all_scores=True
    )


class LetterCounts:
    """In place of a network, whose vectors differ from one CPU to the next."""

    revision, pooling = "letters", "mean"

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


@pytest.mark.parametrize("name", ["2-default", "2-encoder"])
def test_a_file_of_format_2_gives_its_predictions_and_similar_titles(name, monkeypatch, tmp_path):
    monkeypatch.setattr("germeval.encoding.load_encoder", lambda *_, **__: LetterCounts())
    documents = list(read_documents([STORED / "documents.jsonl", STORED / "blurbs.jsonl"]))
    expected = json.loads((STORED / f"{name}.json").read_text("utf-8"))
    stored = load_model(STORED / f"{name}.model")
    save_model(stored, tmp_path / "model")
    for model in (stored, load_model(tmp_path / "model")):
        for document, found, record in zip(documents, model.predict(documents), expected, strict=True):
            assert (found.labels, found.main) == (record["labels"], record["main"])
            assert found.scores == pytest.approx(record["scores"], abs=1e-4)
            assert {each.title for each in explain(model, document, n_similar=30).similar} >= {
                *record["similar"]
            }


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
    with pytest.raises(InputError, match="not a germeval model"):
        load_model(path)


def with_manifest(source, target, change):
    def changed(name, data):
        if name != "model.json":
            return data
        manifest = json.loads(data)
        change(manifest)
        return json.dumps(manifest)

    return rewritten(source, target, changed)


@pytest.mark.parametrize("name", ["1-default", "1-encoder", "1-platt", "1-twistbytes"])
def test_an_old_model_saved_anew_gives_the_same(name, monkeypatch, tmp_path):
    monkeypatch.setattr("germeval.encoding.load_encoder", lambda *_, **__: LetterCounts())
    old, documents = load_model(STORED / f"{name}.model"), list(read_documents(STORED / "documents.jsonl"))
    save_model(old, tmp_path / "model")
    new = load_model(tmp_path / "model")
    assert new.predict(documents) == old.predict(documents)
    assert new.titles == old.titles


def test_an_old_model_still_reviews_and_names_similar_titles():
    model, documents = (
        load_model(STORED / "1-default.model"),
        list(read_documents(STORED / "documents.jsonl")),
    )
    assert "accepted" in {found.status for _, found in review(model, documents, 0.7)}
    assert explain(model, documents[0]).similar[0].title


def test_a_model_file_holds_no_title_id_or_text(model, tmp_path):
    save_model(model, tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as archive:
        content = b"".join(map(archive.read, archive.namelist())).lower()
    for word in ("geheim-", "zyxwelda", "quorbixel"):
        assert not any(word.encode(encoding) in content for encoding in ("utf-8", "utf-16-le", "utf-32-le"))


def test_titles_stand_beside_the_model_and_serve_that_model_only(example, tmp_path, caplog):
    corpus = build_corpus(read_documents(example.train), read_taxonomy(example.hierarchy))
    path, beside, document = tmp_path / "m.germeval", tmp_path / "m.germeval.titles", corpus.documents[0]
    save_model(train(corpus, load_recipe()), path)
    assert explain(load_model(path), document).similar[0].title == document.fields["title"]
    titles = beside.read_bytes()

    save_model(train(corpus, load_recipe("default", {"keep_titles": False, "seed": 1})), path)
    assert not beside.exists()
    beside.write_bytes(titles)
    assert explain(load_model(path), document).similar == []
    assert "another model" in caplog.text


def test_the_inputs_of_the_stacker_go_by_name(example_model, example, tmp_path):
    model, unseen = load_model(example_model), list(read_documents(example.test))
    names = model.stacker.meta_features.names
    first, second = names.index("channel.text.margin"), names.index("channel.text.cosine")

    def swap(manifest):
        inputs = manifest["stacker"]["inputs"]
        inputs[first], inputs[second] = inputs[second], inputs[first]

    swapped = load_model(with_manifest(example_model, tmp_path / "swapped", swap))
    assert (swapped.stacker.members[0].weights[second] == model.stacker.members[0].weights[first]).all()
    assert swapped.predict(unseen) != model.predict(unseen)
    with pytest.raises(InputError, match="newer release"):
        load_model(
            with_manifest(example_model, tmp_path / "m", lambda m: m["stacker"]["inputs"].append("new"))
        )


def test_a_fault_of_the_program_is_not_reported_as_damage(example_model, monkeypatch):
    monkeypatch.setattr("germeval.store.reading.NodeWeights", lambda: None)
    with pytest.raises(TypeError):
        load_model(example_model)


def test_a_model_file_does_not_choose_what_is_downloaded(tmp_path, monkeypatch):
    def rename(name, data):
        return data.replace(b"deepset/gbert-base", b"stranger/encoder") if name == "model.json" else data

    monkeypatch.setattr("germeval.encoding.source._download", lambda *_: pytest.fail("It was downloaded."))
    with pytest.raises(InputError, match="If you trust it, run: hf download stranger/encoder"):
        load_model(rewritten(STORED / "1-encoder.model", tmp_path / "model", rename))
