import gzip
import logging

import pytest

from germeval.errors import InputError
from germeval.taxonomy import Taxonomy
from tests.formats.onix.feeds import DOCTYPE, FILES, THEMA, described, feed, product, read, save, subject


@pytest.mark.parametrize("name", FILES[1:])
def test_a_product_gives_its_own_title_and_authors_in_any_tag_style(shared_data, name):
    (book,) = read(shared_data / "formats/onix" / name)
    assert book.id == book.fields["isbn"] == "9780007232833"
    assert (book.fields["title"], book.fields["series"]) == ("Roseanna", "The Martin Beck series")
    assert book.fields["authors"] == "Maj Sjöwall; Per Wahlöö"
    assert book.fields["published"] == "2006-08-07"
    assert "ever since.\nWidely recognised" in book.fields["body"]
    assert "in for a treat" not in book.fields["body"]  # A review
    assert book.labels == (("FFP",), ("FYT",), ("1DNS",), ("3MPQS",))


def test_the_real_2_1_feed_keeps_its_repeated_record(shared_data):
    books = read(shared_data / "formats/onix" / FILES[0])
    assert (len(books), len({book.id for book in books})) == (21, 20)
    assert books[0].labels == (("WH",),)
    assert (books[0].fields["title"], books[0].fields["authors"]) == ("147 Things", "Jim Chapman")
    assert books[0].fields["subtitle"].startswith("My user's guide")
    assert books[0].place.endswith("line 10, record 1")
    assert not any(mark in book.text for book in books for mark in ("<p>", "<b>", "&amp;", "&#"))


def test_a_2_1_record_in_short_tags_with_named_entities(tmp_path):
    text = f"""<?xml version="1.0" encoding="ISO-8859-1"?>{DOCTYPE}<ONIXmessage><product><a001>r</a001>
        <b005>978-0-00-723283-3</b005><series><b018>Reihe</b018></series>
        <b030>L'</b030><b031>&eacute;t&eacute; für R&amp;D</b031><b029>Roman</b029>
        <contributor><b034>10</b034><b035>A01</b035><b047>Die Redaktion</b047></contributor>
        <contributor><b034>9</b034><b035>A01</b035><b037>Groß, Eva</b037></contributor>
        <mainsubject><b191>26</b191><b069>1112</b069></mainsubject>
        <othertext><d102>02</d102><d104>Ein Sommer …</d104></othertext>
        <othertext><d102>01</d102><d104>Ein Sommer am Meer.</d104></othertext><b003>201903</b003>
        <relatedproduct><b005>9781509854172</b005></relatedproduct></product></ONIXmessage>"""
    (book,) = read(save(tmp_path, text.encode("latin-1", "xmlcharrefreplace")))
    assert book.labels == (("1112",),)
    assert book.fields == {
        "title": "L'été für R&D",
        "subtitle": "Roman",
        "body": "Ein Sommer am Meer.",
        "authors": "Eva Groß; Die Redaktion",
        "published": "2019-03",
        "series": "Reihe",
        "isbn": "9780007232833",
    }


