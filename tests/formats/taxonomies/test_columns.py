"""Columns that are found by content, or that the user names."""

import json
import re
import shlex
from pathlib import Path

import pytest

from germeval import InputError, TaxonomyClassifier, evaluate, read_documents, read_taxonomy

CASES = Path(__file__).parents[1] / "cases"
PEOPLE = "1 Leaders, 11 Leaders/Chiefs, 111 Leaders/Chiefs/Mayors, 2 Experts, 21 Experts/Chemists"
DEWEY = (
    "500 Science, 510 Science/Numbers, 512 Science/Numbers/Algebra, 590 Science/Animals, "
    "598 Science/Animals/Birds, 600 Technology, 630 Technology/Farming"
)


def described(taxonomy):
    return {
        f"{id.rpartition('/')[2]} {'/'.join(taxonomy.names[step] for step in taxonomy.path(label))}"
        for label, id in enumerate(taxonomy.labels)
    }


@pytest.mark.parametrize(
    ("file", "labels"),
    [
        (
            "id-column-dropped/taxonomy.csv",
            "01 Animals, 0101 Animals/Horses, 010121 Animals/Horses/Foals, 0102 Animals/Cattle, "
            "06 Plants, 0601 Plants/Bulbs",
        ),
        ("official-headers/isco.xlsx", PEOPLE),
        ("official-headers/naics.csv", PEOPLE),
        ("official-headers/unspsc.csv", f"{PEOPLE}, 112 Leaders/Chiefs/Judges, 211 Experts/Chemists/Brewers"),
        (
            "esco-names/taxonomy.csv",
            "C2 Professions, C25 Professions/Computing, C251 Professions/Computing/Software, "
            "C7 Crafts, C71 Crafts/Building",
        ),
        (
            "name-then-code/taxonomy.txt",
            "A01 Body Parts, A01.100 Body Parts/Arms, A01.100.200 Body Parts/Arms/Hands, A01.300 Body "
            "Parts/Legs, C01 Ailments, C01.100 Ailments/Sprains, C01.100.050 Ailments/Sprains/Hands",
        ),
        ("padded-codes-flat/dewey.tsv", DEWEY),
        ("padded-codes-flat/spaces.txt", DEWEY),
        (
            "padded-codes-flat/cpv.csv",
            "03000000-1 Farm goods, 03100000-2 Farm goods/Plants, 03110000-5 Farm goods/Plants/Crops, "
            "09000000-3 Fuels, 09100000-0 Fuels/Coal",
        ),
        (
            "markup-as-outline/tree.yaml",
            "Complaint Complaint, Billing Complaint/Billing, Fault Complaint/Fault, "
            "Praise Praise, Staff Praise/Staff, Speed Praise/Speed",
        ),
        ("dashes-in-a-cell/taxonomy.csv", "F Fiction, FF Fiction/Crime, FM Fiction/Fantasy"),
    ],
)
def test_a_case_gives_its_tree_and_knows_the_labels_of_its_documents(cli, file, labels):
    assert described(read_taxonomy(CASES / file)) == set(labels.split(", "))
    documents = (CASES / file).with_name("cpv-docs.csv" if "cpv" in file else "docs.csv")
    found = cli("check", documents, "--hierarchy", CASES / file, "--json").json
    assert (found["unknown_labels"], found["usable"]) == ([], found["records"])


def test_markup_is_called_what_it_is():
    with pytest.raises(InputError, match=r"config.xml: this XML .* indented"):
        read_taxonomy(CASES / "markup-as-outline/config.xml")


def test_a_code_beside_a_uri_is_the_notation_and_a_description_the_note():
    taxonomy = read_taxonomy(CASES / "esco-names/taxonomy.csv")
    assert taxonomy.notations == ("2", "7", "25", "71", "251")
    assert taxonomy.notes[0] == "People who do professions for a living."


def test_a_name_that_documents_use_is_one_label_in_all_its_places():
    tree, docs = CASES / "name-then-code/taxonomy.txt", CASES / "name-then-code/docs.csv"
    taxonomy = TaxonomyClassifier(tree, recipe="fast", n_jobs=1).fit(read_documents(docs)).taxonomy_
    assert [taxonomy.labels[i] for i in taxonomy.parents[taxonomy.index["Hands"]]] == ["Arms", "Sprains"]
    assert taxonomy.find(("C01.100.050",)) == taxonomy.find(("A01.100.200",)) == taxonomy.find(("Hands",))
    assert "subtask_b" in evaluate(docs, docs, hierarchy=tree)


@pytest.mark.parametrize("names", [("Hand tools", "Kitchenware"), ("Tools", "Pans")])
def test_the_names_are_those_that_documents_use(tmp_path, names):
    (tmp_path / "t").write_text("code,title,label for the shop\nA7,Hand tools,Tools\nB4,Kitchenware,Pans\n")
    assert read_taxonomy(tmp_path / "t", labels=names[:1]).names == names


