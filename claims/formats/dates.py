"""Cells to dates and times. A date that could be read two ways is never guessed."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any

from claims.errors import InputError
from claims.formats.problems import quoted
from claims.times import EPOCH

ORDERS = {"dmy": "day/month", "mdy": "month/day", "ymd": "year first"}
NUMERIC = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?![\d./])")
NUMBER = re.compile(r"(?:\d{5}|\d{9,19})(?:[.,]\d+)?")
NO_MONTH = re.compile(r"\d{4}[-/.](?:1[3-9]|[2-9]\d)\b")  # which must not be taken for the day
MINUTES = re.compile(r"(?<=\d):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?")
YEAR_LAST = re.compile(r"([+-]\d{4}) (\d{4})$")  # as Twitter writes it
UNCLEAR_ZONE = re.compile(r"\b(?:ACT|AMT|AST|BST|CDT|CST|ECT|GST|IST|MMT|SST|WST)\b")
LANGUAGES = ["en", "es", "pt", "fr", "de", "it", "nl", "pl", "ru", "tr", "id", "hi", "ar", "zh"]
# RFC 822 had the signs of its one-letter zones backwards, so RFC 5322 takes them all as UTC.
MILITARY_ZONE = re.compile(r"(?<=:\d\d) [A-IK-Y]$")
COMPACT = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d[0-2]\d(?:[0-5]\d){1,2}")
SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


def find_order(values: Iterable[Any]) -> str | None:
    """Find which of `ORDERS` a column's dates are in. Return None unless just one fits all."""
    found = [date for value in set(values) if (date := NUMERIC.search(str(value)[:100]))]
    orders = set(ORDERS).intersection(*filter(None, map(_readings, found)))
    # In 14/03/24 and 15/03/24 it is the day that changes. With hyphens, years often come first.
    firsts, lasts = ({date[part] for date in found} for part in (1, 4))
    if len(orders) > 1 and len(firsts) > len(lasts) and all(date[2] != "-" for date in found):
        orders.discard("ymd")
    return orders.pop() if len(orders) == 1 else None


def read_time(value: Any, *, order: str | None = None, advice: str = "") -> datetime:
    """Read an instant, in UTC. A time with no zone is taken to be in UTC."""
    moment = _read(value, order, advice)
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (OverflowError, ValueError):
        raise _not_a_date(value) from None


def read_date(value: Any, *, order: str | None = None, advice: str = "") -> date:
    """Read the day as it was written, whatever the zone.

    Args:
        value: The cell.
        order: One of `ORDERS`, for a date in figures that could be read two ways.
        advice: The option that names the cell's column, which a refusal quotes.
    """
    return _read(value, order, advice).date()


def published_time(text: str) -> datetime | None:
    """Read a publisher's time stamp in its own zone. The user cannot mend it, so None if bad."""
    moment = None if NUMERIC.search(text) else _parse(MILITARY_ZONE.sub("", text.strip()))
    if moment is None or not 1 < moment.year < 9999:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def _read(value: Any, order: str | None, advice: str) -> datetime:
    """Settle what a parser would guess at, and then parse."""
    if isinstance(value, datetime):
        return value
    text = unicodedata.normalize("NFKC", str(value)).strip()
    if zone := UNCLEAR_ZONE.search(text):
        raise InputError(f"the time zone {zone[0]!r} is unclear; write an offset such as +02:00")
    if COMPACT.fullmatch(text) and int(text) % 86_400_000:  # not a Unix day in milliseconds
        text = f"{text[:8]}T{text[8:]}"
    elif NUMBER.fullmatch(text):
        return _from_number(text)
    elif found := NUMERIC.search(text):
        text = text.replace(found[0], str(_one_reading(found, order, advice)))
    if (moment := _parse(text)) is None:
        raise _not_a_date(value)
    return moment


def _parse(text: str) -> datetime | None:
    """Read ISO 8601, or a whole date in any of `LANGUAGES`."""
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if len(text) > 100 or text.isdecimal() or NO_MONTH.match(text):
        return None
    # dateparser takes milliseconds for each text, so it is asked once for each hour.
    clock = MINUTES.search(text)
    hour = _in_words(YEAR_LAST.sub(r"\2 \1", MINUTES.sub(":00", text, count=1)))
    if not (hour and clock):
        return hour
    minutes, seconds = clock.groups(default="0")
    return hour + timedelta(minutes=int(minutes), seconds=float(seconds.replace(",", ".")))


@lru_cache(maxsize=4096)
def _in_words(text: str) -> datetime | None:
    import dateparser  # slow to import, and a table's dates seldom need it

    settings: Any = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    return dateparser.parse(text, languages=LANGUAGES, settings=settings)


def _from_number(text: str) -> datetime:
    number = float(text.replace(",", "."))
    if number < 100_000:  # a spreadsheet's days
        return SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    while number > 5e9:  # milli-, micro- or nanoseconds
        number /= 1000
    if number < 1e8:
        raise _not_a_date(text)
    return EPOCH + timedelta(seconds=number)


def _readings(found: re.Match[str]) -> dict[str, date]:
    """The day that a date in figures would be, in each order that makes it one."""
    readings = {}
    for order in ORDERS:
        parts = dict(zip(order, found.group(1, 3, 4), strict=True))
        year = int(parts["y"])
        if year < 100:
            year += 2000 if year < 69 else 1900  # as strptime reads a year of two digits
        if len(parts["y"]) > 1 and (order, found[2]) != ("mdy", "."):  # no country writes m.d.y
            with suppress(ValueError):
                readings[order] = date(year, int(parts["m"]), int(parts["d"]))
    return readings


def _one_reading(found: re.Match[str], order: str | None, advice: str) -> date:
    readings = _readings(found)
    if order in readings:
        return readings[order]
    if len(days := list(dict.fromkeys(readings.values()))) > 1:
        options = " or ".join(f"{advice}:{order}" for order in readings)
        raise InputError(
            f"{quoted(found[0])} could be {' or '.join(ORDERS[order] for order in readings)}; "
            f"write it as {' or '.join(map(str, days))}"
            + (f", or give the order with {options}" if advice else "")
        )
    if not days:
        raise _not_a_date(found[0])
    return days[0]


def _not_a_date(value: Any) -> InputError:
    return InputError(f"{quoted(value)} is not a date such as 2024-01-31 or 2024-01-31T09:30:00Z")
