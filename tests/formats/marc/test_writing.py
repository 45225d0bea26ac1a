import random
import re
from dataclasses import replace
from datetime import date

import pytest

from germeval import write_predictions
from germeval.documents import Prediction
from germeval.errors import InputError
from germeval.taxonomy import Taxonomy
from tests.formats.marc.catalogue import FILES, GND, LEADER, book, label, lines, load, read, record, save, xml

IDS = ["gnd:1-1", "gnd:2-2", "gnd:3-3"]


def added(tmp_path, own, taxonomy, ids, options=None, **prediction):
    """The new fields of one record, without dates. A second run must add none."""
    source = save(tmp_path, book(*own))
    once = label(source, tmp_path / "once.mrc", taxonomy, ids, options, **prediction)
    twice = label(once, tmp_path / "twice.mrc", taxonomy, ids, options, **prediction)
    assert twice.read_bytes() == once.read_bytes()
    return [re.sub(r"\$d\d{8}$", "", line) for line in lines(once)[0] if line not in lines(source)[0]]


@pytest.mark.parametrize("suffix", [".mrc", ".xml"])
@pytest.mark.parametrize("name", FILES)
def test_real_files_differ_only_in_the_new_fields_and_gain_them_once(shared_data, tmp_path, name, suffix):
    source, start = shared_data / "formats/marc" / name, f"{date.today():%Y%m%d}"
    once = label(source, tmp_path / f"once{suffix}", GND, IDS)
    for before, after in zip(load(source), load(once), strict=True):
        provenance = after.get_fields("883")
        links = [field["8"] for field in provenance]
        subjects = [field for field in after.get_fields("650") if field.get("8") in links]
        assert sorted(field["a"] for field in subjects) == ["Brücke", "Straße & <Weg>"]
        assert all(field.indicator1 == "0" and field["d"] >= start for field in provenance)
        after.remove_field(*subjects, *provenance)
        assert after.as_dict()["fields"] == before.as_dict()["fields"]
        own_links = {re.match(r"\d+", x)[0] for field in before.fields for x in field.get_subfields("8")}
        assert own_links.isdisjoint(link.removesuffix("\\p") for link in links)
        kept = [5, 6, 7, 8, *[9] * (suffix == source.suffix), 10, 11, *range(17, 24)]
        assert [after.leader[at] for at in kept] == [before.leader[at] for at in kept]
    assert label(once, tmp_path / f"twice{suffix}", GND, IDS).read_bytes() == once.read_bytes()
    assert [(d.fields, d.labels) for d in read(once, taxonomy=GND)] == [
        (d.fields, d.labels) for d in read(source, taxonomy=GND)
    ]


def test_a_subject_and_its_provenance_stand_in_order(tmp_path):
    own = ["363 00 $84.1\\x$a2", "906 __ $alocal", "650 _0 $aBridges.", "700 1_ $aKolb, Eva", "985 __ $eGAP"]
    written = lines(label(save(tmp_path, book(*own)), tmp_path / "out.mrc", GND, IDS[:2]))[0]
    assert [re.sub(r"\$d\d{8}$", "$d", line) for line in written[2:]] == [
        *own[:3],
        "650 _7 $85\\p$aBrücke$0(DE-588)2-2$0https://d-nb.info/gnd/2-2$2gnd",
        own[3],
        "883 0_ $85\\p$agermeval$c0.876$d",
        own[4],
    ]


@pytest.mark.parametrize("own", ["689 00 $0(DE-588)2-2", "650 _7 $aBrücke$2gnd", "610 27 $0gnd:2-2$2x"])
@pytest.mark.parametrize("id", IDS[:2])
def test_what_a_record_has_or_implies_is_not_added(tmp_path, own, id):
    assert added(tmp_path, [own], GND, [id]) == []


YSO, YKL = "http://www.yso.fi/onto/yso/p1", "http://urn.fi/URN:NBN:fi:au:ykl:59.58"
LCSH = "http://id.loc.gov/authorities/subjects/sh1"


