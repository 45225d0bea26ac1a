from dataclasses import replace

import pytest

from germeval.decision import Decision
from germeval.formats import ReadOptions
from germeval.service.label_search import search_labels
from germeval.service.projects import load_projects
from germeval.taxonomy import Taxonomy

NAMES = ["Romane & Erzählungen", "Historische Romane", "Krimi & Thriller", "Thriller", "Science Fiction"]


@pytest.fixture(scope="module")
def project(example_model):
    (project,) = load_projects([example_model], Decision(), ReadOptions()).values()
    taxonomy = Taxonomy.from_edges([("Buch", name) for name in [*NAMES, "Biographien", "Fotografie"]])
    return replace(project, model=replace(project.model, taxonomy=taxonomy))


@pytest.mark.parametrize(
    ("query", "labels"),
    [
        ("Science-Fiction", ["Science Fiction"]),
        ("Biografie", ["Biographien"]),
        ("Photographien", ["Fotografie"]),
        ("Historischer Roman", ["Historische Romane", "Romane & Erzählungen"]),
        ("Krimi und Thriller", ["Krimi & Thriller", "Thriller"]),
        ("thriller", ["Thriller", "Krimi & Thriller"]),
        ("Lyrik", []),
        ("", []),
    ],
)
def test_a_label_is_found_as_the_name_matcher_finds_it(project, query, labels):
    assert search_labels(project, query) == labels


def test_an_excluded_label_is_not_offered(project):
    without = replace(project, decision=Decision(exclude=("Thriller",)))
    assert search_labels(without, "Thriller") == ["Krimi & Thriller"]
