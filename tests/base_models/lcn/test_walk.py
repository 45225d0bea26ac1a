import numpy as np
import pytest
from hypothesis import given, strategies as st

from germeval.base_models.lcn.branching import ROOT, Branching
from germeval.base_models.lcn.walk import BEAM_FLOOR, LABELS_PER_BEAM, walk
from germeval.stacking.platt import PlattFeatures, sigmoid
from germeval.stacking.stacker import Stacker
from germeval.taxonomy import Taxonomy

N_ROWS = 3
DAGS = st.sets(
    st.tuples(st.integers(0, 8), st.integers(0, 8)).filter(lambda e: e[0] < e[1]), max_size=14
).map(lambda edges: Taxonomy.from_edges([(str(a), str(b)) for a, b in edges], labels=["0"]))


def random_walk(branching, seed, floor, **options):
    margins = np.random.default_rng(seed).normal(0.5, 2, (N_ROWS, len(branching.children))).astype(np.float32)

    def margins_at(rows, parents, _):
        runs = [
            margins[r, slice(*branching.first_edge[p : p + 2])] for r, p in zip(rows, parents, strict=True)
        ]
        return np.concatenate([margins[0, :0], *runs])[None]

    edges = zip(branching.upper_labels, branching.children, strict=True)
    conditional = dict(zip(edges, sigmoid(margins).T, strict=True))
    found = walk(branching, np.ones(N_ROWS, bool), margins_at, lambda m, *_: sigmoid(m[0]), floor, **options)
    return found, conditional


def all_paths(taxonomy, label):
    above = [path for parent in taxonomy.parents[label] for path in all_paths(taxonomy, parent)]
    return [[*path, label] for path in above or [[ROOT]]]


@given(DAGS, st.integers(0, 99), st.sampled_from([0, 0.1, 0.6]))
def test_the_walk_reaches_each_label_whose_best_path_clears_the_floor(taxonomy, seed, floor):
    reached, conditional = random_walk(Branching.of(taxonomy), seed, floor)
    best = np.zeros((N_ROWS, len(taxonomy)))
    for label in range(len(taxonomy)):
        for path in all_paths(taxonomy, label):
            product = np.prod([conditional[edge] for edge in zip(path, path[1:], strict=False)], axis=0)  # noqa: RUF007
            best[:, label] = np.maximum(best[:, label], product)
    found = reached.matrix(reached.reach, len(taxonomy)).toarray()
    assert found == pytest.approx(best * (best >= floor), abs=1e-6)


@given(DAGS, st.integers(0, 99), st.sampled_from([0, 0.1]), st.sampled_from([0.0, 0.5]))
def test_no_label_is_more_probable_than_any_of_its_parents(taxonomy, seed, floor, lift):
    reached, _ = random_walk(Branching.of(taxonomy), seed, floor)
    stacker = Stacker(PlattFeatures(taxonomy, ["text"]), members=[], lift=lift)
    probabilities = stacker.probabilities(reached.margins[0], reached, np.zeros(N_ROWS)).toarray()
    for label, parents in enumerate(taxonomy.parents):
        assert (probabilities[:, [label]] <= probabilities[:, parents]).all()
    if all(len(parents) < 2 for parents in taxonomy.parents):
        assert probabilities == pytest.approx(
            reached.matrix(reached.reach, len(taxonomy)).toarray(), abs=1e-6
        )


@given(st.integers(0, 99), st.integers(1, 3), st.lists(st.integers(0, 59), max_size=3))
def test_a_learned_tree_is_walked_in_a_beam_and_to_the_suggested_labels(seed, beam, wanted):
    # 60 labels under 12 hidden nodes, and those under 4.
    upper = np.array([*(60 + np.arange(60) // 5), *(72 + np.arange(12) // 3), *[ROOT] * 4])
    branching, floor = Branching.from_edges(np.stack([upper, np.arange(76)], axis=1), 60), 0.5
    nodes = branching.paths[wanted].indices if wanted else np.zeros(0, int)
    found, conditional = random_walk(
        branching, seed, floor, beam=beam, suggested=[(np.ones(len(wanted), int), np.array(wanted, int))]
    )
    for row, reach in enumerate(found.matrix(found.reach, 76).toarray()):
        expected, level, lowest = np.zeros(76), {ROOT: 1.0}, floor * BEAM_FLOOR
        for width in (beam, beam, beam * LABELS_PER_BEAM):
            tried = {to: level[at] * gates[row] for (at, to), gates in conditional.items() if at in level}
            best = sorted((node for node in tried if tried[node] >= lowest), key=tried.get)[-width:]
            level = dict.fromkeys(tried.keys() & nodes.tolist() * (row == 1), lowest)
            level |= {node: tried[node] for node in best}
            expected[list(level)] = list(level.values())
        assert reach == pytest.approx(expected, abs=1e-6)


@given(DAGS, st.integers(0, 99), st.lists(st.tuples(st.integers(0, N_ROWS - 1), st.integers(0, 12))))
def test_a_candidate_is_found_by_its_row_and_label(taxonomy, seed, wanted):
    reached, _ = random_walk(Branching.of(taxonomy), seed, 0.3)
    position = {
        pair: at for at, pair in enumerate(zip(reached.rows.tolist(), reached.labels.tolist(), strict=True))
    }
    rows, labels = np.array(wanted, int).reshape(-1, 2).T
    assert reached.find(rows, labels).tolist() == [position.get(pair, -1) for pair in wanted]
