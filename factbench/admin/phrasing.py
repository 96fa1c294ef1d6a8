"""The page on which a curator turns a lead into a claim."""

from copy import copy
from dataclasses import replace
from datetime import date
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from benchmarks.models import Benchmark
from claims import limits
from claims.models import Claim
from claims.services.claims import Submission, days_agree
from claims.text import fingerprint, is_web_address
from factbench.admin.pages import page_of, show, staff_member
from factbench.desk import decisions
from factbench.desk.decisions import Phrasing
from factbench.desk.models import Lead
from factbench.desk.similar import similar_claims
from factbench.desk.wording import warnings_on
from factbench.forms.claims import SOURCE_PARTS, ClaimForm, warn_of_a_future_date
from factbench.forms.fields import CLAIM_ID, posted, reported

CHECKLIST = {
    "statement": "States a fact: no question, prediction or opinion",
    "unambiguous": "Says who, what, where and when",
    "checkable": "Evidence could prove it false",
    "of_general_interest": "Matters to the public",
}
RULING = "ruling."
FILTERS = "_changelist_filters"  # the admin's name for the list that a page was opened from
SKIPPED = "skipped_leads"
MOST_SKIPPED = 500


class PhrasingForm(ClaimForm):
    checklist = forms.MultipleChoiceField(
        choices=CHECKLIST, required=False, widget=forms.CheckboxSelectMultiple
    )
    benchmarks = forms.ModelMultipleChoiceField(
        Benchmark.objects.none(), required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, data: Any, lead: Lead) -> None:
        super().__init__(data)
        self.lead = lead
        self.initial = (
            {name: getattr(lead, name) for name in ("text", "tags", "claimed_on", "language")}
            | {f"reach.{name}": count for name, count in lead.reach.items()}
            | {f"sources.0.{part}": value for part, value in vars(lead.source).items()}
            | {"sources.0.quote": lead.source.quote or lead.text}
        )
        self.fields["text"].widget.attrs |= {"autofocus": True, "aria-describedby": "warnings"}
        del self.fields["claimed_on"].widget.attrs["data-past"]  # the warnings cover it
        self.fields["text"].help_text = self.fields["tags"].help_text = ""

        running = Benchmark.objects.filter(closes_at__gt=timezone.now())
        self.offer("benchmarks", running.exclude(pk__in=_taking_all()))

    def parts(self) -> dict[str, Any]:
        """The fields whose dotted names a template cannot spell."""
        reach = [field for field in self if field.name.startswith("reach.")]
        return {part: self[f"sources.0.{part}"] for part in SOURCE_PARTS} | {"reach": reach}

    def phrasing(self) -> Phrasing:
        draft, found = self.draft(), self.lead.draft()
        sources = [*draft.sources, *found.sources[1:]]
        draft = replace(draft, sources=sources, media=found.media, **self.lead.credit)
        given = self.cleaned_data
        rulings = rulings_in(self.data)
        others = Claim.objects.public().filter(id__in=rulings)
        return Phrasing(
            self.lead,
            draft,
            checklist=given["checklist"],
            benchmarks=list(given["benchmarks"]),
            insists=self.data.get("do") == "insist",
            rulings={other: rulings.get(str(other.id)) == "same" for other in others},
        )


def _taking_all() -> QuerySet[Benchmark]:
    """Find the benchmarks that every new claim enters, with no nomination."""
    return Benchmark.objects.open().filter(tags=[])


def _about_wording(text: str, typed_day: Any) -> dict[str, Any]:
    """Give what the page says of a claim as it is worded so far."""
    day = _day(typed_day)
    same_text = Claim.objects.public().filter(fingerprint=fingerprint(text)).order_by("created_at")
    twin = next((claim for claim in same_text if days_agree(claim.claimed_on, day)), None)
    known = twin.latest_version() if twin else None
    return {
        "warnings": warnings_on(text, day),
        "taking_all": _taking_all(),
        "known": known,
        "known_in": Benchmark.objects.filter(nominations__claim=known) if known else [],
    }


def rulings_in(data: Any) -> dict[str, str]:
    """Give "same" or "different" for the id of each similar claim that staff have marked."""
    rulings = {}
    for name, value in data.items():
        claim_id = name.removeprefix(RULING)
        if CLAIM_ID.fullmatch(claim_id) and value in ("same", "different"):
            rulings[claim_id] = value
    return rulings


