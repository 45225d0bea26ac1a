import pytest

from germeval.errors import InputError
from germeval.formats.exclusions import read_label_list
from tests.formats.marc.catalogue import GND


def read(tmp_path, *lines):
    (path := tmp_path / "exclude.txt").write_text("\n".join(lines), "utf-8")
    return read_label_list(path, GND)


@pytest.mark.parametrize(
    "line", ["gnd:2-2", "(DE-588)2-2", "https://d-nb.info/gnd/2-2", "<http://d-nb.info/gnd/2-2>\tBrücke"]
)
def test_an_id_may_have_any_of_its_spellings(tmp_path, line):
    assert read(tmp_path, line) == ("gnd:2-2",)


def test_every_line_that_names_no_label_is_reported_at_once(tmp_path):
    with pytest.raises(InputError, match=r"line 2: .*'Brüke'.* 2 more lines need correcting: 4, 5\.$"):
        read(tmp_path, "Bauwerk", "Brüke", "", "(DE-588)9-9", "(DE-101)2-2")
