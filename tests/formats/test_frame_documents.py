"""Reading a table by column gives what reading it by row does."""

import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, strategies as st

from germeval import InputError
from germeval.documents import MAX_TEXT, normal_spelling
from germeval.formats import ReadOptions
from germeval.formats.records.frame_documents import frame_documents
from germeval.formats.records.frames import columns_of
from germeval.formats.records.reading import record_documents

TEXTS = st.sampled_from([None, "", " ", " Mord ", "Gru\u0308n\xa0e\xad\r\n„x“", ["a", " b"], ["a", 1], 7])
CELLS = {
    **dict.fromkeys(["Titel", "text", "abstract", "Autor 1", "Autor 2", "Reihe"], TEXTS),
    "id": st.sampled_from([None, " a ", 5, "978-3-16-148410-0"]),
    "ISBN": st.sampled_from([None, "0", "n/a", "3-16-148410-X", 9783161484100]),
    "year": st.sampled_from([None, 2019, " 01.02.2019", "soon"]),
    "labels": st.sampled_from([None, "a | b", ["a > c"], 3]),
    "main": st.sampled_from([None, "a"]),
    "status": st.sampled_from([None, "checked"]),
    "metadata": st.sampled_from([None, {"subtitle": "Roman"}]),
}
TABLES = st.lists(st.sampled_from(list(CELLS)), unique=True, min_size=1).flatmap(
    lambda keys: st.lists(
        st.tuples(*map(CELLS.get, keys)).map(lambda row: dict(zip(keys, row, strict=True))),
        min_size=1,
        max_size=5,
    )
)


@given(TABLES)
def test_columns_and_rows_give_the_same_documents(records):
    columns, options = {key: [record[key] for record in records] for key in records[0]}, ReadOptions()
    entries = ((f"X, row {i}", 0, dict(record)) for i, record in enumerate(records))
    expected = list(record_documents(entries, "X", options, reports=False))
    assert frame_documents(columns, "X", options, reports=False) == expected
    some = frame_documents(columns, "X", options, reports=False, only={"body", "authors", "isbn"})
    assert [d.is_empty for d in some] == [d.is_empty for d in expected]
    for name in ("body", "authors", "isbn"):
        assert [d.fields.get(name) for d in some] == [d.fields.get(name) for d in expected]


@pytest.mark.parametrize("kind", [pd.DataFrame, pa.table])
def test_vectors_stay_numbers_and_a_gap_in_one_is_kept(kind):
    table = kind(
        {"text": ["a"] * 3, "Vector": [np.array([0.0, 0.5, 2.0]), None, np.array([1.0, np.nan, 1.0])]}
    )
    first, second, third = frame_documents(columns_of(table), "X", ReadOptions(), vectors={"vector"})
    row = first.fields["vector"]
    assert (row.columns.tolist(), row.values.tolist(), row.width) == ([1, 2], [0.5, 2.0], 3)
    assert (second.fields, third.fields["vector"]) == ({"body": "a"}, "[1.0, nan, 1.0]")


def test_the_limit_on_text_is_for_a_row():
    half = "x" * (MAX_TEXT // 2 + 1)
    assert len(frame_documents({"title": [half, ""], "body": ["", half]}, "X", ReadOptions())) == 2
    with pytest.raises(InputError, match="X, row 1: a document exceeds the limit"):
        frame_documents({"title": ["", half], "body": ["", half]}, "X", ReadOptions())


def test_latin_1_needs_no_normalising():
    letters = [chr(code) for code in range(256) if chr(code) not in "\r\xa0\xad"]
    pairs = "".join(first + second for first in letters for second in letters)
    assert normal_spelling(pairs) == unicodedata.normalize("NFC", pairs)
