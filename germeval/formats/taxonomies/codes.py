"""The hierarchy that codes spell out: 01.1 under 01, 0101 under 01, 512 under 510, A01 under A00-A09."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

_SEPARATED = re.compile(r"(.*\w)([.,:/-])(\w+)")
_RANGE = re.compile(r"([A-Z]?\d\w+)[-–]([A-Z]?\d\w+)")
_FILLER = re.compile(r"(?<=^\d{8})-\d$|(?<=\w)(x+|-?XX+)$|\.0(\.0)+$|(?<=\.\d)\.0$|[-.*†!]+$")
"""The end of a code that is not a level: CPV's check digit, or the ends of 51x, 01.0.0 and A00.-"""
_WITHOUT_SIGNS = str.maketrans("", "", "-. ")
_NESTED_SHARE = 0.75
"""Codes count as nested if this share of the longer ones have a parent in the list."""
_SERIAL_DENSITY = 0.75
"""Numbers that fill this share of their range are taken to be row numbers."""


def code_parents(codes: Sequence[str], *, is_certain: bool = False) -> dict[str, str]:
    """Each code's parent. Unless `is_certain`, codes that may be serial numbers get none."""
    given = _with_lost_zeros(list(dict.fromkeys(filter(None, codes))))
    known = {code if (stem := _FILLER.sub("", code)) in given else stem: cell for code, cell in given.items()}
    sections, ranges = _sections(list(known)), _ranges(known)
    plain = dict.fromkeys(code for code in known if code not in ranges and not (sections and code.isalpha()))
    parents, in_ranges = _by_separator(plain), _by_range(plain, ranges)
    heads = [code for code in plain if not (parents and _SEPARATED.fullmatch(code))]
    # Where a separator starts a level, a further digit does not: IAB10 follows IAB9.
    inner = set(parents.values())
    if not any(code[-2:].isdecimal() and code[:-1] in inner for code in heads):
        parents |= _by_prefix(heads, in_ranges, is_certain) or _by_padding(heads, is_certain)
    return {known[code]: known[parent] for code, parent in (sections | in_ranges | parents).items()}


def _with_lost_zeros(cells: list[str]) -> dict[str, str]:
    """Each cell by its code. A spreadsheet saves 0101 as 101, but leaves it in its place before 02."""
    if all(cell.isdecimal() and (cell == "0" or cell[0] != "0") for cell in cells) and cells != sorted(cells):
        is_dewey = cells[0] == "0" and "100" in cells and max(map(len, cells)) == 3
        codes = [cell.zfill(3 if is_dewey else len(cell) + len(cell) % 2) for cell in cells]
        if codes == sorted(codes) and (is_dewey or len(set(map(len, codes))) > 1):
            return dict(zip(codes, cells, strict=True))
    return {cell: cell for cell in cells}


def _sections(codes: list[str]) -> dict[str, str]:
    """A letter or Roman numeral heads the numbers that follow it, as in NACE and ICD."""
    is_section = len(codes) > 2 and codes[0].isalpha() and codes[0].isupper()
    if not is_section or codes[-1].isalpha() or codes[1].startswith(codes[0]):
        return {}
    parents, section = {}, codes[0]
    for above, code in pairwise(codes):
        if not code.isalpha():
            parents[code] = section
        elif above.isalpha():
            return {}
        else:
            section = code
    return parents


def _ranges(codes: Collection[str]) -> dict[str, tuple[str, str]]:
    found = {code: (ends[1], ends[2]) for code in codes if (ends := _RANGE.fullmatch(code))}
    # Between plain numbers, the dash may as well start a level, as in 01-02.
    are_rare = 2 * len(found) < len(codes)
    return {
        code: (low, high)
        for code, (low, high) in found.items()
        if len(low) == len(high) and low <= high and (low[0].isalpha() or (are_rare and low not in codes))
    }


def _by_range(codes: Collection[str], ranges: dict[str, tuple[str, str]]) -> dict[str, str]:
    """The narrowest range around each code and each range."""
    widest_first = sorted(ranges, key=lambda code: ranges[code][1], reverse=True)
    spans = {code: ranges.get(code, (code, code)) for code in (*widest_first, *codes)} if ranges else {}
    parents: dict[str, str] = {}
    around: list[str] = []
    for code in sorted(spans, key=lambda code: spans[code][0]):
        while around and spans[code][1] > spans[around[-1]][1] + "~":
            around.pop()
        if around:
            parents[code] = around[-1]
        if code in ranges:
            around.append(code)
    return parents


