"""What every request passes through. Each middleware has one job, and settings.py orders them."""

from collections.abc import Callable

from django.conf import settings
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from claims.errors import Busy

API_ROOT = "/api/v1/"
RETRY_AFTER_SECONDS = 2
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)

Handler = Callable[[HttpRequest], HttpResponse]


def content_security_policy(get_response: Handler) -> Handler:
    """Forbid inline scripts and other sites' content, unless the view has a policy of its own."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware


def client_address(get_response: Handler) -> Handler:
    """Behind proxies, take the client's address from X-Forwarded-For."""

    def middleware(request: HttpRequest) -> HttpResponse:
        # Each proxy appends the address that it heard from; anything before those is hearsay.
        if proxies := settings.FACTBENCH_PROXIES:
            hops = request.headers.get("X-Forwarded-For", "").replace(",", " ").split()
            if len(hops) >= proxies:
                request.META["REMOTE_ADDR"] = hops[-proxies]
        return get_response(request)

    return middleware


def api_slash(get_response: Handler) -> Handler:
    """Add an API address's last slash in place, since a redirect would turn a POST into a GET."""

    def middleware(request: HttpRequest) -> HttpResponse:
        slashed = request.path_info.removesuffix("/") + "/"
        if slashed.startswith(API_ROOT):
            request.path_info = slashed
        return get_response(request)

    return middleware


def no_nul(get_response: Handler) -> Handler:
    """Keep an address's NUL characters from PostgreSQL, which cannot even look for one."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info.startswith(API_ROOT):
            # The API refuses these itself, and names the parameter.
            request.path_info = request.path_info.replace("\0", "\N{REPLACEMENT CHARACTER}")
        elif "\0" in request.path_info or "%00" in request.META.get("QUERY_STRING", ""):
            return _plain("The address holds a NUL character.", status=400)
        return get_response(request)

    return middleware


class BusyDatabase(MiddlewareMixin):
    """Answer 503, and not 500, when trying again would help."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return busy() if isinstance(error, Busy | OperationalError) else None


def busy() -> HttpResponse:
    response = _plain("The database is busy or out of reach. Try again shortly.", status=503)
    response["Retry-After"] = RETRY_AFTER_SECONDS
    return response


def _plain(message: str, *, status: int) -> HttpResponse:
    return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
