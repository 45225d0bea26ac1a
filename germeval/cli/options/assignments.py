"""Parsing the values of options of the form NAME=VALUE."""

from collections.abc import Iterable

from germeval.errors import InputError


def assignments(flag: str, given: Iterable[str] | None, example: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for assignment in given or ():
        key, is_assignment, value = assignment.partition("=")
        if not (is_assignment and key.strip()):
            raise InputError(f"{flag} {assignment}: give a name and a value, as in {flag} {example}.")
        if any(name.lower() == key.strip().lower() and found[name] != value.strip() for name in found):
            raise InputError(f"{flag} gives {key.strip()} two values. Leave one out.")
        found[key.strip()] = value.strip()
    return found
