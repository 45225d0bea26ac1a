import json

import networkx as nx
import pytest
from hypothesis import given, strategies as st

from germeval.errors import InputError
from germeval.matrices import label_sets
from germeval.taxonomy import MAX_LABELS, MAX_LEVELS, Taxonomy

links = st.tuples(st.integers(0, 11), st.integers(0, 11)).filter(lambda link: link[0] != link[1])
dags = st.lists(links.map(lambda link: (str(min(link)), str(max(link)))), min_size=1, max_size=25)


def chain(length):
    return [(str(i), str(i + 1)) for i in range(length - 1)]


def ids(taxonomy, labels):
    return {taxonomy.labels[label] for label in labels}


@given(dags, st.data())
def test_ancestors_and_most_specific_labels_agree_with_networkx(edges, data):
    taxonomy, graph = Taxonomy.from_edges(edges), nx.DiGraph(edges)
    chosen = data.draw(st.sets(st.sampled_from(taxonomy.labels)))
    sets = label_sets([[taxonomy.index[label] for label in chosen]], len(taxonomy))
    above = set().union(*(nx.ancestors(graph, label) for label in chosen))
    assert ids(taxonomy, taxonomy.close(sets).indices) == chosen | above
    assert ids(taxonomy, taxonomy.most_specific(sets).indices) == chosen - above
    for label in chosen:
        assert ids(taxonomy, taxonomy.ancestors(taxonomy.index[label])) == nx.ancestors(graph, label)


@given(dags)
def test_parents_precede_children_whatever_the_order_of_the_edges(edges):
    taxonomy = Taxonomy.from_edges(edges)
    assert taxonomy == Taxonomy.from_edges(reversed(edges))
    assert all(parent < label for label, parents in enumerate(taxonomy.parents) for parent in parents)
    assert set(taxonomy.labels[: taxonomy.n_top]) == {a for a, _ in edges} - {b for _, b in edges}


@given(st.lists(links, min_size=2, max_size=20))
def test_a_cycle_is_printed_link_by_link(numbers):
    edges = [(str(a), str(b)) for a, b in [*numbers, numbers[0][::-1]]]
    with pytest.raises(InputError, match="cycle") as caught:
        Taxonomy.from_edges(edges)
    shown = str(caught.value).split(": ")[1].split(".")[0].split(" > ")
    assert shown[0] == shown[-1]
    assert nx.is_path(nx.DiGraph(edges), shown)


def test_a_label_that_is_its_own_parent_is_a_cycle():
    with pytest.raises(InputError, match="cycle: B > B"):
        Taxonomy.from_edges([("A", "B"), ("B", "B")])


def test_a_long_cycle_is_shortened():
    with pytest.raises(InputError, match=r"cycle: 0 > 1 > .{,40} … .{,80} 4999 > 0\."):
        Taxonomy.from_edges([*chain(5000), ("4999", "0")])


def test_the_limits_on_levels_and_labels_are_named():
    assert Taxonomy.from_edges(chain(MAX_LEVELS)).depths.max() == MAX_LEVELS - 1
    with pytest.raises(InputError, match="65 levels; the limit is 64"):
        Taxonomy.from_edges(chain(MAX_LEVELS + 1))
    with pytest.raises(InputError, match="the limit is 64"):
        Taxonomy.from_paths([("a",) * 200_000])
    with pytest.raises(InputError, match="limit of 1,000,000 labels"):
        Taxonomy.from_edges([], map(str, range(MAX_LABELS + 1)))


def test_a_name_under_two_parents_is_two_labels():
    taxonomy = Taxonomy.from_paths([("Kind", "Krimi"), ("Roman", "Krimi"), ("Krimi",), ("Roman", "Liebe")])
    assert ids(taxonomy, taxonomy.find(("Roman", "Krimi"))) == {"Roman > Krimi"}
    assert ids(taxonomy, taxonomy.find(("roman", "KRIMI"))) == {"Roman > Krimi"}
    assert ids(taxonomy, taxonomy.find(("Krimi",))) == {"Krimi"}
    assert taxonomy.find(("Kind", "Liebe")) == []


@pytest.fixture
def vocabulary():
    names, notations = {"u:1": "Kunst", "u:2": "Gift"}, {"u:2": "01.10"}
    aliases = [("Art", "u:1"), ("Gift", "u:1"), ("u:old", "u:2")]
    return Taxonomy.from_edges([("u:1", "u:2")], (), names, notations, aliases)


@pytest.mark.parametrize("spelling", ["u:2", "01.10", "Gift", "gift", "u:old"])
def test_a_label_is_found_by_id_notation_name_or_alias(vocabulary, spelling):
    assert vocabulary.find((spelling,)) == vocabulary.find(("Art", spelling)) == [1]


def test_the_kind_and_number_of_spaces_in_a_name_do_not_matter():
    assert Taxonomy.from_edges([], ["ab 10 Jahren"]).find(("Ab  10\xa0Jahren",)) == [0]


def test_everything_survives_json(vocabulary):
    assert Taxonomy.from_json(json.loads(json.dumps(vocabulary.to_json()))) == vocabulary


def test_the_nearest_spelling_is_offered(vocabulary):
    assert vocabulary.nearest("Kunts") == "Kunst"
    assert vocabulary.nearest("xyz") is None
