"""The feeds that the desk follows."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Count, Q
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html
from django.utils.text import capfirst

from benchmarks.models import Benchmark
from claims.drafts import clean_tags
from factbench.admin.pages import Screen
from factbench.desk import ranking
from factbench.desk.feeds import AT_ONCE, poll
from factbench.desk.models import Feed, Lead
from factbench.desk.references import check_takes_references
from factbench.forms.fields import Tags, refusals_as_invalid
from factbench.runtime import outbound


class FeedForm(forms.ModelForm):
    tags = Tags(required=False, help_text="Given to each of its leads. Separated by commas.")

    @refusals_as_invalid()
    def clean_url(self) -> str:
        if "url" in self.changed_data:
            outbound.check_address(self.cleaned_data["url"])
        return self.cleaned_data["url"]

    @refusals_as_invalid()
    def clean_benchmark(self) -> Benchmark | None:
        if benchmark := self.cleaned_data["benchmark"]:
            check_takes_references(benchmark)
        return benchmark

    @refusals_as_invalid()
    def clean_tags(self) -> list[str]:
        return clean_tags(self.cleaned_data["tags"])


@admin.register(Feed)
class FeedAdmin(Screen):
    form = FeedForm
    fields = ["url", "title", "tags", "benchmark", "active"]
    list_display = ["__str__", "health", "waiting", "benchmark", "polled_at"]
    list_select_related = ["benchmark"]
    ordering = ["-failures", "title", "id"]
    search_fields = ["title", "url"]
    actions = ["poll_now"]

    def get_queryset(self, request: HttpRequest) -> Any:
        waiting = Count("leads", filter=Q(leads__state=Lead.State.WAITING))
        return Feed.objects.annotate(waiting=waiting)

    def save_model(self, request: HttpRequest, feed: Feed, form: Any, change: bool) -> None:
        feed.due_at = timezone.now()
        changed = bool({"url", "benchmark"} & set(form.changed_data))
        if changed:
            feed.etag = feed.last_modified = feed.error = ""
            feed.failures = 0
        feed.save()
        if feed.active and changed:
            # A mistyped address shows at once. After the commit, so that no write waits on a fetch.
            transaction.on_commit(lambda: _poll(request, [feed]))

    def health(self, feed: Feed) -> str:
        if not feed.active:
            return "Switched off"
        if feed.error:
            return format_html('<span class="mark is-void">Failing</span> {}', capfirst(feed.error))
        return "Working" if feed.polled_at else "To be polled within a minute"

    @admin.display(description="leads waiting", ordering="waiting")
    def waiting(self, feed: Any) -> int:
        return feed.waiting

    @admin.action(description="Poll now", permissions=["change"])
    def poll_now(self, request: HttpRequest, chosen: Any) -> None:
        _poll(request, list(chosen))


def _poll(request: HttpRequest, feeds: list[Feed]) -> None:
    Feed.objects.filter(pk__in=[feed.pk for feed in feeds]).update(due_at=timezone.now())
    first = feeds[:AT_ONCE]
    added = poll(first)
    ranking.mark_spikes()
    failing = Feed.objects.filter(pk__in=[feed.pk for feed in first]).exclude(error="")
    for feed in failing:
        messages.warning(request, f"Could not read {feed}: {feed.error}")
    what = "claims and leads" if any(feed.benchmark for feed in first) else "leads"
    if len(failing) < len(first):
        messages.success(request, f"New {what}: {added}.")
    if len(first) < len(feeds):
        messages.info(request, "The other feeds follow shortly.")
