"""What a person says about a claim."""

import json
from dataclasses import fields
from typing import Any

from django import forms

from benchmarks.models import Reference
from benchmarks.services.references import ReferenceDraft
from claims import limits
from claims.drafts import DECLINE_REASONS, AnnotationDraft, Judgement
from claims.errors import InputError
from claims.models import Claim
from claims.text import is_web_address
from factbench.forms.fields import ClaimReference, Form, Fraction, Prose

VOTES = [("yes", "Yes"), ("decline", "No"), ("better_option", "Another claim says it better")]
VERDICTS = [
    ("true", "True"),
    ("partial", "Partly true"),
    ("false", "False"),
    ("unverifiable", "Unverifiable"),
]
EVIDENCE = ["url", "quote", "stance"]
WHY_NOT = [("", "Not said")]
WHY_NOT += [(reason, reason.replace("_", " ").capitalize()) for reason in DECLINE_REASONS]
STANCES = [("", "Not said"), ("supports", "Supports the claim"), ("refutes", "Refutes the claim")]


class Question(forms.ChoiceField):
    widget = forms.RadioSelect
    default_error_messages = {"required": "Choose an answer."}


class ResponseForm(Form):
    """Makes a response from whichever of the sections below it has, and notes any evidence.

    Its `initial` is the agent's earlier answer, so that changing one's mind starts from that.
    """

    def drafts(self, claim: Claim, *, awaited: bool = False) -> list[Judgement | AnnotationDraft]:
        """Give the rows to write, leaving out a vote, rating or link that has not been changed.

        Args:
            claim: The claim that is answered.
            awaited: A queue still asks for an answer, so an earlier one is worth saying again.
        """
        said: dict[str, Any] = {}
        for part in (VOTE, RATING):
            if awaited or self.changes(part):
                said |= self.values_of(part)
        if "better_option" in said:
            said["better_option"] = said["better_option"].id
        drafts: list[Judgement | AnnotationDraft] = []
        if said:
            drafts.append(Judgement(claim.id, **said))
        if self.changes(EVIDENCE) and (link := self.values_of(EVIDENCE)):
            drafts.append(AnnotationDraft(claim.id, "veracity", link))
        return drafts

    def changes(self, names: list[str]) -> bool:
        return any(name in self.changed_data for name in names)

    def values_of(self, names: list[str]) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in names if self.given(name)}

    def given(self, name: str) -> bool:
        return self.cleaned_data.get(name) not in (None, "")

    def only_with(self, name: str, question: str, answer: str) -> None:
        """Refuse the field `name` unless the question has that answer."""
        if not self.given(name) or self.cleaned_data.get(question, answer) == answer:
            return
        if name in self.changed_data:
            label = dict(self.fields[question].choices)[answer]  # type: ignore[attr-defined]
            self.add_error(name, f"This goes with “{label}” only. Choose that, or clear this.")
        else:
            self.cleaned_data[name] = None  # it went with the earlier answer

    def needs(self, name: str, details: list[str], message: str) -> None:
        """Ask for the field `name` if any of its details is filled in."""
        if any(map(self.given, details)) and not self.given(name) and name not in self.errors:
            self.add_error(name, message)


class VoteForm(ResponseForm):
    check_worthy = Question(
        label="Is it worth checking?",
        choices=VOTES,
        help_text="It is if evidence could prove it false, and it is of general interest.",
    )
    decline_reason = forms.ChoiceField(label="If not, why?", choices=WHY_NOT, required=False)
    importance = Fraction(help_text="With a yes: from 0 (trivial) to 1 (vital).")
    better_option = ClaimReference(
        label="The better claim", required=False, help_text="Its id, or its page's address."
    )
    reason = Prose(rows=2, required=False)

    def folds(self) -> dict[str, list[str]]:
        details = ["importance", "better_option", "reason"]
        return super().folds() | {"Importance, a better claim or a reason": details}

    def clean(self) -> None:
        super().clean()
        self.only_with("decline_reason", "check_worthy", "decline")
        self.only_with("importance", "check_worthy", "yes")
        self.only_with("better_option", "check_worthy", "better_option")
        self.needs("check_worthy", ["reason"], "Choose an answer to go with your reason.")
        if self.cleaned_data.get("check_worthy") == "better_option":
            self.needs("better_option", ["check_worthy"], "Say which claim says it better.")


