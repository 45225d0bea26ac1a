import random

import pytest

from germeval.errors import InputError
from tests.formats.onix.feeds import FILES, GENRES, label, read, save


@pytest.mark.parametrize("name", FILES[:3])
def test_a_damaged_feed_is_labelled_or_refused_but_never_crashes(shared_data, tmp_path, name):
    whole, chance, labelled = (shared_data / "formats/onix" / name).read_bytes(), random.Random(0), 0
    lines = whole.splitlines(keepends=True)
    if len(lines) > 1000:
        lines = [*lines[: lines.index(next(x for x in lines if b"</Product>" in x)) + 1], b"</ONIXMessage>"]
    for _ in range(100):
        damaged = list(lines)
        for _ in range(chance.randint(1, 2)):
            at = chance.randrange(2, len(lines))
            damaged[at] = chance.choice([b"", chance.choice(lines), lines[at] * 2, lines[at][:-5]])
        source = save(tmp_path, b"".join(damaged))
        try:
            written = label(source, tmp_path / "out.xml", GENRES, ["Roman"])
        except InputError as error:
            assert "feed.xml" in str(error) or "needs exactly one ONIX file" in str(error)
            continue
        labelled += 1
        assert [book.labels for book in read(written, scheme="own")] == [(("Roman",),)]
    assert 0 < labelled < 100
