"""A refusal advises a command's options. On a page, the same choices are two fields of a form."""

import re
from collections import defaultdict

OPTION = re.compile(
    r"--(?P<kind>(?:gold-|prediction-)?column|label) (?P<name>[^\s=]+)="
    r"""(?P<value>(?:'[^']*'|"[^"]*"|[^\s,'"])*?)(?=[.,]?(?:\s|$))"""
)
SHOWN_COLUMN = re.compile(r"""\n  (.+?): ['"]""")  # with a sample of its cells, under a refusal
QUOTED = re.compile("'([^']*)'|\"([^\"]*)\"")  # as for a shell
PLACEHOLDERS = ("COLUMN", "LABEL", "VERDICT")


def without_options(message: str) -> str:
    """Turn `--column claim=Heard` into `“claim=Heard” under Columns`."""
    return OPTION.sub(lambda option: f"“{_pair(option)}” under {_field(option)}", message)


def choices_in(message: str) -> dict[str, list[str]]:
    """Return the lines that would settle a refusal, under "Columns" and "Labels"."""
    choices: dict[str, list[str]] = defaultdict(list)
    for option in OPTION.finditer(message):
        if option["value"] == "COLUMN" or " could each be " in message:
            shown = SHOWN_COLUMN.findall(message)
            choices["Columns"] += [f"{option['name']}={column}" for column in shown]
        elif option["value"] not in PLACEHOLDERS:
            choices[_field(option)].append(_pair(option))
    return {field: list(dict.fromkeys(lines)) for field, lines in choices.items()}


def _field(option: re.Match[str]) -> str:
    return "Labels" if option["kind"] == "label" else "Columns"


def _pair(option: re.Match[str]) -> str:
    value = QUOTED.sub(r"\1\2", option["value"])
    return f"{option['name']}={value}"
