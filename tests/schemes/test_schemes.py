import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.sparse import csr_array

from germeval import Crosswalk, Decision, Document, InputError, Prediction, read_taxonomy
from germeval.decision import Tuning, decide
from germeval.decision.specific import main_subjects
from germeval.documents import Subjects
from germeval.schemes import OWN, SCHEMES, rules_for
from germeval.taxonomy import Taxonomy
from tests.schemes.trade import THEMA_FILE, ThemaChecker

THEMA = SCHEMES["thema"]
TRICKY = (
    "NHD DCF DBS WH WZG WFB AFW GBC YXF YBCS FV F FF FFP FB FXD FYT WB VFD MJ LNM XQG "
    "JNU DSYC Y YFB YFC YFZT YPCA 1Q 1DFG 4CD 5A 5AJ 5AL 5AR 5AV 6B"
)
codes = st.lists(st.sampled_from(TRICKY.split()), unique=True, max_size=6)


@pytest.fixture(scope="module")
def checker(shared_data):
    return ThemaChecker(shared_data / THEMA_FILE)


def decided(taxonomy, scores, **decision):
    """The most specific labels, the main one first, for one document with these scores."""
    row = np.array([[scores.get(label, 0) for label in taxonomy.labels]], np.float32)
    for label in reversed(range(len(taxonomy))):
        for parent in taxonomy.parents[label]:
            row[0, parent] = max(row[0, parent], row[0, label])
    matrix, choice = csr_array(row), Decision(**decision)
    labels, top = decide(matrix, matrix[:, : taxonomy.n_top], taxonomy, Tuning(0.5, 0.5, True), choice)
    assert top.indices.tolist() == [label for label in labels.indices if label < taxonomy.n_top]
    (main,) = main_subjects(labels, matrix, taxonomy, rules_for(taxonomy, choice.scheme))
    specific = sorted(taxonomy.most_specific(labels).indices, key=lambda label: label != main)
    return [taxonomy.labels[label] for label in specific]


def nested(codes):
    return Taxonomy.from_paths([tuple(code[:n] for n in range(1, len(code) + 1)) for code in codes])


def test_the_rules_know_every_code_and_heading_of_the_published_list(checker):
    assert all(map(THEMA.is_known, checker.notes))
    refused = {code for code in checker.notes if not THEMA.is_assignable(code)}
    assert refused == checker.headings | {code for code, parent in checker.parents.items() if not parent}


@settings(max_examples=600)
@given(
    chosen=codes, doubted=codes, present=codes, has_main=st.booleans(), limit=st.sampled_from([None, 1, 2])
)
def test_a_selection_is_valid_or_says_that_it_is_not(checker, chosen, doubted, present, has_main, limit):
    present = [code for code in present[:2] if THEMA.is_assignable(code)]
    had = Subjects(tuple(present), present[0] if present and has_main else "")
    selected, breach = THEMA.select(chosen, doubted, present=had, limit=limit)
    assert set(present) <= set(selected) <= {*chosen, *doubted, *present}
    if not breach:
        # A record may have a comic's code as its main subject beside one for children.
        assert set(checker.breaches(selected, selected[0])) <= (
            {"adult main"} if had.main == "XQG" else set()
        )
        assert had.main in ("", selected[0])
        again = THEMA.select(chosen, doubted, present=Subjects(tuple(selected), selected[0]), limit=limit)
        assert not again.breach
    if selected and not THEMA.check(selected).breach:
        ordered = THEMA.check(selected).codes
        assert not checker.breaches(ordered, ordered[0])


@pytest.mark.parametrize("build", [nested, lambda codes: Taxonomy.from_edges([], codes)])
@pytest.mark.parametrize(
    ("scores", "limit", "expected"),
    [
        ({"YFB": 0.9, "5A": 0.9, "5AJ": 0.3, "5AL": 0.2}, None, "YFB 5AJ"),
        ({"YFB": 0.9, "5AJ": 0.6, "5AL": 0.7, "5AR": 0.6}, None, "YFB 5AL 5AR"),
        ({"YFB": 0.6, "YFC": 0.55, "5AJ": 0.9}, 1, "YFB 5AJ"),
        ({"FXD": 0.9, "FYT": 0.95, "FB": 0.6}, None, "FB FXD FYT"),
        ({"FYT": 0.9, "WB": 0.3, "FB": 0.2}, None, "FB FYT"),
        ({"1DFG": 0.9, "WB": 0.6}, 1, "WB"),
        ({"1DFG": 0.9, "WB": 0.2}, None, "WB 1DFG"),
        ({"1DFG": 0.9}, None, ""),
        ({"WB": 0.4}, None, ""),
        ({"FFP": 0.9, "YFB": 0.6, "5AJ": 0.6}, None, "FFP"),
        ({"FFP": 0.6, "YFB": 0.9, "5AJ": 0.1}, None, "YFB 5AJ FFP"),
        ({"MJ": 0.9, "VFD": 0.6}, None, "VFD MJ"),
        ({"YFB": 0.9, "YFC": 0.6}, None, "YFB YFC"),
        ({"NHD": 0.9, "FV": 0.6}, None, "FV NHD"),
        ({"NHD": 0.9, "FV": 0.6}, 1, "FV"),
        ({"NHD": 0.9, "FV": 0.3}, None, "NHD"),
        ({"NHD": 0.9, "FXD": 0.8, "FV": 0.3}, None, "FV NHD FXD"),
        ({"DCF": 0.9, "FXD": 0.8, "FB": 0.3}, None, "DCF FXD"),
        ({"YXF": 0.9, "YFB": 0.6, "5AJ": 0.9}, None, "YFB YXF 5AJ"),
        ({"YXF": 0.9, "YFB": 0.6, "5AJ": 0.9}, 1, "YFB 5AJ"),
        ({"YBCS": 0.6, "YFB": 0.9, "5AJ": 0.9}, None, "YBCS YFB 5AJ"),
        ({"XQG": 0.9, "FV": 0.6}, None, "XQG FV"),
        ({"WB": 0.9, "WH": 0.6}, None, "WH WB"),
        ({"WH": 0.9, "FB": 0.6}, None, "FB WH"),
        ({"WB": 0.9, "WZG": 0.6}, None, "WZG WB"),
        ({"AFW": 0.9, "WFB": 0.6}, None, "WFB AFW"),
        ({"DBS": 0.9, "DCF": 0.6}, None, "DCF DBS"),
        ({"GBC": 0.9, "WB": 0.2}, None, "GBC WB"),
    ],
)
def test_thema_in_a_decision(build, scores, limit, expected):
    found = decided(build(TRICKY.split()), scores, max_labels=limit)
    assert (found[:1], set(found)) == (expected.split()[:1], set(expected.split()))


