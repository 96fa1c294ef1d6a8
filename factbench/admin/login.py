"""The staff's login form, which limits how often a password can be tried."""

from typing import Any

from django.contrib.admin.forms import AdminAuthenticationForm

from factbench.forms.fields import throttle

WINDOW_SECONDS = 300
TRIES_A_NAME = 10
TRIES_AN_ADDRESS = 30


class ThrottledLoginForm(AdminAuthenticationForm):
    def clean(self) -> dict[str, Any]:
        address = self.request.META.get("REMOTE_ADDR") if self.request else ""
        name = self.cleaned_data.get("username", "").casefold()
        throttle(f"login from {address}", TRIES_AN_ADDRESS, WINDOW_SECONDS)
        throttle(f"login as {name}", TRIES_A_NAME, WINDOW_SECONDS)
        return super().clean()
