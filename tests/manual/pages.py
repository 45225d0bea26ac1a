"""The pages of the manual, and the code blocks in them."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    language: str
    code: str
    introduction: str
    """The prose between the previous block and this one."""


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def blocks(page):
    parts = FENCED.split(text_of(page))
    return [Block(*block) for block in zip(parts[1::3], parts[2::3], parts[:-1:3], strict=True)]


def lines_run_by_ci():
    """The README's commands that install packages, which `.ci/run` finds with grep."""
    patterns = re.findall(r"grep -m1 '(.+?)' README\.md", text_of(".ci/run"))
    return [re.search(rf"^.*{pattern}.*$", text_of("README.md"), re.MULTILINE)[0] for pattern in patterns]
