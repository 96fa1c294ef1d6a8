"""Times as text and as the engine's whole microseconds.

A span is `24h`, `90m`, `5s`, `2d` or a number of seconds.
"""

import re
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from claims.errors import InputError

UNIT_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
LONGEST = timedelta(days=3_650)


def parse_span(text: str, *, field: str) -> timedelta:
    match = re.fullmatch(r"([0-9]{1,12}(?:\.[0-9]+)?)\s*([dhms]?)", text.strip().lower())
    if not match:
        raise InputError(f"{text!r} is not a span such as 24h, 90m or 5s", field=field)
    seconds = float(match[1]) * UNIT_SECONDS[match[2] or "s"]
    if seconds > LONGEST.total_seconds():
        raise InputError(f"{text!r} is longer than ten years", field=field)
    return timedelta(seconds=seconds)


def format_span(span: timedelta) -> str:
    seconds = span.total_seconds()
    for unit in "hm":
        if seconds and seconds % UNIT_SECONDS[unit] == 0:
            return f"{seconds / UNIT_SECONDS[unit]:.0f}{unit}"
    return f"{seconds:.10g}s"


def retry_after(header: str, now: float) -> float:
    """The seconds that a Retry-After header asks for, in either of its forms; otherwise 0."""
    try:
        if re.fullmatch(r"[0-9.]+", header.strip()):
            return float(header)
        return max(0.0, parsedate_to_datetime(header).timestamp() - now)
    except ValueError:
        return 0.0


def iso(moment: datetime) -> str:
    """A time in UTC as the API writes it."""
    return moment.isoformat().replace("+00:00", "Z")


EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


def to_microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def to_datetime(microseconds: int) -> datetime:
    return EPOCH + int(microseconds) * MICROSECOND


def midnight_before(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0)
