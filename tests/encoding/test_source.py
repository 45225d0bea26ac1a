import pytest
from huggingface_hub import constants
from safetensors.numpy import load_file, save_file

from germeval.compute.tasks import SERIAL
from germeval.documents import Document
from germeval.encoding import DOCUMENTED_ENCODERS, load_encoder
from germeval.errors import InputError
from germeval.features.dense import EncoderView
from germeval.features.language import with_language
from germeval.recipe import ViewSettings, load_recipe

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


def test_a_cache_without_the_pooling_file_is_noticed_and_its_vectors_kept_apart(tiny_model, texts, caplog):
    whole = load_encoder(str(tiny_model(first_token=True)), max_tokens=64).encode(texts)
    folder = tiny_model(f"hub/models--press--bare/snapshots/{COMMIT}")
    (folder / "1_Pooling/config.json").unlink()
    guessed = load_encoder("press/bare", revision=COMMIT, max_tokens=64)
    assert guessed.pooling == "mean" and "has no 1_Pooling/config.json" in caplog.text
    assert (guessed.encode(texts) != whole).any()
    assert (
        load_encoder("press/bare", revision=COMMIT, max_tokens=64, pooling="cls").encode(texts) == whole
    ).all()


def test_a_view_keeps_the_pooling_that_it_was_fitted_with(tiny_model, texts):
    settings = ViewSettings(kind="encoder", model=str(tiny_model(first_token=True)), max_tokens=64)
    assert EncoderView.fit_transform(texts, settings, SERIAL)[0].settings.pooling == "cls"


def test_weights_may_have_tensorflows_names(tiny_model, texts):
    usual, old = tiny_model(), tiny_model("old", stem="bert.")
    weights = load_file(old / "model.safetensors")
    renamed = {
        k.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): v
        for k, v in weights.items()
    }
    save_file(renamed, old / "model.safetensors")
    first, second = (load_encoder(str(folder), max_tokens=64).encode(texts) for folder in (usual, old))
    assert (first == second).all()


@pytest.mark.parametrize(
    ("text", "model", "layers"),
    [
        (
            "Eine Geschichte über die Liebe, die sich nicht vergessen lässt und ein Leben verändert. ",
            "gbert",
            4,
        ),
        (
            "The inspector looks for the murderer in the little village, and nobody will help him. ",
            "all-MiniLM",
            None,
        ),
        (
            "Le commissaire cherche le meurtrier dans le petit village, et personne ne veut l'aider. ",
            "multilingual",
            None,
        ),
    ],
)
def test_the_recipe_picks_an_encoder_for_the_language(text, model, layers):
    view = with_language(load_recipe("encoder"), [Document("", {"body": text * 3})] * 30, "de").views[
        "meaning"
    ]
    assert model in view.model and view.model in DOCUMENTED_ENCODERS and view.layers == layers