def test_the_warengruppe_is_one_leaf_of_the_best_branch():
    taxonomy = Taxonomy.from_paths([("Romane", "1120", "1121"), ("Romane", "1120", "1122"), ("Rat", "1450")])
    assert decided(taxonomy, {"1121": 0.6, "1122": 0.7, "1450": 0.6}, scheme="wgs") == ["1122"]
    assert decided(taxonomy, {"1120": 0.9, "1121": 0.2, "1450": 0.5}, scheme="wgs") == ["1121"]
    assert decided(taxonomy, {"1450": 0.2}, scheme="wgs") == ["1450"]
    assert decided(taxonomy, {"1450": 0.2}, scheme="wgs", threshold=0.5) == []
    assert decided(taxonomy, {"1121": 0.6, "1450": 0.7}) == ["1450", "1121"]
    with pytest.raises(InputError, match=r"'Krimi' is not a code of WGS.*`crosswalk`"):
        decided(Taxonomy.from_edges([], ["Krimi", "Science Fiction"]), {}, scheme="wgs")


def test_a_bic_qualifier_is_never_the_main_subject():
    taxonomy = Taxonomy.from_edges([], ["FA", "HBJD", "1DFG"])
    assert decided(taxonomy, {"1DFG": 0.9, "HBJD": 0.2}, scheme="bic") == ["HBJD", "1DFG"]


@pytest.mark.parametrize(
    "labels",
    [
        "KRIMI FANTASY ROMAN LYRIK",
        "A C D F G J K",
        "1 2 3 4 5 6",
        "1A 1B 1C 2A 2B 3A",
        "FA FF FR WB YFB BG 1DFG",
        "KR LI FA SF RA KI",
        " ".join(f"KRI{n:02}" for n in range(40)),
        "1110 1121 1450",
    ],
)
def test_other_short_codes_are_not_taken_for_thema(labels):
    assert rules_for(Taxonomy.from_edges([], labels.split())) is OWN


@pytest.mark.parametrize("name", ["tib-bk-de/hierarchy.txt", "makupalat-ykl/ykl-skos-2021-01-21.ttl"])
def test_library_classifications_have_no_rules(shared_data, name):
    assert rules_for(read_taxonomy(shared_data / name)) is OWN


def test_thema_codes_from_a_sheet_are_recognised_despite_a_slip(checker):
    gathered = Taxonomy.from_edges([], [*list(checker.notes)[::150], "Krimi"])
    assert rules_for(gathered) is THEMA
    assert rules_for(gathered, "own") is OWN


GENRES = Taxonomy.from_paths(
    [
        ("Roman", "Krimi"),
        ("Roman", "Nordisch"),
        ("Roman", "Neu"),
        ("Kinder", "Tiere"),
        ("Kinder", "Ab 8"),
        ("Rest",),
    ]
)
TABLE = {
    "thema": {
        "Roman": ["FB"],
        "Krimi": ["FF"],
        "Nordisch": ["1DN", "FYT"],
        "Tiere": ["YFP"],
        "Ab 8": ["5AJ"],
    },
    "wgs": {"Roman": ["1110"], "Krimi": ["1121", "1120"], "Kinder": ["1250"]},
}


@pytest.mark.parametrize(
    ("scores", "thema", "wgs", "breach"),
    [
        ({"Neu": 0.9}, "FB", "1110", ""),
        ({"Nordisch": 0.9}, "FB 1DN FYT", "1110", ""),
        ({"Nordisch": 0.8, "Krimi": 0.9}, "FF 1DN FYT", "1121", ""),
        ({"Tiere": 0.9, "Ab 8": 0.1}, "YFP 5AJ", "1250", ""),
        ({"Tiere": 0.9, "Ab 8": 0.01}, "", "1250", "needs an age"),
        ({"Rest": 0.9, "Krimi": 0.2}, "", "", "no Thema code for 'Rest'"),
    ],
)
def test_a_crosswalk_gives_codes_under_the_same_rules(scores, thema, wgs, breach):
    labels = [label for label, score in scores.items() if score > 0.5]
    coded = Crosswalk(GENRES, TABLE).coded(Document("1", {}), Prediction("1", labels, [], scores))
    assert coded.codes == {"thema": thema.split(), "wgs": wgs.split()}
    assert breach in coded.breach
    assert bool(breach) == bool(coded.breach)
