import re

import pytest
from hypothesis import given, strategies as st
from lxml import etree

from germeval.documents import Prediction
from germeval.errors import InputError
from germeval.formats import write_predictions
from germeval.formats.taxonomies import read_taxonomy
from germeval.taxonomy import Taxonomy
from tests.formats.onix.feeds import DOCTYPE, FILES, GENRES, THEMA, feed, label, product, read, save, subject
from tests.schemes.trade import schema as editeur_schema

SCHEMAS = [
    "xsd2.1/ONIX_BookProduct_Release2.1_reference.xsd",
    "xsd3.0/ONIX_BookProduct_3.0_reference.xsd",
    "xsd3.0/ONIX_BookProduct_3.0_short.xsd",
    "xsd3.1/ONIX_BookProduct_3.1_reference.xsd",
]
SUBJECTS = ("{*}Subject", "{*}subject", "{*}MainSubject", "{*}BASICMainSubject")
BISAC = Taxonomy.from_edges([], ["FIC022020", "FIC027000"])
CASES = [(GENRES, GENRES.labels[1:]), (THEMA, ["FR", "WB", "1DFG"]), (BISAC, BISAC.labels)]


def subjects(path):
    """Each product's subjects as "main 93 FFP"."""
    return [
        [" ".join(part.text or "main" for part in element) for element in record.iter("Subject")]
        for record in etree.parse(path).iter("Product")
    ]


def without(tree, codes):
    """The canonical XML, less the subjects with these codes and the line break before each."""
    for element in list(tree.iter(*SUBJECTS)):
        if codes & set(element.itertext()):
            element.getprevious().tail = element.tail
            element.getparent().remove(element)
    return etree.tostring(tree, method="c14n")


@pytest.mark.parametrize(("taxonomy", "labels"), CASES)
@pytest.mark.parametrize("name", FILES)
def test_a_real_feed_gains_the_subjects_once_and_is_otherwise_unchanged(
    shared_data, tmp_path, name, taxonomy, labels
):
    source = shared_data / "formats/onix" / name
    once = label(source, tmp_path / "once.xml", taxonomy, labels)
    assert without(etree.parse(once), set(labels)) == etree.tostring(etree.parse(source), method="c14n")
    books = read(once, taxonomy=taxonomy)
    assert len(books) == len(read(source))
    assert all({(code,) for code in labels} <= set(book.labels) for book in books)
    assert label(once, tmp_path / "twice.xml", taxonomy, labels).read_bytes() == once.read_bytes()


@pytest.mark.parametrize(("name", "xsd"), list(zip(FILES, SCHEMAS, strict=True)))
def test_new_subjects_are_valid_by_editeurs_schemas(shared_data, tmp_path, name, xsd):
    schema = editeur_schema(xsd)

    def faults(path):
        namespaced = b'<ONIXMessage xmlns="http://www.editeur.org/onix/2.1/reference">'
        root = etree.fromstring(path.read_bytes().replace(b"<ONIXMessage>", namespaced))
        # The 2.1 feed has header fields in a product, which would end that product's validation.
        for field in ("FromCompany", "FromPerson", "SentDate", "DefaultLanguageOfText"):
            for stray in root.findall(f"{{*}}Product/{{*}}{field}"):
                stray.getparent().remove(stray)
        schema.validate(root)
        return [fault.message for fault in schema.error_log]

    source = path = shared_data / "formats/onix" / name
    for i, (taxonomy, labels) in enumerate(CASES):
        path = label(path, tmp_path / f"{i}.xml", taxonomy, labels)
    assert faults(path) == faults(source)
    assert not any("not expected" in fault for fault in faults(path))


@pytest.mark.parametrize(
    ("present", "labels", "expected"),
    [
        ("", ["FFP", "1DFG", "5A", "6B"], ["main 93 FFP", "94 1DFG"]),
        ("", ["1DFG", "W", "FR", "FFP"], ["main 93 FR", "94 1DFG", "93 FFP"]),
        ("", ["F", "1"], []),
        ("", ["1DFG"], []),
        ("", ["YFB"], []),
        (subject("98", "5AL"), ["YFB", "5AJ"], ["98 5AL", "main 93 YFB"]),
        (subject("93", "YFB"), ["FR", "YFC", "5AJ"], ["93 YFB", "main 93 YFC", "98 5AJ", "93 FR"]),
        (subject("93", "FR", "<MainSubject/>"), ["YFB", "5AJ"], ["93 main FR"]),
        (subject("93", "FFP"), ["FF", "WB"], ["main 93 FFP", "93 WB"]),
        (subject("93", "FR", "<MainSubject/>"), ["WB"], ["93 main FR", "93 WB"]),
        (subject("12", "WB", "<MainSubject/>"), ["WB"], ["12 main WB", "main 93 WB"]),
    ],
)
def test_thema_rules_are_kept(tmp_path, present, labels, expected):
    written = label(save(tmp_path, feed(product(present))), tmp_path / "out.xml", THEMA, labels)
    assert subjects(written) == [expected]


