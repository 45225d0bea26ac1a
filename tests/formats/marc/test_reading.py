import gzip
import re

import pytest

from germeval.corpus import build_corpus
from germeval.errors import InputError
from germeval.taxonomy import Taxonomy
from tests.formats.marc.catalogue import GND, LEADER, book, read, record, save, xml


def labels(path, **options):
    return [id for document in read(path, **options) for (id,) in document.labels]


@pytest.mark.parametrize("suffix", [".mrc", ".xml"])
def test_fields_lose_the_punctuation_of_cataloguing(tmp_path, suffix):
    whole = record(
        "001  99 ",
        "008 990802s2000    mau",
        "020 __ $z9780000000002",
        "020 __ $a0-201-61622-X (pbk.)",
        "100 1_ $aVan der Berg, Anna Maria,$d1964-",
        "245 10 $a<<Der>> Fluss.$n2,$p\x98Die\x9c Mündung :$bein Bericht /$cAnna Maria van der Berg.",
        "264 _4 $c©1998",
        "264 _1 $bUfer,$c1999.",
        "490 0_ $aWasser ;$v3",
        "505 00 $tQuelle --$tDelta",
        "520 __ $a<p>Vom <b>Wasser</b>.</p>",
        "520 4_ $aEnthält Gewalt.",
        "700 1_ $aKolb, H. K.$eauthor.",
        "700 1_ $aRand, Eva$4edt",
        "700 12 $aGoethe, Johann$tFaust",
    )
    bare = record("008 990802nuuuu", "020 __ $a9783839441190", "245 00 $aUnd dann ...", "260 __ $cc1962.")
    first, second = read(save(tmp_path, whole, bare, suffix=suffix))
    assert (first.id, second.id) == ("99", "9783839441190")
    assert first.fields == {
        "title": "Der Fluss. 2. Die Mündung",
        "subtitle": "ein Bericht",
        "body": "Vom Wasser.\nQuelle -- Delta",
        "authors": "Anna Maria Van der Berg; H. K. Kolb",
        "isbn": "9780201616224",
        "published": "2000",
        "series": "Wasser",
        "publisher": "Ufer",
    }
    assert (second.fields["title"], second.fields["published"]) == ("Und dann ...", "1962")


def test_real_records(shared_data):
    folder = shared_data / "formats/marc"
    hbz, loc = read(folder / "hbz-records.xml"), read(folder / "loc-records.mrc", scheme="ddc")
    assert (len(hbz), len(loc)) == (22, 20)
    assert all(document.fields["title"] and document.fields["published"] for document in hbz + loc)
    assert hbz[0].labels[0] == ("https://d-nb.info/gnd/4048171-2",)
    assert not any("<P>" in document.text or "<<" in document.text for document in hbz)
    assert (loc[1].id, loc[1].labels) == ("12515882", (("005.133",),))
    assert labels(folder / "marc8-record.mrc") == ["Loneliness", "Self", "Social psychology"]


SPELLINGS = ["(DE-588)2-2", "https://d-nb.info/gnd/2-2", "http://d-nb.info/gnd/2-2/", "gnd:2-2"]


@pytest.mark.parametrize("in_record", [*SPELLINGS, "(uri) https://d-nb.info/gnd/2-2"])
@pytest.mark.parametrize("in_taxonomy", [*SPELLINGS, "2-2"])
def test_the_spellings_of_an_id_are_one_concept(tmp_path, in_record, in_taxonomy):
    source = save(tmp_path, book(f"689 00 $aAlter Name$0(DE-101)7$0{in_record}", "689 01 $aGeschichte$Az"))
    assert labels(source, taxonomy=Taxonomy.from_edges([], [in_taxonomy, "7"])) == [in_taxonomy]


def test_a_name_counts_unless_the_id_is_another_concept(tmp_path):
    source = save(tmp_path, book("650 _7 $aBauwerk.$2gnd", "651 _7 $aBrücke$0(DE-588)9-9$2gnd"))
    assert labels(source, taxonomy=GND) == ["gnd:1-1", "https://d-nb.info/gnd/9-9"]


def test_headings_match_with_their_subdivisions_or_qualifiers(tmp_path):
    taxonomy = Taxonomy.from_edges([], ["Heat", "Heat--Transmission", "Food", "Bank (Möbel)", "Bank"])
    source = save(
        tmp_path, book("650 _0 $aHeat$xTransmission.", "650 _0 $aFood$vMaps.", "650 _0 $aBank$gMöbel")
    )
    assert labels(source, taxonomy=taxonomy) == ["Heat--Transmission", "Food", "Bank (Möbel)"]


def test_the_vocabulary_is_the_named_one_or_the_taxonomys_or_the_commonest(tmp_path, caplog):
    source = save(
        tmp_path,
        book("084 __ $a17.97$a18.10$2bkl", "650 _7 $asilta$2yso/fin", "655 _7 $0(DE-588)3-3$2gnd-content"),
        book("650 _7 $abro$2yso/swe", "650 _7 $atie$2yso/fin"),
    )
    assert labels(source) == labels(source, scheme="yso") == ["silta", "bro", "tie"]
    classes = Taxonomy.from_edges([], ["a", "b"], notations={"a": "17.97", "b": "18.10"})
    assert labels(source, taxonomy=classes) == ["a", "b"]
    assert labels(source, taxonomy=GND) == ["gnd:3-3"]
    assert labels(source, scheme="bkl") == ["17.97", "18.10"]
    assert labels(source, scheme="gdn") == []
    assert "no subjects of gdn. They have subjects of yso/fin" in caplog.text


