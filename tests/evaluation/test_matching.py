from dataclasses import replace

import pytest

from germeval.documents import make_document
from germeval.errors import InputError
from germeval.evaluation.matching import gold_corpus, widen
from germeval.taxonomy import Taxonomy

TREE = Taxonomy.from_edges([("A", "other")], ["B"], names={"A": "Art"})


def test_new_paths_join_the_taxonomy_and_old_labels_keep_their_ids():
    wide = widen(TREE, [("Art", "new"), ("B", "other"), ("C", "c1"), ("Art", "other")])
    edges = {(wide.labels[p], wide.labels[label]) for label, ps in enumerate(wide.parents) for p in ps}
    assert edges == {("A", "other"), ("A", "new"), ("B", "B > other"), ("C", "c1")}
    assert wide.names[wide.index["A"]] == "Art"


@pytest.mark.parametrize(
    ("admit", "path", "is_admitted"),
    [
        ("none", ("A", "new"), False),
        ("paths", ("A", "new"), True),
        ("paths", ("new",), False),
        ("all", ("new",), True),
    ],
)
def test_a_new_gold_label_is_admitted_or_refused(admit, path, is_admitted):
    documents = [make_document("1", {}, [path])]
    taxonomy, widens = replace(TREE, is_inferred=admit == "all"), admit != "none"
    if is_admitted:
        assert gold_corpus(documents, taxonomy, widens=widens).truth.nnz == len(path)
    else:
        with pytest.raises(InputError, match="'new' is not in the taxonomy"):
            gold_corpus(documents, taxonomy, widens=widens)
