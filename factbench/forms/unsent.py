"""When a form is turned away, its sender is told why and is shown what they typed.

The browser also keeps a draft (site/forms.js), which fills the form in when they return to it.
"""

from dataclasses import dataclass

from django.core.exceptions import PermissionDenied
from django.db import OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django.views import csrf

from claims.errors import Busy
from factbench.runtime.middleware import API_ROOT, RETRY_AFTER_SECONDS

SECRET_FIELDS = ("password", "token", "secret")  # any field with one of these in its name
MACHINERY = ("_", "initial-")  # how the names of hidden fields begin
BUTTONS = ("action", "decision", "do", "index", "select_across")


class NotSaved(Exception):
    """Raise it from any view to turn a form away.

    Args:
        why: The end of the sentence "That was not saved, because".
        status: The page's HTTP status.
        wait: The seconds after which trying again may work, if waiting helps.
    """

    def __init__(self, why: str, *, status: int, wait: int = 0) -> None:
        super().__init__(why)
        self.why, self.status, self.wait = why, status, wait


@dataclass(frozen=True)
class Unsent:
    """What the template forms/unsent.html shows."""

    why: str
    typed: list[str]
    had_file: bool

    @classmethod
    def of(cls, request: HttpRequest, why: str) -> "Unsent":
        typed = [
            value
            for name, values in request.POST.lists()
            if _is_typed(name)
            for value in values
            if value.strip()
        ]
        return cls(why, typed, had_file=bool(request.FILES))


def _is_typed(name: str) -> bool:
    secret = any(word in name for word in SECRET_FIELDS)
    return not (secret or name in BUTTONS or name.startswith(MACHINERY))


def is_form(request: HttpRequest) -> bool:
    return request.method == "POST" and not request.path_info.startswith(API_ROOT)


def page_of_form(request: HttpRequest) -> str:
    """Give the address of the page that the form was on."""
    referrer = request.headers.get("Referer", "")
    if url_has_allowed_host_and_scheme(referrer, {request.get_host()}):
        return referrer
    return request.get_full_path()


class TurnAway(MiddlewareMixin):
    """The middleware, which also keeps a form's words from being lost on an error page."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not is_form(request):
            return None
        match error:
            case NotSaved():
                return _page(request, error)
            case Http404():
                return _page(request, NotSaved("what it was about is no longer here", status=404))
            case PermissionDenied():
                return _page(request, NotSaved("you do not have permission to do it", status=403))
            case Busy() | OperationalError():
                why = "the database is busy or out of reach. Try again shortly"
                return _page(request, NotSaved(why, status=503, wait=RETRY_AFTER_SECONDS))
        return None


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Logging in spoils every form that is open in another tab. Only our own are shown back."""
    if request.headers.get("Origin") != f"{request.scheme}://{request.get_host()}":
        return csrf.csrf_failure(request, reason)
    why = "the form had expired" if request.COOKIES else "this site's cookies were missing"
    return _page(request, NotSaved(why, status=403))


def _page(request: HttpRequest, refusal: NotSaved) -> HttpResponse:
    context: dict[str, object] = {"unsent": Unsent.of(request, refusal.why)}
    if refusal.status != 404:
        context["back"] = page_of_form(request)
    if refusal.status == 503:
        context["branding"] = None  # which would come from the database
    response = render(request, "forms/not_saved.html", context, status=refusal.status)
    response["Cache-Control"] = "no-store"
    if refusal.wait:
        response["Retry-After"] = refusal.wait
    return response