def _by_separator(codes: Collection[str]) -> dict[str, str]:
    parted = [found.groups() for code in codes if (found := _SEPARATED.fullmatch(code))]
    # 1.11 follows 1.10 in an outline, but stands below 1.1 where each digit is a level.
    shorter = (
        (stem + sign, last[: -2 if last[:1] == "0" and last[3:] else -1]) for stem, sign, last in parted
    )
    stems = {stem for stem, start in shorter if start and stem + start in codes}
    by_digit = 2 * sum(f"{stem}9" in codes and f"{stem}10" in codes for stem in stems) < len(stems)
    parents = {}
    for stem, sign, last in parted:
        above = [stem + sign + last[:end] for end in range(len(last) - 1, 0, -1) if by_digit]
        above += [stem, f"{stem}{sign}0"] if last != "0" else [stem]
        above.append(stem.rpartition(sign)[0])  # Thema has 1DDF and 1DDF-FR-A, but no 1DDF-FR.
        above.append(f"{stem[:2]}{sign}{stem[2:]}")  # The Harmonized System has 0101.21 below 01.01.
        if parent := next((code for code in above if code in codes), None):
            parents[stem + sign + last] = parent
    return parents if 2 * len(parents) > sum(last != "0" for *_, last in parted) else {}


def _by_prefix(codes: list[str], placed: Collection[str], is_certain: bool) -> dict[str, str]:
    stems = {code: code for code in codes}
    # 9 and 10 are neighbours where numbers count, unless the list puts 10 straight after 1.
    nines = ((code.rstrip("9"), code) for code in codes if code.endswith("9"))
    carries = (f"{stem}1".ljust(len(code) + 1, "0") for stem, code in nines if not stem[-1:].isdecimal())
    if any(code in stems for code in carries) and codes != sorted(codes) and not is_certain:
        return {}
    return _by_stem(stems, sorted(set(map(len, codes))), "", placed, is_certain)


def _by_padding(codes: list[str], is_certain: bool) -> dict[str, str]:
    """Codes of one width, in which zeros fill the unused levels, as in Dewey, CPV, UNSPSC and SOC."""
    digits = {code.translate(_WITHOUT_SIGNS): code for code in codes}
    width = len(codes and min(digits))
    if not 3 <= width <= 32 or not all(len(each) == width and each.isdecimal() for each in digits):
        return {}
    is_dense = len(digits) > _SERIAL_DENSITY * (int(max(digits)) - int(min(digits)) + 1)
    is_all_of_dewey = min(digits) == "000" and max(digits) >= "990" and len(digits) < 1000
    are_years = width == 4 and min(digits) >= "1800" and max(digits) < "2100"
    if (is_dense or are_years) and not (is_all_of_dewey or is_certain):
        return {}
    # Long codes start with two digits. Where codes with a fifth digit are rare, all levels take two.
    fifths = {each[:5].ljust(width, "0") for each in digits if each[4:5].strip("0") and each[5:].strip("0")}
    step = 2 if width % 2 == 0 and 2 * len(fifths & digits.keys()) < len(fifths) else 1
    lengths = list(range(1 if max(map(len, codes)) < 5 else 2, width + 1, step))
    stems = {
        each[: next(n for n in lengths if n >= len(each.rstrip("0")))]: code for each, code in digits.items()
    }
    return _by_stem(stems, lengths, "0", (), is_certain)


def _by_stem(
    stems: dict[str, str], lengths: list[int], padding: str, placed: Collection[str], is_certain: bool
) -> dict[str, str]:
    """The parent has the longest stem with which a code's own starts. One that skips a level counts half."""
    shorter = {length: lengths[:i][::-1] for i, length in enumerate(lengths)}
    top = min(map(len, stems), default=0)
    parents, n_found, n_sought = {}, 0.0, 0
    for stem, code in stems.items():
        above = [stem[:length] for length in shorter[len(stem)]]
        if parent := next((start for start in above if start in stems), None):
            parents[code] = stems[parent]
            n_found += 0.5 if stem.isdecimal() and above[0][len(parent) :].strip(padding) else 1
        n_sought += bool(parent) or (len(stem) > top and code not in placed)
    is_nested = len(parents) + len(placed) > 1 and n_found >= _NESTED_SHARE * n_sought
    return parents if is_nested or is_certain else {}
