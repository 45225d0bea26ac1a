import pytest

from germeval.errors import InputError
from germeval.formats import read_documents

A, B = "http://e.org/a", "http://e.org/b"
CORPORA = {
    "short.tsv": f'Ein "Text"\t<{A}> <{B}>\n\nNoch einer\t\n',
    "excel.tsv": f'"Ein ""Text"""\t<{A}> <{B}>\r\nNoch einer\t\r\n',
    "short.csv": f'text,subject_uris,document_id\n"Ein ""Text""",{A} {B},\nNoch einer,,\n',
    "short.jsonl": f'{{"text": "Ein \\"Text\\"", '
    f'"subjects": [{{"uri": "{A}", "label": "a"}}, {{"uri": "{B}"}}]}}\n'
    '{"text": "Noch einer", "subjects": []}',
    "folder": {"1.txt": 'Ein "Text"\n', "1.tsv": f"<{A}>\ta\n<{B}>\tb\n", "2.txt": "Noch einer", "2.key": ""},
}


@pytest.mark.parametrize("name", CORPORA)
def test_every_kind_of_corpus_gives_the_same_documents(tmp_path, name):
    files = (
        {f"{name}/{file}": text for file, text in CORPORA[name].items()}
        if name == "folder"
        else {name: CORPORA[name]}
    )
    for file, text in files.items():
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text(text)
    documents = [
        (document.id, document.fields, document.labels) for document in read_documents(tmp_path / name)
    ]
    assert documents == [("1", {"body": 'Ein "Text"'}, ((A,), (B,))), ("2", {"body": "Noch einer"}, ())]


def test_metadata_becomes_fields(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"document_id": "d", "text": "B", "metadata": {"title": "T"}}')
    (document,) = read_documents(tmp_path / "a.jsonl")
    assert (document.id, document.fields) == ("d", {"title": "T", "body": "B"})


def test_a_line_without_subjects_in_brackets_is_named(tmp_path):
    (tmp_path / "a.tsv").write_text(f"Eins\t<{A}>\nZwei\tRoman\n")
    with pytest.raises(InputError, match="line 2"):
        list(read_documents(tmp_path / "a.tsv"))


def test_the_real_corpus_is_read_line_for_line(shared_data):
    path = shared_data / "makupalat-ykl" / "makupalat-train.tsv"
    documents = list(read_documents(path))
    assert len(documents) == 15_212
    assert sum(len(document.labels) for document in documents) == path.read_bytes().count(b"<http://urn.fi/")


@pytest.mark.parametrize("titles", ["Export\n", "Text\nStand 2024\n\n", "Export\t\n\t\n", "Teksti\tAiheet\n"])
def test_titles_above_a_corpus_are_skipped_and_named(tmp_path, caplog, titles):
    (tmp_path / "a.tsv").write_text(f"{titles}Eins\t<{A}>\nZwei\t<{B}>\n")
    assert [(d.id, d.text) for d in read_documents(tmp_path / "a.tsv")] == [("1", "Eins"), ("2", "Zwei")]
    assert f"line 1: {titles.splitlines()[0].strip()!r} is skipped as a heading" in caplog.text


@pytest.mark.parametrize(("last", "is_doubtful"), [(f"<{B}>", True), ("", False)])
def test_a_first_text_without_subjects_stays_and_is_pointed_out_if_alone(tmp_path, caplog, last, is_doubtful):
    (tmp_path / "a.tsv").write_text(f"Export\t\nEins\t<{A}>\nZwei\t{last}\n")
    assert [d.text for d in read_documents(tmp_path / "a.tsv")] == ["Export", "Eins", "Zwei"]
    assert ("line 1: this is the only line without subjects" in caplog.text) == is_doubtful


def test_a_header_above_uris_makes_a_table(tmp_path):
    (tmp_path / "a.tsv").write_text(f"title\tsubjects\nEins\t<{A}>\n")
    assert [(d.fields, d.labels) for d in read_documents(tmp_path / "a.tsv")] == [
        ({"title": "Eins"}, ((A,),))
    ]
