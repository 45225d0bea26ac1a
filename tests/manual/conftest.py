import re
import shlex
import shutil
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from tests.manual.pages import ROOT, blocks, lines_run_by_ci

FILE_SUFFIXES = {"csv": "csv", "text": "txt"}


@pytest.fixture
def follow(cli, monkeypatch, tmp_path):
    """Does what a page says, block by block, in a folder that has the example data.

    Commands and programs are run, and a listed file is saved under the name that the prose gave it.
    `by_hand` maps part of a command to what the reader does before the first command that contains it.
    The result has the output of the last command of each kind, and the programs' variables under "python".
    """
    monkeypatch.chdir(tmp_path)
    for folder in ("data", "hierarchy"):
        shutil.copytree(ROOT / folder, folder)
    apps = []
    monkeypatch.setattr("germeval.service.server.run", lambda app, listener: apps.append(app))

    def run(program, *words):
        if program == "curl":
            with TestClient(apps[-1]) as client:  # It calls the app directly, and opens no connection.
                assert set(words[1::2]) == {"-d"}
                return client.post(words[0], data=dict(pair.split("=") for pair in words[2::2])).text
        assert program == "germeval", f"No test runs {program}"
        outcome = cli(*words, *(["--port", 0] if words[0] == "serve" else []))
        assert outcome.status == 0, (words, outcome.err)
        return outcome.out

    def follow(page, by_hand=()):
        results, pending = {"python": {}}, dict(by_hand)
        for language, code, introduction in blocks(page):
            if language == "python":
                exec(code, results["python"])
            elif language in FILE_SUFFIXES:
                name = re.findall(rf"`(\w+\.{FILE_SUFFIXES[language]})`", introduction)[-1]
                Path(name).write_text(code, "utf-8")
            elif language == "sh":
                for line in code.splitlines():
                    if line in lines_run_by_ci():
                        continue
                    for part in [part for part in pending if part in line]:
                        pending.pop(part)()
                    program, *words = shlex.split(line, comments=True)
                    results[words[0] if program == "germeval" else program] = run(program, *words)
            else:  # test_readme.py compares each PowerShell block with the command that it translates.
                assert (page, language) == ("README.md", "powershell"), f"No test runs this block:\n{code}"
        assert not pending, "The page no longer has these commands"
        return results

    return follow
