import numpy as np
import pytest
from scipy.sparse import csr_array, random_array
from sklearn.svm import LinearSVC

from germeval.base_models.lcn.branching import Branching
from germeval.base_models.lcn.fitting import Problem, fit_nodes
from germeval.compute.tasks import SERIAL
from germeval.matrices import label_sets
from germeval.recipe import LearnerSettings
from germeval.taxonomy import Taxonomy

N = 300
# More children than one block holds, a parent with one child, and a label with two parents.
TAXONOMY = Taxonomy.from_edges(
    [("a", f"a{i:02}") for i in range(35)] + [("b", "b0"), ("c", "c0"), ("c", "a00")]
)


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    matrix = random_array((N, 300), density=0.1, rng=random, dtype=np.float32).toarray()
    matrix = csr_array(matrix / np.linalg.norm(matrix, axis=1, keepdims=True))
    truth = TAXONOMY.close(label_sets(random.integers(len(TAXONOMY), size=(N, 2)), len(TAXONOMY)))
    return matrix, truth


@pytest.mark.parametrize("policy", ["siblings", "inclusive", "flat"])
@pytest.mark.parametrize(("kind", "tolerance"), [("compiled", 0.02), ("linear-svc", 1e-3)])
def test_each_edge_and_fold_has_the_margins_of_its_own_linear_svc(data, kind, tolerance, policy):
    matrix, truth = data
    branching, given = Branching.of(TAXONOMY, policy), truth.toarray()
    trains = np.stack([np.ones(N, bool), np.arange(N) % 3 > 0], axis=1)
    settings = LearnerSettings(kind=kind, policy=policy, c=2, bias=0.25, epochs=200)
    (weights,) = fit_nodes(Problem(branching, truth.tocsc(), trains, settings, 0), [matrix], SERIAL)
    for parent, label in enumerate(branching.parent_labels):
        under = given[:, label] if parent and policy == "siblings" else np.ones(N, bool)
        for model in (0, 1):
            margins = weights.margins(matrix, np.arange(N), np.full(N, parent), model)
            rows = under & trains[:, model]
            for ours, child in zip(margins.reshape(N, -1).T, branching.children_of(parent), strict=True):
                svm = LinearSVC(C=2, intercept_scaling=0.5).fit(matrix[rows].toarray(), given[rows, child])
                assert ours == pytest.approx(svm.decision_function(matrix.toarray()), abs=tolerance)


@pytest.mark.parametrize("kind", ["compiled", "linear-svc"])
def test_a_label_with_no_example_is_a_firm_no(data, kind):
    truth = label_sets([[TAXONOMY.index["a"]]] * N, len(TAXONOMY))
    problem = Problem(
        Branching.of(TAXONOMY), truth.tocsc(), np.ones((N, 1), bool), LearnerSettings(kind=kind), 0
    )
    (weights,) = fit_nodes(problem, [data[0]], SERIAL)
    margins = weights.margins(data[0], np.zeros(4, int), np.arange(4))
    assert margins[0] > 0.5
    assert (margins[1:] == -1).all()
