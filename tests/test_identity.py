import pytest
from hypothesis import given, strategies as st

from germeval.documents import Document
from germeval.identity import Evidence, Likeness, Titles, first_rows, is_placeholder_id, likeness

ISBN, OTHER = "9783161484100", "9780306406157"
BLURB = "Ein Kommissar ermittelt an der Küste, und das ganze Dorf schweigt."
ANOTHER = "Rosen, Stauden und Gemüse: ein Jahr im Garten, Monat für Monat."


def record(id, title="", body="", authors=""):
    fields = {name: text for name, text in {"title": title, "body": body, "authors": authors}.items() if text}
    return Evidence.of(Document(id or "7", fields, is_numbered=not id))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ((ISBN, "Watt", BLURB), (ISBN, "WATT!", BLURB.replace(",", "")), "IDENTICAL"),
        ((ISBN, "Watt", "Text folgt"), (ISBN, "Watt", BLURB), "SAME"),
        ((ISBN, "Watt", BLURB), (ISBN, "Ebbe", BLURB), "LIKELY"),
        ((ISBN, "Watt", BLURB, "A"), (ISBN, "Ebbe", BLURB, "B"), "DOUBTFUL"),
        ((ISBN, "Gedichte", BLURB, "A"), (ISBN, "Gedichte", ANOTHER, "B"), "LIKELY"),
        ((ISBN, "Watt", BLURB, "N.N."), (ISBN, "Ebbe", BLURB, "B"), "LIKELY"),
        (("", "", BLURB * 30), ("", "", BLURB * 29 + ANOTHER), "DIFFERENT"),
        (("Nr. 1", "Kalender", BLURB), ("Nr. 1", "Kalender", ANOTHER), "DOUBTFUL"),
        ((ISBN, "N.N.", "Text folgt"), (ISBN, "Watt", BLURB), "LIKELY"),
        ((ISBN, "Watt", "Text folgt", "A"), (ISBN, "Rosen", "Text folgt", "B"), "DOUBTFUL"),
        ((ISBN, "Watt", BLURB), (ISBN, "Rosen", ANOTHER), "DOUBTFUL"),
        ((ISBN, "Watt", BLURB), (OTHER, "Watt", BLURB), "DIFFERENT"),
        (("9999999999999", "Watt", BLURB), (ISBN, "Watt", BLURB), "LIKELY"),
        (("1", "Watt", "Text folgt"), ("1", "Rosen", "Text folgt"), "DIFFERENT"),
        (("1", "Gedichte", BLURB, "A"), ("1", "Gedichte", ANOTHER, "B"), "DIFFERENT"),
        (("1", "Kalender", BLURB), ("1", "Kalender", ANOTHER), "DOUBTFUL"),
        (("1", "Watt", BLURB), ("2", "Watt", BLURB), "LIKELY"),
        (("", "Watt", BLURB), ("2", "Watt", BLURB), "SAME"),
        (("1",), ("1", "Watt", BLURB), "LIKELY"),
    ],
)
def test_how_alike_two_records_are(first, second, expected):
    assert likeness(record(*first), record(*second)).name == expected


@pytest.mark.parametrize(
    "text", ["Text folgt.", "-", "k. A.", "TBA", "Beschreibung liegt noch nicht vor", "xxx"]
)
def test_a_placeholder_is_no_blurb(text):
    assert not record("1", body=text).has_blurb and record("1", body="Sie folgt der Spur.").has_blurb


def test_placeholder_ids_are_told_from_real_ones():
    ids = ["978-3-442-XXXXX-X", "9999999999999", "9780000000002", "n/a", ISBN, "HB-2024-17", "1012345678"]
    assert list(map(is_placeholder_id, ids)) == [True] * 4 + [False] * 3


records = st.builds(
    record,
    st.sampled_from(["", "1", "2", "a-1", "9999999999999", ISBN, OTHER]),
    st.sampled_from(["", "N.N.", "Watt", "Rosen"]),
    st.sampled_from(["", "Text folgt", BLURB, ANOTHER]),
    st.sampled_from(["", "A", "B"]),
)


@given(st.lists(records, min_size=2, max_size=12))
def test_the_rule_is_symmetric_and_the_index_finds_what_comparing_finds(rows):
    for first in rows:
        for second in rows:
            assert likeness(first, second) == likeness(second, first)
            assert Titles([(0, first)]).candidates(second).get(first, Likeness.DIFFERENT) == likeness(
                first, second
            )
    for row, at in zip(rows, first_rows(rows), strict=True):
        assert (
            row == rows[at]
            or row.title == rows[at].title
            or row.blurb == rows[at].blurb
            or not (row.title and row.blurb and rows[at].title and rows[at].blurb)
        )
