"""Structure is read or refused, and never learned as a label."""

import csv
import json
import logging
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, strategies as st

from germeval import InputError, Taxonomy, TaxonomyClassifier, read_documents, read_taxonomy
from germeval.corpus import NoLabels, build_corpus
from germeval.store import load_model

CASES = Path(__file__).parent / "cases"
NAMES = ["Billing", "Delivery", "Fault"]
SETS = [["Fault"], ["Billing"], ["Delivery", "Fault"], ["Billing", "Fault"], ["Delivery"], ["Billing"]]
PATHS = [
    *(["Fiction > Crime"], ["Fiction > Romance"], ["Fiction > Fantasy"]),
    *(["Guides > Cookery"], ["Guides > Garden"], ["Guides > Travel"]),
]
PECOS = {"columns": {"labels": 1, "body": 2}}


def labels_in(path, **settings):
    return [sorted(map(" > ".join, document.labels)) for document in read_documents(path, **settings)]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("structure") / "a.csv"

    def table(cells):
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["text", "label"], *([f"Text {i}", c] for i, c in enumerate(cells))])
        return path

    return table


@pytest.mark.parametrize(
    ("file", "settings", "expected"),
    [
        ("merged-cells/down.xlsx", {}, [["Crime"]] * 3 + [["Cookery"]] * 3),
        ("merged-cells/levels.xlsx", {}, PATHS),
        ("merged-header/across.xlsx", {}, SETS),
        ("merged-header/two-rows.xlsx", {}, PATHS),
        ("merged-header/ticks.xlsx", {}, SETS),
        ("codes-as-numbers/errors.csv", {}, [["Fault"], [], ["Billing"], [], [], ["Fault"]]),
        ("parquet-classlabel/docs.parquet", {}, [["Fault"], ["Billing"], ["Delivery"], ["Billing"], [], []]),
        ("doccano-hash/docs.csv", {}, SETS),
        ("doccano-hash/brackets.csv", {}, SETS),
        ("label-studio-cells/choices.csv", {}, SETS),
        ("label-studio-cells/cats.jsonl", {}, SETS),
        ("label-studio-cells/taxonomy.csv", {}, [[f"Complaint > {name}" for name in each] for each in SETS]),
        (
            "pecos-lists/docs.txt",
            {**PECOS, "separator": ","},
            list(map(list, ["1", "26", "37", "4", "7", "89"])),
        ),
        ("pecos-lists/weights.txt", PECOS, list(map(list, ["2", "0", "12", "02", "1", "0"]))),
        ("prodigy-rejects/docs.jsonl", {}, [["Fault"], [], [], ["Billing"], [], []]),
        ("argilla-responses/docs.parquet", {"columns": {"labels": "label.responses"}}, SETS),
        ("other-workbooks/merged.xls", {}, [["Crime"], ["Crime"], ["Cookery"]]),
        ("other-workbooks/plain.ods", {}, [["Crime"], ["Crime"], ["Cookery"]]),
    ],
)
def test_the_labels_of_a_case(file, settings, expected):
    assert labels_in(CASES / file, **settings) == expected


def test_codes_that_a_spreadsheet_changed_are_pointed_out(cli):
    folder = CASES / "codes-as-numbers"
    outcome = cli("check", folder / "docs.csv", "--hierarchy", folder / "codes.csv")
    assert "line 2: the number 24.1 may be 24.1 or 24.10" in outcome.err
    for flags in ([], ["--hierarchy", folder / "codes.csv"]):
        assert "is a date. Excel turns codes" in cli("check", folder / "dates.xlsx", *flags).err


def test_a_csv_that_keeps_its_zeros_is_not_doubted_and_a_decimal_comma_is_no_list(table, caplog):
    taxonomy = Taxonomy.from_edges([], ["24", "02", "24.1", "24.10", "24.20"])
    assert labels_in(table(["24.1", "24.10", "24,2"]), taxonomy=taxonomy) == [["24.1"], ["24.10"], ["24.20"]]
    assert "may be" not in caplog.text


@pytest.mark.parametrize("file", ["bare.csv", "case.csv"])
def test_a_bare_name_or_another_case_is_the_same_label(file, caplog):
    corpus = build_corpus(read_documents(CASES / "names-among-paths" / file))
    assert sorted(corpus.taxonomy.labels) == ["Fantasy", "Kochen", "Krimi", "Ratgeber", "Roman"]
    assert corpus.label_counts[corpus.taxonomy.index["Krimi"]] == 2
    assert "is read as 'Roman > Krimi'" in caplog.text


