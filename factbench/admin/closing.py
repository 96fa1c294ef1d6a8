"""Asking before a benchmark or a test set is given a close that has already passed."""

from typing import Any

from django import forms
from django.utils import timezone


class ConfirmsPastClose(forms.ModelForm):
    """Asks before saving a close that has passed, since a mistyped year cannot always be undone."""

    close_now = forms.BooleanField(
        label="I mean it to be closed now", required=False, widget=forms.HiddenInput
    )

    def full_clean(self) -> None:
        super().full_clean()
        if self.is_bound and (self.data.get("close_now") or self.has_error("closes_at", "past")):
            self.fields["close_now"].widget = forms.CheckboxInput()

    def clean(self) -> dict[str, Any] | None:
        super().clean()
        closes_at = self.cleaned_data.get("closes_at")
        has_passed = closes_at and closes_at <= timezone.now()
        if has_passed and "closes_at" in self.changed_data and not self.cleaned_data["close_now"]:
            message = (
                "That time has passed. Saving closes it at once and shows any scores that were "
                "held back, which cannot be undone. Mend the date, or tick the box below."
            )
            self.add_error("closes_at", forms.ValidationError(message, code="past"))
        return self.cleaned_data
