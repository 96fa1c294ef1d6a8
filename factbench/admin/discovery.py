"""Where leads come from: a pasted text, a file, an address, or the feeds that the desk follows."""

from datetime import UTC, datetime, time
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.text import capfirst

from benchmarks.models import Benchmark
from claims import limits
from claims.drafts import LANGUAGE_TAG, Source, clean_tags
from claims.errors import InputError
from claims.formats.sentences import split_sentences
from claims.text import is_web_address
from factbench.admin.pages import Screen, show, staff_member
from factbench.desk import discovery, ranking
from factbench.desk.feeds import AT_ONCE, poll
from factbench.desk.models import NAME, Feed, Lead
from factbench.desk.references import check_takes_references
from factbench.forms.fields import (
    Form,
    PastDay,
    Prose,
    Tags,
    Upload,
    posted,
    refusals_as_invalid,
    reported,
)
from factbench.runtime import outbound


class DiscoverForm(Form):
    text = Prose(label="Paste a speech, an article or a tip", rows=7, required=False)
    text.widget.attrs["autofocus"] = True
    file = Upload(
        label="Or upload a file",
        required=False,
        help_text="A text, a saved page or feed, ClaimReview, or a table of claims.",
    )
    url = forms.CharField(
        label="Or give an address",
        required=False,
        max_length=limits.URL,
        help_text="A page or feed to fetch. Beside a text or a file, it only names their source.",
    )
    title = forms.CharField(required=False, max_length=NAME, help_text="Names them in the inbox.")
    speaker = forms.CharField(required=False, max_length=limits.SPEAKER)
    said_on = PastDay(required=False)
    tags = Tags(required=False, help_text="Separated by commas.")

    def clean_url(self) -> str:
        if (url := self.cleaned_data["url"]) and not is_web_address(url):
            raise forms.ValidationError("This is not an http or https address.")
        return url

    def leads(self, *, whole: bool) -> list[Lead]:
        """Find the leads in what was given. `whole` keeps a pasted text as one lead."""
        given = self.cleaned_data
        text, file, title, day = given["text"], given["file"], given["title"], given["said_on"]
        published_at = day and datetime.combine(day, time(), UTC)
        source = Source(url=given["url"], speaker=given["speaker"], published_at=published_at)
        if text and file:
            raise InputError("Paste a text or upload a file, not both.")
        if whole:
            leads = [discovery.by_hand(text, source, title or "Tips")]
        elif text:
            opening = next((sentence.text for sentence in split_sentences(text[:1_000])), "")
            leads = discovery.from_prose(text, source, title or f"{opening[:40].rstrip('. ')}…")
        elif file:
            leads = discovery.leads_in(file.read(), file.name, title=title, source=source)
        elif source.url:
            leads = discovery.leads_at(source.url, title=title, source=source)
        else:
            raise InputError("Paste a text, upload a file or give an address.")
        if not leads:
            raise InputError("There is no item, claim or sentence in it.")
        return discovery.tagged(leads, given["tags"])


def add_leads(request: HttpRequest) -> HttpResponse:
    staff_member(request, "desk.add_lead")
    form = DiscoverForm(posted(request), request.FILES or None)
    if form.is_valid():
        with reported(form):
            leads = form.leads(whole="whole" in request.POST)
            haul = discovery.add_leads(leads)
            ranking.mark_spikes()
            messages.success(request, str(haul))
            query = {"origin": leads[0].origin} if haul.added else {}
            return redirect(reverse("admin:desk_lead_changelist", query=query))
    return show(request, "desk/lead/add", title="Add leads", form=form)


class FeedForm(forms.ModelForm):
    tags = Tags(required=False, help_text="Given to each of its leads. Separated by commas.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "age_limit" in self.fields:
            self.fields["age_limit"].required = False

    def clean_age_limit(self) -> int:
        given = self.cleaned_data["age_limit"]
        return Feed().age_limit if given is None else given

    def clean_language(self) -> str:
        if (tag := self.cleaned_data["language"]) and not LANGUAGE_TAG.fullmatch(tag):
            raise forms.ValidationError("This must be a language tag such as en or zh-Hant.")
        return tag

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
    fields = ["url", "title", "tags", "benchmark", "age_limit", "language", "licence", "active"]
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
        if "url" in form.changed_data:
            feed.asked_to_wait_until = None
        changed = {"url", "benchmark", "age_limit"} & set(form.changed_data)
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
        if feed.benchmark and feed.benchmark.closes_at <= timezone.now():
            return "Idle, as its benchmark has closed"
        return "Working" if feed.polled_at else "To be polled within a minute"

    @admin.display(description="leads waiting", ordering="waiting")
    def waiting(self, feed: Any) -> int:
        return feed.waiting

    @admin.action(description="Poll now", permissions=["change"])
    def poll_now(self, request: HttpRequest, chosen: Any) -> None:
        _poll(request, list(chosen))


def _poll(request: HttpRequest, feeds: list[Feed]) -> None:
    """Poll some feeds while the user waits, and leave the others, and large ones, to the worker."""
    now = timezone.now()
    chosen = Feed.objects.filter(pk__in=[feed.pk for feed in feeds])
    chosen.update(due_at=now)
    added = poll(list(chosen.willing()[:AT_ONCE]))
    ranking.mark_spikes()
    tried_or_told_to_wait = Q(polled_at__gte=now) | Q(asked_to_wait_until__gt=now)
    for feed in chosen.exclude(error="").filter(tried_or_told_to_wait):
        messages.warning(request, f"Could not read {feed}: {feed.error}")
    what = "claims and leads" if any(feed.benchmark for feed in feeds) else "leads"
    if chosen.filter(polled_at__gte=now, error="").exists():
        messages.success(request, f"New {what}: {added}.")
    if left := chosen.willing().exclude(polled_at__gte=now).count():
        messages.info(request, f"Feeds left to the worker, which reads them shortly: {left}.")