@pytest.mark.parametrize(
    "text",
    [
        "Größe &amp; 1 &lt; 2\nEnde",
        "<p>Grö<b>ße</b> &amp; 1 &lt; 2</p><!-- note --><p>Ende</p>",
        "&lt;P&gt;Gr&amp;ouml;ße &amp;amp; 1 &amp;lt; 2&lt;BR&gt;Ende",
        "<![CDATA[<style>p {}</style><p>Gr&ouml;&#223;e & 1 < 2</p>\n<p>Ende</p>]]>",
    ],
)
def test_a_description_loses_its_markup(tmp_path, text):
    assert read(save(tmp_path, feed(product(rest=described(text)))))[0].text == "Größe & 1 < 2\nEnde"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: f'<?xml version="1.0" encoding="UTF-16"?>{text}'.encode("utf-16"),
        lambda text: f'\n<?xml version="1.0" encoding="windows-1252"?>{text}'.encode("cp1252"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_feed_reads_the_same_however_it_was_saved(tmp_path, saved):
    books = read(save(tmp_path, saved(feed(*[product(rest=described("„Größe“ " * 500 + "."))] * 100))))
    assert [book.text for book in books] == ["„Größe“ " * 500 + "."] * 100


def test_a_week_is_not_taken_for_a_month(tmp_path):
    date = '<PublishingDateRole>01</PublishingDateRole><Date dateformat="02">201907</Date>'
    rest = f"<PublishingDetail><PublishingDate>{date}</PublishingDate></PublishingDetail>"
    assert read(save(tmp_path, feed(product(rest=rest))))[0].fields == {"published": "2019"}


@pytest.mark.parametrize(("description", "body"), [("", "Umschlag"), ("Text", "Text")])
@pytest.mark.parametrize("kind", ["05", "30", "17", "18"])
def test_cover_copy_is_read_where_there_is_no_description(tmp_path, kind, description, body):
    texts = [("03", description), (kind, "Umschlag"), ("06", "Rezension")]
    if kind in ("17", "18"):
        other = "".join(
            f"<OtherText><TextTypeCode>{k}</TextTypeCode><Text>{t}</Text></OtherText>" for k, t in texts
        )
        text = feed(f"<Product><RecordReference>r</RecordReference>{other}</Product>", release="2.1")
    else:
        contents = "".join(
            f"<TextContent><TextType>{k}</TextType><Text>{t}</Text></TextContent>" for k, t in texts
        )
        text = feed(product(rest=f"<CollateralDetail>{contents}</CollateralDetail>"))
    assert read(save(tmp_path, text))[0].fields == {"body": body}


@pytest.mark.parametrize("placeholder", ["9780000000000", "0000000000000", "9.78316E+12"])
def test_a_record_with_a_placeholder_for_its_isbn_goes_by_its_reference(tmp_path, placeholder):
    identifier = (
        "<ProductIdentifier><ProductIDType>15</ProductIDType><IDValue>{}</IDValue></ProductIdentifier>"
    )
    numbers = ["9783161484100", placeholder]
    books = read(save(tmp_path, feed(*(product(rest=identifier.format(number)) for number in numbers))))
    assert [(book.id, book.fields.get("isbn")) for book in books] == [(numbers[0],) * 2, ("r1", None)]


def test_a_deletion_notice_is_no_document(tmp_path):
    books = read(save(tmp_path, feed(product(kind="05"), product(reference="r2"))))
    assert [book.id for book in books] == ["r2"]


def test_a_message_may_be_empty(tmp_path):
    assert read(save(tmp_path, feed("<NoProduct/>"))) == []


MIXED = (
    subject("12", "WB")
    + subject("93", "FFP")
    + subject("94", "1DFG")
    + subject("24", "K1", "<SubjectSchemeName>Genres</SubjectSchemeName>")
    + subject("24", "R7", "<SubjectSchemeName>Regal</SubjectSchemeName>")
)


@pytest.mark.parametrize(
    ("options", "codes"),
    [
        ({}, ["FFP", "1DFG"]),
        ({"taxonomy": THEMA}, ["FFP", "1DFG"]),
        ({"taxonomy": Taxonomy.from_edges([("R", "R7"), ("R", "Rest")])}, ["R7"]),
        ({"scheme": "BIC"}, ["WB"]),
        ({"scheme": "24"}, ["K1"]),
        ({"scheme": "own:regal"}, ["R7"]),
        ({"scheme": "10"}, []),
    ],
)
def test_labels_come_from_one_scheme_and_the_others_are_named(tmp_path, caplog, options, codes):
    with caplog.at_level(logging.INFO):
        (book,) = read(save(tmp_path, feed(product(MIXED))), **options)
    assert [code for (code,) in book.labels] == codes
    assert "To change that, pass `scheme`" in caplog.text


def test_bic_codes_are_not_taken_for_thema(tmp_path):
    assert read(save(tmp_path, feed(product(subject("12", "WB")))), taxonomy=THEMA)[0].labels == ()


def test_subjects_are_found_after_many_records_without_any(tmp_path):
    books = read(
        save(tmp_path, feed(*[product(subject("20", "word"))] * 1500, product(subject("26", "1112"))))
    )
    assert [book.labels for book in books] == [()] * 1500 + [(("1112",),)]


def test_an_unknown_scheme_is_refused(tmp_path):
    with pytest.raises(InputError, match="'thmea' is not a subject scheme"):
        read(save(tmp_path, feed(product())), scheme="thmea")


def test_no_dtd_or_external_entity_is_read(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    (tmp_path / "onix.dtd").write_text("not a DTD")
    dtd, private = ((tmp_path / name).as_uri() for name in ("onix.dtd", "private.txt"))
    doctype = f'<!DOCTYPE ONIXMessage SYSTEM "{dtd}" [<!ENTITY own SYSTEM "{private}">]>'
    with pytest.raises(InputError, match="record 1: the entity &own; is not an HTML entity"):
        read(save(tmp_path, doctype + feed(product(rest=described("&own;")))))


FAULTS = {
    "line 2, record 1: this is not well-formed XML": lambda: feed(product())[:-30],
    "line 3, record 2: this is not well-formed XML": lambda: feed(
        product(), product(rest=described("R & D"))
    ),
    "line 2, record 1: .*Entity 'nbsp'": lambda: feed(product(rest=described("&nbsp;")), product()),
    "line 4: .*mismatch": lambda: DOCTYPE + feed(*[product(rest=described("&nbsp;" * 300))] * 2, "</a>"),
    "Save it in the encoding": lambda: feed(product(rest=described("Größe"))).encode("cp1252"),
    "record 1: .* limit of 200 nested": lambda: feed(product("<p>" * 198 + "</p>" * 198)),
    "limit of 200 nested": lambda: feed(product("<p>" * 100_000)),
    "record 1: .* limit of 5 MB": lambda: feed(product(rest=described("a" * 5_000_001))),
    "limit of 5 MB": lambda: feed(product(rest=described("a" * 11_000_000))),
    "not ONIX": lambda: "<shop><product><name>Hat</name></product></shop>",
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_feed_is_refused_with_its_place(tmp_path, message):
    with pytest.raises(InputError, match=f"feed.xml, .*{message}"):
        read(save(tmp_path, FAULTS[message]()))
