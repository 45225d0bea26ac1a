"""The compiled inputs of the stacker, against their definitions in plain NumPy."""

from dataclasses import replace

import numpy as np
import pytest

from germeval import read_documents, read_taxonomy
from germeval.corpus import build_corpus
from germeval.neighbours.votes import SPECIFIC
from germeval.recipe import load_recipe
from germeval.training import train


@pytest.fixture(scope="module")
def scored(example):
    def with_authors(documents):
        return [
            replace(d, fields=d.fields | ({"authors": f"Ada {i % 40}"} if i % 3 else {}))
            for i, d in enumerate(documents)
        ]

    corpus = build_corpus(with_authors(read_documents(example.train)), read_taxonomy(example.hierarchy))
    model = train(corpus, load_recipe())
    predictions = model.base_predictions(with_authors(read_documents(example.test)))
    features = model.stacker.meta_features
    inputs = features.transform(predictions, np.zeros(len(predictions.batch.documents)))
    return model, predictions, dict(zip(features.names, inputs.T, strict=True))


def test_the_inputs_of_each_channel(scored):
    model, predictions, inputs = scored
    found, batch = predictions.candidates, predictions.batch
    entries, rows, above = np.arange(len(found.labels)), found.rows, found.above
    same_row = rows[:, None] == rows
    depths = model.taxonomy.depths[found.labels]
    on_path = same_row & model.taxonomy.lineage.toarray()[np.ix_(found.labels, found.labels)]
    siblings = same_row & (above[:, None] == above) & (entries[:, None] != entries)
    assert not batch.present.all()
    for channel, name in enumerate(predictions.channel_names):
        margins = found.margins[channel].astype(float)
        logs = on_path @ -np.log1p(np.exp(-4 * margins))
        rough = np.exp(logs)
        expected = {
            "path_probability": 2 * rough,
            "share_of_level": 2 * rough / ((same_row & (depths[:, None] == depths)) @ rough + 1e-3),
            "log_path_probability": logs / 3,
            "margin": margins,
            "parent_margin": np.where(above < 0, 1, margins[above]),
            "best_sibling_margin": np.where(siblings, margins, -1).max(axis=1),
            "best_child_margin": np.where(entries[:, None] == above, margins, -1).max(axis=1),
            "cosine": 8 * found.cosines[channel],
            "expected_labels": np.sqrt(same_row @ rough) - 1,
            "known_features": np.log1p(batch.n_known[rows, channel]) / 2 - 2,
            "present": 1,
        }
        for key, values in expected.items():
            wanted = values * batch.present[rows, channel]
            assert inputs[f"channel.{name}.{key}"] == pytest.approx(wanted, abs=1e-4), (name, key)
        if channel == 0:
            for number, label in enumerate(model.stacker.meta_features.branches):
                wanted = (same_row & (found.labels == label)) @ rough
                assert inputs[f"document.branch.{number}"] == pytest.approx(wanted, abs=1e-4)


def test_the_inputs_of_each_voter(scored):
    _, predictions, inputs = scored
    found = predictions.candidates
    assert len(predictions.neighbours) == 4
    for voter, neighbours in predictions.neighbours:
        similarities = neighbours.similarities[found.rows].astype(float)
        marks = voter.neighbour_labels.toarray()[neighbours.items[found.rows], found.labels[:, None]]
        weights = (similarities / similarities[:, :1].clip(1e-12)) ** 2
        votes, total = (weights * (marks > 0)).sum(axis=1), weights.sum(axis=1).clip(1e-12)
        of_parent = np.where(found.above < 0, total, votes[found.above])
        expected = {
            "share": 2 * np.sqrt(votes / total),
            "nearest_with_label": 2 * np.sqrt(similarities * (marks > 0)).max(axis=1),
            "nearest_with_specific_label": 2 * np.sqrt(similarities * (marks == SPECIFIC)).max(axis=1),
            "share_of_parent": 2 * votes / (of_parent + 0.3),
            "parent_share": of_parent / total,
            "nearest": np.sqrt(similarities[:, 0]),
            "total_weight": np.log1p(total) / 2,
        }
        for key, values in expected.items():
            wanted = values * (similarities[:, 0] > 0)
            assert inputs[f"votes.{voter.name}.{key}"] == pytest.approx(wanted, abs=1e-4), (voter.name, key)
