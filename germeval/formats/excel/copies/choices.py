"""The drop-down list of labels in a review sheet. It allows any other entry, such as several labels."""

import logging
from collections.abc import Mapping, Sequence

from lxml import etree
from openpyxl.utils import get_column_letter

from germeval.formats.excel.copies.cells import ROW, add_cell
from germeval.formats.excel.copies.package import MAIN, Element, Package, child
from germeval.formats.excel.copies.surroundings import bounds
from germeval.formats.excel.reading import CHOICES_SHEET
from germeval.formats.tables.added_columns import MAX_CHOICES, AddedColumns
from germeval.formats.tables.headings import MAIN_SUBJECT, REVIEWED_LABELS

log = logging.getLogger(__name__)

PICKED_COLUMNS = (REVIEWED_LABELS, MAIN_SUBJECT)

_BEFORE_VALIDATIONS = (
    *(
        "sheetData",
        "sheetCalcPr",
        "sheetProtection",
        "protectedRanges",
        "scenarios",
        "autoFilter",
        "sortState",
    ),
    *("dataConsolidate", "customSheetViews", "mergeCells", "phoneticPr", "conditionalFormatting"),
)


def choices_for(added: AddedColumns | None) -> list[str]:
    if not (added and added.is_review):
        return []
    if not (choices := added.choices()):
        log.info("The sheet has no list to pick from, as there are more than %s labels.", f"{MAX_CHOICES:,}")
    return choices


def choices_range(choices: Sequence[str]) -> str:
    """It gets the name of its sheet, by which a later run knows the lists that are ours."""
    return f"{CHOICES_SHEET}!$A$1:$A${len(choices)}"


def store_choices(package: Package, choices: Sequence[str]) -> None:
    """In a hidden sheet, which takes the place of an earlier run's."""
    sheet = etree.Element(f"{MAIN}worksheet", nsmap={None: MAIN.strip("{}")})
    data = etree.SubElement(sheet, f"{MAIN}sheetData")
    for number, choice in enumerate(choices, 1):
        add_cell(etree.SubElement(data, ROW, r=str(number)), f"A{number}", choice)
    parts = {name.casefold(): part for name, part in package.sheets().items()}
    package.replace(parts.get(CHOICES_SHEET) or package.add_hidden_sheet(CHOICES_SHEET), sheet)
    names = child(
        package.edit(package.book), "definedNames", ("sheets", "functionGroups", "externalReferences")
    )
    names[:] = [each for each in names if each.get("name") != CHOICES_SHEET]
    etree.SubElement(names, f"{MAIN}definedName", name=CHOICES_SHEET).text = choices_range(choices)


def offer_choices(frame: Element, columns: Mapping[str, int], rows: range) -> None:
    """A column for which the user has a rule of her own keeps that, as a cell can have only one."""
    rules = child(frame, "dataValidations", _BEFORE_VALIDATIONS)
    rules[:] = [rule for rule in rules if rule.findtext(f"{MAIN}formula1") != CHOICES_SHEET]
    ruled = [bounds(area) for rule in rules for area in rule.get("sqref", "").split()]
    for at in map(columns.__getitem__, PICKED_COLUMNS):
        if not any(left <= at <= right for left, _, right, _ in ruled):
            area = "{0}{1}:{0}{2}".format(get_column_letter(at), rows[0], rows[-1])
            rule = etree.SubElement(rules, f"{MAIN}dataValidation", type="list", allowBlank="1", sqref=area)
            etree.SubElement(rule, f"{MAIN}formula1").text = CHOICES_SHEET
    rules.set("count", str(len(rules)))
