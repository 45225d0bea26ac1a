from datetime import date

import pytest
from hypothesis import given, strategies as st

from germeval.documents import is_isbn13
from germeval.errors import InputError
from germeval.formats.tables.values import identify, iso_date
from germeval.places import Place

ISBN = "9783579074030"


@pytest.mark.parametrize(
    "typed",
    [ISBN, "978-3-579-07403-0", "978 3 579 07403 0", "ISBN 978-3-579-07403-0", f"{ISBN}.0", f'="{ISBN}"',
     "9.783.579.074.030", "9,783579074030E+12", "９７８３５７９０７４０３０"],
)  # fmt: skip
def test_an_isbn_is_the_same_however_it_was_stored(typed):
    fields = {"isbn": typed}
    assert identify("", fields, "") == fields["isbn"] == ISBN


@pytest.mark.parametrize(
    ("id", "fields"),
    [("9,78E+12", {}), ("4,01E+12", {}), ("", {"isbn": "9.78358E+12"}), ("", {"isbn": "9783580000000"})],
)
def test_a_mangled_isbn_is_an_error(id, fields):
    with pytest.raises(InputError, match=r"a\.csv, line 2: a spreadsheet has shortened"):
        identify(id, fields, "a.csv, line 2")


@pytest.mark.parametrize(
    ("short", "long"),
    [("0-306-40615-2", "9780306406157"), ("306406152", "9780306406157"), ("080442957x", "9780804429573")],
)
def test_an_isbn_10_becomes_an_isbn_13(short, long):
    fields = {"isbn": short}
    identify("", fields, "")
    assert fields["isbn"] == long


@pytest.mark.parametrize(
    ("id", "expected", "isbn"),
    [("978-3-579-07403-0", ISBN, ISBN), ("0306406152", "0306406152", None), ("9-1", "9-1", None)],
)
def test_only_an_id_that_is_an_isbn_13_fills_the_isbn(id, expected, isbn):
    fields = {}
    assert (identify(id, fields, ""), fields.get("isbn")) == (expected, isbn)


@pytest.mark.parametrize("stand_in", ["n/a", "-", "0", "#N/A"])
def test_a_stand_in_for_an_isbn_is_no_id(stand_in):
    assert identify("", {"isbn": stand_in}, "") == ""


def test_exactly_one_check_digit_fits():
    assert [digit for digit in range(10) if is_isbn13(f"978030640615{digit}")] == [7]


@given(
    st.dates(date(1950, 1, 1), date(2049, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%Y%m%d", "%d.%m.%Y", "%d.%m.%y", "%Y/%m/%d", "%d %B %Y", "%b %d, %Y",
                     "%d-%b-%y", "%Y-%m-%dT10:30:00+02:00", "%d.%m.%Y 00:00"]),
)  # fmt: skip
def test_a_date_is_the_same_in_any_plain_spelling(day, spelling):
    assert iso_date(day.strftime(spelling)) == day.isoformat()


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("2019", "2019"), ("2019.0", "2019"), ("[ca. 1986]", "1986"), ("März 2019", "2019-03"),
     ("3. Mai 2019", "2019-05-03"), ("12/2019", "2019-12"), ("201912", "2019-12"), ("43823", "2019-12-24"),
     ("24/12/2019", "2019-12-24"), ("12/24/2019", "2019-12-24"), ("1986-1990", "1986"), ("bald", ""),
     ("12.05.12", "2012-05-12"), ("19.02.19", "2019-02-19"), ("05.05.05", "2005-05-05")],
)  # fmt: skip
def test_a_date_gives_as_much_as_is_certain(typed, expected):
    assert iso_date(typed) == expected


def test_an_ambiguous_date_gives_its_year_and_a_warning(caplog):
    fields = {"published": "01/02/2019"}
    identify("", fields, Place("slashes.csv", 2))
    assert fields["published"] == "2019"
    assert "slashes.csv: some dates are ambiguous" in caplog.text


@given(st.text("0123456789./-: TMai²", max_size=14))
def test_any_date_gives_iso_text_that_reads_as_itself(typed):
    assert iso_date(iso_date(typed)) == iso_date(typed)
