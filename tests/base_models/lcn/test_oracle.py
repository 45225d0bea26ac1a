"""Against sklearn-hierarchical-classification, the library that TwistBytes extended."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn_hierarchical_classification.classifier import HierarchicalClassifier
from sklearn_hierarchical_classification.constants import ROOT
from sklearn_hierarchical_classification.metrics import h_fbeta_score, multi_labeled

from germeval.compute.tasks import SERIAL
from germeval.corpus import build_corpus
from germeval.decision import Decision
from germeval.documents import make_document
from germeval.formats.taxonomies import as_taxonomy
from germeval.matrices import label_sets
from germeval.metrics import micro_scores
from germeval.recipe import load_recipe
from germeval.training import train

TREE = {ROOT: ["A", "B", "C"], "A": ["A1", "A2", "A3"], "B": ["B1", "B2"], "B1": ["B1x", "B1y"]}
LEAVES = ["A1", "A2", "A3", "B1x", "B1y", "B2", "C"]


def test_best_path_and_hierarchical_f1_agree_on_a_single_label_tree(tmp_path):
    random = np.random.default_rng(0)
    topics = random.dirichlet(np.full(60, 2.0), len(LEAVES))
    drawn = random.integers(len(LEAVES), size=500)
    texts = [" ".join(f"w{word}" for word in random.choice(60, 12, p=topics[leaf])) for leaf in drawn]
    leaves = np.array(LEAVES)[drawn]
    documents = [make_document(str(i), {"body": texts[i]}, [(leaves[i],)]) for i in range(500)]
    recipe = tmp_path / "logistic.toml"
    recipe.write_text(
        'extends = ""\n[views.words]\nkind = "words"\n'
        '[learner]\nkind = "logistic"\nbias = 1.0\n'
        '[calibration]\nkind = "platt"\nfloor = 0\nlabel_offsets = false'
    )
    taxonomy = as_taxonomy(TREE)
    corpus = build_corpus(documents, taxonomy)
    model = train(corpus.subset(np.arange(300)), load_recipe(recipe), SERIAL)
    ours = [p.labels for p in model.predict(documents[300:], Decision("best-path"))]

    features = model.base_models.classifiers.channels[0].transform(documents).toarray().astype(float)
    base = OneVsRestClassifier(LogisticRegression(solver="liblinear"))
    oracle = HierarchicalClassifier(base, TREE).fit(features[:300], leaves[:300])
    theirs = oracle.predict(features[300:])
    assert [path[-1] for path in ours] == theirs.tolist()

    given = label_sets([[taxonomy.index[label] for label in path] for path in ours], len(taxonomy))
    with multi_labeled([[y] for y in leaves[300:]], [[y] for y in theirs], oracle.graph_) as arguments:
        expected = h_fbeta_score(*arguments)
    assert 0.3 < expected < 0.95
    assert micro_scores(corpus.truth[300:], given)["f1"] == pytest.approx(expected)
