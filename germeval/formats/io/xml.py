"""The limit on XML's depth, and the parser's errors in words for the user."""

import re

from lxml import etree

from germeval.documents import too_long
from germeval.errors import InputError

MAX_DEPTH = 200

# A path costs time for each of its steps, so a short one goes first.
_is_deep = etree.XPath(f"boolean({'/*' * 16})")
_is_too_deep = etree.XPath(f"boolean({'/*' * (MAX_DEPTH + 1)})")


def check_depth(element: etree._Element, place: str) -> None:
    """Checks the element's whole document, as far as it is in memory."""
    if _is_deep(element) and _is_too_deep(element):
        raise too_deep(place)


def malformed(name: str, error: etree.XMLSyntaxError, record: int = 0) -> InputError:
    place = f"{name}, line {max(error.lineno, 1)}" + (f", record {record}" if record else "")
    if "Excessive depth" in error.msg:
        return too_deep(place)
    if "XML_PARSE_HUGE" in error.msg:
        return too_long(place)
    problem = re.sub(r",? line \d+(, column \d+)?$", "", error.msg).strip()
    if "encoding" in problem.lower():
        remedy = "Save it in the encoding that its first line declares, or else as UTF-8."
    else:
        remedy = "Correct it there, or get a complete copy if it was cut short."
    return InputError(f"{place}: this is not well-formed XML ({problem}). {remedy}")


def too_deep(place: str) -> InputError:
    return InputError(f"{place}: the XML exceeds the limit of {MAX_DEPTH} nested elements. Flatten it.")
