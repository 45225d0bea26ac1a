"""What must hold for the text of the pages."""

import re
import tomllib
from pathlib import Path

import pytest

from tests.manual.pages import FENCED, ROOT, blocks, text_of

PAGES = ["README.md", "CHANGELOG.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
GUIDES = re.findall(r"^\| \[[^]]+\]\((docs/\w+\.md)\) \|", text_of("README.md"), re.MULTILINE)
FOLLOWED = ["README.md", *GUIDES, "docs/commands.md", "docs/python.md"]


def prose(page):
    return FENCED.sub("", text_of(page))


def test_the_readme_lists_the_guides():
    assert len(GUIDES) >= 4


@pytest.mark.parametrize("page", FOLLOWED)
def test_no_example_escapes_the_tests(page):
    """`follow` runs every fenced block of a page, or fails."""
    tests = "".join(path.read_text("utf-8") for path in Path(__file__).parent.glob("test_*.py"))
    assert re.search(rf'follow\(\s*"{page}"', tests)
    assert not re.findall(r"^(?: {4}|\t).*|.*(?:```|~~~).*", prose(page), re.MULTILINE)


@pytest.mark.parametrize("page", FOLLOWED[1:])
def test_the_commands_can_be_pasted_into_powershell(page):
    commands = "".join(block.code for block in blocks(page) if block.language == "sh")
    assert not re.findall(r".*[\\&|<>$'*].*", commands)


def test_the_flags_and_extras_in_the_prose_exist(cli):
    commands = re.findall(r"^\| \[`(\w+)`\]", text_of("docs/commands.md"), re.MULTILINE)
    assert set(commands) == set(re.findall(r"^  ([a-z]+)  ", cli("--help").out, re.MULTILINE))
    helps = "".join(cli(*command, "--help").out for command in [[], *([name] for name in commands)])
    text, flag = "".join(map(prose, [*FOLLOWED, "CHANGELOG.md"])), r"(?<![\w-])--[a-z][a-z-]*"
    assert set(re.findall(flag, text)) <= set(re.findall(flag, helps))
    extras = tomllib.loads(text_of("pyproject.toml"))["project"]["optional-dependencies"]
    assert set(re.findall(r'"\.\[(\w+)\]"', text)) <= extras.keys()


@pytest.mark.parametrize("page", PAGES)
def test_each_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}, path


def test_the_changelog_begins_with_this_release():
    version = tomllib.loads(text_of("pyproject.toml"))["project"]["version"]
    assert re.search(r"^## (.*)", text_of("CHANGELOG.md"), re.MULTILINE)[1] == version