# Each file with the numbers of labels on its levels, under each remedy that its message gives.
DOUBTFUL = [
    ("Krimi\tRoman\nLiebe\tRoman\nNoir\tRoman\n", [[1, 3], [3]]),
    ("parent,child\nKrimi,Roman\nLiebe,Roman\nNoir,Roman\n", [[1, 3], [3, 1]]),
    ("Grob\tFein\nRoman\tKrimi\nRoman\tLiebe\nKunst\tBild\n", [[2, 3], [3, 4]]),
    ("".join(f"{c}x\tName {c}\n" for c in "abcdefgh"), [[8, 8], [8]]),
    ("id,name,Gehört zu\n1,Roman,0\n2,Kunst,0\n3,Liebe,1\n4,Noir,3\n", [[2, 1, 1], [4]]),
    ("rank,name\n1,Roman\n2,Krimi\n2,Liebe\n1,Kunst\n", [[2, 2], [4]]),
    ("id,level,name\n1,1,A\n2,1,B\n3,2,C\n4,2,D\n", [[4]]),
    ("id,name,shelf\n7,Krimi,Roman\n3,Bild,Kunst\n5,Liebe,Roman\n9,Ton,Kunst\n", [[2, 4]]),
    ("code,name\n500,Science\n501,Theory\n502,Various\n503,Lexicons\n", [[1, 3]]),
    ("code,name\nF1,FICTION / Crime / Noir\nF2,FICTION / Love\nG1,GARDEN / Roses\n", [[2, 3, 1]]),
    ("Aa,Bb,Cc\nRoman,Krimi,Noir\nRoman,Liebe,\nKunst,Bild,\nKunst,Ton,Jazz\n", [[2, 4], [4]]),
    ("Roman/Krimi\nRoman/Liebe\nKunst\n", [[2, 2]]),
    ("id,name\ncs,Computing\ncs.AI,Learning\ncs.CL,Language\nmath,Maths\n", [[2, 2]]),
]


@pytest.mark.parametrize(("text", "levels"), DOUBTFUL, ids=range(len(DOUBTFUL)))
def test_each_remedy_works_in_python_and_in_the_command(cli, tmp_path, caplog, text, levels):
    (tree := tmp_path / "tree").write_text(text, "utf-8")
    (docs := tmp_path / "docs.csv").write_text("text,label\nA text,Other\n")
    try:
        read_taxonomy(tree)
        message = caplog.text
    except InputError as error:
        message = str(error)
    remedies = map(json.loads, re.findall(r"`hierarchy_columns=(.*?)`", message))
    taxonomies = [read_taxonomy(tree, hierarchy_columns=remedy) for remedy in remedies]
    assert [[list(t.depths).count(n) for n in range(max(t.depths) + 1)] for t in taxonomies] == levels

    check = ["check", docs, "--hierarchy", tree, "--json"]
    said = "".join(line for line in cli(*check).err.splitlines() if "read as if you had passed" not in line)
    flags = re.findall(r"(?:--hierarchy-column (?:'[^']*'|\w+=\w*) ?)+", said)
    found = [cli(*check, *shlex.split(each)).json["levels"] for each in flags]
    assert [[level["labels"] for level in each] for each in found] == levels


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"parent": "Above"}, "no column 'Above'. The columns are 'section'"),
        ({"father": "parent"}, "Correct 'father'"),
        ({"id": ["hscode", "section"]}, "one column for each"),
        ({"depth": "description"}, "needs a small number"),
    ],
)
def test_wrong_columns_are_refused(columns, message):
    with pytest.raises(InputError, match=message):
        read_taxonomy(CASES / "id-column-dropped/taxonomy.csv", hierarchy_columns=columns)


def test_the_estimator_and_evaluate_take_the_columns(tmp_path):
    (tree := tmp_path / "tree").write_text("Krimi\tRoman\nLiebe\tRoman\nNoir\tRoman\n")
    columns, y = {"child": 1, "parent": 2}, ["Krimi", "Liebe"] * 3
    fitted = TaxonomyClassifier(tree, hierarchy_columns=columns, recipe="fast", n_jobs=1)
    assert fitted.fit([f"{label} {i}" for i, label in enumerate(y)], y).taxonomy_.labels[0] == "Roman"
    assert evaluate(y, y[::-1], hierarchy=tree, hierarchy_columns=columns)["subtask_a"]["f1"] == 1


@pytest.mark.parametrize(
    ("text", "label", "expected"),
    [
        ("misc\tOther\n01\tFood\n02\tTea\n03\tOil\n", "misc", "misc Other, 01 Food, 02 Tea, 03 Oil"),
        ("A7 Hand tools\nB4 Pans\n", "B4", "A7 Hand tools, B4 Pans"),
        ("500 Science\n  510 Maths\n600 Crafts\n", "510", "500 Science, 510 Science/Maths, 600 Crafts"),
        ("500 Science\n  510 Maths\n", "Maths", "500 Science, 510 Science/Maths"),
        ("5 Art\n  6 Oil\n", "6 Oil", "5 Art 5 Art, 6 Oil 5 Art/6 Oil"),
    ],
)
def test_the_labels_of_documents_tell_what_a_line_holds(tmp_path, text, label, expected):
    (tmp_path / "t").write_text(text)
    assert described(read_taxonomy(tmp_path / "t", labels=[label])) == set(expected.split(", "))


@pytest.mark.parametrize(
    "text", ["graph TD\n  A --> B\n", "digraph G {\n  A -> B;\n}\n", "[Term]\nid: X:1\n"]
)
def test_the_language_of_a_graph_is_no_outline(tmp_path, text):
    (tmp_path / "t").write_text(text)
    with pytest.raises(InputError, match="OBO, DOT and Mermaid cannot be read"):
        read_taxonomy(tmp_path / "t")


def test_a_column_that_starts_empty_is_no_top_level(tmp_path):
    rows = "Aa,Bb,Cc\nMind,,\nFaith,Parish,Rites\nYouth,Adventure,\nFiction,Fantasy,Epic\nFacts,Life,\n"
    (tmp_path / "t").write_text(rows)
    with pytest.raises(InputError, match="do not show a hierarchy"):
        read_taxonomy(tmp_path / "t")
