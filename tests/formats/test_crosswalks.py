import csv
import json

import openpyxl
import pytest

from germeval import Document, InputError, Prediction, read_crosswalk
from germeval.formats.crosswalks import Draft, Suggestion, write_crosswalk
from germeval.taxonomy import Taxonomy

GENRES = Taxonomy.from_paths([("Roman", "Krimi; Thriller"), ("=1+1", "01.10"), ("Kinder", "Gefühle")])


def codes_of(path, label):
    return read_crosswalk(path, GENRES).coded(Document("1", {}), Prediction("1", [label], [], {})).codes


@pytest.mark.parametrize(
    "text",
    [
        "label,thema,wgs\nGefühle,YFM; 5AJ,1250\n",
        'Genre;Notiz;Thema;Warengruppe\nKinder > Gefühle;neu;"yfm;5aj";1250\n',
        "label\tThema 1\tThema 2\tWGS\tbic\nKinder\tYFB\t5AJ\t1250\t\nGefühle\tYFM\t\t\t\n",
        "label,thema,wgs\nGefühle,YFM,1250.0\nGefühle,5AJ,\nAbgeschafft,,\n",
    ],
)
def test_a_table_is_read_however_it_is_laid_out(tmp_path, text):
    (path := tmp_path / "table.csv").write_text(text, "utf-8")
    assert codes_of(path, "Gefühle") == {"thema": ["YFM", "5AJ"], "wgs": ["1250"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label,thema\nRoman,FB\nGefühl,YFM\n", "line 3: the label 'Gefühl'.*nearest is 'Gefühle'"),
        ("label,wgs\nRoman,Science Fiction\n", "line 2: 'Science' is no code of WGS"),
        ("label,wgs\nRoman,112\n", "line 2: '112' is no code of WGS"),
        ("label,thema\nKinder,YFB;5A\n", "line 2: 5A is only a heading"),
        ("label,thema\n,FB\n", "line 2: the row has codes and no label"),
        ("label,code\nRoman,FB\n", "Head one column label"),
        ("name,thema\nRoman,FB\n", "Head one column label"),
        ("label,thema\nRoman,\n", "gives no label a code"),
    ],
)
def test_a_faulty_table_is_refused_with_its_place(tmp_path, text, message):
    (path := tmp_path / "table.csv").write_text(text, "utf-8")
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        read_crosswalk(path, GENRES)


@pytest.mark.parametrize("suffix", [".xlsx", ".csv", ".tsv"])
def test_a_draft_reads_back_and_holds_no_formula(tmp_path, suffix):
    path, codes = tmp_path / f"draft{suffix}", [str(1110 + label) for label in range(len(GENRES))]
    write_crosswalk(path, GENRES, [Draft("wgs", [Suggestion({code: "=Name"}, {}) for code in codes])])
    assert [codes_of(path, label)["wgs"][0] for label in GENRES.labels] == codes
    if suffix == ".xlsx":
        assert {cell.data_type for row in openpyxl.load_workbook(path).active for cell in row} == {"s"}
    else:
        rows = csv.reader(path.read_text("utf-8").splitlines(), delimiter=";" if suffix == ".csv" else "\t")
        assert not any(cell.startswith("=") for row in rows for cell in row)


def test_a_draft_follows_the_names_of_any_code_list_and_replaces_nothing(
    cli, example, example_model, tmp_path
):
    names = {"1121": "Krimis und Thriller", "1132": "Fantasy", "1211": "Bilderbücher", "1421": "Garten"}
    (listed := tmp_path / "wgs.csv").write_text(
        "code,name\n" + "".join(f"{code},{name}\n" for code, name in names.items()), "utf-8"
    )
    command = "crosswalk", example_model, "--to", listed, "-o", (draft := tmp_path / "draft.tsv")
    assert cli(*command).status == 0
    rows = {
        row["label"]: row["wgs"] for row in csv.DictReader(draft.open(encoding="utf-8-sig"), delimiter="\t")
    }
    assert [rows[genre][:4] for genre in ("Psychothriller", "Fantasy", "Bilderbuch", "Garten")] == list(names)
    assert {len(cell.split(";")) for cell in rows.values()} == {3}

    lines = cli("predict", example_model, example.test, "--crosswalk", draft).out.splitlines()
    assert all(len(r["codes"]["wgs"]) == bool(r["labels"]) for r in map(json.loads, lines))

    draft.write_text("corrected")
    refused = cli(*command)
    assert (refused.status, draft.read_text()) == (2, "corrected")
    assert "no codes of Thema" in cli(*command[:3], example.hierarchy, "-o", tmp_path / "new.csv").err
