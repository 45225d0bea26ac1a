import numpy as np
import pytest

from germeval.encoding import load_encoder
from germeval.encoding.checkpoint import Checkpoint
from germeval.encoding.cpu import CpuNetwork
from germeval.encoding.source import find_source

torch = pytest.importorskip("torch")


def test_pytorch_computes_the_same_network_as_onnx_runtime(tiny_model):
    from germeval.encoding.gpu import GpuNetwork

    checkpoint = Checkpoint(find_source(str(tiny_model()), None))
    vectors = checkpoint.word_vectors(list(range(20)))
    exact, rounded = GpuNetwork(checkpoint, 3, "cpu")(vectors), CpuNetwork(checkpoint, 3)(vectors)
    assert np.linalg.norm(exact - rounded) < 0.04 * np.linalg.norm(exact)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_gpu_is_used_unasked_and_agrees_with_the_cpu(tiny_model, texts, cache_folder):
    cache_folder.parent.touch()  # A file in the folder's place turns the cache off.
    folder = str(tiny_model())
    encoder = load_encoder(folder, max_tokens=64)
    vectors = encoder.encode(texts)
    assert encoder.device == "cuda"
    assert torch.cuda.memory_allocated() > 0
    np.testing.assert_allclose(
        vectors, load_encoder(folder, max_tokens=64, device="cpu").encode(texts), atol=0.015
    )
    np.testing.assert_array_equal(vectors, [encoder.encode([text])[0] for text in texts])
