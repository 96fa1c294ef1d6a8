"""The inbox of leads."""

from collections.abc import Iterable, Iterator
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME, ActionForm
from django.contrib.auth.models import User
from django.db.models import Count, Max, Q
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator

from claims.errors import InputError
from claims.text import fold
from factbench.admin import phrasing
from factbench.admin.discovery import add_leads
from factbench.admin.duplicates import duplicates
from factbench.admin.matches import proposed_matches
from factbench.admin.pages import Screen, show, staff_member
from factbench.desk import decisions
from factbench.desk.models import Lead
from factbench.desk.wording import warnings_on
from factbench.forms import stale

RECENT_ORIGINS = 12
MOST_AT_ONCE = 500  # leads in one submission, each of which staff are shown first


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [*Lead.State.choices, ("all", "All")]

    def value(self) -> str:
        return super().value() or Lead.State.WAITING

    def choices(self, changelist: Any) -> Iterator[Any]:
        # Django starts with an "All" of its own, which here would mean the waiting leads.
        yield from list(super().choices(changelist))[1:]

    def queryset(self, request: HttpRequest, leads: Any) -> Any:
        return leads if self.value() == "all" else leads.filter(state=self.value())


class SpikeFilter(admin.SimpleListFilter):
    title = parameter_name = "spike"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "In several outlets")]

    def queryset(self, request: HttpRequest, leads: Any) -> Any:
        return leads.filter(outlets__gt=1) if self.value() else leads


class AssigneeFilter(admin.SimpleListFilter):
    title = parameter_name = "assignee"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        others = User.objects.filter(pk__in=Lead.objects.waiting().values("assignee"))
        others = others.exclude(username=request.user.get_username())
        names = others.order_by("username").values_list("username")
        return [("me", "Me"), ("nobody", "Nobody"), *((f"@{name}", name) for (name,) in names)]

    def queryset(self, request: HttpRequest, leads: Any) -> Any:
        if not (who := self.value()):
            return leads
        if who.startswith("@"):
            return leads.filter(assignee__username=who[1:])
        return leads.filter(assignee=request.user if who == "me" else None)


class OriginFilter(admin.SimpleListFilter):
    title = parameter_name = "origin"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        origins = Lead.objects.waiting().values("origin").annotate(latest=Max("id"))
        recent = origins.order_by("-latest").values_list("origin", flat=True)[:RECENT_ORIGINS]
        names = {*recent, self.value() or ""} - {""}
        return [(name, Truncator(name).chars(40)) for name in sorted(names, key=str.casefold)]

    def queryset(self, request: HttpRequest, leads: Any) -> Any:
        return leads.filter(origin=self.value()) if self.value() else leads


class AssigningForm(ActionForm):
    assignee = forms.ModelChoiceField(
        User.objects.filter(is_staff=True, is_active=True).order_by("username"),
        label="to",
        required=False,
        empty_label="nobody",
    )


