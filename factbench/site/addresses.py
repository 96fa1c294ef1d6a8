from django.conf import settings
from django.http import HttpRequest


def absolute(request: HttpRequest, path: str) -> str:
    """The address that others should cite, which behind a proxy is not the request's."""
    base = settings.FACTBENCH_URL
    return f"{base}{path}" if base else request.build_absolute_uri(path)
