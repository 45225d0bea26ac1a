import json

import networkx as nx
import numpy as np
import pytest
from sklearn_hierarchical_classification.constants import ROOT

from germeval.errors import InputError
from germeval.formats.taxonomies import as_taxonomy, read_taxonomy
from germeval.taxonomy import Taxonomy

DIGITS = Taxonomy.from_edges([("A", "1"), ("A", "7"), ("7", "70")], ["B"])
HIERARCHY = {ROOT: ["A", "B"], "A": [1, np.int64(7)], "7": ("70",)}


@pytest.mark.parametrize(
    "value", [DIGITS, HIERARCHY, nx.DiGraph(HIERARCHY), {"A": {1: None, 7: {70: {}}}, "B": []}]
)
def test_integers_and_strings_are_the_same_labels_and_the_root_is_none(value):
    assert as_taxonomy(value) == DIGITS


def test_a_dictionary_may_be_a_json_file(tmp_path):
    (tmp_path / "tree").write_text(json.dumps(HIERARCHY, default=int))
    assert as_taxonomy(str(tmp_path / "tree")) == DIGITS


def test_nested_objects_may_be_as_deep_as_the_limit(tmp_path):
    tree = {"name": "leaf"}
    for depth in range(63):
        tree = {"name": f"inner {depth}", "children": [tree]}
    (tmp_path / "tree").write_text(json.dumps(tree))
    assert read_taxonomy(tmp_path / "tree").depths.tolist() == list(range(64))


def test_a_graph_gives_its_nodes_names():
    graph = nx.DiGraph([("F", "FF")])
    graph.nodes["FF"]["name"] = "Krimi"
    assert as_taxonomy(graph).names == ("F", "Krimi")


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (nx.Graph([(1, 2)]), "undirected"),
        ({"Krimi": "Roman"}, "Map each parent to a list"),
        ({"A": [None]}, "cannot be a label"),
        ({1: [2], "2": ["1"]}, "cycle: 1 > 2 > 1"),
        (3, "not a taxonomy"),
    ],
)
def test_what_is_no_hierarchy_is_refused(value, message):
    with pytest.raises(InputError, match=message):
        as_taxonomy(value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"A":\n["B",]}', "line 2: this is not valid JSON"),
        ('{"CodeList": {}}', "ThemaCodes"),
        ("[[1]]", "object"),
    ],
)
def test_faulty_json_is_refused(tmp_path, text, message):
    (tmp_path / "tree.json").write_text(text)
    with pytest.raises(InputError, match=f"tree.json.*{message}"):
        read_taxonomy(tmp_path / "tree.json")


def test_a_thema_code_with_no_description_is_named_by_itself(tmp_path):
    codes = [{"CodeValue": 1, "CodeDescription": None}]
    (tmp_path / "thema").write_text(json.dumps({"CodeList": {"ThemaCodes": {"Code": codes}}}))
    assert read_taxonomy(tmp_path / "thema").names == ("1",)


def test_thema_keeps_the_parents_that_are_stored_as_integers(shared_data):
    thema = read_taxonomy(shared_data / "formats/thema/20250204_Thema_v1.6_de.json")
    assert (len(thema), thema.n_top) == (9187, 26)
    assert [thema.labels[label] for label in thema.path(thema.index["1DN"])] == ["1", "1D", "1DN"]
    assert thema.names[thema.index["A"]] == "Kunst"