def test_a_path_may_lack_a_space_or_its_last_step(table):
    cells = ["Roman >Krimi", "Roman> Krimi", "Roman > ", "Alter >10", "> 10 Jahre"]
    assert labels_in(table(cells)) == [["Roman > Krimi"]] * 2 + [["Roman"], ["Alter >10"], ["> 10 Jahre"]]


@pytest.mark.parametrize("day", ["99-12-31", "120512"])
def test_a_short_date_that_starts_with_its_year_is_not_guessed(jsonl, caplog, day):
    (document,) = read_documents(jsonl("a.jsonl", [{"text": "x", "date": day}]))
    assert "published" not in document.fields
    assert "some dates are ambiguous" in caplog.text


def test_short_years():
    days = [document.fields["published"] for document in read_documents(CASES / "short-years" / "docs.csv")]
    assert days == ["2012-05-12", "2019-02-19", "2012-05-13"]


SIGNS = ["#", ",", ", ", "~", "\t", "@@", "/", " + ", "::", " - ", " & ", " and ", " ", "_", "\\"]
SIGNS += [";#", "\\n", "\v", "%2C", " OR ", ". ", " -- "]
READABLE = [
    lambda names: "{" + ",".join(names) + "}",
    lambda names: "(" + ", ".join(names) + ")",
    lambda names: f"c({json.dumps(names)[1:-1]})",
    lambda names: json.dumps(names)[1:-1],
    lambda names: json.dumps(json.dumps(names)),
    lambda names: json.dumps([{"type": "choices", "value": {"choices": names}}]),
    lambda names: json.dumps({name: name in names for name in NAMES}),
    lambda names: " ".join(f"#{name}" for name in names),
    lambda names: ";#".join(f"{name};#{len(name)}" for name in names),
    lambda names: ";#".join(f"{len(name)};#{name}" for name in names),
    lambda names: f";#{';#'.join(names)};#",
    lambda names: json.dumps([{"id": 3, "result": [{"id": "x1", "value": {"choices": names}}]}]),
    lambda names: json.dumps([{"id": 100 + len(names), "label": name, "user": 1} for name in names]),
    lambda names: json.dumps([{"value": names}, {"value": NAMES, "status": "discarded"}]),
]
UNREADABLE = [
    lambda names: f"{names[0]} > #N/A",
    lambda names: json.dumps([{"name": name, "selected": name in names} for name in NAMES]),
    lambda names: json.dumps({"labels": NAMES, "scores": [0.9 if name in names else 0.1 for name in NAMES]}),
    lambda names: json.dumps([json.dumps(names)]),
    lambda names: "\n".join(f"- {name}" for name in names),
    lambda names: "|".join(f"[{name}](http://e.org/{name})" for name in names),
    lambda names: ";".join(f"{name}={name in names:d}" for name in NAMES),
    lambda names: str([name.encode() for name in names]),
    lambda names: str([f"np.str_({name!r})" for name in names]).replace('"', ""),
    lambda names: f"WrappedArray({', '.join(names)})",
    lambda names: "a:1:{" + "".join(f'i:0;s:{len(name)}:"{name}";' for name in names) + "}",
    lambda names: "".join(f"<li>{name}</li>" for name in names),
    lambda names: "".join(f"[{name}]" for name in names),
    lambda names: str(names)[:-3],
    lambda names: f"array({names}, dtype=object)",
    lambda names: str(dict.fromkeys(names, 0.9)),
    lambda names: str([(name, 0.9) for name in names]),
    lambda names: "|".join(f"{name}:0.9" for name in names),
    lambda names: json.dumps([{"label": name, "score": 0.9 if name in names else 0.1} for name in NAMES]),
    lambda names: json.dumps([[0, 5, name] for name in names]),
]


@pytest.mark.parametrize("spell", READABLE)
def test_a_list_is_read_however_a_program_printed_it(table, spell):
    assert labels_in(table(map(spell, SETS))) == SETS


@pytest.mark.parametrize("spell", UNREADABLE)
def test_other_structure_is_refused_with_its_line(table, spell):
    with pytest.raises(InputError, match=r"a\.csv, line \d"):
        labels_in(table(map(spell, SETS)))


@pytest.mark.parametrize("cell", ["1.0", "2,0", "1-Mar", "2024/01/02", "01:03:00", "=VLOOKUP(A2,B:C,2)"])
def test_what_a_spreadsheet_made_of_a_label_is_refused_unless_the_taxonomy_has_it(table, cell):
    with pytest.raises(InputError, match=r"a\.csv, line 4"):
        labels_in(path := table(["1", "2", cell]))
    assert labels_in(path, taxonomy=Taxonomy.from_edges([], ["1", "2", cell]))[2] == [cell]


