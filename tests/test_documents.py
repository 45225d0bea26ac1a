import pytest

from germeval.documents import make_document, publication_day, split_names


def test_what_reads_the_same_is_spelled_the_same():
    document = make_document("1", {"title": " Mu\u0308h\xadle\xa0am\r\nBach ", "body": " "}, [("O\u0308l ",)])
    assert (document.fields, document.labels) == ({"title": "Mühle am\nBach"}, (("Öl",),))


@pytest.mark.parametrize("names", ["Bo Ek, Li Wu", "Ek, Bo; Wu, Li", "Bo Ek | Li Wu"])
def test_people_are_the_same_however_they_are_listed(names):
    assert split_names(names) == ["Bo Ek", "Li Wu"]


@pytest.mark.parametrize(("published", "day"), [("2019-12-24", 20191224), ("2019", 20190000), ("", None)])
def test_the_day_of_publication_sorts_as_a_number(published, day):
    assert publication_day(make_document("1", {"published": published})) == day
