"""The compiled inputs of the stacker, against their definitions in plain NumPy."""

from dataclasses import replace

import numpy as np
import pytest

from germeval import read_documents, read_taxonomy
from germeval.base_models.lexical.matcher import PARTS, NameMatcher, NameMatches
from germeval.base_models.neighbours.votes import SPECIFIC, Votes
from germeval.corpus import build_corpus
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
    assert len(predictions.find(Votes).neighbours) == 4
    for voter, neighbours in predictions.find(Votes).neighbours:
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


def test_the_inputs_of_the_name_matcher(scored):
    model, predictions, inputs = scored
    found, matcher, lineage = (
        predictions.candidates,
        model.base_models.find(NameMatcher),
        model.taxonomy.lineage.toarray(),
    )
    for part, (name, (matches, *_)) in enumerate(
        zip(PARTS, predictions.find(NameMatches).parts, strict=True)
    ):
        trust = matcher.trust[0, part, matches.names, matches.qualities - 1]
        same_row = found.rows[:, None] == matches.rows
        is_own = same_row & (found.labels[:, None] == matcher.index.labels[matches.names])
        best, is_named = (is_own * trust).argmax(axis=1), is_own.any(axis=1)
        is_below = (
            same_row & is_own.any(axis=0) & lineage[matcher.index.labels[matches.names]].T[found.labels]
        )
        expected = {
            "trust": 3 * trust[best] * is_named,
            "quality": matches.qualities[best] / 2 * is_named,
            "earliness": 2 / np.sqrt(1 + matches.positions[best]) * is_named,
            "is_nested": matches.are_nested[best] * is_named,
            "usually_named": 2 * matcher.usually_named[0, part, found.labels],
            "total_trust": np.log1p(same_row @ trust),
            "trust_below": 2 * np.sqrt((is_below * trust).max(axis=1)),
        }
        assert is_named.any()
        for column, values in expected.items():
            assert inputs[f"matches.{name}.{column}"] == pytest.approx(values, abs=1e-5), column
        assert (inputs[f"matches.{name}.share_of_name"][is_named] == 1).all()


def test_only_hopeless_candidates_are_left_to_the_first_member(scored):
    model, _, inputs = scored
    members, hopeless, matrix = (
        model.stacker.members,
        model.stacker.cascade_below,
        np.stack([*inputs.values()], axis=1),
    )
    each = [np.maximum(matrix @ of.weights[:-1], 0) @ of.weights[-1] for of in members]
    assert 0 < (each[0] < hopeless).mean() < 1
    logits = model.stacker.mean_logits(matrix, np.zeros(len(matrix)))
    assert logits == pytest.approx(np.where(each[0] < hopeless, each[0], np.mean(each, axis=0)), abs=1e-4)
