"""One spelling for ISBNs and dates, however they were typed or stored."""

import logging
import re
import unicodedata
from datetime import date, timedelta
from functools import lru_cache

from germeval.documents import is_isbn13
from germeval.errors import InputError
from germeval.places import file_of

log = logging.getLogger(__name__)

_ISBN = re.compile(r"""(?i)(?:ISBN(?:-1[03])?:?\s*|="|')?(\d[\d\s‐‑–.,'-]*?X?)(?:[.,]0{1,2})?"?""")
_EXPONENT = re.compile(r"(\d)[.,](\d+)[Ee]\+(0?9|1[0-4])")
MONTH = "(j[aä]n)|(feb)|(m[aä]r|mrz)|(apr)|(ma[iy])|(jun)|(jul)|(aug)|(sep)|(o[ck]t)|(nov)|(de[cz])"
"""How an English or German name starts. The number of its group is that of the month."""
_EXCEL_EPOCH = date(1899, 12, 30)


def bare_isbn(text: str, place: str) -> str:
    """The digits of an ISBN, without hyphens. Text that is no ISBN stays as it is."""
    text = unicodedata.normalize("NFKC", text)
    is_rounded = len(text) == 13 and text.endswith("0000000") and text.startswith("97")
    if text.isdigit() and not is_rounded:
        return text
    if (mangled := _EXPONENT.fullmatch(text)) or is_rounded:
        if mangled and len(mangled[2]) == int(mangled[3]):
            return mangled[1] + mangled[2]
        raise InputError(
            f"{place}: a spreadsheet has shortened the number {text}, and its digits are lost. "
            "Format the column as text in the original file, and save it again."
        )
    digits = re.sub(r"[^0-9X]", "", match[1].upper()) if (match := _ISBN.fullmatch(text)) else ""
    return digits if len(digits) in (10, 13) else text


def isbn13(isbn: str) -> str:
    """The long form of a valid ISBN-10, even one that lost its first zero. Anything else stays."""
    if len(isbn) not in (9, 10) or not re.fullmatch(r"[0-9]+X?", isbn):
        return isbn
    digits = [10 if digit == "X" else int(digit) for digit in isbn.zfill(10)]
    if sum(weight * digit for weight, digit in enumerate(digits, 1)) % 11:
        return isbn
    return next(filter(is_isbn13, (f"978{isbn.zfill(10)[:9]}{check}" for check in range(10))))


def read_id(text: str, place: str) -> str:
    """An id as it stands, unless it is an ISBN-13. Ten digits may as well be a library's number."""
    if text.isdigit() or not (text.startswith(("9", "ISBN", '="', "'9")) or "E+" in text):
        return text
    bare = bare_isbn(text, place)
    return bare if is_isbn13(bare) else text


@lru_cache(maxsize=1 << 15)
def iso_date(text: str) -> str:
    """A date as YYYY-MM-DD, or as much of that as is certain: 01/02/2019 gives only its year."""
    text = unicodedata.normalize("NFKC", text).strip()[:60].lower()
    if re.fullmatch(r"[0-9]{5}([.,][0-9]+)?", text):
        return (_EXCEL_EPOCH + timedelta(int(text[:5]))).isoformat()
    text = re.sub(r"[t ]\s*\d\d?:\d\d.*|(?<=\d{8})t.*|(?<=^\d{4})[.,]0+$", "", text)
    if compact := re.fullmatch(r"((?:1[4-9]|20)\d\d)(\d\d)(\d\d)?", text):
        text = "-".join(filter(None, compact.groups()))
    numbers = re.findall(r"[0-9]+", text)
    month = named.lastindex if (named := re.search(f"(?<![a-zä])(?:{MONTH})", text)) else None
    years = [number for number in numbers if len(number) == 4 and number[0] in "12"]
    if not years and len(numbers) + bool(month) == 3 and len(numbers[-1]) == 2 and int(numbers[0]) <= 31:
        years = [numbers[-1]]
    if not years:
        return ""
    year_first = numbers[0] == years[0] and len(years[0]) == 4
    numbers.pop(numbers.index(years[0]) if len(years[0]) == 4 else -1)
    year = int(years[0]) + (0 if len(years[0]) == 4 else 2000 if years[0] < "50" else 1900)
    rest = [int(number) for number in numbers]
    if month:
        rest = [month, *rest]
    elif len(rest) == 2 and not year_first:
        if "." in text or rest[0] > 12:
            rest.reverse()
        elif rest[1] <= 12 and rest[0] != rest[1]:
            return str(year)
    if not 1 <= len(rest) <= 2 or not 1 <= rest[0] <= 12 or not re.search(r"\d[-./ ]|[a-z]\W*\d", text):
        return str(year)
    return "-".join([str(year), *(f"{part:02}" for part in rest if 1 <= part <= 31)])


def identify(id: str, fields: dict[str, str], place: str) -> str:
    """Give the `isbn` and `published` fields their one spelling, and return the id, or else the ISBN."""
    if id and not id.isdigit():
        id = read_id(id, place)
    isbn = fields.get("isbn", "")
    if len(isbn) == 13 and isbn.isdigit() and isbn.isascii() and not isbn.endswith("0000000"):
        id = id or isbn  # By far the commonest.
    elif isbn:
        isbn = bare_isbn(fields.pop("isbn").strip(), place)
        # A stand-in such as "n/a" or "0" would give many documents the same id.
        if re.search("[1-9]", isbn):
            id, fields["isbn"] = id or isbn, isbn13(isbn)
    if not fields.get("isbn") and is_isbn13(id):
        fields["isbn"] = id
    if published := fields.get("published"):
        if day := iso_date(published):
            fields["published"] = day
        else:
            del fields["published"]
        is_cut = day != published and len(day) <= 4
        if is_cut and sum(map(str.isdigit, published.removesuffix(".0"))) > len(day):
            _warn_of_dates(file_of(place))
    return id


@lru_cache(maxsize=1)
def _warn_of_dates(name: str) -> None:
    log.warning(
        "%s: some dates are ambiguous, like 01/02/2019, so at most their year is used. Write them as "
        "2019-02-01 or 01.02.2019.",
        name,
    )
