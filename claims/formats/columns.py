"""Finding a column however its name was typed: `Created At`, `created_at`, `createdAt`."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """The name without case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_column(columns: Iterable[str], *names: str) -> str | None:
    """The column, as written, for the first of `names` that is there."""
    written = {plain_name(column): column for column in reversed(list(columns))}
    return next((written[plain] for plain in map(plain_name, names) if plain in written), None)


def lookup(fields: Mapping[str, Any], *names: str, default: Any = None) -> Any:
    """The value under the first of `names` that is there."""
    column = _cached_column(tuple(fields), names)
    return default if column is None else fields[column]


@lru_cache(maxsize=1024)
def _cached_column(columns: tuple[str, ...], names: tuple[str, ...]) -> str | None:
    return find_column(columns, *names)
