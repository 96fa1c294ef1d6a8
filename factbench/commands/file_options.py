"""The options that say how to read a file, the same in every command."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from claims.errors import InputError
from claims.formats.columns import parse_choice, parse_label
from claims.formats.gold import read_labels


def add_column_option(
    parser: ArgumentParser, flag: str, fields: Iterable[str], bare: str = ""
) -> None:
    """Add an option that takes FIELD=COLUMN. A COLUMN alone names the field `bare`, if given."""
    meaning = f"the column or dotted JSON path that holds a field: {', '.join(fields)}"
    _add_pairs(parser, flag, "FIELD=COLUMN", meaning, partial(parse_choice, bare=bare))


def add_label_options(parser: ArgumentParser) -> None:
    meaning = "what a label means, as in 1=supported"
    _add_pairs(parser, "--label", "LABEL=VERDICT", meaning, parse_label)
    parser.add_argument(
        "--labels",
        type=Path,
        metavar="FILE",
        help="a saved map of labels: a JSON object, or a table of label and verdict",
    )


def add_library_option(parser: ArgumentParser, meaning: str) -> None:
    parser.add_argument(
        "--library",
        type=Path,
        default=Path("evidence-library"),
        metavar="DIR",
        help=f"{meaning} (default: ./evidence-library)",
    )


def labels_of(options: Namespace) -> dict[str, str]:
    return (read_labels(options.labels) if options.labels else {}) | dict(options.label)


def _add_pairs(
    parser: ArgumentParser, flag: str, form: str, meaning: str, parse: Callable[[str], object]
) -> None:
    def pair(text: str) -> object:
        try:
            return parse(text)
        except InputError as error:
            raise ArgumentTypeError(str(error)) from None

    parser.add_argument(flag, type=pair, action="append", default=[], metavar=form, help=meaning)
