import gzip

import numpy as np
import pytest

from germeval.errors import InputError
from germeval.formats.corpora.arff import read_data_sets

HEADER = """% A comment
@relation 'toy: -C -2'
@attribute size numeric
@attribute colour {red,green,blue}
@attribute 'is round' {YES,NO}
@attribute apple {0,1}
@attribute pear {0,1}
@data
"""
DENSE = HEADER + "1.5,red,YES,1,0\n0,blue,NO,0,1\n?,red,NO,1,1\n"
SPARSE = HEADER + "{0 1.5,3 1}\n{1 blue,2 NO,4 1}\n{0 ?,2 NO,3 1,4 1}\n"
FEATURES = [[1.5, 1, 0, 0, 1], [0, 0, 0, 1, 0], [np.nan, 1, 0, 0, 0]]
TRUTH = [[1, 0], [0, 1], [1, 1]]


def labels_xml(*names):
    labels = "".join(f'<label name="{name}"/>' for name in names)
    return f'<labels xmlns="http://mulan.sourceforge.net/labels">{labels}</labels>'


def read(folder, text, xml=None):
    (folder / "toy.arff").write_bytes(text if isinstance(text, bytes) else text.encode())
    if xml:
        (folder / "toy.xml").write_text(xml)
    (data,) = read_data_sets(folder)
    return data


@pytest.mark.parametrize(
    "text",
    [
        DENSE,
        SPARSE,
        HEADER + "{0 1.5,3 1}\n0,blue,NO,0,1\n?,red,NO,1,1",
        gzip.compress(SPARSE.encode()),
        DENSE.replace("\n", "\r\n").encode("utf-8-sig"),
        DENSE.replace("A comment", "Größe").encode("cp1252"),
        DENSE.replace("\n", " % it's a remark\n"),
        DENSE.replace("@attribute ", "@ATTRIBUTE\t").replace(",", ", ").replace("@data", "\n  @DATA\n"),
        DENSE.replace("apple {0,1}", "apple {1,0}").replace("pear {0,1}", "pear numeric"),
        DENSE.replace("is round", "100 % round"),
    ],
)
def test_every_way_to_write_a_set_gives_the_same_data(tmp_path, text):
    data = read(tmp_path, text)
    np.testing.assert_array_equal(data.features.toarray(), FEATURES)
    np.testing.assert_array_equal(data.truth, TRUTH)
    assert (data.name, data.labels) == ("toy", ("apple", "pear"))


def test_the_xml_outranks_the_relation_name(tmp_path):
    assert read(tmp_path, DENSE, labels_xml("pear", "is round")).labels == ("is round", "pear")


def test_a_positive_count_names_the_first_attributes_and_texts_are_no_features(tmp_path):
    text = (
        "@relation 'x: -C 1'\n@attribute y {0,1}\n@attribute t string\n@attribute x real\n@data\n1,'a, b',2\n"
    )
    data = read(tmp_path, text)
    assert (data.labels, data.features.toarray().tolist()) == (("y",), [[2]])


def test_halves_are_joined_unless_the_whole_is_there(tmp_path):
    for half in ("train", "test"):
        (tmp_path / f"toy-{half}.arff").write_text(DENSE)
    assert [len(data.truth) for data in read_data_sets(tmp_path)] == [6]
    assert len(read(tmp_path, DENSE).truth) == 3


def test_sets_of_one_name_are_told_apart_by_their_folders(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "toy.arff").write_text(DENSE)
    assert [data.name for data in read_data_sets(tmp_path)] == ["a/toy", "b/toy"]


def test_halves_with_other_attributes_are_refused(tmp_path):
    (tmp_path / "toy-train.arff").write_text(DENSE)
    (tmp_path / "toy-test.arff").write_text(DENSE.replace("size", "weight"))
    with pytest.raises(InputError, match=r"toy-test\.arff: its attributes differ"):
        read_data_sets(tmp_path)


@pytest.mark.parametrize(
    ("text", "xml", "message"),
    [
        (DENSE[:-5], None, "line 11: this row does not fit"),
        (SPARSE[:-5], None, "line 11: this"),
        (SPARSE.replace("4 1}", "9 1}"), None, "line 10: this row does not fit"),
        (SPARSE.replace("{1 blue", "{-1 1"), None, "line 10: this is not valid"),
        (DENSE.replace("0,blue", "0,pink"), None, "line 10: .* does not list"),
        (DENSE.replace("1.5", "big"), None, "line 9: .* where a number belongs"),
        (DENSE.replace("1.5", "inf"), None, "line 9: .* where a number belongs"),
        (DENSE.replace("numeric", "date"), None, "line 3: .* type is not supported"),
        (DENSE.replace("pear", "apple"), None, "line 7: .* used twice"),
        (DENSE.replace("@data\n", ""), None, "not valid ARFF"),
        ("a,b\n1,2\n", None, "not valid ARFF"),
        ("", None, "not valid ARFF"),
        (HEADER, None, "no rows"),
        (gzip.compress(DENSE.encode())[:-20], None, "damaged"),
        (DENSE.replace(": -C -2", ""), None, "does not say which attributes are labels"),
        (DENSE.replace("-C -2", "-C 5"), None, "does not say which attributes are labels"),
        (DENSE.replace("-C -2", "-C -4"), None, "'colour' is named as a label"),
        (DENSE.replace("NO,0,1", "NO,?,1"), None, "row 2: the label 'apple' is missing"),
        (DENSE, labels_xml("plum"), "'plum' is not an attribute"),
        (DENSE, labels_xml(), "names no label"),
        (DENSE, "<labels>", "not well-formed"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, text, xml, message):
    with pytest.raises(InputError, match=rf"toy\.(arff|xml).*{message}"):
        read(tmp_path, text, xml)


def test_a_folder_without_sets_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"found no \.arff"):
        read_data_sets(tmp_path)


@pytest.mark.parametrize(
    ("name", "shape", "n_labels", "cardinality"),
    [
        ("emotions", (593, 72), 6, 1.87),
        ("genbase", (662, 1185), 27, 1.25),  # The paper counts the protein's id too.
        ("scene", (2407, 294), 6, 1.07),
        ("medical", (978, 1449), 45, 1.25),
        ("slashdot", (3782, 1079), 22, 1.18),
    ],
)
def test_public_sets_match_the_papers_first_table(shared_data, name, shape, n_labels, cardinality):
    (data,) = read_data_sets(shared_data / "multilabel" / name)
    assert (data.features.shape, len(data.labels)) == (shape, n_labels)
    assert data.truth.sum(axis=1).mean() == pytest.approx(cardinality, abs=0.005)
