import numpy as np
from scipy.sparse import csr_array

from germeval import Taxonomy
from germeval.diagnostics.mistakes import Confusion, confusions, doubtful_documents
from germeval.matrices import label_sets

TAXONOMY = Taxonomy.from_edges([("A", "a1"), ("A", "a2"), ("B", "b1")])
A, B, A1, A2, B1 = range(5)


def closed(*rows):
    return TAXONOMY.close(label_sets(rows, 5))


def test_a_confusion_is_a_missed_label_beside_a_wrong_one():
    truth = closed([A1], [A1], [A1], [A1], [A], [A2])
    given = closed([A2], [A2], [B1], [A], [A1], [A2, B1])
    assert confusions(truth, given, TAXONOMY, 9) == [Confusion(A1, A2, 2), Confusion(A1, B1, 1)]


def test_contradicted_labels_are_doubted_but_broader_or_missing_ones_are_not():
    probabilities = csr_array(np.tile([0.95, 0.01, 0.8, 0.1, 0], (5, 1)))
    truth = closed([A1], [A2], [A], [B1], [])
    assert doubtful_documents(truth, probabilities, TAXONOMY).tolist() == [3, 1]
