"""Saying what a publisher means by a verdict that was not understood."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Count
from django.http import HttpRequest
from django.utils.html import format_html_join
from django.utils.text import Truncator

from claims.formats.verdicts import Verdict, read_verdict, verdict_at
from factbench.admin.pages import Screen, staff_member
from factbench.desk import references
from factbench.desk.models import Wording

EXAMPLES = 3
MEANINGS = {
    "true": "True",
    "partial": "Partly true",
    "false": "False",
    "unverifiable": "Unverifiable",
}


class WordingForm(forms.ModelForm):
    verdict = forms.ChoiceField(
        label="It means",
        choices=MEANINGS,
        widget=forms.RadioSelect,
        help_text="Remembered for this publisher. Changing it later corrects its references.",
    )
    truthiness = forms.FloatField(
        label="How true",
        required=False,
        min_value=0,
        max_value=1,
        help_text="Only if partly true: from 0 to 1, and 0.5 if left blank.",
    )

    def meaning(self) -> Verdict:
        verdict, degree = self.cleaned_data["verdict"], self.cleaned_data["truthiness"]
        if verdict == "partial" and degree is not None:
            return verdict_at(degree)
        return read_verdict(verdict) or Verdict(verdict, None)


@admin.register(Wording)
class WordingAdmin(Screen):
    forbidden = ("add", "delete")  # a feed or an import makes one
    form = WordingForm
    fields = ["publisher", "text", "examples", "verdict", "truthiness"]
    readonly_fields = ["publisher", "text", "examples"]
    list_display = ["words", "publisher", "claims", "meaning"]
    search_fields = ["text", "publisher"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return Wording.objects.annotate(claims=Count("verdicts")).order_by(
            "verdict", "-claims", "id"
        )

    def save_model(self, request: HttpRequest, wording: Wording, form: Any, change: bool) -> None:
        made = references.explain(wording, form.meaning(), staff_member(request))
        messages.info(request, f"References made: {made:,}.")

    @admin.display(description="wording")
    def words(self, wording: Wording) -> str:
        return Truncator(wording.text).chars(120)

    @admin.display(ordering="claims")
    def claims(self, wording: Any) -> int:
        return wording.claims

    def meaning(self, wording: Wording) -> str:
        degree = f" ({wording.truthiness:g})" if wording.verdict == "partial" else ""
        return MEANINGS.get(wording.verdict, "Waiting for your answer") + degree

    @admin.display(description="said of")
    def examples(self, wording: Wording) -> str:
        link = '<a href="{}" rel="noreferrer">The fact-check</a>'
        said = []
        for held in wording.verdicts.select_related("claim").order_by("-id")[:EXAMPLES]:
            text = held.claim.text if held.claim else "A scheduled claim."
            said.append((text, format_html_join(" ", link, [[url] for url in held.reviews])))
        return format_html_join("", '<p><span dir="auto">{}</span> {}</p>', said)
