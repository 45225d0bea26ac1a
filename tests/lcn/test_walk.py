import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from germeval.lcn.branching import ROOT, Branching
from germeval.lcn.walk import walk
from germeval.stacking.platt import PlattFeatures, sigmoid
from germeval.stacking.stacker import Stacker
from germeval.taxonomy import Taxonomy

N_ROWS = 3
DAGS = st.sets(
    st.tuples(st.integers(0, 8), st.integers(0, 8)).filter(lambda e: e[0] < e[1]), max_size=14
).map(lambda edges: Taxonomy.from_edges([(str(a), str(b)) for a, b in edges], labels=["0"]))


def random_walk(taxonomy, seed, floor):
    branching = Branching.of(taxonomy)
    margins = np.random.default_rng(seed).normal(0.5, 2, (N_ROWS, len(branching.children))).astype(np.float32)

    def margins_at(rows, parents):
        runs = [
            margins[r, slice(*branching.first_edge[p : p + 2])] for r, p in zip(rows, parents, strict=True)
        ]
        return np.concatenate([margins[0, :0], *runs])[None]

    edges = zip(branching.upper_labels, branching.children, strict=True)
    conditional = dict(zip(edges, sigmoid(margins).T, strict=True))
    return walk(branching, np.ones(N_ROWS, bool), margins_at, lambda m, *_: sigmoid(m[0]), floor), conditional


def all_paths(taxonomy, label):
    above = [path for parent in taxonomy.parents[label] for path in all_paths(taxonomy, parent)]
    return [[*path, label] for path in above or [[ROOT]]]


@given(DAGS, st.integers(0, 99), st.sampled_from([0, 0.1, 0.6]))
def test_the_walk_reaches_each_label_whose_best_path_clears_the_floor(taxonomy, seed, floor):
    reached, conditional = random_walk(taxonomy, seed, floor)
    best = np.zeros((N_ROWS, len(taxonomy)))
    for label in range(len(taxonomy)):
        for path in all_paths(taxonomy, label):
            product = np.prod([conditional[edge] for edge in zip(path, path[1:], strict=False)], axis=0)  # noqa: RUF007
            best[:, label] = np.maximum(best[:, label], product)
    found = reached.matrix(reached.reach, len(taxonomy)).toarray()
    assert found == pytest.approx(best * (best >= floor), abs=1e-6)


@given(DAGS, st.integers(0, 99), st.sampled_from([0, 0.1]), st.sampled_from([0.0, 0.5]))
def test_no_label_is_more_probable_than_any_of_its_parents(taxonomy, seed, floor, lift):
    reached, _ = random_walk(taxonomy, seed, floor)
    stacker = Stacker(PlattFeatures(taxonomy, ["text"]), members=[], lift=lift)
    probabilities = stacker.probabilities(reached.margins[0], reached, np.zeros(N_ROWS)).toarray()
    for label, parents in enumerate(taxonomy.parents):
        assert (probabilities[:, [label]] <= probabilities[:, parents]).all()
    if all(len(parents) < 2 for parents in taxonomy.parents):
        assert probabilities == pytest.approx(
            reached.matrix(reached.reach, len(taxonomy)).toarray(), abs=1e-6
        )
