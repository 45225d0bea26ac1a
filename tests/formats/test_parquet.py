import json
import sys

import pandas as pd
import pyarrow.parquet as pq

from germeval import read_documents


def test_a_data_frame_gives_its_documents(tmp_path):
    columns = {"id": [7, None], "title": ["A", "B"], "labels": [["x", "y"], None]}
    pd.DataFrame(columns | {"published": pd.to_datetime(["2019-12-24", None])}).to_parquet(tmp_path / "a")
    assert [(d.id, d.fields, d.labels) for d in read_documents(tmp_path / "a")] == [
        ("7", {"title": "A", "published": "2019-12-24"}, (("x",), ("y",))),
        ("2", {"title": "B"}, ()),
    ]


def test_predictions_are_those_of_json_lines(tmp_path, cli, example, example_model):
    lines, columns = tmp_path / "a.jsonl", tmp_path / "a.parquet"
    for output in (lines, columns):
        assert cli("predict", example_model, example.test, "-o", output).status == 0
    written = pq.read_table(columns).to_pylist(maps_as_pydicts="strict")
    expected = [{"main": None} | json.loads(line) for line in lines.read_text("utf-8").splitlines()]
    assert written == expected
    assert (
        cli("evaluate", example.test, columns, "--json").json
        == cli("evaluate", example.test, lines, "--json").json
    )


def test_the_extra_is_named_where_it_is_missing(tmp_path, cli, monkeypatch):
    (tmp_path / "a").write_bytes(b"PAR1\x15")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.delitem(sys.modules, "germeval.formats.records.parquet", raising=False)
    assert '".[parquet]"' in cli("check", tmp_path / "a").err
