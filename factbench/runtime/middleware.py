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


class SiteMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        # Each proxy appends the address that it heard from; anything before those is hearsay.
        if proxies := settings.FACTBENCH_PROXIES:
            hops = request.headers.get("X-Forwarded-For", "").replace(",", " ").split()
            if len(hops) >= proxies:
                request.META["REMOTE_ADDR"] = hops[-proxies]

        # A redirect would turn a POST into a GET, so the API's last slash is added in place.
        # PostgreSQL cannot even look for a NUL. The API names the parameter itself.
        slashed = request.path_info.removesuffix("/") + "/"
        if slashed.startswith(API_ROOT):
            request.path_info = slashed.replace("\0", "\N{REPLACEMENT CHARACTER}")
        elif "\0" in request.path_info or "%00" in request.META.get("QUERY_STRING", ""):
            return _plain("The address holds a NUL character.", 400)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.setdefault("Content-Security-Policy", POLICY)
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Busy | OperationalError):
            return None
        response = _plain("The database is busy or out of reach. Try again shortly.", 503)
        response["Retry-After"] = RETRY_AFTER_SECONDS
        return response


def _plain(message: str, status: int) -> HttpResponse:
    return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
