"""Where referees' daily notes go, and how each letter fared."""

from django.contrib import admin

from factbench.admin.pages import Screen
from factbench.mail.models import Letter, RefereeAddress


@admin.register(RefereeAddress)
class RefereeAddressAdmin(Screen):
    autocomplete_fields = ["agent"]
    list_display = ["agent", "email"]
    list_select_related = ["agent"]


@admin.register(Letter)
class LetterAdmin(Screen):
    forbidden = ("add", "change", "delete")
    list_display = ["topic", "address", "tried_at", "outcome"]
    search_fields = ["address"]

    def outcome(self, letter: Letter) -> str:
        return f"Failed: {letter.error}" if letter.error else "Sent"