def phrase(request: HttpRequest, lead: Lead) -> HttpResponse:
    form = PhrasingForm(posted(request), lead)
    if request.method == "POST":
        user = staff_member(request, "desk.change_lead")
        if answer := _decide(request, form, user):
            return answer
    elif request.user.has_perm("desk.change_lead"):
        decisions.work_on(lead, staff_member(request))
    lead.refresh_from_db()
    waiting = lead.state == Lead.State.WAITING
    # The form stays up for a curator whose wording a colleague has overtaken.
    # On a later visit, a browser that still has that wording asks for it with "?reword".
    typing = waiting or form.is_bound or "reword" in request.GET
    return show(
        request,
        "desk/lead/phrase",
        title="Phrase a claim" if waiting else f"A {lead.state} lead",
        lead=lead,
        link=lead.source.url if is_web_address(lead.source.url) else "",
        form=form,
        editable=typing and request.user.has_perm("desk.change_lead"),
        inbox=_to_inbox(request.GET.get(FILTERS, ""))["Location"],
        left=_listed(request).waiting().count(),
        rulings=rulings_in(request.POST),
        **_about_wording(form["text"].value() or "", form["claimed_on"].value()),
    )


@require_POST
def advice(request: HttpRequest) -> HttpResponse:
    """Give warnings, similar claims and colleagues' news for the text so far."""
    user = staff_member(request, "desk.change_lead")
    lead = Lead.objects.filter(key=request.POST.get("_lead", "").replace("\0", "")).first()
    if lead and "typing" in request.POST:
        decisions.work_on(lead, user)
        lead.refresh_from_db()
    if "news_only" in request.POST:
        return render(request, "admin/desk/lead/colleague.html", {"lead": lead})
    text = request.POST.get("text", "")[: limits.CLAIM_TEXT + 1]
    rulings = rulings_in(request.POST)
    context = {
        "lead": lead,
        "matches": [(one, rulings.get(str(one.claim.id))) for one in similar_claims(text)],
        **_about_wording(text, request.POST.get("claimed_on")),
    }
    return render(request, "admin/desk/lead/advice.html", context)


@require_POST
def start(request: HttpRequest) -> HttpResponse:
    request.session.pop(SKIPPED, None)
    return _to_next(request, staff_member(request, "desk.change_lead"))


def _decide(request: HttpRequest, form: PhrasingForm, user: User) -> HttpResponse | None:
    """Do what the pressed button says, and give the next page. A refused form gives None."""
    lead, choice = form.lead, request.POST.get("do")
    only = Lead.objects.filter(pk=lead.pk)
    if choice == "restore":
        decisions.restore(only)
        return redirect(request.get_full_path())
    if choice == "skip":
        skipped = [*request.session.get(SKIPPED, []), lead.pk]
        request.session[SKIPPED] = skipped[-MOST_SKIPPED:]
        return _to_next(request, user)
    if choice == "dismiss":
        if decisions.dismiss(only, user):
            link = format_html('<a href="{}">Look again</a>', request.get_full_path())
            messages.success(request, format_html("Dismissed. {}", link))
        elif lead.decided_by != user:
            who = lead.decided_by or "its schedule"
            messages.warning(request, f"It was already {lead.state} by {who}.")
        return _to_next(request, user)
    if form.is_valid():
        staff_member(request, "claims.add_claim")
        with reported(form):
            [submission] = decisions.submit_leads([form.phrasing()], user)
            messages.success(request, _receipt(submission))
            warn_of_a_future_date(request, submission.claim)
            return _to_next(request, user)
    return None


def _day(typed: Any) -> date | None:
    try:
        return forms.DateField().to_python(typed)
    except forms.ValidationError:
        return None


def _receipt(submission: Submission) -> str:
    claim = page_of(submission.claim)
    if not submission.created:
        text = '<a href="{}">That claim</a> was already there, so this counts as a yes on it.'
        return format_html(text, claim)
    correct = reverse("admin:claims_claim_correct", args=[submission.claim.pk])
    return format_html(
        'Submitted. <a href="{}">Open</a> · <a href="{}">Correct</a>', claim, correct
    )


def _listed(request: HttpRequest) -> Any:
    """The leads of the inbox as it was filtered, searched and sorted when this page was opened."""
    inbox: Any = copy(request)
    inbox.GET = QueryDict(request.GET.get(FILTERS, "").replace("%00", ""), mutable=True)
    inbox.GET.pop("p", None)
    try:
        return admin.site.get_model_admin(Lead).get_changelist_instance(inbox).queryset
    except IncorrectLookupParameters:
        return Lead.objects.best_first()


def _to_next(request: HttpRequest, user: User) -> HttpResponse:
    filters = request.GET.get(FILTERS, "")
    unskipped = _listed(request).exclude(pk__in=request.session.get(SKIPPED, []))
    if lead := decisions.hand_next(unskipped, user):
        return redirect(page_of(lead) + (f"?{urlencode({FILTERS: filters})}" if filters else ""))
    request.session.pop(SKIPPED, None)
    messages.info(request, "No more leads are waiting for you here.")
    return _to_inbox(filters)


def _to_inbox(filters: str) -> HttpResponse:
    query = QueryDict(filters, mutable=True)
    query.pop("p", None)  # that page may be gone by now
    return redirect(f"{reverse('admin:desk_lead_changelist')}?{query.urlencode()}".rstrip("?"))
