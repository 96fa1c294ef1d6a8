"""How much a ledger row may hold, and the checks that say so by field."""

import json
import math
import re
from typing import Any

from claims.errors import InputError

CLAIM_TEXT = 2_000
ARTICLE_TEXT = 100_000
EXPLANATION = 20_000
TAGS = 20
TAG = 100
SOURCES = 50
MEDIA = 20
DESCRIPTION = 2_000
URL = 2_000
SPEAKER = 300
CREDIT = 200  # an origin or a licence
NONCE = 200
DATA_BYTES = 64 * 1024
DATA_DEPTH = 32
EFFORT = 1_000_000_000  # tokens, dollars or seconds
BATCH = 1_000

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def check_text(text: str, field: str, limit: int, *, required: bool = False) -> None:
    if required and not text.strip():
        raise InputError("This may not be blank.", field=field, code="blank")
    if len(text) > limit:
        message = f"This has {len(text):,} characters, and the limit is {limit:,}."
        raise InputError(message, field=field, code="max_length")
    if found := UNSTORABLE.search(text):
        what = "a NUL character" if found[0] == "\x00" else "a lone surrogate"
        raise InputError(f"This holds {what}, which is not text.", field=field)


def check_fraction(value: float | None, field: str) -> None:
    if value is not None and not 0 <= value <= 1:
        raise InputError("This must be a number from 0 to 1.", field=field)


def check_data(data: Any, field: str = "data") -> None:
    if not isinstance(data, dict):
        raise InputError("This must be a JSON object.", field=field)
    _check_json(data, field, depth=1)
    size = len(json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode())
    if size > DATA_BYTES:
        message = f"This is {size:,} bytes of JSON, and the limit is 64 KiB."
        raise InputError(message, field=field, code="max_length")


def _check_json(value: Any, field: str, depth: int) -> None:
    if isinstance(value, dict | list):
        if depth > DATA_DEPTH:
            raise InputError(f"This is nested over {DATA_DEPTH} levels deep.", field=field)
        items = [*value.keys(), *value.values()] if isinstance(value, dict) else value
        for item in items:
            _check_json(item, field, depth + 1)
    elif isinstance(value, str):
        check_text(value, field, DATA_BYTES)
    elif isinstance(value, float) and not math.isfinite(value):
        raise InputError("NaN and infinity are not JSON numbers.", field=field)
