import json

import pytest

from germeval.formats import ReadOptions
from germeval.service.uploads import read_upload
from tests.formats.marc.catalogue import FILES, book, lines, load, read, record, save
from tests.reviewing.editing import edit, rows_of


def catalogued(path, *, with_subjects):
    for title in map(json.loads, path.read_text("utf-8").splitlines()):
        subjects = [f"650 _7 $a{name}$0(DE-588){name.encode().hex()}$2gnd" for name in title["labels"]]
        texts = f"245 00 $a{title['title']}", f"520 __ $a{title.get('body', '')}"
        yield record(f"001 {title['id']}", *texts, *subjects * with_subjects)


def test_a_catalogue_is_trained_on_reviewed_and_trained_on_again(cli, example, tmp_path):
    catalogue = save(tmp_path, *catalogued(example.train, with_subjects=True), suffix=".xml")
    new = save(tmp_path, *catalogued(example.test, with_subjects=False))
    model, output, queue = tmp_path / "m.germeval", tmp_path / "out.mrc", tmp_path / "out-queue.xlsx"
    assert cli("train", catalogue, "--recipe", "fast", "--scheme", "gnd", "-o", model).status == 0
    review = ("review", model, new, "--precision", "0.8", "-o", output)
    summary = cli(*review, "--json").json
    queued = [row["id"] for row in rows_of(queue)]
    assert 0 < summary["accepted"] == 60 - len(queued) < 60
    assert {each["001"].data for each in load(output) if "650" not in each} == set(queued)
    assert {field["2"] for each in load(output) for field in each.get_fields("650")} == {"gnd"}

    at, row = next((at, row) for at, row in enumerate(rows_of(queue)) if row["reviewed_labels"])
    kept = row["reviewed_labels"].split(" | ")[0]
    own = "Backen" if "Backen" not in row["reviewed_labels"] else "Garten"
    edit(queue, *[{}] * at, {"reviewed_labels": f"{kept} | {own}"})
    checked = tmp_path / "checked.jsonl"
    assert cli(*review, "--corrections", queue, "--checked", checked, "--json").json["checked"] == 1
    (corrected,) = [each for each in load(output) if each["001"].data == row["id"]]
    marks = {field["8"]: field.indicator1 for field in corrected.get_fields("883")}
    kinds = {field["a"]: marks[field["8"]] for field in corrected.get_fields("650")}
    assert kinds == {kept.partition(" [")[0]: "1", own: "2"}
    assert {document.id: len(document.labels) for document in read(output) if document.labels} == {
        row["id"]: 2
    }
    again = cli("train", catalogue, checked, "--recipe", "fast", "-o", tmp_path / "next.germeval")
    assert "261 documents" in again.out, again.err


@pytest.mark.parametrize("name", FILES)
def test_predict_labels_real_files_once(cli, example_model, shared_data, tmp_path, name):
    source = shared_data / "formats/marc" / name
    once, twice = (tmp_path / f"{stem}{source.suffix}" for stem in ("once", "twice"))
    for given, written in ((source, once), (once, twice)):
        assert cli("predict", example_model, given, "--scheme", "genres", "-o", written).status == 0
    assert twice.read_bytes() == once.read_bytes()
    links = r"\p$a"
    assert [[line for line in each if links not in line] for each in lines(once)] == lines(source)
    assert name != FILES[0] or b">genres<" in once.read_bytes()


def test_marc_is_written_only_from_marc(cli, example, example_model, tmp_path):
    outcome = cli("predict", example_model, example.test, "-o", tmp_path / "out.mrc")
    assert outcome.status == 2 and "exactly one MARC file" in outcome.err
    assert "not a subject scheme" in cli("predict", example_model, example.test, "--scheme", "thmea").err


def test_an_upload_may_be_marc():
    (document,), warnings = read_upload(book().as_marc(), "export.mrc", ReadOptions())
    assert (document.text, warnings) == ("Ein Titel", [])


def test_a_subject_that_an_editor_takes_out_leaves_the_record(cli, example, example_model, tmp_path):
    source = save(tmp_path, next(catalogued(example.test, with_subjects=False)))
    labelled, sheet, output = (tmp_path / name for name in ("labelled.mrc", "sheet.csv", "out.mrc"))
    assert cli("predict", example_model, source, "--at-least-one", "-o", labelled).status == 0
    given = [field["a"] for field in load(labelled)[0].get_fields("650")]
    assert cli("review", example_model, labelled, "--at-least-one", "-o", sheet).status == 0
    edit(sheet, {"reviewed_labels": "Physik & Weltall"})
    done = cli("review", example_model, labelled, "--corrections", sheet, "-o", output)
    assert [field["a"] for field in load(output)[0].get_fields("650")] == ["Physik & Weltall"]
    assert len(load(output)[0].get_fields("883")) == 1
    assert f"removed the subject {given[0]!r} in field 650" in done.err
