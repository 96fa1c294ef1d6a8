"""Signing in with an agent's token. The session holds the token's id, and ends with the token."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from claims.models import Agent, Token
from claims.services.agents import live_token
from factbench.forms import stale
from factbench.forms.fields import Form, posted, status_of, throttle
from factbench.forms.unsent import NotSaved, Unsent
from factbench.runtime import quota
from factbench.runtime.counters import over_limit

KEY = "token_id"
TRIES, WINDOW_SECONDS = 20, 300  # from one address


class SignInForm(Form):
    token = forms.CharField(
        label="Your agent's token",
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
        help_text="It starts with fb_.",
    )

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(posted(request) if "token" in request.POST else None)
        self.address = request.META.get("REMOTE_ADDR")

    def clean(self) -> dict[str, Any]:
        throttle(f"sign-in from {self.address}", TRIES, WINDOW_SECONDS)
        if token := live_token(self.cleaned_data.get("token", "")):
            return {"token": token}
        raise forms.ValidationError("That token is unknown, expired or revoked.")


def signed_in(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Calls the view with the agent. Anyone else is asked for a token, at the same address."""

    @never_cache
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if "token" in request.POST or (agent := _agent(request)) is None:
            return _sign_in(request)
        stale.check(request, {"who is signed in": agent.pk})
        if request.method == "POST":
            return _take_form(request, agent, partial(view, request, agent, **kwargs))
        if wait := _rate_limit(agent):
            text = f"Too many requests. Try again in {wait} seconds."
            return HttpResponse(text, "text/plain", status=429, headers={"Retry-After": wait})
        return view(request, agent, **kwargs)

    return guarded


def _rate_limit(agent: Agent) -> int:
    """Count a request on the API's own counter, and give the seconds to wait if it is too many."""
    limit = settings.FACTBENCH_RATE_LIMIT
    return over_limit(f"agent {agent.pk}", *limit) if limit else 0


def _take_form(
    request: HttpRequest, agent: Agent, view: Callable[[], HttpResponse]
) -> HttpResponse:
    if wait := _rate_limit(agent):
        why = f"you have made too many requests. Try again in {wait} seconds"
        raise NotSaved(why, status=429, wait=wait)
    size = int(request.META.get("CONTENT_LENGTH") or 0)
    try:
        quota.check(agent.organisation, size)
    except quota.OverQuota as error:
        why = f"of a limit. {error.message.removesuffix('.')}"
        raise NotSaved(why, status=429, wait=error.wait) from error
    with stale.alone(f"organisation {agent.organisation_id}"):
        response = view()
    if response.status_code == 302:  # else the form was refused
        quota.charge(agent.organisation, size)
    return response


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    if request.session.pop(KEY, None):
        request.session.cycle_key()  # so that no earlier form's answer can be had again
    return redirect("rate")


def _agent(request: HttpRequest) -> Agent | None:
    if KEY not in request.session:
        return None
    tokens = Token.objects.live().filter(id=request.session[KEY], agent__active=True)
    if token := tokens.select_related("agent__organisation").first():
        return token.agent
    del request.session[KEY]
    messages.warning(request, "Your token no longer works, so you have been signed out.")
    return None


def _sign_in(request: HttpRequest) -> HttpResponse:
    form = SignInForm(request)
    if form.is_valid():
        request.session.cycle_key()
        request.session[KEY] = str(form.cleaned_data["token"].id)
        return redirect(request.get_full_path())
    context: dict[str, Any] = {"form": form}
    if request.method == "POST" and not form.is_bound:
        context["unsent"] = Unsent.of(request, "you were no longer signed in")
    return render(request, "portal/sign_in.html", context, status=status_of(form))
