import pytest

from germeval.errors import InputError
from germeval.recipe import load_recipe, shipped_recipes


def test_the_five_recipes_load():
    assert [load_recipe(name).name for name in shipped_recipes()] == [
        *("default", "encoder", "fast", "platt", "twistbytes")
    ]


def test_overrides_are_read_as_toml_and_leave_the_rest():
    recipe = load_recipe(
        "default", {"learner.c": "2.5", "views.characters.lengths": "[3, 6]", "language": "fi"}
    )
    assert (recipe.learner.c, recipe.views["characters"].lengths, recipe.language) == (2.5, (3, 6), "fi")
    assert recipe.views["words"] == load_recipe().views["words"]


def test_a_users_recipe_builds_on_the_one_it_extends(tmp_path):
    (tmp_path / "own.toml").write_bytes(b'\xef\xbb\xbfextends = "platt"\r\n[learner]\r\nc = 3\r\n')
    recipe = load_recipe(tmp_path / "own.toml")
    assert (recipe.name, recipe.learner.c, recipe.learner.kind) == ("own", 3, "linear-svc")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"learner.cc": 1}, "learner.cc: there is no such setting"),
        ({"learner.c": "-1"}, "learner.c: .*greater than 0"),
        ({"learner.c": "nan"}, "learner.c"),
        ({"views.words.lengths": "[5, 4]"}, "shortest, longest"),
        ({"views.new.weight": 1}, "views.new.kind"),
    ],
)
def test_a_bad_setting_is_named(overrides, message):
    with pytest.raises(InputError, match=message):
        load_recipe("default", overrides)


def test_an_unknown_recipe_lists_the_known_ones(tmp_path):
    with pytest.raises(InputError, match="default, encoder, fast"):
        load_recipe("quick")
    (tmp_path / "bad.toml").write_text("seed = 1\n[views\n")
    with pytest.raises(InputError, match="line 2"):
        load_recipe(tmp_path / "bad.toml")