@pytest.mark.parametrize(
    ("id", "name", "scheme", "expected"),
    [
        ("Krimi", "Krimi", None, "650 _7 $aKrimi$2local"),
        ("Krimi usw.", "Krimi usw.", None, "650 _7 $aKrimi usw.$0(local)Krimi usw.$2local"),
        ("17.97", "Texte\x1e", None, "650 _7 $aTexte $0(local)17.97$2local"),
        ("17.97", "Texte", "bkl", "084 __ $a17.97$2bkl"),
        ("120", "Schule", "084:rpb", "084 __ $a120$2rpb"),
        ("005.1", "Programmierung", "ddc", "082 04 $a005.1"),
        (YSO, "silta", None, f"650 _7 $asilta$0{YSO}$2yso/fin"),
        (YKL, "Ihotaudit", None, f"084 __ $a59.58$0{YKL}$2ykl"),
        (LCSH, "Heat", None, f"650 _0 $aHeat$0{LCSH}"),
        (LCSH, "Mercury (Planet)", None, f"650 _0 $aMercury (Planet)$0{LCSH}"),
        ("Bank (Möbel)", "Bank (Möbel)", "gnd", "650 _7 $aBank$gMöbel$2gnd"),
        ("Poly(A)", "Poly(A)", "gnd", "650 _7 $aPoly(A)$2gnd"),
        ("Bank usw. (Möbel)", "Bank usw. (Möbel)", "gnd", "650 _7 $aBank usw. (Möbel)$2gnd"),
    ],
)
def test_each_vocabulary_has_its_field(tmp_path, id, name, scheme, expected):
    taxonomy = Taxonomy.from_edges([], [id], {id: name}, {YKL: "59.58"})
    subject, _ = added(tmp_path, [], replace(taxonomy, language="fi"), [id], {"scheme": scheme})
    assert subject.replace("$81\\p", "") == expected


@pytest.mark.parametrize("trained_on", ["", "own:yso/fin"])
def test_the_code_of_yso_states_the_language_that_is_written(tmp_path, trained_on):
    finnish = replace(Taxonomy.from_edges([], [YSO], {YSO: "silta"}), language="fi", scheme=trained_on)
    swedish = finnish.with_names(("bro",), "sv")
    assert added(tmp_path, [], swedish, [YSO])[0] == f"650 _7 $81\\p$abro$0{YSO}$2yso/swe"


def test_a_cataloguer_s_subjects_are_not_scored_as_a_model_s_in_silence(tmp_path, caplog):
    for own, is_mixed in (([], False), (["650 _7 $aBrücke$2gnd"], True)):
        read(label(save(tmp_path, book(*own)), tmp_path / "out.mrc", GND, IDS), predictions=True)
        assert ("1 machine-made subject, the file has 1 from cataloguers" in caplog.text) == is_mixed


def test_a_files_vocabulary_is_taken_only_if_the_labels_are_plainly_its_own(tmp_path):
    taxonomy = Taxonomy.from_edges([], "abcdef")
    assert added(tmp_path, ["084 __ $aa$ab$ac$ad$ae$2rpb"], taxonomy, ["f"])[0] == "084 __ $81\\p$af$2rpb"
    assert added(tmp_path, ["084 __ $aa$2rpb"], taxonomy, ["f"])[0].endswith("$2local")
    with pytest.raises(InputError, match="concepts of gnd, and not stw"):
        added(tmp_path, [], GND, IDS, {"scheme": "stw"})


def test_a_margin_is_no_confidence_and_a_crosswalks_codes_are_written(tmp_path):
    new = added(
        tmp_path, ["084 __ $aFF$2thema"], GND, IDS[:1], calibrated=False, codes={"thema": ["FF", "FH"]}
    )
    assert new[0] == "084 __ $81\\p$aFH$2thema"
    assert new[2:] == ["883 0_ $81\\p$agermeval", "883 0_ $82\\p$agermeval"]


def test_a_marc8_record_stays_marc8(tmp_path):
    data = book().as_marc()
    written = label(save(tmp_path, data[:9] + b" " + data[10:]), tmp_path / "out.mrc", GND, ["gnd:4-4"])
    assert written.read_bytes()[9:10] == b" "
    assert load(written)[0]["650"]["a"] == "Łódź &#x6771;&#x4EAC;"


def test_odd_fields_and_records_that_are_left_out_keep_their_bytes(tmp_path):
    odd = book("FMT __ $aXXXX").as_marc().replace(b"  \x1faXXXX", b"BOOK\x1f\x1fa1")
    deleted = record("001 2", leader=LEADER.replace("nam", "dam")).as_marc()
    written = label(save(tmp_path, deleted, b"\n", odd, b"\n", deleted), tmp_path / "out.mrc", GND, IDS)
    assert written.read_bytes().startswith(deleted + b"\n")
    assert written.read_bytes().endswith(b"\x1eBOOK\x1f\x1fa1\x1e\x1d\n" + deleted)


