"""A thousand real books, written with Thema and WGS codes and held against a checker."""

import csv
import json
import random
from dataclasses import replace
from html import escape
from itertools import islice
from types import SimpleNamespace

import pytest
from lxml import etree

from germeval import TaxonomyClassifier, load_model, read_documents
from germeval.crosswalk_drafts import draft_crosswalk
from germeval.formats.code_lists import read_code_list
from tests.formats.onix.feeds import subject
from tests.schemes.trade import THEMA_FILE, ThemaChecker, schema, subjects, wgs_breaches

RECIPE, N_BOOKS = "fast", 1000
EXTRAS = {"Y": ["5AJ", "5AL", "5AN"], "F": ["FYT", "FXD", "1DFG"]}
FORMS = ["BB", "BC", "EA", "AJ"]
# What some records have already. Each is valid as it stands, or lacks only what can be added.
PRESENT = [
    subject("93", "FB").replace("<Subject>", "<Subject><MainSubject/>"),
    subject("93", "YFB") + subject("98", "5AN"),
    subject("94", "1DFG") + subject("93", "WB"),
    *[""] * 17,
]
_PRODUCT = """<Product><RecordReference>{id}</RecordReference><NotificationType>03</NotificationType>
<ProductIdentifier><ProductIDType>15</ProductIDType><IDValue>{id}</IDValue></ProductIdentifier>
<DescriptiveDetail><ProductComposition>00</ProductComposition><ProductForm>{form}</ProductForm>
<TitleDetail><TitleType>01</TitleType><TitleElement><TitleElementLevel>01</TitleElementLevel>
<TitleText>{title}</TitleText></TitleElement></TitleDetail>{subjects}</DescriptiveDetail>
<CollateralDetail><TextContent><TextType>03</TextType><ContentAudience>00</ContentAudience>
<Text>{body}</Text></TextContent></CollateralDetail></Product>
"""
_START = """<ONIXMessage release="3.0" xmlns="http://ns.editeur.org/onix/3.0/reference"><Header>
<Sender><SenderName>Verlag</SenderName></Sender><SentDateTime>20260101</SentDateTime></Header>"""


@pytest.fixture(scope="module")
def season(shared_data, tmp_path_factory):
    """A feed, and models of genres, Thema codes and WGS codes. Drafted codes stand in for true ones."""
    folder, data, chance = tmp_path_factory.mktemp("season"), shared_data / "germeval2019", random.Random(0)
    products = (
        _PRODUCT.format(
            id=book.id,
            form=chance.choice(FORMS),
            subjects=chance.choice(PRESENT),
            **{name: escape(book.fields.get(name, "-")) for name in ("title", "body")},
        )
        for book in islice(read_documents(data / "blurbs_test_participants.txt"), N_BOOKS)
    )
    (folder / "feed.xml").write_text(f"{_START}{''.join(products)}</ONIXMessage>", "utf-8")
    books = list(islice(read_documents(data / "blurbs_dev.txt"), N_BOOKS))
    TaxonomyClassifier(data / "hierarchy.txt", recipe=RECIPE).fit(books).save(folder / "genres")
    model, thema = load_model(folder / "genres"), read_code_list(shared_data / THEMA_FILE)
    drafted = zip(model.taxonomy.labels, draft_crosswalk(model, thema).suggestions, strict=True)
    rows = {genre: ([*s.codes, *s.qualifiers], [str(1100 + i)]) for i, (genre, s) in enumerate(drafted)}
    with (folder / "crosswalk.csv").open("w", encoding="utf-8", newline="") as file:
        table = [[genre, *map(";".join, cells)] for genre, cells in rows.items()]
        csv.writer(file).writerows([["label", "thema", "wgs"], *table])

    def thema_codes(book):
        codes = [rows[path[-1]][0][0] for path in book.labels]
        return [*codes, *chance.sample(EXTRAS.get(max(codes)[0], ["1DFG", "3MR", "5PS"]), 2)]

    for name, taxonomy, codes_of in [
        ("thema", thema.taxonomy, thema_codes),
        ("gathered", None, thema_codes),
        ("wgs", None, lambda book: [rows[path[-1]][1][0] for path in book.labels]),
    ]:
        coded = [replace(book, labels=tuple((code,) for code in codes_of(book))) for book in books]
        TaxonomyClassifier(taxonomy, recipe=RECIPE).fit(coded).save(folder / name)
    return SimpleNamespace(folder=folder, checker=ThemaChecker(shared_data / THEMA_FILE))


@pytest.mark.parametrize(
    ("arguments", "schemes"),
    [
        ("genres --crosswalk crosswalk.csv", [93, 26]),
        ("genres --crosswalk crosswalk.csv --max-labels 1", [93, 26]),
        ("thema --max-labels 1", [93]),
        ("wgs --scheme wgs", [26]),
    ],
)
def test_no_written_record_breaks_a_rule(cli, season, monkeypatch, arguments, schemes):
    model, *flags = arguments.split()
    monkeypatch.chdir(season.folder)
    assert cli("predict", model, "feed.xml", "-o", "out.xml", *flags).status == 0
    before, after = (etree.parse(name) for name in ("feed.xml", "out.xml"))
    schema().assertValid(after)
    pairs = list(zip(before.iter("{*}Product"), after.iter("{*}Product"), strict=True))
    assert len(pairs) == N_BOOKS
    for scheme in schemes:
        changed = [new for old, new in pairs if subjects(old, [scheme]) != subjects(new, [scheme])]
        check = wgs_breaches if scheme == 26 else season.checker.record_breaches
        assert [breach for product in changed for breach in check(product)] == []
        assert len(changed) >= 0.9 * len(pairs)


def test_json_and_tables_obey_the_rules_for_codes_without_a_hierarchy(cli, season, monkeypatch):
    monkeypatch.chdir(season.folder)
    records = list(map(json.loads, cli("predict", "gathered", "feed.xml").out.splitlines()))
    for record in records:
        assert bool(season.checker.breaches(record["labels"], record.get("main"))) == ("breach" in record)
    assert sum(bool(record["labels"]) and "breach" not in record for record in records) >= 0.9 * len(records)
    assert cli("predict", "gathered", "feed.xml", "-o", "out.tsv").status == 0
    with open("out.tsv", encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        rows = [(row["main_subject"], row["rule_breach"]) for row in csv.DictReader(file, delimiter="\t")]
    assert rows == [(record.get("main", ""), record.get("breach", "")) for record in records]
