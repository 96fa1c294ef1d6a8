"""The desk's list of likely duplicates, on which curators rule pair by pair."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from claims.models import Agent, Claim, DuplicateRuling
from claims.services.moderation import rule_on_duplicate
from factbench.admin.pages import show, staff_member
from factbench.desk.similar import unruled_pairs
from factbench.forms import stale
from factbench.forms.fields import ClaimReference, posted, reported

CLAIMS_A_PAGE = 100
RULED = "the ruling on that pair"


class RulingForm(forms.Form):
    claim = ClaimReference()
    other = ClaimReference()
    ruling = forms.ChoiceField(choices=[("same", "same"), ("different", "different")])


def duplicates(request: HttpRequest) -> HttpResponse:
    """List pairs for the latest claims, a page at a time, or for the one that `?claim=` names."""
    user = staff_member(request, "claims.add_duplicateruling")
    form = RulingForm(posted(request))
    if form.is_valid():
        pair = form.cleaned_data["claim"], form.cleaned_data["other"]
        same = form.cleaned_data["ruling"] == "same"
        rulings = DuplicateRuling.objects.visible_to(Agent.objects.house())
        with stale.alone("duplicates"), reported(form):
            stale.check(
                request, {RULED: rulings.filter(claim__in=pair, original__in=pair).exists()}
            )
            rule_on_duplicate(claims=pair, duplicate=same, entered_by=user)
            messages.success(request, "Ruled duplicates." if same else "Ruled different.")
            return redirect(request.get_full_path())

    stale.note(request, {RULED: False})  # only pairs with no ruling are listed
    claims = Claim.objects.public().listed().current().filter(redacted=False)
    if asked := request.GET.get("claim"):
        try:
            claims = claims.filter(id=asked)
        except forms.ValidationError:
            claims = claims.none()
    latest = claims.order_by("-created_at", "-id").only("text", "claimed_on", "first_version")
    page = Paginator(latest, CLAIMS_A_PAGE).get_page(request.GET.get("page"))
    pairs = unruled_pairs(list(page))
    return show(
        request, "desk/duplicates", title="Likely duplicates", form=form, page=page, pairs=pairs
    )