@pytest.mark.parametrize(
    ("form", "present", "given", "expected"),
    [
        ("<ProductForm>EA</ProductForm>", "", "1121", ["main 26 9121"]),
        ("<ProductForm>AJ</ProductForm>", "", "1121", ["main 26 5121"]),
        ("<ProductForm>BB</ProductForm>", "", "2121", ["main 26 1121"]),
        ("<ProductForm>BC</ProductForm>", "", "2121", ["main 26 2121"]),
        ("<ProductForm>BC</ProductForm>", "", "9121", ["main 26 1121"]),
        ("<ProductForm>BC</ProductForm><TradeCategory>04</TradeCategory>", "", "1121", ["main 26 2121"]),
        ("<ProductForm>PC</ProductForm>", "", "7121", ["main 26 7121"]),
        ("<ProductForm>EA</ProductForm>", subject("26", "9110"), "1121", ["26 9110"]),
    ],
)
def test_a_record_has_one_warengruppe_that_fits_its_form(tmp_path, form, present, given, expected):
    source = save(tmp_path, feed(product(present).replace("<ProductForm>BC</ProductForm>", form)))
    taxonomy = Taxonomy.from_edges([], [given, "1450"])
    assert subjects(label(source, tmp_path / "out.xml", taxonomy, [given, "1450"], scheme="wgs")) == [
        expected
    ]


def test_bic_qualifiers_go_under_their_own_schemes_and_are_read_back(tmp_path):
    codes = ["1DFG", "HBJD", "2ACG", "3JJ", "4KH", "5AJ"]
    source, taxonomy = save(tmp_path, feed(product())), Taxonomy.from_edges([], codes)
    written = label(source, tmp_path / "out.xml", taxonomy, codes, scheme="bic")
    assert subjects(written) == [["main 12 HBJD", "13 1DFG", "14 2ACG", "15 3JJ", "16 4KH", "17 5AJ"]]
    assert set(read(written)[0].labels) == {(code,) for code in codes}


def test_codes_that_thema_and_bic_share_go_under_the_scheme_that_the_feed_has_them_in(tmp_path):
    taxonomy = Taxonomy.from_edges([], ["FF", "FR", "WB", "WM"])
    for present, expected in [("", ["main 93 FF"]), (subject("12", "WM"), ["12 WM", "main 12 FF"])]:
        written = label(save(tmp_path, feed(product(present))), tmp_path / "out.xml", taxonomy, ["FF"])
        assert subjects(written) == [expected]


def test_a_feed_that_changed_since_it_was_read_is_refused(tmp_path):
    source = save(tmp_path, feed(product()))
    labelled = [(book, Prediction(book.id, ["F", "FR"], [], {})) for book in read(source)]
    save(tmp_path, feed(product(reference="r2")))
    with pytest.raises(InputError, match="do not match this feed's records"):
        write_predictions(tmp_path / "out.xml", labelled, THEMA, sources=[source])


def test_published_thema_is_recognised_in_a_feed_without_subjects(shared_data, tmp_path):
    thema = read_taxonomy(shared_data / "formats/thema/20250204_Thema_v1.6_de.json")
    written = label(save(tmp_path, feed(product())), tmp_path / "out.xml", thema, ["AB"])
    assert subjects(written) == [["main 93 AB Kunst: allgemeine Themen"]]


def test_own_labels_join_the_feeds_own_scheme_for_them(tmp_path):
    present = subject("24", "Roman", "<SubjectSchemeName>Genres</SubjectSchemeName>")
    written = label(save(tmp_path, feed(product(present))), tmp_path / "out.xml", GENRES, ["Gefühl – Liebe"])
    assert subjects(written) == [["24 Genres Roman", "main 24 Genres Gefühl – Liebe Gefühl – Liebe"]]


def test_a_public_scheme_takes_only_its_own_codes(tmp_path):
    source, output = save(tmp_path, feed(product())), tmp_path / "out.xml"
    doubtful = Taxonomy.from_edges([], ["KRI", "FF"])
    with pytest.raises(InputError, match="'Roman' is not a code of Thema"):
        label(source, output, GENRES, ["Roman"], scheme="thema")
    with pytest.raises(InputError, match="Say which with `scheme="):
        label(source, output, doubtful, ["FF"])
    assert not output.exists()
    assert subjects(label(source, output, doubtful, ["FF"], scheme="own:Regal")) == [["main 24 Regal FF FF"]]


