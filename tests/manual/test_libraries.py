import json
import re
import shutil
from pathlib import Path

import pymarc

from tests.manual.files import rows, subtask_b_f1
from tests.reviewing.editing import edit


def save_marc(name, texts):
    with Path(name).open("wb") as file:
        for number, text in enumerate(texts):
            record = pymarc.Record(leader="00000nam a2200000   4500")
            record.add_field(pymarc.Field("001", data=f"record-{number}"))
            record.add_field(pymarc.Field("520", subfields=[pymarc.Subfield("a", text)]))
            file.write(record.as_marc())


def test_a_library_gets_from_annifs_files_to_scores_records_and_suggestions(follow, shared_data):
    source = shared_data / "makupalat-ykl"
    shutil.copy(source / "ykl-skos-2021-01-21.ttl", "vocabulary.ttl")
    for name, step in (("train", 15), ("test", 5)):
        lines = (source / f"makupalat-{name}.tsv").read_bytes().splitlines(keepends=True)
        Path(f"{name}.tsv").write_bytes(b"".join(lines[::step]))
    save_marc("new.mrc", [line.decode().split("\t")[0] for line in lines[1:21]])

    def correct_the_queue():
        edit(Path("labelled-queue.xlsx"), {"reviewed_labels": "http://urn.fi/URN:NBN:fi:au:ykl:59"})

    printed = follow("docs/libraries.md", {"--corrections": correct_the_queue})
    assert printed["check"].endswith("Nothing here stops training.\n")
    assert subtask_b_f1(printed["evaluate"]) > 0.25
    assert "As catalogued" in printed["evaluate"]
    assert float(re.search(r"Suggestions \(10.0 per document\).* ([\d.]+)\n", printed["evaluate"])[1]) > 0.15

    assert len(rows("labels.xlsx")) == 20
    records = {record["001"].data: record for record in pymarc.MARCReader(Path("labelled.mrc").read_bytes())}
    assert len(records) == 20
    assert "ykl:59" in str(records[rows("labelled-queue.xlsx")[0]["id"]])

    suggestions = json.loads(printed["curl"])["results"]
    assert len(suggestions) == 3
    assert suggestions[0]["uri"].startswith("http://urn.fi/URN:NBN:fi:au:ykl:59")  # Medicine
