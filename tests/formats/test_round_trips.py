import tempfile
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from germeval.documents import Prediction, make_document
from germeval.formats import ReadOptions, read_documents, write_predictions
from germeval.taxonomy import Taxonomy
from tests.formats.answer_files import read_answers

LABELS = ["Glaube & Ethik", "a, b", "c; d", "01.10", "=x", "<b>", 'Ö "ß"']
TAXONOMY = Taxonomy.from_edges([], LABELS)
AWKWARD = st.sampled_from([*"\"',;|\t\r\n =+-@&ä", "<script>", "_x000D_", "<r>", "</r>", "\u2028", "\x0b"])
TEXTS = st.lists(AWKWARD | st.characters(categories=["L", "N", "P", "S", "Z"]), max_size=8).map("".join)
RECORDS = st.lists(st.tuples(TEXTS, TEXTS, st.lists(st.sampled_from(LABELS), unique=True)), max_size=5)


def labelled(records, status=None):
    return [
        (
            make_document(f"d{i}", {"title": title, "body": body}),
            Prediction(f"d{i}", labels, labels[:1], dict.fromkeys(labels, 0.5), status=status, priority=1.0),
        )
        for i, (title, body, labels) in enumerate(records)
    ]


@pytest.mark.parametrize(
    ("suffix", "status"),
    [(".csv", None), (".tsv", None), (".xlsx", None), (".csv", "review"), (".jsonl", "review")],
)
@given(records=RECORDS)
def test_texts_and_labels_come_back_from_a_written_file(suffix, status, records):
    written = labelled(records, status)
    with tempfile.TemporaryDirectory() as folder:
        write_predictions(path := Path(folder, f"out{suffix}"), written, TAXONOMY)
        read = list(read_documents(path, ReadOptions(taxonomy=TAXONOMY)))
    assert [(d.id, d.fields.get("title"), d.fields.get("body"), list(d.labels)) for d in read] == [
        (d.id, d.fields.get("title"), d.fields.get("body"), [(label,) for label in p.labels])
        for d, p in written
    ]


@given(records=RECORDS)
def test_predictions_come_back_from_json_lines_and_answers(records):
    written = labelled(records)
    with tempfile.TemporaryDirectory() as folder:
        for name in ("a.jsonl", "a.txt", "a.zip"):
            write_predictions(Path(folder, name), written, TAXONOMY)
        rows = [document.row for document in read_documents(Path(folder, "a.jsonl"))]
        assert [Prediction(**row, priority=1.0) for row in rows] == [prediction for _, prediction in written]
        for answers in map(read_answers, (Path(folder, "a.txt"), Path(folder, "a.zip"))):
            assert answers.subtask_a == {prediction.id: prediction.top_labels for _, prediction in written}
            assert answers.subtask_b == {prediction.id: prediction.labels for _, prediction in written}


@pytest.mark.parametrize("name", ["Mord; Totschlag", "a|b", "[1]", "#N/A"])
def test_own_and_predicted_labels_come_back_from_a_table_without_a_taxonomy(jsonl, tmp_path, name):
    (document,) = read_documents(jsonl("a.jsonl", [{"id": "1", "text": "x", "labels": [name]}]))
    prediction = Prediction("1", [name], [name], {name: 0.5}, main=name)
    write_predictions(tmp_path / "a.csv", [(document, prediction)], Taxonomy.from_edges([], [name]))
    (own,), (predicted,) = (read_documents(tmp_path / "a.csv", predictions=each) for each in (False, True))
    assert own.labels == predicted.labels == (predicted.main,) == ((name,),)
