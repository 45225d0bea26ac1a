from itertools import pairwise

from tests.formats.books import save_workbook
from tests.manual.files import rows, with_genre_paths, with_thema, without_labels
from tests.manual.pages import blocks, lines_run_by_ci


def test_the_commands_label_a_workbook(follow, example):
    new = list(with_thema(example.test, 1000))
    save_workbook("backlist.xlsx", with_genre_paths(with_thema(example.train, 0), example), "Genres")
    save_workbook("new.xlsx", without_labels(new), "Genres")
    follow("README.md")
    assert sum(bool(row["predicted_labels"]) for row in rows("labelled.xlsx")) > 0.8 * len(new)


def test_powershell_gets_the_commands_that_ci_runs_one_on_each_line():
    """Windows PowerShell 5.1 has no &&."""
    pairs = [pair for pair in pairwise(blocks("README.md")) if pair[1].language == "powershell"]
    assert [shell.code.strip() for shell, _ in pairs] == lines_run_by_ci()
    for shell, powershell in pairs:
        translated = shell.code.replace("python3", "py").replace(".venv/bin/", ".\\.venv\\Scripts\\")
        assert powershell.code == translated.replace(" && ", "\n")