def test_only_accepted_whole_records_gain_subjects(tmp_path, caplog):
    update = "<Product><RecordReference>r3</RecordReference><NotificationType>04</NotificationType></Product>"
    source = save(tmp_path, feed(product(kind="05"), product(), product(), update))
    written = label(source, tmp_path / "out.xml", THEMA, ["FR"], statuses=["review", "accepted", "accepted"])
    assert subjects(written) == [[], [], ["main 93 FR"], []]
    assert "1 record lacks subjects, because the record has no DescriptiveDetail" in caplog.text


@pytest.mark.parametrize("order", [[1, 0], [0, 1, 1]])
def test_predictions_for_other_records_are_refused(tmp_path, order):
    source = save(tmp_path, feed(product(), product(reference="r2")))
    books = read(source)
    labelled = [(books[i], Prediction(books[i].id, ["F", "FR"], [], {})) for i in order]
    with pytest.raises(InputError, match="do not match this feed's records"):
        write_predictions(tmp_path / "out.xml", labelled, THEMA, sources=[source])


LOOKALIKES = [
    "<!-- </Product> <Audience> </DescriptiveDetail> -->",
    "<?note </Product> <Audience> ?>",
    "<Note><![CDATA[</Product><Audience></DescriptiveDetail>]]></Note>",
    '<Note lang="&eacute;">&eacute; &#39; ü</Note>',
    "<Note><Audience/></Note>",
    "",
]
names = st.text("aÜ€語&<>\"'];| ", max_size=8).map(lambda text: " ".join(f"x{text}x".split()))


@given(
    labels=st.lists(names, min_size=1, max_size=3, unique_by=str.casefold),
    noise=st.tuples(*[st.sampled_from(LOOKALIKES)] * 4),
    encoding=st.sampled_from(["utf-8", "iso-8859-1", "utf-16"]),
    newline=st.sampled_from(["", "\n", "\r\n\t"]),
    prefix=st.sampled_from(["", "o:"]),
    is_3=st.booleans(),
    later=st.sampled_from(["", "<Audience></Audience >"]),
    copies=st.sampled_from([1, 3]),
)
def test_labels_come_back_and_every_other_byte_stays(
    tmp_path_factory, labels, noise, encoding, newline, prefix, is_3, later, copies
):
    record = product(noise[0] + later + noise[1], noise[2])
    if not is_3:
        record = re.sub("</?DescriptiveDetail>", "", record)
    text = feed(*[noise[3] + record] * copies, release="3.0" if is_3 else "2.1").replace("><", f">{newline}<")
    text = re.sub(r"(</?)(?=[A-Z])", rf"\1{prefix}", text).replace(" release", ' xmlns:o="urn:onix" release')
    text = f'<?xml version="1.0" encoding="{encoding}"?>{DOCTYPE}{text}<!-- end -->\n'
    folder, taxonomy = tmp_path_factory.mktemp("feed"), Taxonomy.from_edges([], labels)
    once = label(save(folder, text.encode(encoding)), folder / "once.xml", taxonomy, labels)
    assert [set(book.labels) for book in read(once, taxonomy=taxonomy)] == [{(x,) for x in labels}] * copies
    added = rf"(?s)(\r?\n\t*)?<({prefix}(?:Main)?Subject)>.*?</\2>"
    assert re.sub(added, "", once.read_bytes().decode(encoding)) == text
    assert label(once, folder / "twice.xml", taxonomy, labels).read_bytes() == once.read_bytes()


def test_a_model_writes_its_labels_under_the_scheme_that_they_were_read_from(cli, tmp_path):
    def books(name, codes):
        records = (
            f"<Product><RecordReference>r{n}</RecordReference><DistinctiveTitle>{title}</DistinctiveTitle>"
            f"<BICMainSubject>{code}</BICMainSubject></Product>"
            for n, (title, code) in enumerate(zip(["rose hedge", "soup flour"] * 10, codes, strict=False))
        )
        (tmp_path / name).write_text(feed(*records, release="2.1"))
        return tmp_path / name

    model, output = tmp_path / "model.germeval", tmp_path / "out.xml"
    assert cli("train", books("old.xml", ["WM", "BG"] * 10), "--recipe", "fast", "-o", model).status == 0
    assert cli("predict", model, books("new.xml", ["W", "W"]), "-o", output).status == 0
    assert subjects(output) == [["12 WM"], ["12 BG"]]
