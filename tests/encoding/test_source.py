import pytest
from huggingface_hub import constants

from germeval.encoding import load_encoder
from germeval.errors import InputError

COMMIT = "a" * 40


@pytest.fixture(autouse=True)
def offline_hub(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))


def test_the_revision_of_a_folder_follows_its_content(tiny_model):
    revision = load_encoder(str(tiny_model()), max_tokens=64).revision
    assert load_encoder(str(tiny_model("copy")), revision=revision, max_tokens=64).revision == revision
    for changed in (tiny_model("weights", seed=1), tiny_model("pooling", first_token=True)):
        with pytest.raises(InputError, match=f"but {revision} is needed"):
            load_encoder(str(changed), revision=revision, max_tokens=64)


def test_a_downloaded_model_needs_no_network_and_keeps_its_revision(tiny_model):
    repository = tiny_model(f"hub/models--press--tiny/snapshots/{COMMIT}").parents[1]
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(COMMIT)
    assert load_encoder("press/tiny", max_tokens=64).revision == COMMIT
    assert load_encoder("press/tiny", revision=COMMIT, max_tokens=64).revision == COMMIT
    with pytest.raises(InputError, match=f"hf download press/tiny --revision {'b' * 40}"):
        load_encoder("press/tiny", revision="b" * 40, max_tokens=64)


def test_with_no_network_and_no_copy_the_message_says_what_to_download(tmp_path):
    with pytest.raises(InputError, match="hf download press/absent --cache-dir hub") as refusal:
        load_encoder("press/absent", max_tokens=64)
    assert f"into {tmp_path / 'hub'}" in str(refusal.value)


@pytest.mark.parametrize(("model", "revision"), [("./gone", None), ("encoders/gone", "sha256:00")])
def test_a_folder_that_is_gone_is_not_sought_on_the_hub(model, revision):
    with pytest.raises(InputError, match=f"folder {model} does not exist"):
        load_encoder(model, revision=revision, max_tokens=64)


def test_a_name_that_cannot_be_on_the_hub_is_refused():
    with pytest.raises(InputError, match="neither a folder nor a model"):
        load_encoder("my/own/encoder", max_tokens=64)


def test_pickled_weights_are_refused(tiny_model):
    folder = tiny_model()
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"has no model\.safetensors"):
        load_encoder(str(folder), max_tokens=64)
