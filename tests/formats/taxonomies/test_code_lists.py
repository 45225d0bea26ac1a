"""Code lists as they are published, read without any help."""

import re
from pathlib import Path

import pytest

from germeval import read_taxonomy

_, *PARTS = re.split(r"(?m)^== (.*)\n", (Path(__file__).parent / "code_lists.txt").read_text("utf-8"))
LISTS = dict(zip(PARTS[::2], PARTS[1::2], strict=True))


def described(taxonomy):
    paths = (" / ".join(taxonomy.names[step] for step in taxonomy.path(i)) for i in range(len(taxonomy)))
    return {f"{path} = {id}" for path, id in zip(paths, taxonomy.labels, strict=True)}


@pytest.mark.parametrize("title", LISTS)
def test_a_published_layout_gives_its_tree(tmp_path, title):
    text, expected = LISTS[title].split("\n-- ")
    counts, *paths = expected.strip().split("\n")
    (tmp_path / "list").write_text(text.replace("→", "\t"), "utf-8")
    taxonomy = read_taxonomy(tmp_path / "list")
    assert set(paths) <= described(taxonomy), sorted(described(taxonomy))
    assert f"{len(taxonomy)} {taxonomy.n_top}" == counts
