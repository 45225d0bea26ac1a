import csv
import json

import openpyxl
import pytest

from germeval import Document, InputError, Prediction, TaxonomyClassifier, read_crosswalk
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
        ("label,wgs\nRoman,Science Fiction\n", "line 2: 'Science' is not a code of WGS"),
        ("label,wgs\nRoman,112\n", "line 2: '112' is not a code of WGS"),
        ("label,thema\nKinder,YFB;5A\n", "line 2: 5A is only a heading"),
        ("label,thema\n,FB\n", "line 2: the row has codes and no label"),
        ("label,code\nRoman,FB\n", "needs a column named label"),
        ("name,thema\nRoman,FB\n", "needs a column named label"),
        ("label,thema\nRoman,\n", "no label has a code"),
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
    assert "not codes of Thema" in cli(*command[:3], example.hierarchy, "-o", tmp_path / "new.csv").err


def drafted(cli, folder, model, codes, *files):
    """The rows of a draft by their label."""
    (listed := folder / "codes.tsv").write_text(f"code\tname\n{codes}", "utf-8")
    (draft := folder / "draft.tsv").unlink(missing_ok=True)
    result = cli("crosswalk", model, *files, "--to", listed, "-o", draft)
    assert result.status == 0, result.err
    rows = csv.DictReader(draft.read_text("utf-8-sig").splitlines(), delimiter="\t")
    return {row["label"]: row for row in rows}


def shelves_model(folder, topics, recipe="fast"):
    texts = [f"Band {i} {topic}" for i in range(12) for topic in topics.values()]
    TaxonomyClassifier(recipe=recipe, n_jobs=1).fit(texts, [*topics] * 12).save(folder / "model")
    return folder / "model"


@pytest.mark.parametrize("recipe", ["fast", "twistbytes"])
@pytest.mark.parametrize(
    ("scheme", "codes"),
    [
        ("wgs", ["1420", "1450", "1360"]),
        ("bisac", ["GAR000000", "CKB000000", "TRV000000"]),
        ("bic", ["WMD", "WBA", "WTH"]),
    ],
)
def test_labels_whose_names_say_nothing_get_their_codes_from_their_texts(
    cli, tmp_path, recipe, scheme, codes
):
    topics = {"Regal A": "Garten und Blumen", "Regal B": "Kochen und Backen", "Regal C": "Reisen und Urlaub"}
    listed = "".join(map("{}\t{}\n".format, codes, topics.values()))
    rows = drafted(cli, tmp_path, shelves_model(tmp_path, topics, recipe), listed)
    assert [rows[label][scheme].split(";")[0] for label in topics] == codes


def test_the_titles_of_a_file_decide_between_codes_that_the_model_cannot_tell_apart(cli, tmp_path):
    topics = {"Regal A": "Garten Blumen Kochen Backen", "Regal B": "Reisen Urlaub"}
    model, codes = shelves_model(tmp_path, topics), "1420\tGarten\n1450\tKochen\n1360\tReisen\n"
    for topic, code in [("Garten", "1420"), ("Kochen", "1450")]:
        (titles := tmp_path / "titles.csv").write_text(
            f"text,label\n{topic},Regal A\nReisen,Regal B\n", "utf-8"
        )
        assert drafted(cli, tmp_path, model, codes, titles)["Regal A"]["wgs"].startswith(code)

    titles.write_text("text,label\nGarten,Hobby\n", "utf-8")
    refused = cli("crosswalk", model, titles, "--to", tmp_path / "codes.tsv", "-o", tmp_path / "new.csv")
    assert refused.status == 2 and "No document has one of the model's labels" in refused.err


def test_a_draft_of_thema_obeys_its_rules_and_finds_the_age_in_a_name(cli, tmp_path):
    topics = {"Kinder": "Tiere", "Tiere ab 12": "Tiere Jugend", "Liebe": "Liebe Romane"}
    codes = {
        "F": "Romane",
        "FR": "Romane der Gefühle",
        "FXD": "Liebe",
        "Y": "Kinder",
        "YFP": "Kinder: Tiere",
        "5AB": "Für Kinder von 0 bis 12 Monate",
        "5ABH": "Ab 12 Monaten",
        "5AJ": "Ab 8 Jahren",
        "5AN": "Empfohlen ab 12 Jahren",
    }
    listed = "".join(map("{}\t{}\n".format, codes, codes.values()))
    rows = drafted(cli, tmp_path, shelves_model(tmp_path, topics), listed)
    found = [(rows[label]["thema"].split("; ")[0], rows[label]["thema qualifiers"]) for label in topics]
    assert found == [("YFP", "5AJ"), ("YFP", "5AN"), ("FR", "")]
    assert {code for row in rows.values() for code in row["thema"].split("; ")} == {"FR", "FXD", "YFP"}
