import io
import json
import subprocess
import sys

import pytest

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats import ReadOptions, read_documents, write_predictions
from germeval.taxonomy import Taxonomy


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.jsonl").write_text(text, encoding)
    return list(read_documents(tmp_path / "a.jsonl"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_a_record_gives_its_fields_and_keeps_other_keys(tmp_path, encoding):
    record = {"id": 7, "text": "Süß", "authors": ["Ek, Bo", "Li Wu"], "year": 2019, "Series": "X", "url": "u"}
    (document,) = read(tmp_path, f"\n{json.dumps(record, ensure_ascii=False)}\r\n\n", encoding)
    assert (document.id, document.row) == ("7", record)
    assert document.fields == {"body": "Süß", "authors": "Ek, Bo; Li Wu", "published": "2019", "series": "X"}


@pytest.mark.parametrize(
    ("written", "labels"),
    [
        ('[86.20, 70, "01.10"]', [("86.20",), ("70",), ("01.10",)]),
        ("1.10", [("1.10",)]),
        ('[["A", 1.10], "A > C"]', [("A", "1.10"), ("A", "C")]),
        ('"A; B"', [("A",), ("B",)]),
        ('["A; B"]', [("A; B",)]),
        ("NaN", []),
        ("null", []),
    ],
)
def test_labels_stay_the_text_they_were(tmp_path, written, labels):
    assert list(read(tmp_path, f'{{"title": "T", "labels": {written}}}')[0].labels) == labels


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": "2", "ti', "not valid JSON"),
        ("[{}]", "one JSON array"),
        ('{"title": "\\ud800"}', "not valid JSON"),
        ('{"a":' * 5000, "not valid JSON"),
        ('{"labels": [{"x": 1}]}', "no uri"),
    ],
    ids=range(5),
)
def test_a_bad_line_is_named(tmp_path, line, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        read(tmp_path, f'{{"id": "1"}}\n{line}\n')


def test_library_numbers_are_not_taken_for_isbns(shared_data):
    documents = list(read_documents(shared_data / "tib-bk-de" / "dev.jsonl.gz"))
    assert len(documents) == 8814
    assert not any("isbn" in document.fields for document in documents)


def test_positions_count_over_all_inputs_and_standard_input(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("id,title\nx,A\n,B\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b'{"title": "C"}')))
    assert [document.id for document in read_documents([tmp_path / "a.csv", "-"])] == ["x", "2", "3"]


@pytest.mark.parametrize(("calibrated", "key"), [(True, "scores"), (False, "margins")])
def test_predictions_go_to_standard_output(capsysbinary, calibrated, key):
    labelled = [(Document("1", {}), Prediction("1", ["Ä"], [], {"Ä": 0.5}, calibrated))]
    write_predictions(None, labelled, Taxonomy.from_edges([], ["Ä"]))
    expected = {"id": "1", "labels": ["Ä"], "top_labels": [], key: {"Ä": 0.5}}
    assert json.loads(capsysbinary.readouterr().out) == expected


def test_json_lines_need_no_heavy_library_and_no_utf_8_locale():
    program = """
import sys
from germeval.documents import Prediction
from germeval.formats import read_documents
from germeval.formats import write_predictions
write_predictions(None, ((d, Prediction(d.text, [], [], {})) for d in read_documents("-")), None)
assert not {"openpyxl", "xlsxwriter"} & set(sys.modules)
"""
    environment = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    data = f'{{"title": "{"ä" * 5000}"}}\n'.encode() * 100
    done = subprocess.run([sys.executable, "-c", program], input=data, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == ["ä" * 5000] * 100


def test_column_flags_for_the_gold_file_do_not_trouble_its_predictions(tmp_path, caplog):
    (tmp_path / "a.jsonl").write_text('{"id": "1", "labels": ["A"]}')
    options = ReadOptions({"id": "Nr", "body": "Inhalt", "labels": "Sparte"}, predictions=True)
    (document,) = read_documents(tmp_path / "a.jsonl", options)
    assert (document.id, document.labels) == ("1", (("A",),))
    assert "WARNING" not in caplog.text