def test_subjects_that_start_late_in_a_file_are_read(tmp_path):
    assert labels(save(tmp_path, *[book()] * 1001, book("650 _4 $aSpät"))) == ["Spät"]


def test_machine_made_subjects_are_no_labels(tmp_path):
    subjects = [
        f"650 _7 $8{link}$a{name}$2gnd" for name, link in enumerate(["1\\p", "2.1\\p", "3\\p", "11\\p"])
    ]
    provenance = ["883 0_ $81\\p$aaepgnd", "883 1_ $82\\p", "883 2_ $83\\p", "883 1_ $811\\p$avlb"]
    assert labels(save(tmp_path, book(*subjects, *provenance))) == ["2", "3"]


def test_without_a_hierarchy_labels_have_their_id_and_their_name(tmp_path):
    source = save(
        tmp_path,
        book("689 00 $aBrücke$0(DE-588)2-2"),
        record("001 2", "245 00 $aStege", "650 _7 $aBrücke$0http://d-nb.info/gnd/2-2$2gnd"),
    )
    taxonomy = build_corpus(read(source)).taxonomy
    assert (taxonomy.labels, taxonomy.names) == (("https://d-nb.info/gnd/2-2",), ("Brücke",))


def test_deleted_records_and_holdings_are_left_out(tmp_path):
    others = [record("001 2", leader=LEADER.replace("nam", kind)) for kind in ("dam", "nx ", "nz ")]
    assert [document.id for document in read(save(tmp_path, *others, book()))] == ["1"]


def raw(title, coding=b" "):
    data = record("001 1", f"245 00 $a{'?' * len(title)}").as_marc().replace(b"?" * len(title), title)
    return data[:9] + coding + data[10:]


@pytest.mark.parametrize(
    ("data", "encoding"),
    [
        (raw(b"Gr\xe8u\xc7e"), None),
        (raw(b"Gr&#x00FC;&#x00DF;e"), None),
        (raw("Grüße".encode()), None),
        (raw("Gru\u0308ße".encode(), b"a"), None),
        (raw("Grüße".encode("latin-1")), "latin-1"),
        (raw("Grüße".encode("cp850"), b"a"), "cp850"),
    ],
)
def test_encodings_of_binary_records(tmp_path, data, encoding):
    source = save(tmp_path, data, b"\r\n", data, b"\n\x1a")
    assert [document.text for document in read(source, encoding=encoding)] == ["Grüße"] * 2


def test_the_content_tells_the_format(tmp_path):
    for data in (book().as_marc(), xml(book()).encode()):
        assert read(save(tmp_path, gzip.compress(data), suffix=".dat"))[0].text == "Ein Titel"


def test_an_entity_of_html_is_read(tmp_path):
    text = '<!DOCTYPE c SYSTEM "c.dtd">' + xml(book()).replace("Ein", "&Uuml;bler")
    assert read(save(tmp_path, text))[0].text == "Übler Titel"


WHOLE = book().as_marc()
TWO = xml(book(), book("500 __ $aNote"))
DAMAGED = {
    "record 2: .*cut short": WHOLE + WHOLE[:-9],
    "record 2: .*no end": WHOLE + WHOLE[:-1] + WHOLE,
    "record 2: .*directory": WHOLE + WHOLE[:-2] + b"\x1d" + WHOLE,
    "record 2: .*faulty leader": WHOLE + b"12345\x1d",
    "record 1: .*not in UTF-8.*encoding": raw(b"Gr\xfc\xdfe", b"a"),
    "record 1: .*not in MARC-8.*encoding": raw(b"Gr\xfc\xdfe"),
    "record 1: .*UNIMARC": record("001 1", "200 1_ $aTitre").as_marc(),
    "mnemonic": str(book()).encode(),
    "line 3, record 2: .*well-formed": TWO[:-30],
    "line 3, record 2: .*no tag": TWO.replace(' tag="500"', ""),
    "line 2, record 1: .*leader": TWO.replace(LEADER, "nam"),
    "record 2: .*entity &a;": '<!DOCTYPE c [<!ENTITY a "b">]>' + TWO.replace("Note", "&a;"),
    "nested": TWO.replace("Note", "<i>" * 300),
    "no MARC record": "<searchRetrieveResponse><record>&lt;record/></record></searchRetrieveResponse>",
}


@pytest.mark.parametrize("message", DAMAGED)
def test_a_damaged_record_is_named(tmp_path, message):
    with pytest.raises(InputError) as refusal:
        read(save(tmp_path, DAMAGED[message]))
    assert re.search(rf"records\.(mrc|xml).*{message}", str(refusal.value))


def test_a_record_without_its_end_does_not_take_the_next_one_along(tmp_path):
    assert len(read(save(tmp_path, WHOLE, WHOLE[:-9], WHOLE, WHOLE), skip_damaged=True)) == 3


def test_a_leader_may_leave_the_length_blank(tmp_path):
    blank = b"     " + WHOLE[5:]
    assert [document.text for document in read(save(tmp_path, blank, b"\n", blank))] == ["Ein Titel"] * 2


def test_a_year_and_the_mark_of_a_biography_are_no_dewey_numbers(tmp_path):
    assert read(save(tmp_path, book("082 04 $a2019$a92$a920")))[0].labels == (("920",),)
