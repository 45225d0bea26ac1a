import zipfile

import pytest

from germeval.documents import Document, Prediction
from germeval.errors import InputError
from germeval.formats import read_documents, write_predictions
from germeval.formats.corpora.answers import answer_lines
from germeval.formats.io.files import open_input
from germeval.formats.sources import open_source
from germeval.taxonomy import Taxonomy

TAXONOMY = Taxonomy.from_edges([("A & Ö", "B")])


def labelled(*ids):
    return [
        (Document(id, {}, place=f"line {i}"), Prediction(id, ["A & Ö", "B"], [], {}))
        for i, id in enumerate(ids, 1)
    ]


def test_a_submission_holds_both_sections_as_the_task_specifies(tmp_path):
    write_predictions(tmp_path / "a.zip", labelled("1", "2"), TAXONOMY)
    text = zipfile.ZipFile(tmp_path / "a.zip").read("answer.txt").decode()
    assert text == "subtask_a\n1\n2\nsubtask_b\n1\tA & Ö\tB\n2\tA & Ö\tB\n"


def test_sections_may_come_in_any_order_or_be_absent(tmp_path):
    (tmp_path / "a.txt").write_text("subtask_b\t\r\n1\tB\t\r\n\r\nsubtask_a\r\n1\tA\r\n2\r\n", "utf-8-sig")
    assert [document.row for document in read_documents(tmp_path / "a.txt")] == [
        {"id": "1", "labels": ["B"], "top_labels": ["A"]},
        {"id": "2", "labels": [], "top_labels": []},
    ]
    (tmp_path / "a.txt").write_text("subtask_a\n1\tA\n")
    assert next(read_documents(tmp_path / "a.txt")).labels == (("A",),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("subtask_a\n1\tA\n2\n1\tB\n", "line 4: the id 1 also appears on line 2"),
        ("1\tA\n", "line 1: .*subtask_a"),
        ("subtask_a\n9783579074030 Roman\n", "line 2: .*a tab"),
        ("", "empty"),
    ],
)
def test_a_bad_answer_is_refused_with_its_place(tmp_path, text, message):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match=message), open_input(tmp_path / "a.txt") as stream:
        list(answer_lines(stream, "a.txt"))


@pytest.mark.parametrize(
    ("ids", "message"), [(["1", "2", "1"], "line 3: the id 1 also appears at line 1"), (["a\tb"], "tab")]
)
@pytest.mark.parametrize("name", ["a.txt", "a.zip"])
def test_an_answer_that_the_scorer_would_refuse_is_not_written(tmp_path, name, ids, message):
    with pytest.raises(InputError, match=message):
        write_predictions(tmp_path / name, labelled(*ids), TAXONOMY)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "is_answer"),
    [
        ("sample_submission.zip", True),
        ("dev_gold.txt", True),
        ("blurbs_sample.txt", False),
        ("hierarchy.txt", False),
    ],
)
def test_the_organisers_files_are_told_apart_by_content(shared_data, name, is_answer):
    with open_source(shared_data / "germeval2019" / name) as source:
        assert (source.format == "answers") == is_answer
