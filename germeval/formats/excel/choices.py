"""The drop-down list of labels in a review sheet. It allows any other entry, such as several labels."""

import logging
from collections.abc import Mapping, Sequence

from lxml import etree

from germeval.formats.excel.package import MAIN, NAMESPACE, Element, Package, child
from germeval.formats.excel.sheet_xml import bounds, cell_xml, letters, sheet_chunks
from germeval.formats.tables.added_columns import MAX_CHOICES, AddedColumns
from germeval.formats.tables.looks import Look, look_of

log = logging.getLogger(__name__)

CHOICES_SHEET = "germeval_choices"
"""Also the name of its range, by which a later run knows the lists that are ours."""

_BEFORE_VALIDATIONS = (
    "sheetData sheetCalcPr sheetProtection protectedRanges scenarios autoFilter sortState dataConsolidate "
    "customSheetViews mergeCells phoneticPr conditionalFormatting"
)


def looks_and_choices(added: AddedColumns) -> tuple[dict[str, Look], list[str]]:
    looks = {name: look_of(name, added.is_review, added.language) for name in added.names}
    choices = added.choices()
    if added.is_review and not choices:
        log.info("The sheet has no drop-down list, as there are more than %s labels.", f"{MAX_CHOICES:,}")
        looks = {name: look._replace(has_choices=False) for name, look in looks.items()}
    return looks, choices


def store_choices(package: Package, choices: Sequence[str]) -> None:
    """In a hidden sheet, which takes the place of an earlier run's."""
    if choices:
        parts = {name.casefold(): part for name, part in package.sheets().items()}
        frame = package.parsed(f'<worksheet xmlns="{NAMESPACE}"><sheetData/></worksheet>'.encode())
        rows = ((number, b"", [cell_xml(f"A{number}", choice)]) for number, choice in enumerate(choices, 1))
        part = parts.get(CHOICES_SHEET) or package.add_sheet(CHOICES_SHEET, "hidden")
        package.replace(part, sheet_chunks(frame, rows))
        package.define(CHOICES_SHEET, CHOICES_SHEET, f"A1:A{len(choices)}")


def offer_choices(frame: Element, looks: Mapping[int, Look], top: int, bottom: int) -> None:
    """A column for which the user has a rule of her own keeps that, as a cell can have only one."""
    if not (columns := [at for at, look in looks.items() if look.has_choices]):
        return
    rules = child(frame, "dataValidations", tuple(_BEFORE_VALIDATIONS.split()))
    rules[:] = [rule for rule in rules if rule.findtext(f"{MAIN}formula1") != CHOICES_SHEET]
    ruled = [bounds(area) for rule in rules for area in rule.get("sqref", "").split()]
    for at in columns:
        if not any(left <= at <= right for left, _, right, _ in ruled):
            area = f"{letters(at)}{top}:{letters(at)}{bottom}"
            rule = etree.SubElement(rules, f"{MAIN}dataValidation", type="list", allowBlank="1", sqref=area)
            etree.SubElement(rule, f"{MAIN}formula1").text = CHOICES_SHEET
    rules.set("count", str(len(rules)))
