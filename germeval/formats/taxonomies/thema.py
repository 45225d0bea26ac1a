"""Thema, the book trade's subject scheme, as EDItEUR publishes it in JSON."""

from typing import Any

from germeval.documents import clean_text
from germeval.errors import InputError
from germeval.taxonomy import Taxonomy


def from_thema(code_list: Any) -> Taxonomy:
    try:
        # Some codes are stored as integers.
        codes = [
            (str(code["CodeValue"]), str(code.get("CodeParent") or ""), str(code["CodeDescription"] or ""))
            for code in code_list["ThemaCodes"]["Code"]
        ]
    except (KeyError, TypeError):
        raise InputError(
            "CodeList.ThemaCodes.Code must list codes, each with a CodeValue and a CodeDescription. "
            "Use the JSON file as EDItEUR publishes it."
        ) from None
    names = {code: clean_text(name) or code for code, _, name in codes}
    return Taxonomy.from_edges([(parent, code) for code, parent, _ in codes if parent], names, names)