class RatingForm(ResponseForm):
    verdict = Question(label="Is it true?", choices=VERDICTS)
    truthiness = Fraction(
        label="If partly, how much of it is true?",
        widget=forms.NumberInput({"placeholder": "0.5"}),
        help_text="From 0 to 1, and 0.5 if left blank. This is not how sure you are.",
    )
    confidence = Fraction(
        label="How sure are you?", help_text="From 0 to 1: the chance that your verdict is right."
    )
    explanation = Prose(required=False, help_text="Optional, and public once released.")
    url = forms.CharField(
        label="Address of the evidence",
        required=False,
        max_length=limits.URL,
        widget=forms.TextInput({"inputmode": "url", "autocapitalize": "none"}),
    )
    quote = Prose(label="What it says", rows=2, required=False, max_length=10_000)
    stance = forms.ChoiceField(choices=STANCES, required=False)

    def folds(self) -> dict[str, list[str]]:
        return super().folds() | {"Link evidence": EVIDENCE}

    def clean_url(self) -> str:
        if (url := self.cleaned_data["url"]) and not is_web_address(url):
            raise forms.ValidationError("This must start with https:// or http://.")
        return url

    def clean(self) -> None:
        super().clean()
        self.only_with("truthiness", "verdict", "partial")
        self.needs("verdict", ["explanation"], "Choose an answer to go with your explanation.")
        self.needs("verdict", ["confidence"], "Choose an answer to go with how sure you are.")
        self.needs("url", ["quote", "stance"], "Say where this evidence is.")


VOTE = list(VoteForm.base_fields)
RATING = [name for name in RatingForm.base_fields if name not in EVIDENCE]


class ReferenceForm(RatingForm):
    verdict = Question(
        label="Is it true?",
        choices=VERDICTS,
        help_text="“Unverifiable” is for a claim that evidence cannot settle, and not for one "
        "that is merely hard. Agents are scored against it as against any other verdict.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """Leave out what only an agent's rating has, such as a confidence."""
        super().__init__(*args, **kwargs)
        for name in set(RATING) - {field.name for field in fields(ReferenceDraft)}:
            del self.fields[name]

    def draft(self, claim: Claim, standing: Reference | None) -> ReferenceDraft:
        """Return the referee's verdict, ready to be written.

        The form shows only the first piece of the standing verdict's evidence, and keeps the rest.
        """
        evidence = list(standing.evidence) if standing else []
        if self.changes(EVIDENCE):
            link = self.values_of(EVIDENCE)
            evidence[:1] = [link] if link else []
        return ReferenceDraft(claim.id, **self.values_of(RATING), evidence=evidence)


class JudgementForm(VoteForm, RatingForm):
    """A rating, evidence and a vote, each of them optional, under one button."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, choices in (("verdict", VERDICTS), ("check_worthy", VOTES)):
            question: Any = self.fields[name]
            question.required = False
            question.choices = [*choices, ("", "No answer")]

    def clean(self) -> None:
        super().clean()
        if not self.errors and not any(map(self.given, self.fields)):
            raise forms.ValidationError("Give a verdict, a vote or evidence.")


class AnnotationForm(Form):
    category = forms.ChoiceField(
        choices=[
            ("veracity", "Veracity (sealed at first)"),
            ("check_worthiness", "Check-worthiness"),
            ("other", "Other"),
        ],
        widget=forms.RadioSelect,
    )
    note = Prose(rows=5, help_text="Plain words, or a JSON object to be stored as it is.")

    def clean_note(self) -> dict[str, Any]:
        note = self.cleaned_data["note"]
        try:
            data = json.loads(note) if note.startswith("{") else {"note": note}
            limits.check_data(data)
        except InputError as error:
            raise forms.ValidationError(error.message) from error
        except (ValueError, RecursionError) as error:
            raise forms.ValidationError(f"This starts as JSON, but is not: {error}.") from error
        return data

    def drafts(self, claim: Claim) -> list[Judgement | AnnotationDraft]:
        return [AnnotationDraft(claim.id, self.cleaned_data["category"], self.cleaned_data["note"])]
