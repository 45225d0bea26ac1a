import random
import re

import pytest

from germeval.errors import InputError
from germeval.formats import read_documents
from tests.formats.answer_files import read_answers

BOOK = """<book date="2019-01-04" xml:lang="de">
<title>Tom & Jerry &amp; Co&nbsp;&auml; &x;</title>
<body>Erfah\xadrung &lt;3, 1 < 2 <![CDATA[<a> &amp;]]></body>
<categories>
<category>
<topic d="0">Glaube & Ethik</topic>
<topic d="1" label="True">Gemeinde</topic>
</category>
</categories>
<authors></authors>
<isbn>9783579074030</isbn>
<url>https://example.org/?a=1&b=2</url>
</book>
"""


def read(tmp_path, data):
    (tmp_path / "blurbs.txt").write_bytes(data.encode() if isinstance(data, str) else data)
    return list(read_documents(tmp_path / "blurbs.txt"))


@pytest.mark.parametrize(
    "saved",
    [
        (BOOK * 2).encode(),
        (BOOK * 2).replace("\n", "\r\n").encode("utf-16"),
        f'<?xml version="1.0" encoding="ISO-8859-1"?>\n<root>\n{BOOK * 2}</root>'.encode("latin-1"),
        (f"<root>{BOOK}</root>\n" * 2).encode("utf-8-sig"),
    ],
    ids=range(4),
)
def test_ampersands_survive_and_the_url_is_no_field(tmp_path, saved):
    first, second = read(tmp_path, saved)
    assert first.fields == second.fields
    assert first.fields == {
        "title": "Tom & Jerry & Co ä &x;",
        "body": "Erfahrung <3, 1 < 2 <a> &amp;",
        "isbn": "9783579074030",
    }
    assert (first.id, first.labels) == ("9783579074030", (("Glaube & Ethik", "Gemeinde"),))


def test_places_are_right_far_down_a_file(tmp_path):
    assert read(tmp_path, BOOK * 6000)[-1].place.endswith(f"line {13 * 5999 + 1}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOOK + BOOK[:80], r"line 15: .*after 1 whole book.*truncated"),
        (f"<root>\n{BOOK}", "truncated"),
        (BOOK + BOOK.replace("</title>", "</titel>"), "line 15: this is not well-formed"),
        (BOOK.replace("</book>", BOOK[BOOK.index("<title>") :]), "runs into the next"),
        ("<html><p>Not found</p></html>", "no <book>"),
        (f'<!DOCTYPE r [<!ENTITY e "x">]>\n{BOOK}', "not well-formed"),
    ],
    ids=range(6),
)
def test_a_broken_file_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_the_real_labels_are_those_of_the_organisers_gold_file(shared_data):
    gold = read_answers(shared_data / "germeval2019" / "dev_gold.txt").subtask_b
    documents = read_documents(shared_data / "germeval2019" / "blurbs_dev.txt")
    labels = {document.id: {label for path in document.labels for label in path} for document in documents}
    assert labels == {isbn: set(given) for isbn, given in gold.items()}


def test_mutated_files_give_all_their_books_or_a_clear_error(tmp_path):
    clean, generator, refused = (BOOK * 3).encode(), random.Random(0), 0
    pieces = [
        b"",
        b"",
        b"<",
        b">",
        b"&",
        b"&#0;",
        b"\0",
        b"\xff",
        b"\x0b",
        b"<book>",
        b"</book>",
        b"<!--",
        b"<?",
        b"]]>",
    ]
    for _ in range(2000):
        data = clean
        for _ in range(generator.randint(1, 3)):
            start = generator.randrange(len(data))
            piece = generator.choice([*pieces, generator.randbytes(2), data[start // 2 :][:30]])
            data = data[:start] + piece + data[start + generator.choice([0, 1, 5, 40]) :]
        try:
            documents = read(tmp_path, data)
        except InputError as error:
            assert "blurbs.txt" in str(error)
            refused += 1
        else:
            visible = re.sub(rb"(?s)<!\[CDATA\[.*?\]\]>|<!--.*?-->|<\?.*?\?>", b"", data)
            assert len(documents) == visible.count(b"</book>"), data
    assert 0 < refused < 2000
