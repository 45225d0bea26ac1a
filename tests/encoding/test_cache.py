import subprocess
import sys

import numpy as np

from germeval.encoding import cache, load_encoder
from germeval.encoding.cache import VectorCache
from germeval.encoding.cpu import CpuNetwork

WRITER = """
import sys, numpy as np
from germeval.encoding.cache import VectorCache
for n in range(int(sys.argv[1]), int(sys.argv[1]) + 40):
    VectorCache("shared").put({str(n): np.full(400, n)})
"""


def test_a_text_is_encoded_once(tiny_model, texts, monkeypatch):
    runs, run = [], CpuNetwork.__call__
    monkeypatch.setattr(CpuNetwork, "__call__", lambda *arguments: runs.append(1) or run(*arguments))
    first, copy = (load_encoder(str(tiny_model(name)), max_tokens=64, device="cpu") for name in "ab")
    np.testing.assert_array_equal(first.encode(texts * 2)[: len(texts)], copy.encode(texts))
    assert len(runs) == len(texts)


def test_another_model_or_setting_never_gets_the_cached_vector(tiny_model):
    folder = str(tiny_model())
    encoders = [
        load_encoder(folder, max_tokens=64),
        load_encoder(folder, max_tokens=8),
        load_encoder(folder, max_tokens=64, prefix="query "),
        load_encoder(folder, max_tokens=64, layers=1),
        load_encoder(str(tiny_model("other", seed=1)), max_tokens=64),
    ]
    assert len({encoder.encode(["Ein Mord im Dorf"]).tobytes() for encoder in encoders}) == len(encoders)


def test_processes_that_write_at_once_lose_nothing():
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, str(start)]) for start in (0, 20, 40)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    found = VectorCache("shared").get(map(str, range(80)))
    np.testing.assert_array_equal(list(found.values()), [np.full(400, n) for n in range(80)])


def test_a_damaged_cache_gives_the_same_vectors_and_one_warning(tiny_model, texts, cache_folder, caplog):
    encoder = load_encoder(str(tiny_model()), max_tokens=64)
    before = encoder.encode(texts)
    (file,) = cache_folder.iterdir()
    file.write_bytes(b"damaged" * 1000)
    np.testing.assert_array_equal(encoder.encode(texts), before)
    assert [file.name in message for message in caplog.messages] == [True]


def test_the_oldest_vectors_give_way(monkeypatch):
    monkeypatch.setattr(cache, "MAX_VECTORS", 3)
    vectors = VectorCache("small")
    for text in "abcde":
        vectors.put({text: np.ones(2)})
    assert list(vectors.get("abcde")) == ["c", "d", "e"]


def test_the_cache_is_private_and_holds_no_text(cache_folder):
    VectorCache("any").put({"An unpublished blurb": np.ones(2)})
    (file,) = cache_folder.iterdir()
    assert b"unpublished" not in file.read_bytes()
    assert cache_folder.stat().st_mode & 0o077 == 0
