"""Every route in the URL configuration, so that a test of them all covers new ones too."""

import re
from itertools import product

from django.urls import URLResolver, get_resolver

PLACEHOLDER = re.compile(r"<(?:\w+:)?(\w+)>|\(\?P<(\w+)>(?:[^()]|\([^()]*\))*\)")


def routes(patterns=None, prefix=""):
    """Each route's pattern, such as /api/v1/claims/<uuid:id>/, with its view."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(entry.pattern).lstrip("^").removesuffix("$").removesuffix("\\Z")
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, route)
        else:
            yield f"/{route}", entry.callback


def addresses(route, values_for):
    """The route filled in every way. `values_for(name)` gives the values of a placeholder."""
    names = [first or second for first, second in PLACEHOLDER.findall(route)]
    for values in product(*map(values_for, names)):
        remaining = iter(values)
        yield PLACEHOLDER.sub(lambda _, remaining=remaining: str(next(remaining)), route)
