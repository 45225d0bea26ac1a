"""The library's messages name parameters as Python spells them. The command shows its own flags instead.

A message puts a parameter in backticks: `hierarchy`, `recipe="fast"`, `skip_unknown_labels=True` or
`columns={"body": NAME}`. These become --hierarchy, --recipe fast, --skip-unknown-labels and
--column body=NAME.
"""

import csv
import io
import json
import re
import shlex
from contextlib import suppress

FLAG_OF_PARAMETER = {
    "columns": "column",
    "hierarchy_columns": "hierarchy-column",
    "n_jobs": "jobs",
    "random_state": "seed",
    "rule": "decision",
    "settings": "set",
    "skip_unknown": "skip-unknown-labels",
}
"""Where the flag is not the parameter with dashes."""

_PARAMETER = re.compile(r"`([a-z_]+)(?:=([^`]*))?`")


def with_flags(message: str) -> str:
    return _PARAMETER.sub(_as_flag, message)


def _parts(value: dict[str, object] | list[str] | str) -> list[str]:
    """A mapping repeats its flag, and a list is separated by commas, as in a CSV."""
    if isinstance(value, str):
        return [value]
    if isinstance(value, list):
        csv.writer(line := io.StringIO()).writerow(value)
        return [line.getvalue().removesuffix("\r\n")]
    return [
        f"{key}={item}"
        for key, items in value.items()
        for item in (items if isinstance(items, list) else [items])
    ]


def _as_flag(match: re.Match[str]) -> str:
    name, value = match.groups("True")
    flag = FLAG_OF_PARAMETER.get(name, name.replace("_", "-"))
    if value in ("True", "False"):
        return f"--{flag}" if value == "True" else f"--no-{flag}"
    with suppress(ValueError):
        if name in ("columns", "hierarchy_columns", "levels", "separator"):  # Their values may hold any sign.
            return " ".join(f"--{flag} {shlex.quote(part)}" for part in _parts(json.loads(value)))
    value = re.sub(r'[\[\]{}"]', "", value.replace(": ", "=").replace(", ", ","))
    return f'--{flag} "{value}"' if " " in value else f"--{flag} {value}"
