"""Fixed-window counters, for rate limits. They fail open: a lost cache stops nobody."""

import hashlib
import time

from django.core.cache import cache
from redis import RedisError


def over_limit(name: str, limit: int, window_seconds: int) -> int:
    """Count one more. Gives the seconds until the window ends if that is too many, else 0."""
    window, elapsed = divmod(int(time.time()), window_seconds)
    key = f"count:{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:24]}:{window}"
    try:
        count = 1 if cache.add(key, 1, window_seconds + 1) else cache.incr(key)
    except (RedisError, ValueError):
        return 0
    return window_seconds - elapsed if count > limit else 0
