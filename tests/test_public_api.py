import inspect
import re

import pytest

import germeval
from germeval.cli.flags import with_flags


@pytest.mark.parametrize("name", sorted(set(germeval.__all__) - {"InputError"}))
def test_each_public_name_documents_its_parameters(name):
    public = getattr(germeval, name)
    entries = re.findall(r"^(\w[\w, ]*?)(?: : .*)?$", inspect.getdoc(public), re.MULTILINE)
    documented = {parameter for entry in entries for parameter in entry.split(", ")}
    assert set(inspect.signature(public).parameters) <= documented


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Pass `hierarchy`.", "Pass --hierarchy."),
        ('Use `recipe="fast"`', "Use --recipe fast"),
        ("`skip_unknown_labels=True` or `shuffle=False`", "--skip-unknown-labels or --no-shuffle"),
        ('`columns={"body": NAME}`', "--column body=NAME"),
        ("run `dask worker tcp://a`", "run `dask worker tcp://a`"),
    ],
)
def test_the_command_shows_parameters_as_flags(message, shown):
    assert with_flags(message) == shown
