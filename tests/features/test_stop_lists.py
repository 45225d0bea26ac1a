from germeval import TaxonomyClassifier

TEXTS = ["the computer is on", "the research is on"] * 10


def test_a_model_keeps_its_stop_list_and_english_keeps_its_subjects(tmp_path, monkeypatch):
    fitted = TaxonomyClassifier(recipe="fast", language="en", settings={"views.words.stop_words": True})
    fitted.fit(TEXTS, [["a"], ["b"]] * 10).save(tmp_path / "model")
    assert fitted.predict(["computer", "research", "the"]) == [["a"], ["b"], []]
    expected = fitted.predict_proba(TEXTS)
    monkeypatch.setattr("germeval.features.tfidf.stop_list", lambda _: frozenset({"computer"}))
    assert (TaxonomyClassifier.load(tmp_path / "model").predict_proba(TEXTS) == expected).all()
