"""Cells as people and spreadsheets write them: text, numbers, lists, and formulas made safe."""

import ast
import json
import math
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any, TypeVar

from claims.errors import InputError
from claims.formats.problems import quoted

Read = TypeVar("Read")

PLACEHOLDERS = {"", "-", "--", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none", "\\n"}
PLACEHOLDERS |= {"<na>", "nat"}
# What programs write for "no value". Case counts, since Nan and Na are names.
NULLS = {"NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N"}
NULLS |= {"#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#ERROR!"}
WHOLE_FLOAT = re.compile(r"-?\d+\.0|\d(?:\.\d{1,4})?e\+(?:0[5-9]|1[0-4])")
MULTIPLES = {"k": 10**3, "m": 10**6, "b": 10**9, "千": 10**3, "w": 10**4, "万": 10**4, "萬": 10**4}
MULTIPLES |= {"亿": 10**8, "億": 10**8}
NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,3})?")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,. '’])(?:\d{2,3}\1)*\d{3}(?:(?!\1)[.,]\d+)?")
LARGEST_COUNT = 2**53
ONE_TEXT = re.compile(r"""\['[^'\\]*'\]|\["[^"\\]*"\]""")  # a list, as a cell of CSV holds it


def is_missing(value: Any) -> bool:
    """Whether a cell is empty, or holds a word for "no value" such as N/A."""
    if isinstance(value, str):
        return value.strip().lower() in PLACEHOLDERS
    return value is None or value != value  # only NaN differs from itself


def only_item(value: Any) -> Any:
    """Unwrap a list of one value, and turn an empty list into None."""
    while isinstance(value, list) and len(value) < 2:
        value = value[0] if value else None
    if isinstance(value, str) and value.startswith(("['", '["')) and ONE_TEXT.fullmatch(value):
        return value[2:-2]
    return value


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def lenient(*readers: Callable[[Any], Read]) -> Callable[[Any], Read | None]:
    """Make a reader that tries each of these in turn, and gives None if all refuse the cell."""

    def read(value: Any) -> Read | None:
        for reader in readers:
            with suppress(InputError):
                return reader(value)
        return None

    return read


def read_text(value: Any) -> str:
    """Read a cell as trimmed text. The 7 of JSON, the 7.0 of a workbook and "7" are all "7"."""
    if isinstance(value := only_item(value), str):
        return value.strip()
    if isinstance(value, list | dict):
        raise InputError(
            f"expected text, not a JSON {'array' if isinstance(value, list) else 'object'}"
        )
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if is_missing(value) else str(value)


def read_filled(value: Any) -> str:
    """As `read_text`, but empty where R, pandas or a spreadsheet has written NA or the like."""
    text = read_text(value)
    return "" if text in NULLS else text


def scalar_text(value: Any) -> str:
    """As `read_id`, but empty for a cell that holds several values."""
    return "" if isinstance(only_item(value), list | dict) else read_id(value)


def read_required(value: Any) -> str:
    text = read_text(value)
    if not text or text in NULLS:
        raise InputError(f"is {quoted(text)}, which marks a missing value" if text else "is empty")
    return text


def read_id(value: Any) -> str:
    """Read an id, undoing pandas' 7.0 for 7 and R's 1e+05 for 100000."""
    text = read_filled(value)
    return f"{Decimal(text):f}".removesuffix(".0") if WHOLE_FLOAT.fullmatch(text) else text


def read_prose(value: Any) -> str:
    """Read text and keep its outer spaces, which count in TrendFact's BLEU."""
    text = read_filled(value)
    return value if isinstance(value, str) and text == value.strip() else text


def read_number(value: Any, *, decimal_comma: bool | None = None) -> float:
    """Read a finite number, such as 0.5, "0,5", "50%", "1 234,5" or "5E-01".

    "1,234" could be either of two numbers, so it is refused unless `decimal_comma` says which.
    """
    text = _tidy(value)
    digits = _with_decimal_point(text.removesuffix("%").strip(), decimal_comma)
    if not NUMBER.fullmatch(digits) or not math.isfinite(float(digits)):
        raise InputError(f"{quoted(value)} is not a number")
    return float(Decimal(digits) / 100 if text.endswith("%") else digits)


def read_amount(value: Any) -> float | None:
    if is_missing(value):
        return None
    if (amount := read_number(value)) < 0:
        raise InputError(f"{amount:g} is below zero")
    return amount


