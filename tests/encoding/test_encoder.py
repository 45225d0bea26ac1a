import json
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, strategies as st
from safetensors.numpy import load_file
from scipy.special import erf, softmax
from tokenizers import Tokenizer

from germeval import encoding
from germeval.encoding import load_encoder
from germeval.errors import InputError


def textbook_vector(folder, text, *, layers=3, first_position=0, first_token=False):
    """BERT as Devlin et al. describe it, in float64 and head by head."""
    weights = {name: value.astype(float) for name, value in load_file(folder / "model.safetensors").items()}
    heads = json.loads((folder / "config.json").read_text())["num_attention_heads"]
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_truncation(64)
    tokens = tokenizer.encode(text).ids

    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        standard = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return standard * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows = {"word": tokens, "position": first_position + np.arange(len(tokens)), "token_type": 0}
    x = norm(
        sum(weights[f"embeddings.{name}_embeddings.weight"][at] for name, at in rows.items()), "embeddings"
    )
    for at in (f"encoder.layer.{number}" for number in range(layers)):
        parts = [
            np.hsplit(dense(x, f"{at}.attention.self.{part}"), heads) for part in ("query", "key", "value")
        ]
        mixed = np.hstack(
            [softmax(q @ k.T / q.shape[1] ** 0.5, axis=1) @ v for q, k, v in zip(*parts, strict=True)]
        )
        x = norm(x + dense(mixed, f"{at}.attention.output.dense"), f"{at}.attention.output")
        wide = dense(x, f"{at}.intermediate.dense")
        x = norm(x + dense(wide * (1 + erf(wide / 2**0.5)) / 2, f"{at}.output.dense"), f"{at}.output")
    vector = x[0] if first_token else x.mean(0)
    return vector / np.linalg.norm(vector)


@pytest.mark.parametrize(
    ("files", "options", "textbook"),
    [
        ({}, {}, {}),
        ({"model_type": "xlm-roberta"}, {}, {"first_position": 2}),
        ({"first_token": True}, {}, {"first_token": True}),
        ({"first_token": True}, {"layers": 2}, {"layers": 2}),
    ],
)
def test_vectors_are_those_of_the_textbook_network(tiny_model, texts, files, options, textbook):
    folder = tiny_model(**files)
    vectors = load_encoder(str(folder), max_tokens=64, **options).encode(texts)
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, [textbook_vector(folder, t, **textbook) for t in texts], atol=0.015)


@pytest.mark.parametrize("layout", [{"stem": "bert."}, {"word_list": True}, {"dtype": ml_dtypes.bfloat16}])
def test_other_layouts_of_the_files_give_the_same_vectors(tiny_model, texts, layout):
    plain, other = (
        load_encoder(str(f), max_tokens=64) for f in (tiny_model(), tiny_model("other", **layout))
    )
    np.testing.assert_allclose(other.encode(texts), plain.encode(texts), atol=0.015)


@given(st.lists(st.text(st.characters(exclude_categories=()), max_size=40), max_size=6))
def test_any_text_has_the_same_unit_vector_alone_and_in_a_batch(tiny_model, tmp_path, cache_folder, batch):
    cache_folder.parent.touch()  # A file in the folder's place turns the cache off.
    folder = tmp_path / "tiny"
    encoder = load_encoder(str(folder if folder.exists() else tiny_model()), max_tokens=16)
    vectors = encoder.encode(batch)
    assert vectors.shape == (len(batch), encoder.dimensions)
    for text, vector in zip(batch, vectors, strict=True):
        np.testing.assert_array_equal(encoder.encode([text])[0], vector)
        assert np.linalg.norm(vector) == pytest.approx(1 if text.strip() else 0, abs=1e-6)


def test_threads_share_one_encoder_and_agree(tiny_model, texts, cache_folder):
    cache_folder.parent.touch()
    folder = str(tiny_model())
    with ThreadPoolExecutor(4) as pool:
        encoders = list(pool.map(lambda _: load_encoder(folder, max_tokens=64), range(8)))
        results = list(pool.map(lambda encoder: encoder.encode(texts), encoders))
    assert len(set(encoders)) == 1
    np.testing.assert_array_equal(results, [encoders[0].encode(texts)] * 8)


def test_only_the_opening_of_a_long_text_counts(tiny_model):
    encoder = load_encoder(str(tiny_model()), max_tokens=8)
    long, opening, shorter = encoder.encode(["a b c d e f g " * 300_000, "a b c d e f", "a b c d e"])
    np.testing.assert_array_equal(long, opening)
    assert not np.array_equal(opening, shorter)


def test_the_prefix_stands_before_the_text(tiny_model):
    folder = str(tiny_model())
    prefixed = load_encoder(folder, max_tokens=64, prefix="query ").encode(["Krimi"])
    np.testing.assert_array_equal(prefixed, load_encoder(folder, max_tokens=64).encode(["query Krimi"]))


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"model_type": "xlm-roberta"}, {"max_tokens": 65}, "max_tokens is 65.*give 8 to 64"),
        ({}, {"max_tokens": 64, "layers": 4}, "layers is 4.*give 1 to 3"),
        ({"model_type": "t5"}, {"max_tokens": 64}, "model_type 't5'. Choose one with bert"),
        ({"position_embedding_type": "rotary"}, {"max_tokens": 64}, "'rotary'"),
    ],
)
def test_what_the_network_cannot_do_is_refused(tiny_model, files, options, message):
    with pytest.raises(InputError, match=message):
        load_encoder(str(tiny_model(**files)), **options)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_file_that_was_cut_short_is_named(tiny_model, name):
    path = tiny_model() / name
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=f"{name} cannot be read"):
        load_encoder(str(path.parent), max_tokens=64).encode(["Krimi"])


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setattr(encoding, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[encoder\]"'):
        load_encoder("any", max_tokens=64)


def test_the_german_model_gives_the_vector_that_sentence_transformers_gives(real_encoder):
    opening = [-0.0062, -0.0391, -0.1003, -0.0263, 0.0098, -0.0357, 0.0287, -0.0042, -0.04, -0.0376]
    encoder = load_encoder(real_encoder, max_tokens=256)
    (vector,) = encoder.encode(["Der Kommissar jagt einen Mörder durch München."])
    # Twelve layers of 8-bit rounding move a coordinate by about 0.003.
    np.testing.assert_allclose(vector[: len(opening)], opening, atol=0.01)
