"""The desk's list of fact-checks that may be about claims which a benchmark accepted earlier."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import Truncator

from claims.errors import InputError
from claims.formats.verdicts import Verdict, read_verdict
from factbench.admin.pages import show, staff_member
from factbench.admin.wordings import MEANINGS
from factbench.desk import matches
from factbench.desk.models import ProposedMatch
from factbench.desk.wording import differences
from factbench.forms import stale
from factbench.forms.fields import posted, reported

SHOWN = 20
RULED = "the ruling on that match"


class MatchForm(forms.Form):
    match = forms.ModelChoiceField(ProposedMatch.objects.select_related("benchmark"))
    ruling = forms.ChoiceField(choices={"same": "Same", "different": "Different", **MEANINGS})

    def verdict(self) -> Verdict | None:
        """Where the publisher's words are not understood, the ruling is what they mean."""
        ruling = self.cleaned_data["ruling"]
        if ruling == "different":
            return None
        if ruling in MEANINGS:
            return read_verdict(ruling)
        if not (meaning := matches.meaning_of(self.cleaned_data["match"])):
            raise InputError("Say what the fact-checker's verdict means.")
        return meaning


def proposed_matches(request: HttpRequest) -> HttpResponse:
    user = staff_member(request, "desk.change_proposedmatch")
    form = MatchForm(posted(request))
    if form.is_valid():
        match = form.cleaned_data["match"]
        with reported(form):
            stale.check(request, {RULED: match.confirmed is not None})
            verdict = form.verdict()
            matches.decide(match, verdict, entered_by=user)
            done = "It is now a reference for" if verdict else "Ruled different from"
            messages.success(request, f"{done} “{Truncator(match.claim.text).chars(120)}”")
            return redirect(request.path)

    stale.note(request, {RULED: False})  # only matches with no ruling are listed
    waiting = matches.waiting().select_related("claim", "benchmark")
    shown = list(waiting[:SHOWN])
    rows = [
        (match, matches.meaning_of(match), differences(match.text, match.claim.text), sooner)
        for match, sooner in zip(shown, matches.checked_sooner(shown), strict=True)
    ]
    return show(
        request,
        "desk/matches",
        title="Fact-checks of earlier claims",
        form=form,
        rows=rows,
        count=waiting.count(),
        meanings=MEANINGS,
    )
