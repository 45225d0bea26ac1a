from dataclasses import replace
from itertools import starmap

import pytest
from hypothesis import given, settings, strategies as st

from germeval.formats.tables.cells import LabelReader, quoted, typed_label
from germeval.taxonomy import Taxonomy

TAXONOMY = Taxonomy.from_edges(
    [("F", "FF"), ("F", "FH"), ("F", "Krimi, Thriller")],
    ["Krimi", "Thriller", "Alter>10"],
    {"F": "Belletristik", "FF": "Mord; Totschlag", "FH": "Spannung"},
)


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("FF|FH", ["FF", "FH"]),
        (" FF ; FH;", ["FF", "FH"]),
        ("FF\r\nFH", ["FF", "FH"]),
        ("FF, FH", ["FF", "FH"]),
        ("FF FH", ["FF", "FH"]),
        ("Krimi, Thriller", ["Krimi, Thriller"]),
        ("FF, XY", ["FF, XY"]),
        ("Mord; Totschlag | FH", ["Mord; Totschlag", "FH"]),
        ("Alter>10", ["Alter>10"]),
        ("<http://e.org/a,b> <http://e.org/2>", ["http://e.org/a,b", "http://e.org/2"]),
        ("http://e.org/1 http://e.org/2", ["http://e.org/1", "http://e.org/2"]),
        ("FH Spannung | FH - Spannung | FH: Spannung | Spannung (FH) | Spannung [FH]", ["FH"] * 5),
        ("FF - Spannung", ["FF - Spannung"]),
        (" ", []),
    ],
)
def test_a_cell_is_parted_unless_it_is_a_label_itself(cell, labels):
    assert LabelReader(TAXONOMY).cell(cell) == tuple((label,) for label in labels)


def test_commas_part_nothing_without_a_taxonomy():
    assert LabelReader(None).cell("A, B; C > D>E") == (("A, B",), ("C", "D", "E"))


@pytest.mark.parametrize("taxonomy", [TAXONOMY, None])
def test_a_name_with_its_id_is_that_id(taxonomy):
    cell = "Mord; Totschlag [FF] | Spannung [FH] | Krimi"
    assert LabelReader(taxonomy, with_ids=True).cell(cell) == (("FF",), ("FH",), ("Krimi",))


def test_a_changed_name_beside_the_old_id_is_not_the_old_label():
    assert LabelReader(TAXONOMY, with_ids=True).cell("Spannung [FF]") == (("Spannung [FF]",),)


def test_a_name_beside_its_id_may_be_in_a_language_where_it_means_another_label():
    german = Taxonomy.from_edges([], "ab", {"a": "Insel", "b": "Island"})
    reader = LabelReader(replace(german, translations=(("en", ("Island", "Iceland")),)), with_ids=True)
    assert reader.cell("Island [a] | Island [b]") == (("a",), ("b",))
    assert reader.cell("Iceland [a]") == (("Iceland [a]",),)


SIGNS = st.sampled_from(
    [*"|;,\n\"'[]{}()<>#/ ", " > ", " | ", " [x]", "#N/A", "::1.0", "c(", "http://e.org/", " -> "]
)
NAMES = (
    st.lists(SIGNS | st.sampled_from("ab1"), min_size=1, max_size=5).map("".join).map(str.strip).filter(bool)
)


@settings(max_examples=200)
@given(
    st.lists(st.tuples(NAMES, NAMES), min_size=1, max_size=3, unique_by=lambda pair: pair[1]), st.booleans()
)
def test_any_name_and_id_survive_a_cell(pairs, has_taxonomy):
    ids = [id for _, id in pairs]
    taxonomy = Taxonomy.from_edges([], ids, {id: name for name, id in pairs}) if has_taxonomy else None
    for cell in (map(quoted, ids), starmap(typed_label, pairs)):
        read = LabelReader(taxonomy, with_ids=True, in_table=True).cell(" | ".join(cell))
        assert list(map(" > ".join, read)) == ids
