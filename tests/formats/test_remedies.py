"""Each remedy that a message offers is taken from the message and tried, in Python and in the command."""

import ast
import json
import logging
import re
import shlex
from dataclasses import fields
from pathlib import Path

import pytest

import germeval
from germeval import InputError, ReadOptions, read_documents
from germeval.cli.flags import with_flags

BLURB = "Ein langer Text über vieles. " * 5
FILES = {
    "no body": f"title,\"In`halt, 'lang'\"\nA,{BLURB}\n",
    "no text": "id,#\n1,kurz\n",
    "no header": "Ein Text,A\nNoch einer,B\n",
    "garbled": "title\nKÃ¤se\nMÃ¶rder\n",
    "gap in levels": "text,Level 1,Level 2\nx,,Krimi\n",
    "lists or levels": 'text,"Thema, 1","Thema, 2"\n' + "x,A,a\ny,A,b\nz,B,c\n" * 10,
    "unread labels": "text,Thema,Thema weitere\nx,FF,FH\n",
    "unnamed labels": "text,Genre,Mehr\nx,Krimi,Liebe\ny,Liebe,\n",
    "unread marks": "text,C,C++\nx,1,0\ny,0,1\n",
    "unread date": "text,label,ET\nx,A,03/2024\n",
    "unread verdict": "text,label,decision\nx,A,accept\ny,B,reject\n",
    "slashes": "text,label\nv,A/B\nw,B/C\nx,A\ny,B\nz,C\n",
    "backslashes": "text,label\nv,A\\B\nw,B\\C\nx,A\ny,B;C\nz,C\n",
    "dashes": "text,label\nv,A-B\nw,B-C\nx,A\ny,B\nz,C\n",
    "spaces": "text,label\nv,A B\nw,B C\nx,A\ny,B\nz,C\n",
    "numbers": 'text,label\nx,"2,6"\ny,1\n',
    "brackets": 'text,label\nx,"[A, B]"\ny,A\n',
    "late sign": "text,label\n" + "x,A\ny,B\n" * 101 + "z,A#B\n",
    "late lists": "\n".join(
        json.dumps({"text": "x", "labels": [each]})
        for each in [*[["C"]] * 200, ["A", "C"], ["B", "C"], ["A"], ["B"]]
    ),
}


def complaints(path, caplog, **settings):
    caplog.clear()
    try:
        list(read_documents(path, **settings))
    except InputError as error:
        return [str(error)]
    return [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]


@pytest.mark.parametrize("case", FILES)
def test_each_remedy_settles_its_message(case, tmp_path, caplog, cli):
    (path := tmp_path / "a").write_text(FILES[case], "utf-8")
    (message,) = complaints(path, caplog)
    remedies = [remedy for remedy in re.findall(r"`(\w+=[^`]*)`", message) if "NAME" not in remedy]
    assert remedies
    printed = cli("check", path).err
    for remedy in remedies:
        name, _, value = remedy.partition("=")
        assert complaints(path, caplog, **{name: ast.literal_eval(value)}) == []
        flags = with_flags(f"`{remedy}`")
        assert flags in printed
        outcome = cli("check", path, *shlex.split(flags), "--json")
        assert outcome.status == 0 and flags not in outcome.err


def test_a_hierarchy_makes_a_label_of_what_looks_like_structure(tmp_path, caplog, cli):
    (path := tmp_path / "a.csv").write_text("text,label\nx,2024-11-01\ny,<b>A</b>\n")
    (tree := tmp_path / "tree.csv").write_text("parent,child\nAll,2024-11-01\nAll,<b>A</b>\n")
    assert "`hierarchy`" in complaints(path, caplog)[0]
    assert complaints(path, caplog, hierarchy=tree) == []
    assert cli("check", path, "--hierarchy", tree, "--json").json["blockers"] == []


def messages(folder):
    """The texts in the calls that raise or log."""
    for path in sorted(folder.glob("*.py")):
        for call in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(call, ast.Call) and re.fullmatch(
                r"InputError|log\.\w+|parameter", ast.unparse(call.func)
            ):
                texts = [
                    n.value for n in ast.walk(call) if isinstance(n, ast.Constant) and type(n.value) is str
                ]
                yield f"`{texts[0]}`" if ast.unparse(call.func) == "parameter" else " ".join(texts)


@pytest.mark.parametrize("folder", ["tables", "excel"])
def test_every_parameter_in_a_message_exists_in_python_and_in_the_command(folder, cli):
    found = messages(Path(germeval.__file__).parent / "formats" / folder)
    names = {name for text in found for name in re.findall(r"`([a-z_]+)[=`]", text)}
    assert names and names <= {"hierarchy", *(field.name for field in fields(ReadOptions))}
    usage = cli("check", "--help").out
    assert all(with_flags(f"`{name}`") in usage for name in names)
