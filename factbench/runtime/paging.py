from __future__ import annotations

from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest

PAGE_SIZE = 25


def paged(request: HttpRequest, rows: Any, size: int = PAGE_SIZE, name: str = "page") -> Page[Any]:
    """Return the page that the query names: the first if it is no number, the last if too high."""
    return Paginator(rows, size).get_page(request.GET.get(name))
