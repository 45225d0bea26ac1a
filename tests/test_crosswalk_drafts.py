import numpy as np
import pytest
from scipy.sparse import csr_array

from germeval.crosswalk_drafts.drafting import _Drafter, _subjects
from germeval.crosswalk_drafts.ranking import Ranker
from germeval.crosswalk_drafts.terms import Terms
from germeval.formats import CodeList
from germeval.schemes import SCHEMES
from germeval.taxonomy import Taxonomy

NAMES = {
    "F": "Belletristik",
    "FB": "Allgemein",
    "FF": "Kriminalromane",
    "FFH": "Historische Kriminalromane",
    "FG": "Sportromane",
    "S": "Sport",
    "SC": "Sport allgemein",
    "Y": "Kinder",
    "YF": "Kinder: Romane",
    "YFC": "Kinder: Kriminalromane",
    "YFZ": "Kinder: Besonderheiten",
    "5AJ": "Ab 8 Jahren",
}
CODES = CodeList(
    SCHEMES["thema"],
    Taxonomy.from_edges([(code[:-1], code) for code in NAMES if code[:-1] in NAMES], NAMES, names=NAMES),
)
SUBJECTS = _subjects(CODES)


@pytest.mark.parametrize(
    ("language", "known", "first", "second"),
    [
        ("de", "", "Krimis", "Kriminalromane"),
        ("de", "Sport, Romane, Geschichten", "Romane", "Sportromane"),
        ("de", "Familie, Saga", "Saga", "Familiensaga"),
        ("en", "", "Gardening", "Gardens"),
        ("nl", "kook, boeken", "Boeken", "Kookboeken"),
        ("no such language", "", "Kriminál", "Kriminální"),
        ("zh", "", "历史小说", "科幻小说"),
    ],
)
def test_words_share_a_term_however_they_are_inflected_or_compounded(language, known, first, second):
    vectors = Terms([known, first, second, "Wasser"], language).transform([first, second, "Wasser"])
    assert (vectors @ vectors.T).toarray()[0].astype(bool).tolist() == [True, True, False]


def best_codes(paths, filed_codes=()):
    labels = Taxonomy.from_paths(paths)
    members = csr_array((len(labels), 0))
    filed = csr_array(np.tile(np.isin(SUBJECTS.notations, filed_codes), (len(labels), 1)), dtype=float)
    fits = Ranker(labels, SUBJECTS, CODES.rules.general, "de").fits([], members, filed)
    drafter = _Drafter(SUBJECTS, CODES)
    return {
        path: next(iter(drafter.suggest(fit, ()).codes))
        for path, fit in zip(labels.path_names, fits, strict=True)
    }


def test_the_same_name_gets_the_code_that_suits_its_parent():
    best = best_codes([("Belletristik", "Krimis"), ("Kinder", "Krimis")])
    assert (best["Belletristik, Krimis"], best["Kinder, Krimis"]) == ("FF", "YFC")


def test_a_name_that_matches_nothing_stays_in_its_parents_branch():
    best = best_codes([("Sport", "Neuheiten"), ("Belletristik", "Neuheiten"), ("?",)])
    assert (best["Sport, Neuheiten"][0], best["Belletristik, Neuheiten"][0]) == ("S", "F")


def test_a_label_that_spans_the_genres_of_fiction_gets_the_general_code():
    assert best_codes([("Regal",)], ["FF", "FG"]) == {"Regal": "FB"}
    assert best_codes([("Regal",)], ["FG"]) == {"Regal": "FG"}


@pytest.mark.parametrize(
    ("logits", "expected"),
    [
        ({"FF": 9, "FFH": 8.5, "FG": 5, "FB": 4}, ["FFH", "FF", "FG"]),
        ({"FF": 9, "FFH": 6, "FG": 5, "FB": 4}, ["FF", "FG", "FB"]),
        ({"YF": 9, "YFZ": 8.5, "FG": 5, "FB": 4}, ["YF", "FG", "FB"]),
    ],
)
def test_a_narrower_code_is_offered_only_if_it_is_close_and_may_lead(logits, expected):
    fit = np.array([logits.get(code, 0) for code in SUBJECTS.notations])
    assert list(_Drafter(SUBJECTS, CODES).suggest(fit, ()).codes) == expected
