"""MARC that a cataloguer accepts: headings as they were catalogued, damaged records, and removals."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from germeval import InputError, load_model, read_taxonomy, write_predictions
from germeval.corpus import build_corpus
from germeval.documents import Prediction
from germeval.formats import ReadOptions
from germeval.taxonomy import Taxonomy
from tests.formats.marc.catalogue import GND, book, label, line, lines, load, read, record, save, xml
from tests.formats.marc.test_writing import IDS, added

CASES = Path(__file__).parent / "cases"


def subject_lines(record):
    """Without their links."""
    fields = (field for field in record.fields if re.match("6|08[234]", field.tag))
    return [re.sub(r"\$8\d+\\p", "", line(field)) for field in fields]


def write_back(source, output, taxonomy, labels, **options):
    options = ReadOptions(taxonomy=taxonomy, **options)
    pairs = zip(read(source), labels, strict=True)
    labelled = [(document, Prediction(document.id, ids, [], {})) for document, ids in pairs]
    write_predictions(output, labelled, taxonomy, sources=[source], options=options)
    return [subject_lines(each) for each in load(output)]


def learned(tmp_path, *own, taxonomy=None, **options):
    """The fields that a bare record gets from a model that saw these."""
    source = save(tmp_path, *(record(f"001 {n}", "245 00 $aTitel", each) for n, each in enumerate(own)))
    corpus = build_corpus(read(source, taxonomy=taxonomy), taxonomy)
    ids = [corpus.taxonomy.labels[at] for at in set(corpus.catalogued.indices)]
    new = added(tmp_path, [], corpus.taxonomy, ids, options)
    return sorted(re.sub(r"\$8\d+\\p", "", each) for each in new if not each.startswith("883"))


@pytest.mark.parametrize(
    ("train", "flags", "first"),
    [
        ("marc-subdivisions/train.xml", [], "650 _7 $aHeat$xTransmission$2fast$0(OCoLC)fst00953826"),
        ("marc-subdivisions/train-lcsh.xml", [], "650 _0 $aHeat$xTransmission."),
        (
            "marc-subdivisions/train-lcsh.xml",
            ["--hierarchy", CASES / "marc-subdivisions/lcsh.ttl"],
            "650 _0 $aHeat$xTransmission.$0http://id.loc.gov/authorities/subjects/sh00000000",
        ),
        (
            "marc-subdivisions/train-gnd.xml",
            [],
            "689 00 $aGoethe, Johann Wolfgang von$d1749-1832$tFaust$Du$0(DE-588)4128140-8",
        ),
        ("marc-sachgruppen/train.xml", [], "082 74 $aB$223sdnb"),
        ("marc-sachgruppen/train.xml", [], "083 7_ $a620$223sdnb"),
    ],
)
def test_a_stored_model_writes_headings_as_they_were_catalogued(cli, tmp_path, train, flags, first):
    model, output = tmp_path / "m.germeval", tmp_path / "out.xml"
    assert cli("train", CASES / train, *flags, "--recipe", "fast", "-o", model).status == 0
    done = cli("predict", model, (CASES / train).with_name("new.xml"), "-o", output)
    assert first in [each for record in load(output) for each in subject_lines(record)]
    assert "Train it again" not in done.err
    assert "621.4022" not in load_model(model).taxonomy.labels


@pytest.mark.parametrize(
    ("name", "scheme"),
    [
        *(
            ("hbz-records.xml", scheme)
            for scheme in ("gnd", "gnd-content", "lcsh", "mesh", "local", "rvk", "ddc")
        ),
        ("loc-records.mrc", "lcsh"),
        ("loc-records.mrc", "ddc"),
        ("marc8-record.mrc", "lcsh"),
    ],
)
def test_real_headings_come_back_with_their_tags_and_subfields(shared_data, tmp_path, name, scheme):
    source = shared_data / "formats/marc" / name
    documents, records = read(source, scheme=scheme), load(source)
    taxonomy = build_corpus(documents).taxonomy
    originals = [[field for field in each.fields if re.match("6|08[234]", field.tag)] for each in records]
    for each, fields in zip(records, originals, strict=True):
        each.remove_field(*fields)
    labels = [[taxonomy.labels[taxonomy.find_one(path)] for path in d.labels] for d in documents]
    write_back(save(tmp_path, *records, suffix=source.suffix), output := tmp_path / name, taxonomy, labels)

    def words(field):
        # An exhibition's own place and date are no part of the genre, and would be wrong on another book.
        codes = "a" if field.get("2") == "gnd-content" else "abcdgtvxyzD"
        return field.tag, [(code, value) for code, value in field.subfields if code in codes]

    for fields, ids, written in zip(originals, labels, load(output), strict=True):
        new = [field for field in written.fields if re.match("6|08[234]", field.tag)]
        assert len(new) == len(ids)
        for field in new:
            if field.tag < "600":
                numbers = [
                    a.replace("/", "")
                    for own in fields
                    if own.tag == field.tag
                    for a in own.get_subfields("a")
                ]
                assert field["a"].replace("/", "") in numbers
            else:
                assert words(field) in list(map(words, fields))
    assert [set(d.labels) for d in read(output, predictions=True, scheme=scheme)] == [
        set(d.labels) for d in documents
    ]


PERSON = "$aChaplin, Charlie$d1889-1977"


@pytest.mark.parametrize(
    ("own", "options", "expected"),
    [
        ([f"600 10 {PERSON}$edepicted$xHumor."], {}, [f"600 10 {PERSON}$xHumor."]),
        ([f"600 10 {PERSON},$edepicted."], {}, [f"600 10 {PERSON}"]),
        (
            [f"689 12 {PERSON}$Dp$0gnd:1", f"600 17 {PERSON}$0gnd:1$2gnd"],
            {},
            [f"600 17 {PERSON}$0gnd:1$2gnd"],
        ),
        ([f"689 12 {PERSON}$Dp"], {"scheme": "650:gnd"}, [f"600 17 {PERSON}$2gnd"]),
        (["651 _0 $aUlm$xHistory"], {"scheme": "orte"}, ["651 _7 $aUlm$xHistory$2orte"]),
        (["651 _0 $aUlm$xHistory"], {"taxonomy": Taxonomy.from_edges([], ["Ulm"])}, ["651 _0 $aUlm"]),
        (
            ["650 _0 $aHeat$vMaps$0http://x/1"] * 2 + ["650 _0 $aHeat$0http://x/1"],
            {},
            ["650 _0 $aHeat$0http://x/1"],
        ),
        (["082 00 $a598.9/7$223"], {"taxonomy": Taxonomy.from_edges([], ["590"])}, ["082 04 $a590"]),
        (['650 _" $aUlm$2orte'], {}, ["650 _7 $aUlm$2orte"]),
        (["082 10 $a598.9/7$214"], {}, ["082 14 $a598.9/7$214"]),
    ],
)
def test_a_label_keeps_what_holds_for_any_record(tmp_path, own, options, expected):
    assert learned(tmp_path, *own, **options) == expected


def test_new_chains_follow_the_records_own(tmp_path):
    chains = [f"689 00 $aWort {n:02}$Ds" for n in range(11)]
    taxonomy = build_corpus(read(save(tmp_path, book(*chains)))).taxonomy
    new = added(tmp_path, ["689 00 $aAlt$Ds"], taxonomy, list(taxonomy.labels))
    assert [each[4:6] for each in new[:11]] == [*map(str, range(10, 21))]


def test_a_vocabulary_gives_kinds_and_subdivisions_and_otherwise_retraining_is_advised(tmp_path, caplog):
    kinds = {
        "DifferentiatedPerson": "Kolb, Eva",
        "Country": "Peru",
        "Work": "Faust",
        "SubjectHeading": "Wärme--Leitung",
    }
    (path := tmp_path / "gnd.ttl").write_text(
        "@prefix s: <http://www.w3.org/2004/02/skos/core#> ."
        "@prefix g: <https://d-nb.info/standards/elementset/gnd#> .\n"
        + "".join(
            f'<https://d-nb.info/gnd/{n}> a s:Concept, g:{kind}; s:prefLabel "{name}" .\n'
            for n, (kind, name) in enumerate(kinds.items())
        ),
        "utf-8",
    )
    taxonomy = read_taxonomy(path)
    new = [
        re.sub(r"\$8\d\\p|\$0.*", "", each) for each in added(tmp_path, [], taxonomy, list(taxonomy.labels))
    ]
    assert new[:4] == ["600 17 $aKolb, Eva", "630 07 $aFaust", "650 _7 $aWärme$xLeitung", "651 _7 $aPeru"]
    assert "Train it again" not in caplog.text
    added(tmp_path, [], replace(taxonomy, headings=()), list(taxonomy.labels))
    assert "Train it again" in caplog.text


def test_names_that_a_thesaurus_lacks_are_no_labels(tmp_path):
    source = save(tmp_path, book("650 _0 $aHeat", f"600 10 {PERSON}", f"600 10 {PERSON}$tLimelight"))
    assert read(source, taxonomy=Taxonomy.from_edges([], ["Heat", "Chaplin, Charlie"]))[0].labels == (
        ("Heat",),
        ("Chaplin, Charlie",),
    )
    assert len(read(source)[0].labels) == 3


def test_dewey_numbers_are_clean_and_fall_under_a_summary_table():
    def numbers(**options):
        return [[id for (id,) in d.labels] for d in read(CASES / "marc-dewey/docs.mrc", **options)]

    assert numbers() == [["598.092"], ["512"], ["512"], ["510", "512"], ["598.97"]]
    summary = read_taxonomy(CASES / "marc-dewey/dewey.tsv")
    assert numbers(taxonomy=summary) == [["598"], ["512"], ["512"], ["510", "512"], ["598"]]


@pytest.mark.parametrize("order", [1, -1])
def test_a_subject_with_and_without_its_id_is_one_label(order):
    corpus = build_corpus(read(CASES / "marc-split-subject/docs.mrc")[::order])
    assert (corpus.taxonomy.names, corpus.label_counts.tolist()) == (("Bees",), [2])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("coding", [b" ", b"a"])
def test_an_ascii_record_follows_the_encoding_of_the_rest(tmp_path, order, coding):
    other, plain = (
        each + b"\x1d" for each in (CASES / "marc-mixed-encoding/new.mrc").read_bytes().split(b"\x1d")[:2]
    )
    source = save(tmp_path, *[other[:9] + coding + other[10:], plain][::order])
    written = label(source, tmp_path / "out.mrc", GND, IDS[1:2]).read_bytes()
    assert written.decode().count("Brücke") == 2
    assert {each[9:10] for each in written.split(b"\x1d")[:2]} == {coding}


@pytest.mark.parametrize("name", ["length.mrc", "shifted.mrc"])
def test_wrong_lengths_and_offsets_are_read_by_the_terminators_and_mended(tmp_path, name):
    source = CASES / "marc-one-bad-record" / name
    documents = read(source)
    assert (len(documents), documents[1].text[:5], documents[1].labels) == (3, "Cafés", (("Food",),))
    written = load(label(source, tmp_path / "out.mrc", GND, IDS))
    assert [each["245"]["a"] for each in written] == [document.text for document in documents]


def test_every_damaged_record_is_listed_and_can_be_skipped(cli, example_model, tmp_path):
    data = (CASES / "marc-one-bad-record/unimarc.mrc").read_bytes()
    source, output = save(tmp_path, data, data, data[:40]), tmp_path / "out.mrc"
    refused = cli("check", source)
    assert refused.status == 2
    assert re.search(r"(?s)record 2: .*UNIMARC.*record 5.*record 7: .*cut short.*--skip-damaged", refused.err)
    assert cli("check", source, "--skip-damaged", "--json").json["records"] == 4
    done = cli("predict", example_model, source, "--skip-damaged", "--at-least-one", "-o", output)
    assert done.err.count("Skipped 3 damaged records") == 1
    assert output.read_bytes().count(data.split(b"\x1d")[1]) == 2


def test_a_damaged_record_of_marcxml_can_be_skipped(tmp_path):
    source = save(tmp_path, xml(book("500 __ $aNote"), book()).replace(' tag="500"', ""))
    assert [document.place.row for document in read(source, skip_damaged=True)] == [2]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("000000001 FMT   L BK\n000000001 24510 L $$aTitel\n", "Aleph sequential"),
        (book().as_json(), "MARC-in-JSON"),
        (json.dumps([book().as_dict()], indent=2, sort_keys=True), "MARC-in-JSON"),
    ],
)
def test_other_forms_of_marc_are_named(tmp_path, text, name):
    (path := tmp_path / "export.txt").write_text(text)
    with pytest.raises(InputError, match=name):
        read(path)


@pytest.mark.parametrize("suffix", [".mrc", ".xml"])
@pytest.mark.parametrize("output", ["out.mrc", "out.xml"])
def test_an_editor_removes_subjects_with_their_provenance(tmp_path, suffix, output, caplog):
    caplog.set_level("INFO")
    gone = ["650 _7 $81\\p$aBrücke$2gnd", "689 00 $aSteg$0(DE-588)2-2", "883 0_ $81\\p$agermeval"]
    kept = ["650 _7 $aBrücke$2stw", "650 _7 $82\\p$aŁódź 東京$2gnd", "883 0_ $82\\p$aaepgnd"]
    source = save(tmp_path, book("084 __ $aFF$aFB$2thema", *sorted(gone + kept)), suffix=suffix)
    verdict = {"removed": ["gnd:2-2", "thema:FF"], "codes": {"thema": ["FB"]}}
    written = label(source, tmp_path / output, GND, ["gnd:4-4"], **verdict)
    assert sorted(lines(written)[0]) == sorted(["001 1", "245 10 $aEin Titel", "084 __ $aFB$2thema", *kept])
    assert re.findall("removed the subject '(.*)' in field", caplog.text) == ["Brücke", "Steg", "FF"]


@pytest.mark.parametrize("name", ["hbz-records.xml", "loc-records.mrc", "marc8-record.mrc"])
def test_removing_what_was_added_gives_the_original_bytes(shared_data, tmp_path, name):
    source = shared_data / "formats/marc" / name
    labelled = label(source, tmp_path / f"labelled{source.suffix}", GND, IDS)
    assert label(labelled, tmp_path / name, GND, [], removed=IDS[1:]).read_bytes() == source.read_bytes()
