"""A form that was left open never overwrites a newer decision.

A view names the facts that its form rests on. The template forms/hidden.html sends a digest of
each along with the form, and the form is turned away if one has changed by then.
"""

import json
import zlib
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

from django.http import HttpRequest
from django.utils.crypto import salted_hmac
from django.utils.text import get_text_list

from claims.locks import exclusive
from factbench.forms.unsent import NotSaved

FIELD = "_seen"
LOCKS = 64  # a lock can be a file that stays, so all rows share these

Facts = Mapping[str, Any]


def check(request: HttpRequest, facts: Facts) -> None:
    """Turn the form away if a fact has changed since it was shown, and note them for the next.

    Each fact's name completes the sentence "… changed while you had the form open":

        stale.check(request, {"the file": upload.uploaded_at})
    """
    entries = (entry.rpartition("=") for entry in request.POST.getlist(FIELD))
    seen = {name: digest for name, _, digest in entries}
    changed = [name for name in facts if name in seen and seen[name] != _digest(facts[name])]
    if changed:
        what = get_text_list(changed, "and")
        raise NotSaved(f"{what} changed while you had the form open", status=409)
    note(request, facts)


def note(request: HttpRequest, facts: Facts) -> None:
    """Record facts as the page that is about to be shown has them."""
    digests = {name: _digest(value) for name, value in facts.items()}
    request.seen = getattr(request, "seen", {}) | digests  # type: ignore[attr-defined]


def alone(row: str) -> AbstractContextManager[None]:
    """Hold off other forms about the same row, from before `check` until this one is saved."""
    return exclusive(f"editing {zlib.crc32(row.encode()) % LOCKS}", wait=True)


def _digest(value: Any) -> str:
    """Hash a fact with a secret key, since it may be something that the page does not show."""
    text = json.dumps(value, sort_keys=True, default=str)
    return salted_hmac("seen", text, algorithm="sha256").hexdigest()[:16]
