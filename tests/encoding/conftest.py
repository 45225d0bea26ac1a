import json
import string

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import BertWordPieceTokenizer

WIDTH, LAYERS, HEADS, POSITIONS = 32, 3, 4, 66
LETTERS = string.ascii_lowercase
WORDS = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", *LETTERS, *(f"##{letter}" for letter in LETTERS)]


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GERMEVAL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "embeddings"


@pytest.fixture
def texts():
    return [
        "Ein Mord im Dorf",
        "Kochen",
        "Die Reise zu den Sternen und weit darüber hinaus " * 3,
        "Yoga, täglich",
    ]


@pytest.fixture
def tiny_model(tmp_path):
    """Writes a network with random weights, laid out as on Hugging Face, and returns its folder."""

    def write(
        name="tiny", *, seed=0, stem="", dtype=np.float32, first_token=False, word_list=False, **config
    ):
        folder = tmp_path / name
        (folder / "1_Pooling").mkdir(parents=True)
        weights = {stem + key: value.astype(dtype) for key, value in random_weights(seed).items()}
        save_file(weights, folder / "model.safetensors")
        shape = {"hidden_size": WIDTH, "num_hidden_layers": LAYERS, "num_attention_heads": HEADS}
        shape |= {"max_position_embeddings": POSITIONS, "model_type": "bert", **config}
        (folder / "config.json").write_text(json.dumps(shape))
        (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": first_token}))
        if word_list:
            (folder / "vocab.txt").write_text("\n".join(WORDS))
            (folder / "tokenizer_config.json").write_text('{"do_lower_case": true}')
        else:
            BertWordPieceTokenizer({word: i for i, word in enumerate(WORDS)}).save(
                str(folder / "tokenizer.json")
            )
        return folder

    return write


def random_weights(seed):
    normal = np.random.default_rng(seed).normal
    tables = {"word": len(WORDS), "position": POSITIONS, "token_type": 2}
    weights = {f"embeddings.{name}_embeddings.weight": normal(size=(n, WIDTH)) for name, n in tables.items()}
    square = ["attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"]
    linear = dict.fromkeys(square, (WIDTH, WIDTH))
    linear |= {"intermediate.dense": (4 * WIDTH, WIDTH), "output.dense": (WIDTH, 4 * WIDTH)}
    norms = ["embeddings.LayerNorm"]
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
        for name, (outputs, inputs) in linear.items():
            weights[f"{layer}.{name}.weight"] = normal(0, inputs**-0.5, (outputs, inputs))
            weights[f"{layer}.{name}.bias"] = normal(0, 0.2, outputs)
    for name in norms:
        weights |= {f"{name}.weight": normal(1, 0.2, WIDTH), f"{name}.bias": normal(0, 0.2, WIDTH)}
    return weights
