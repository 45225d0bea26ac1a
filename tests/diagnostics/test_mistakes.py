from germeval import Taxonomy
from germeval.diagnostics.mistakes import Confusion, confusions
from germeval.matrices import label_sets

TAXONOMY = Taxonomy.from_edges([("A", "a1"), ("A", "a2"), ("B", "b1")])
A, B, A1, A2, B1 = range(5)


def closed(*rows):
    return TAXONOMY.close(label_sets(rows, 5))


def test_a_confusion_is_a_missed_label_beside_a_wrong_one():
    truth = closed([A1], [A1], [A1], [A1], [A], [A2])
    given = closed([A2], [A2], [B1], [A], [A1], [A2, B1])
    assert confusions(truth, given, TAXONOMY, 9) == [Confusion(A1, A2, 2), Confusion(A1, B1, 1)]
