"""What an editor removes, makes the main subject or types is what the feed has."""

import re
from dataclasses import replace

import pytest
from lxml import etree

from germeval import Crosswalk, write_predictions
from germeval.documents import Prediction
from germeval.formats import ReadOptions
from germeval.taxonomy import Taxonomy
from tests.formats.onix.feeds import FILES, THEMA, feed, label, product, read, save, subject
from tests.formats.onix.test_writing import SCHEMAS, subjects
from tests.schemes.trade import schema

MAIN = "<MainSubject/>"
GENRES = Taxonomy.from_edges([("Roman", "Krimi"), ("Roman", "Liebe"), ("Roman", "Fantasy")], ["Kochen"])
TABLE = {
    "thema": {"Krimi": ["FF", "1DFG"], "Liebe": ["FR", "1DFG"], "Fantasy": ["FM"]},
    "wgs": {"Krimi": ["1121"], "Liebe": ["1112"], "Fantasy": ["1132"]},
}


def own(code, mark=""):
    return subject("24", code, f"<SubjectSchemeName>germeval</SubjectSchemeName>{mark}")


def deliver(source, taxonomy, labels, *, crosswalk=None, scheme=None, **verdict):
    """Every record gets an editor's `labels`, of which the first is the main subject."""
    given = Prediction("", labels, [], dict.fromkeys(labels, 1.0), main=labels[0], status="accepted")
    labelled = [(document, replace(given, suggested=given, **verdict)) for document in read(source)]
    output = source.with_name("delivered.xml")
    labelled = crosswalk.apply(labelled) if crosswalk else labelled
    write_predictions(output, labelled, taxonomy, sources=[source], options=ReadOptions(scheme=scheme))
    return output


@pytest.mark.parametrize(
    ("labels", "verdict", "expected"),
    [
        ("FR", {}, "93 main FFP, 93 FR, 12 FFP"),
        ("FR", {"removed": ["FFP"]}, "main 93 FR, 12 FFP"),
        ("FFP", {"removed": ["FR"]}, "93 main FFP, 12 FFP"),
        ("FR FFP", {"is_main_chosen": True}, "93 FFP, main 93 FR, 12 FFP"),
        ("FF FR", {"removed": ["FFP"]}, "93 FR, 12 FFP, main 93 FF"),
        ("YFB 5AJ", {}, "93 FFP, 93 FR, 12 FFP, main 93 YFB, 98 5AJ"),
        ("YFB", {"removed": ["FFP", "FR"]}, "93 main FFP, 93 FR, 12 FFP"),  # It lacks its age.
    ],
)
def test_thema_codes_are_removed_and_the_mark_moves(tmp_path, labels, verdict, expected):
    source = save(
        tmp_path, feed(product(subject("93", "FFP", MAIN) + subject("93", "FR") + subject("12", "FFP")))
    )
    assert subjects(deliver(source, THEMA, labels.split(), **verdict)) == [expected.split(", ")]


def test_a_removed_genre_takes_along_the_codes_that_only_it_stood_for(tmp_path, caplog):
    caplog.set_level("INFO")
    present = [own("Krimi", MAIN), subject("93", "FF", MAIN), subject("93", "FXD"), subject("94", "1DFG")]
    others = [subject("26", "9121"), subject("24", "Krimi", "<SubjectSchemeName>Regal</SubjectSchemeName>")]
    source = save(tmp_path, feed(product("".join(present + others))))
    crosswalk = Crosswalk(GENRES, TABLE)
    written = deliver(
        source, GENRES, ["Liebe"], crosswalk=crosswalk, scheme="own:germeval", removed=["Krimi"]
    )
    kept = ["93 FXD", "94 1DFG", "24 Regal Krimi"]
    assert subjects(written) == [[*kept, "main 24 germeval Liebe Liebe", "main 93 FR", "main 26 1112"]]
    assert re.findall(r"record 1: removed the subject '(\w+)'", caplog.text) == ["Krimi", "FF", "9121"]


@pytest.mark.parametrize("crosswalk", [None, Crosswalk(GENRES, TABLE)])
def test_typed_codes_are_delivered(tmp_path, crosswalk):
    present = own("Krimi", MAIN) + subject("93", "FF", MAIN) + subject("93", "FB") + subject("26", "1121")
    typed = {"codes": {"thema": ["FH", "FF"], "wgs": ["1122"]}, "typed_codes": ("thema", "wgs")}
    written = deliver(
        save(tmp_path, feed(product(present))),
        GENRES,
        ["Krimi"],
        crosswalk=crosswalk,
        removed=["thema:FB"],
        **typed,
    )
    assert subjects(written) == [["24 germeval main Krimi", "93 FF", "main 93 FH", "main 26 1122"]]


@pytest.mark.parametrize(("name", "xsd"), list(zip(FILES, SCHEMAS, strict=True)))
@pytest.mark.parametrize(
    ("labels", "scheme"), [(["Krimi", "Liebe", "Kochen"], "own:Regal"), (["FF", "FR", "FM"], "bic")]
)
def test_a_corrected_real_feed_equals_one_that_was_labelled_rightly(
    shared_data, tmp_path, name, xsd, labels, scheme
):
    taxonomy = Taxonomy.from_edges([], labels)
    mains = rb"(?s)\s*<(BICMainSubject|b065)>.*?</\1>|<(MainSubject|x425) ?/>"
    source = save(tmp_path, re.sub(mains, b"", (shared_data / "formats/onix" / name).read_bytes()))
    wrong = label(source, tmp_path / "wrong.xml", taxonomy, labels, scheme=scheme)
    right = label(source, tmp_path / "right.xml", taxonomy, labels[1:2], scheme=scheme)
    moved = deliver(wrong, taxonomy, labels[1::-1], scheme=scheme, removed=labels[2:], is_main_chosen=True)
    for book in read(moved, scheme=scheme):
        assert (book.main, {id for (id,) in book.labels} & {*labels}) == ((labels[1],), {*labels[:2]})
    if "21" not in name:
        schema(xsd).assertValid(etree.parse(moved))
        alone = deliver(wrong, taxonomy, labels[1:2], scheme=scheme, removed=labels[::2])
        assert alone.read_bytes() == right.read_bytes()


def test_a_version_goes_with_its_main_subject(tmp_path):
    start = "<ONIXMessage><Product><RecordReference>1</RecordReference>"
    source = save(
        tmp_path,
        f"{start}<BICMainSubject>FF</BICMainSubject><BICVersion>2</BICVersion></Product></ONIXMessage>",
    )
    written = deliver(source, Taxonomy.from_edges([], ["FF", "FR"]), ["FR"], scheme="bic", removed=["FF"])
    assert written.read_text() == f"{start}<BICMainSubject>FR</BICMainSubject></Product></ONIXMessage>"