@admin.register(Lead)
class LeadAdmin(Screen):
    forbidden = ("delete",)  # the next poll or import would bring it back, so dismiss it
    list_display = ["words", "score", "marks", "when"]
    list_filter = [StateFilter, AssigneeFilter, SpikeFilter, OriginFilter, "kind"]
    list_select_related = ["assignee", "held_by", "claim__replaced_by"]
    list_per_page = 50
    ordering = ["-priority", "key"]
    search_fields = ["folded"]
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    actions = ["submit", "dismiss", "assign", "restore"]
    action_form = AssigningForm

    def get_urls(self) -> list[Any]:
        pages = {
            "advice": phrasing.advice,
            "start": phrasing.start,
            "duplicates": duplicates,
            "matches": proposed_matches,
        }
        return [
            path(f"{name}/", self.admin_site.admin_view(view), name=f"desk_lead_{name}")
            for name, view in pages.items()
        ] + super().get_urls()

    def get_ordering(self, request: HttpRequest) -> Any:
        """A schedule's queue is listed in the order in which it goes out."""
        scheduled = request.GET.get("state") == Lead.State.SCHEDULED
        return ["schedule_id", "id"] if scheduled else self.ordering

    def get_search_results(self, request: HttpRequest, leads: Any, words: str) -> tuple[Any, bool]:
        for word in fold(words).split()[:20]:
            leads = leads.filter(
                Q(folded__contains=word) | Q(origin__icontains=word) | Q(outlet__icontains=word)
            )
        return leads, False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        response = super().changelist_view(request, {"title": "Inbox"})
        if listing := getattr(response, "context_data", {}).get("cl"):
            stale.note(request, _assignments(listing.result_list))
        return response

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return add_leads(request)

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        return phrasing.phrase(request, self.found(request, object_id, "desk.view_lead"))

    @admin.display(description="lead")
    def words(self, lead: Lead) -> str:
        return format_html(
            '<span class="words" dir="auto">{}</span> <span class="origin">{}</span>',
            Truncator(lead.wording).chars(280) or "[redacted]",
            " · ".join(filter(None, [lead.source.speaker, lead.origin])),
        )

    @admin.display(description="check-worthy", ordering="-worthiness")
    def score(self, lead: Lead) -> str:
        meter = '<meter max="100" value="{0}" aria-label="Check-worthiness"></meter> {0}'
        return format_html(meter, round(100 * lead.worthiness))

    @admin.display(description="notes")
    def marks(self, lead: Lead) -> str:
        marks = []  # each a style and its words
        if lead.outlets > 1:
            marks.append(("is-hidden", f"{lead.outlets} outlets"))
        if lead.assignee:
            marks.append(("is-waiting", str(lead.assignee)))
        if lead.holder:
            marks.append(("is-waiting", f"open with {lead.holder}"))
        if lead.state != Lead.State.WAITING:
            marks.append(("", lead.stage))
        # With nothing at all, the admin would show a dash.
        return format_html_join(" ", '<span class="mark {}">{}</span>', marks) or " "

    @admin.display(description="found", ordering="-created_at")
    def when(self, lead: Lead) -> str:
        return f"{lead.created_at.day} {lead.created_at:%b %H:%M}"

    @admin.action(description="Submit as they stand", permissions=["change"])
    def submit(self, request: HttpRequest, chosen: Any) -> HttpResponse | None:
        user = staff_member(request, "claims.add_claim")
        _tell_of_colleagues(request)
        leads = list(chosen.waiting()[: MOST_AT_ONCE + 1])
        if not 0 < len(leads) <= MOST_AT_ONCE:
            messages.error(request, f"Choose from 1 to {MOST_AT_ONCE} waiting leads.")
            return None
        if "confirmed" not in request.POST:
            rows = [(one, warnings_on(one.text, one.claimed_on)) for one in leads]
            return show(request, "desk/lead/submit", title="Submit as they stand", rows=rows)
        try:
            phrasings = [decisions.Phrasing.unchanged(lead) for lead in leads]
            done = decisions.submit_leads(phrasings, user)
        except InputError as error:
            which = "" if error.index is None else f"{leads[error.index]} needs rewording. "
            messages.error(request, f"{which}{error}")
        else:
            new = sum(submission.created for submission in done)
            messages.success(request, f"Submitted {len(done)}, of which {new} new.")
        return None

    @admin.action(description="Dismiss", permissions=["change"])
    def dismiss(self, request: HttpRequest, leads: Any) -> None:
        _tell_of_colleagues(request)
        messages.success(request, f"Dismissed {decisions.dismiss(leads, staff_member(request))}.")

    @admin.action(description="Assign", permissions=["change"])
    def assign(self, request: HttpRequest, leads: Any) -> None:
        assignee = AssigningForm.base_fields["assignee"].clean(request.POST.get("assignee"))
        stale.check(request, _assignments(leads.only("assignee").select_related(None)))
        count = leads.waiting().update(assignee=assignee, held_by=None)
        messages.success(request, f"Assigned {count} to {assignee or 'nobody'}.")

    @admin.action(description="Restore dismissed leads", permissions=["change"])
    def restore(self, request: HttpRequest, leads: Any) -> None:
        messages.success(request, f"Restored {decisions.restore(leads)}.")


def _assignments(leads: Iterable[Lead]) -> stale.Facts:
    return {f"the assignee of lead {lead.pk}": lead.assignee_id for lead in leads}


def _tell_of_colleagues(request: HttpRequest) -> None:
    """Say how many of the chosen leads someone else has decided since the list was shown."""
    chosen = Lead.objects.filter(pk__in=request.POST.getlist(ACTION_CHECKBOX_NAME))
    decided = chosen.exclude(decided_by=None).exclude(decided_by=staff_member(request))
    counts = decided.values_list("decided_by__username", "state").annotate(Count("pk"))
    for name, state, count in counts:
        messages.warning(request, f"Already {state} by {name}: {count:,} of those.")
