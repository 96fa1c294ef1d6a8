"""A list that NumPy or R has printed into one cell."""

import re

ITEM = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+(?:\.\d*)?)"""
NUMPY_LIST = re.compile(rf"\[\s*{ITEM}(?:\s+{ITEM})+\s*\]")
R_LIST = re.compile(rf"(?:c|list)\({ITEM}(?:,\s*{ITEM})*\)")
R_EMPTY = ("character(0)", "integer(0)", "numeric(0)", "list()")
LONGEST_LIST = 2**20  # characters


def printed_list(cell: str) -> list[str] | None:
    """The items of `['a' 'b']`, `[1 2]` or `c("a", "b")`; None for any other text."""
    text = cell.strip()
    if text in R_EMPTY:
        return []
    if len(text) > LONGEST_LIST or not (NUMPY_LIST.fullmatch(text) or R_LIST.fullmatch(text)):
        return None
    return [
        re.sub(r"""\\(['"\\])""", r"\1", item[1:-1]) if item[0] in "'\"" else item.rstrip(".")
        for item in re.findall(ITEM, text)
    ]
