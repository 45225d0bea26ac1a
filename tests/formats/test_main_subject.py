import pytest

from germeval.formats import ReadOptions, read_documents


def read(tmp_path, name, text, **options):
    (tmp_path / name).write_text(text, "utf-8")
    documents = read_documents(tmp_path / name, ReadOptions(**options))
    return [(d.main and "/".join(d.main), ["/".join(path) for path in d.labels]) for d in documents]


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("Thema,Thema Haupt", "1DFG,FF", ("FF", ["1DFG", "FF"])),
        ("labels,main_subject", "A > B | A > C,C", ("A/C", ["A/B", "A/C"])),
        ("labels,Hauptgenre", "Krimi | Liebe,Liebe", ("Liebe", ["Krimi", "Liebe"])),
        ("Hauptwarengruppe", "1121", ("1121", ["1121"])),
        ("Genre,Hauptgenre", "Krimi,", (None, ["Krimi"])),
        ("Thema,Hauptwarengruppe", "FF,1121", (None, ["FF"])),
        ("Hauptgenre,Untergenre", "Roman,Krimi", (None, ["Roman/Krimi"])),
        ("Thema,main", "FF,x", (None, ["FF"])),
        ("labels,predicted_labels,main_subject", "Krimi,Liebe,Liebe", (None, ["Krimi"])),
    ],
)
def test_a_main_column_is_read_if_it_is_of_the_labels_scheme(tmp_path, header, row, expected):
    assert read(tmp_path, "a.csv", f"title,{header}\nEin Buch,{row}\n") == [expected]


def test_a_named_main_column_is_relabelled(tmp_path):
    text = "title,Genre,Regal\nEins,Liebe,Krimi\nZwei,Liebe,Rest\n"
    found = read(tmp_path, "a.csv", text, columns={"main": "Regal"}, relabel={"Krimi": "Mord", "Rest": ""})
    assert found == [("Mord", ["Liebe", "Mord"]), (None, ["Liebe"])]


def test_the_predicted_main_subject_is_read_as_its_id(tmp_path):
    text = "title,labels,predicted_labels,predicted_ids,main_subject\nEins,FR,Liebe | Krimi,FR | FF,Krimi\n"
    assert read(tmp_path, "a.csv", text, predictions=True) == [("FF", ["FR", "FF"])]


def test_json_lines_have_a_main_key(tmp_path):
    text = '{"title": "Eins", "labels": ["86.10"], "main": 86.20}\n{"title": "Zwei", "labels": ["86.10"]}\n'
    assert read(tmp_path, "a.jsonl", text) == [("86.20", ["86.10", "86.20"]), (None, ["86.10"])]


def test_onix_gives_the_main_subject_of_the_scheme_that_is_read(tmp_path):
    subjects = "".join(
        f"<Subject>{'<MainSubject/>' * is_main}<SubjectSchemeIdentifier>{scheme}</SubjectSchemeIdentifier>"
        f"<SubjectCode>{code}</SubjectCode></Subject>"
        for scheme, code, is_main in [(26, "1121", 1), (94, "1DFG", 1), (93, "FR", 0), (93, "FF", 1)]
    )
    product = f"<RecordReference>1</RecordReference><DescriptiveDetail>{subjects}</DescriptiveDetail>"
    feed = f"<ONIXMessage><Product>{product}</Product></ONIXMessage>"
    assert read(tmp_path, "a.xml", feed, scheme="thema") == [("FF", ["1DFG", "FR", "FF"])]