@given(st.sampled_from(SIGNS), st.permutations(SETS), st.sampled_from([0, 250]))
def test_joined_labels_are_split_or_refused_with_their_sign(table, sign, sets, n_before):
    sets = [["Fault"]] * n_before + sets
    path = table(map(sign.join, sets))
    try:
        assert labels_in(path) == sets
    except InputError as error:
        assert json.loads(str(error).split("`separator=")[1].partition("`")[0]).strip() == sign.strip()
    assert labels_in(path, separator=sign) == sets


@pytest.mark.parametrize("sign", ["#", "/", " + ", ", ", " "])
def test_any_sign_separates_labels_of_the_taxonomy_and_none_of_them_is_split(table, sign):
    whole = f"Billing{sign}Delivery"
    taxonomy = Taxonomy.from_edges([], [*NAMES, whole])
    for separator in (None, sign):
        found = labels_in(table([*map(sign.join, SETS), whole]), taxonomy=taxonomy, separator=separator)
        assert found == [*SETS, [whole]]


@pytest.mark.parametrize(
    "names",
    [
        ["Kunst, Musik", "Kunst", "Kunst, Design", "Essen, Trinken"],
        ["C#", "F#", "C++", "C", "ASP.NET", "TCP/IP", "I/O"],
        ["Science Fiction", "Science", "Fiction", "Historical Fiction", "Non-Fiction"],
        ["1", "2", "1-2", "2-1", "1.2", "2.1", "Mai"],
        ["1", "1.0", "1.1", "2"],
        ["1. Mai", "St. Gallen", "Gallen", "E=mc2", "Liste (A)", "-1"],
        ["Mai 68", "None", "(ohne)", "Fiction/Crime", "Fiction/Romance", "Fiction"],
    ],
)
def test_real_names_stay_whole(table, caplog, names):
    assert labels_in(table(names)) == [[name] for name in names]
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_the_names_of_a_real_vocabulary_stay_whole(table, shared_data):
    names = read_taxonomy(shared_data / "germeval2019" / "hierarchy.txt").names
    assert labels_in(table(names)) == [[name] for name in names]


def test_a_name_of_two_labels_is_pointed_out_among_other_such_names(table, caplog):
    names = ["Kunst, Musik", "Kunst", "Musik", "Essen, Trinken", "Haus, Garten"]
    assert labels_in(table(names)) == [[name] for name in names]
    assert "'Kunst, Musik' may be several labels" in caplog.text


def test_a_separator_takes_the_place_of_the_usual_ones(table):
    assert labels_in(table(["Mord; Totschlag | Liebe"]), separator="|") == [["Liebe", "Mord; Totschlag"]]


def test_a_model_remembers_its_separator(table, cli, tmp_path):
    path, model = table(["a/b", "c/d", "e"] * 4), tmp_path / "a.germeval"
    assert cli("train", path, "--separator", "/", "--recipe", "fast", "--jobs", 1, "-o", model).status == 0
    assert "--separator /" in cli("info", model).out
    (document,) = read_documents(table(["a/new"]), load_model(model).read_options)
    assert document.labels == (("a",), ("new",))
    fitted = TaxonomyClassifier(recipe="fast", separator="/", n_jobs=1).fit(
        ["x y", "z w"] * 3, ["a/b", "c"] * 3
    )
    assert fitted.taxonomy_.labels == ("a", "b", "c")


def test_an_object_of_zeros_is_a_negative_example(jsonl):
    (document,) = read_documents(jsonl("a.jsonl", [{"text": "x", "labels": {"a": 0, "b": 0.0}}]))
    assert type(document.labels) is NoLabels


CLASSES = {"feature": {"names": NAMES, "_type": "ClassLabel"}, "_type": "Sequence"}


@pytest.mark.parametrize(
    ("feature", "cell", "expected"),
    [
        (CLASSES, [1, 0], ["Billing", "Delivery"]),
        ([CLASSES["feature"]], [0, -1], ["Billing"]),
        ({"feature": CLASSES, "_type": "List"}, [[0, 2]], ["Billing > Fault"]),
        ({"labels": CLASSES}, {"labels": [2]}, ["Fault"]),
    ],
)
def test_hugging_face_classes_get_their_names_at_any_depth(tmp_path, feature, cell, expected):
    metadata = {"huggingface": json.dumps({"info": {"features": {"labels": feature}}})}
    pq.write_table(pa.table({"text": ["x", "y"], "labels": [cell] * 2}, metadata=metadata), tmp_path / "a")
    assert labels_in(tmp_path / "a") == [expected] * 2