RECORD = """<{p}record{ns}>
  <{p}leader>00000nam#a2200000#c#4500</{p}leader><!-- Grüße -->
  <{p}controlfield tag="FMT">BK</{p}controlfield>
  <{p}datafield tag='245' ind1="0" ind2="0"><{p}subfield code="a">Br&#252;cken</{p}subfield></{p}datafield>
  <{p}datafield tag="ITM" ind1=" " ind2=" "/>
</{p}record>"""
NAMESPACE = '="http://www.loc.gov/MARC21/slim"'
BARE, PREFIXED = RECORD.format(p="", ns=""), RECORD.format(p="m:", ns=f" xmlns:m{NAMESPACE}")
WRAPPED = {
    "one bare record": BARE.encode(),
    "blank lines": f'\n\n<?xml version="1.0"?>{BARE}'.encode(),
    "Windows": f"<collection>{BARE}</collection>".replace("\n", "\r\n").encode("utf-8-sig"),
    "Latin-1": f'<?xml version="1.0" encoding="ISO-8859-1"?>{BARE}'.encode("latin-1"),
    "UTF-16": f'<?xml version="1.0" encoding="UTF-16"?>{PREFIXED}'.encode("utf-16"),
    "OAI-PMH": f"""<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><ListRecords>
        {'<record><header status="deleted"/></record>' * 9000}
        <record><header/><metadata>{PREFIXED}</metadata></record></ListRecords></OAI-PMH>""".encode(),
    "SRU": f"""<s:searchRetrieveResponse xmlns:s="urn:s"><s:record><s:recordData>
        {RECORD.format(p="", ns=f" xmlns{NAMESPACE}")}
        </s:recordData></s:record></s:searchRetrieveResponse>""".encode(),
}


@pytest.mark.parametrize("shape", WRAPPED)
def test_marcxml_keeps_every_byte(tmp_path, shape):
    source = save(tmp_path, WRAPPED[shape], suffix=".xml")
    assert [document.text for document in read(source)] == ["Brücken"]
    data = label(source, tmp_path / "out.xml", GND, ["gnd:4-4"]).read_bytes()
    codec = "utf-16" if shape == "UTF-16" else "latin-1"
    new = r'(?s)\s*<(m:|)datafield tag="(650|883)".*?</\1datafield>'
    assert re.subn(new, "", data.decode(codec)) == (WRAPPED[shape].decode(codec), 2)
    (written,) = [each for each in load(save(tmp_path, data.lstrip(), suffix=".xml")) if each.fields]
    assert written["650"]["a"] == "Łódź 東京"
    labelled = save(tmp_path, data, suffix=".xml")
    assert label(labelled, tmp_path / "back.xml", GND, [], removed=["gnd:4-4"]).read_bytes() == WRAPPED[shape]


def test_records_across_many_blocks(tmp_path):
    books = [record(f"001 {n}", "245 00 $aTür", f"520 __ $a{'ä' * n}") for n in range(1, 900)]
    for suffix in (".mrc", ".xml"):
        written = lines(label(save(tmp_path, *books, suffix=suffix), tmp_path / f"out{suffix}", GND, IDS))
        assert [(each[0], len(each)) for each in written] == [(f"001 {n}", 7) for n in range(1, 900)]


def test_a_record_never_outgrows_the_binary_format(tmp_path, caplog):
    source = save(tmp_path, book(*[f"500 __ $a{'x' * 9060}"] * 11))
    assert label(source, tmp_path / "out.mrc", GND, IDS).read_bytes() == source.read_bytes()
    assert "1 record lacks subjects" in caplog.text
    assert load(label(source, tmp_path / "out.xml", GND, IDS))[0].get_fields("883")
    for large in (tmp_path / "out.xml", save(tmp_path, xml(book(f"520 __ $a{'x' * 10_000}")))):
        with pytest.raises(InputError, match=r"record 1: .*Write \.xml"):
            label(large, tmp_path / "large.mrc", GND, IDS)
    assert not (tmp_path / "large.mrc").exists()


@pytest.mark.parametrize("suffix", [".mrc", ".xml"])
def test_a_file_that_changed_is_refused(tmp_path, suffix):
    source = save(tmp_path, book())
    labelled = [(document, Prediction("1", IDS, [], {})) for document in read(source)]
    source.write_bytes(source.read_bytes().replace(b"Ein", b"Der"))
    with pytest.raises(InputError, match="label it again"):
        write_predictions(tmp_path / f"out{suffix}", labelled, GND, sources=[source])


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_labelled_or_refused_but_never_crashes(shared_data, tmp_path, name):
    original, chance, n_labelled = shared_data / "formats/marc" / name, random.Random(0), 0
    whole = original.read_bytes()
    end, closing = (b"</record>", b"</collection>") if original.suffix == ".xml" else (b"\x1d", b"")
    whole = whole.partition(end)[0] + end + closing
    for _ in range(200):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] = chance.choice(b"\x1b\x1d\x1e\x1f<&09 a\xe8\xff")
        source = save(tmp_path, bytes(damaged), suffix=original.suffix)
        try:
            written = label(source, tmp_path / f"out{chance.choice(['.mrc', '.xml'])}", GND, IDS)
        except InputError as error:
            assert "records." in str(error) or "needs exactly one" in str(error)
            continue
        n_labelled += 1
        assert [d.fields for d in read(written)] == [d.fields for d in read(source)]
    assert 0 < n_labelled < 200
