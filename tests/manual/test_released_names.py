"""Programs that follow the documentation of 0.1.0 still find the names and parameters that it showed."""

import inspect
from pkgutil import resolve_name

import pytest

# Each name, with the keywords that the documentation passed to it.
SHOWN = {
    "germeval:Crosswalk.apply": "",
    "germeval:Decision": "rule threshold max_labels at_least_one allow_empty beta exclude scheme",
    "germeval:Document": "",
    "germeval:InputError": "",
    "germeval:Model.label": "top",
    "germeval:Model.predict": "top",
    "germeval:Model.read_options": "",
    "germeval:Model.taxonomy_in": "",
    "germeval:Prediction": "labels top_labels scores main status codes breach",
    "germeval:ReadOptions": "",
    "germeval:Runner": "",
    "germeval:Taxonomy": "labels",
    "germeval:TaxonomyClassifier": (
        "hierarchy recipe settings language random_state skip_unknown_labels decision threshold max_labels "
        "at_least_one allow_empty beta exclude columns scheme n_jobs scheduler"
    ),
    "germeval:TaxonomyClassifier.cross_validate": "folds",
    "germeval:TaxonomyClassifier.evaluate": "",
    "germeval:TaxonomyClassifier.fit": "sample_weight",
    "germeval:TaxonomyClassifier.label": "top",
    "germeval:TaxonomyClassifier.load": "",
    "germeval:TaxonomyClassifier.predict": "",
    "germeval:TaxonomyClassifier.predict_file": "",
    "germeval:TaxonomyClassifier.predict_proba": "",
    "germeval:TaxonomyClassifier.save": "",
    "germeval:TaxonomyClassifier.score": "sample_weight",
    "germeval:TaxonomyClassifier.sweep": "",
    "germeval:ThresholdedClassifier": "",
    "germeval:evaluate": "hierarchy against",
    "germeval:explain": "",
    "germeval:explain_all": "",
    "germeval:load_model": "",
    "germeval:plot_sweep": "",
    "germeval:read_crosswalk": "",
    "germeval:read_documents": "",
    "germeval:read_taxonomy": "names language sheet encoding",
    "germeval:review": "",
    "germeval:write_predictions": "sources",
    "germeval.decision.probabilistic:probabilistic_threshold": "",
    "germeval.encoding:load_encoder": "max_tokens layers device",
    "germeval.estimators.thresholding:ThresholdedClassifier": "",
    "germeval.formats.taxonomies:as_taxonomy": "",
    "germeval.formats.taxonomies:read_taxonomy": "",
}


@pytest.mark.parametrize("name", SHOWN)
def test_a_released_name_still_takes_its_keywords(name):
    found = resolve_name(name)
    if keywords := SHOWN[name].split():
        assert set(keywords) <= set(inspect.signature(found).parameters)
