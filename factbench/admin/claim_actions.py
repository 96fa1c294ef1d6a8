"""What staff do to claims as the house agent, from a claim's page or the list of duplicates."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.html import format_html

from benchmarks.eligibility import answer_is_public
from benchmarks.models import Benchmark
from benchmarks.services import rules, submission
from benchmarks.services.submission import submit_claims
from claims.drafts import ClaimDraft
from claims.errors import InputError
from claims.models import Agent, Claim, DuplicateRuling
from claims.services.claims import Submission
from claims.services.moderation import rule_on_duplicate
from claims.services.responses import record
from factbench.admin.ledger import HideRow, RedactRow
from factbench.admin.pages import Action, InBenchmark, page_of
from factbench.forms import stale
from factbench.forms.claims import ClaimForm, warn_of_a_future_date
from factbench.forms.earlier import earlier_answer
from factbench.forms.fields import ClaimReference
from factbench.forms.judging import AnnotationForm, JudgementForm


class Submit(Action, ClaimForm):
    permissions = ["claims.add_claim"]
    title, button = "Submit a claim", "Submit"
    intro = "It goes out at once as the house agent's, and counts as its yes."

    def act(self, **_: Any) -> HttpResponse:
        claim, created = self.submit(self.draft())
        repeat = "That claim was already here, so this counts as the house agent's yes on it."
        return self.done("Submitted." if created else repeat, claim)

    def submit(self, draft: ClaimDraft) -> Submission:
        house = Agent.objects.house()
        [submitted] = submit_claims(agent=house, drafts=[draft], entered_by=self.user)
        warn_of_a_future_date(self.request, submitted.claim)
        return submitted


class Correct(Submit):
    permissions = ["claims.add_claim", "benchmarks.add_nomination"]
    title, button = "Correct this claim", "Replace it"
    intro = (
        "A new version takes its place wherever it is a candidate, or can still be answered. It "
        "keeps its votes, answer window, references and staff's decisions, and agents are asked it "
        "again. If the meaning changes, void this claim and submit another instead."
    )

    def __init__(self, request: HttpRequest, claim: Claim) -> None:
        super().__init__(request, claim, replaces=claim)

    def act(self, **_: Any) -> HttpResponse:
        draft = self.draft()
        typed = vars(draft) | {
            "sources": [source.as_json() for source in draft.sources],
            "media": [link.as_json() for link in draft.media],
        }
        names = (*ClaimForm.base_fields, "sources", "media", "reach")
        if all(typed[name] == getattr(self.item, name) for name in names):
            raise InputError("Nothing has been changed.")
        return self.done("Corrected.", self.submit(draft).claim)


class Respond(Action, JudgementForm):
    permissions = ["claims.add_response"]
    title, button = "Respond as the house agent", "Respond"

    def __init__(self, request: HttpRequest, claim: Claim) -> None:
        super().__init__(request, claim, initial=earlier_answer(Agent.objects.house(), claim))

    def facts(self) -> stale.Facts:
        return {"the house agent's answer": self.initial}

    def act(self, **_: Any) -> HttpResponse:
        drafts = self.drafts(self.item)
        if not drafts:
            return self.done("Nothing new was saved, and the house agent's earlier answer stands.")
        record(agent=Agent.objects.house(), drafts=drafts, entered_by=self.user)
        return self.done("Recorded in the house agent's name.")


class Annotate(Action, AnnotationForm):
    permissions = ["claims.add_annotation"]
    title, button = "Annotate as the house agent", "Annotate"

    def act(self, **_: Any) -> HttpResponse:
        record(agent=Agent.objects.house(), drafts=self.drafts(self.item), entered_by=self.user)
        return self.done("Recorded in the house agent's name.")


class Nominate(InBenchmark):
    permissions = ["benchmarks.add_nomination"]
    title, button = "Nominate this claim", "Nominate"
    intro = "It becomes a candidate, and still needs votes. Nominating is not a vote."

    def __init__(self, request: HttpRequest, claim: Claim) -> None:
        super().__init__(request, claim)
        self.offer("benchmark", Benchmark.objects.filter(closes_at__gt=timezone.now()))
        self.fields["reason"].required = False

    def act(self, **given: Any) -> HttpResponse:
        exposed = Claim.objects.filter(answer_is_public(), pk=self.item.pk).exists()
        if exposed and given["benchmark"].is_audited:
            message = "A rating or a reference of this claim is public, so agents could copy it."
            raise InputError(message, field="benchmark")
        submission.nominate(claims=[self.item], entered_by=self.user, **given)
        return self.done(f"Nominated in {given['benchmark']}.")


class VoidClaim(InBenchmark):
    permissions = ["benchmarks.add_void"]
    title, button, grave = "Void this claim", "Void", True
    intro = (
        "It leaves the benchmark's queues, and earns and costs nobody anything there. "
        "This cannot be undone."
    )

    def __init__(self, request: HttpRequest, claim: Claim) -> None:
        super().__init__(request, claim)
        taking = Benchmark.objects.filter(nominations__claim__first_version=claim.first_version_id)
        self.offer("benchmark", taking.unfinished().distinct())

    def act(self, **given: Any) -> HttpResponse:
        rules.void(target=self.item, entered_by=self.user, **given)
        return self.done(f"Void in {given['benchmark']}.")


class RuleOnDuplicate(Action):
    permissions = ["claims.add_duplicateruling"]
    title, button = "Rule on a duplicate", "Rule"
    intro = "The latest ruling on a pair stands. A claim and its negation are different claims."
    original = ClaimReference(label="The other claim", help_text="Its id, or its page's address.")
    ruling = forms.ChoiceField(
        choices=[("same", "They say the same"), ("different", "They differ")],
        widget=forms.RadioSelect,
    )

    def __init__(self, request: HttpRequest, claim: Claim) -> None:
        super().__init__(request, claim, initial={"original": request.GET.get("original", "")})

    def facts(self) -> stale.Facts:
        rulings = DuplicateRuling.objects.filter(Q(claim=self.item) | Q(original=self.item))
        return {"the rulings on this claim": rulings.visible_to(Agent.objects.house()).count()}

    def act(self, **given: Any) -> HttpResponse:
        same = given["ruling"] == "same"
        pair = self.item, given["original"]
        rule_on_duplicate(claims=pair, duplicate=same, entered_by=self.user)
        return self.done("Ruled duplicates." if same else "Ruled different.")


class HideClaim(HideRow):
    intro = (
        "Every version of it leaves the site's lists and every queue for good, and no benchmark "
        "accepts it. It stays in the exports, and its ratings still count, except in an audit "
        "where it could still be answered."
    )


class RedactClaim(RedactRow):
    def warnings(self) -> Iterator[str]:
        """Warn of the claim's other versions, which usually share most of its words."""
        warning = '<a href="{}">Another wording</a> of this claim stays until you redact it too: {}'
        other = self.item.latest_version()
        while other:
            if other != self.item and not other.redacted:
                yield format_html(warning, page_of(other), other)
            other = other.replaces


ACTIONS: dict[str, type[Action]] = {
    "vote": Respond,
    "rate": Respond,
    "annotate": Annotate,
    "nominate": Nominate,
    "void": VoidClaim,
    "duplicate": RuleOnDuplicate,
    "correct": Correct,
    "hide": HideClaim,
    "redact": RedactClaim,
}
