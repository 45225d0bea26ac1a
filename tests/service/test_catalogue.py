"""Learning keeps every labelled title that the model has from files."""

import json
from dataclasses import replace

import pytest

from germeval import load_model, read_documents
from germeval.corpus import build_corpus
from germeval.errors import InputError
from germeval.provenance import Titles
from germeval.service.catalogue import check_nothing_is_lost
from tests.service.office import office, table


@pytest.fixture
def records(example):
    return list(map(json.loads, example.train.read_text("utf-8").splitlines()))


@pytest.fixture
def check(example_model, records, jsonl):
    titles = Titles(*([record[key] for record in records] for key in ("id", "title")))

    def check(records, **changes):
        model = replace(load_model(example_model), **({"titles": titles} | changes))
        catalogue = list(read_documents(jsonl("catalogue.jsonl", records)))
        corpus = build_corpus(catalogue, model.taxonomy, skip_unknown=True)
        check_nothing_is_lost(model, 260, catalogue, corpus)

    return check


@pytest.mark.parametrize(
    "lacking", [{}, {"titles": None}, {"fingerprints": None}, {"titles": None, "fingerprints": None}]
)
def test_one_missing_title_is_refused(check, records, lacking):
    check(records[::-1], **lacking)
    for catalogue in (records[1:], records[1:] * 2, [records[0] | {"labels": ["Unbekannt"]}, *records[1:]]):
        with pytest.raises(InputError, match="only 259 of the 260"):
            check(catalogue, **lacking)


def test_a_revised_blurb_is_no_loss_and_a_new_title_is_no_substitute(check, records):
    revised = records[0] | {"body": "Ein neuer Klappentext."}
    check([revised, *records[1:]])
    with pytest.raises(InputError, match=f"{records[0]['title']}' is missing"):
        check([revised | {"title": "Ein anderes Buch"}, *records[1:]])


def test_a_verdict_stands_in_for_a_record_and_may_be_withdrawn(
    example_model, records, jsonl, tmp_path, quick_learning
):
    first, partial = records[0], jsonl("partial.jsonl", records[1:])
    with office(example_model, tmp_path, catalogue=[partial]) as desk:
        id = desk.add(table(["", "Neu", "Ein Buch über Rosen."], ["", first["title"], first["body"]]))
        desk.decide(id, 0, ["Garten"])
        with pytest.raises(AssertionError, match="only 259 of the 260"):
            desk.learn()
        desk.decide(id, 1, ["Garten"])
        assert desk.learn()["titles"] == 261
        desk.decide(id, 0, None)
        assert desk.learn()["titles"] == 260