def read_cost(value: Any) -> float | None:
    return read_amount(value.strip(" $€£\xa0") if isinstance(value, str) else value)


def read_tokens(value: Any) -> float | None:
    """Read a count of tokens. It is whole, so "1.200" and "1,200" are the same."""
    if isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", value.strip()):
        return read_count(value)
    return read_amount(value)


def read_fraction(value: Any) -> float | None:
    if is_missing(value):
        return None
    if not 0 <= (number := read_number(value, decimal_comma=True)) <= 1:
        raise InputError(f"{quoted(value)} is outside 0 to 1")
    return number


def read_count(value: Any) -> int:
    """Read a whole number of things, such as 7275, "7,275", "7.275", "12k", "1.9万" or "10万+"."""
    if isinstance(value, str) and value.isdecimal() and len(value) < 16:
        return int(value)
    text = _tidy(value).removesuffix("+")
    multiple = MULTIPLES.get(text[-1:], 1)
    if multiple > 1:
        text = text[:-1]
    elif isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        text = text[:-4] + text[-3:]  # a count has no decimals
    try:
        count = read_number(text) * multiple
    except InputError:
        count = -1
    if not 0 <= count <= LARGEST_COUNT or (multiple == 1 and count % 1):
        raise InputError(f"{quoted(value)} is not a count such as 7275, 12k or 1.9万")
    return round(count)


def _tidy(value: Any) -> str:
    text = unicodedata.normalize("NFKC", str(value)).strip().lower()
    return text.removeprefix("'").replace("−", "-").replace("٫", ".")


def _with_decimal_point(text: str, decimal_comma: bool | None) -> str:
    grouped = GROUPED.fullmatch(text)
    if grouped and len(re.findall(r"[,. '’]", text)) == 1 and grouped[1] in ".,":
        if grouped[1] == "," and decimal_comma is None:
            raise InputError(
                f"{quoted(text)} could be {text.replace(',', '')} or {text.replace(',', '.')}; "
                "write it as one of those"
            )
        if grouped[1] == "." or decimal_comma:
            grouped = None
    return (text.replace(grouped[1], "") if grouped else text).replace(",", ".")


ITEM = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+(?:\.\d*)?)"""
NUMPY_LIST = re.compile(rf"\[\s*{ITEM}(?:\s+{ITEM})+\s*\]")
R_LIST = re.compile(rf"(?:c|list)\({ITEM}(?:,\s*{ITEM})*\)")
R_EMPTY = ("character(0)", "integer(0)", "numeric(0)", "list()")
LONGEST_LIST = 2**20  # characters


def printed_list(cell: str) -> list[str] | None:
    """Read the items of `['a' 'b']`, `[1 2]` or `c("a", "b")`. Return None for other text."""
    text = cell.strip()
    if text in R_EMPTY:
        return []
    if len(text) > LONGEST_LIST or not (NUMPY_LIST.fullmatch(text) or R_LIST.fullmatch(text)):
        return None
    return [
        re.sub(r"""\\(['"\\])""", r"\1", item[1:-1]) if item[0] in "'\"" else item.rstrip(".")
        for item in re.findall(ITEM, text)
    ]


def list_cell(items: list[str]) -> str:
    """Write a list as one cell, which `cell_values` takes apart again."""
    return json.dumps(items, ensure_ascii=False) if len(items) > 1 else "".join(items)


def cell_values(cell: str) -> list[str]:
    """Read a list as JSON, Python, NumPy or R writes one. Any other cell is a list of one."""
    if cell.startswith("[") and len(cell) <= LONGEST_LIST:
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return [str(item) for item in printed_list(cell) or ast.literal_eval(cell)]
    return printed_list(cell) or [cell]


# Text that a spreadsheet would run as a formula, made safe in a way that can be undone.
#
# Such a cell gains one leading apostrophe. So does one that looks as if it had been escaped
# already, which makes `unescape_cell(escape_cell(text)) == text` for every text.


FORMULA = re.compile(r"'*+(?:[\t\r\n]|\s*+[=+\-@＝＋－＠])")
NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?")


def escape_cell(text: str) -> str:
    return "'" + text if _needs_escape(text) else text


def unescape_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_escape(cell[1:]) else cell


def _needs_escape(text: str) -> bool:
    return bool(FORMULA.match(text)) and not NEGATIVE_NUMBER.fullmatch(text)
