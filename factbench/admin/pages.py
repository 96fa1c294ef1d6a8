"""What the staff screens share: a base for lists, and the page on which staff do one thing."""

import json
from collections.abc import Iterable
from typing import Any, ClassVar, cast

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.utils import flatten_fieldsets, unquote
from django.contrib.admin.views.main import ChangeList
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Model, UUIDField
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.text import capfirst

from benchmarks.models import Benchmark
from claims.drafts import RESPONSE_PROSE
from claims.models import LedgerRow
from factbench.forms import stale
from factbench.forms.fields import Form, Prose, posted, reported

# What a ledger row says, so that nobody hides or redacts one unseen. Other kinds of row have
# a `reason` or an `explanation` too.
SHOWN = ("agent", "benchmark", "claim", "verdict", "check_worthy", *RESPONSE_PROSE, "data")


def staff_member(request: HttpRequest, *permissions: str) -> User:
    if not request.user.has_perms(permissions):
        raise PermissionDenied
    return cast(User, request.user)


def page_of(item: Model) -> str:
    return reverse(f"admin:{item._meta.app_label}_{item._meta.model_name}_change", args=[item.pk])


def show(request: HttpRequest, template: str, **context: Any) -> TemplateResponse:
    return TemplateResponse(
        request, f"admin/{template}.html", admin.site.each_context(request) | context
    )


class Action(Form):
    """A form with a page of its own. `item` is what it is about, if anything."""

    permissions: ClassVar[list[str]]
    template = "form"
    title = intro = button = ""
    grave = False  # it cannot be undone

    def __init__(self, request: HttpRequest, item: Any = None, **options: Any) -> None:
        self.request, self.item = request, item
        self.user = staff_member(request, *self.permissions)
        super().__init__(posted(request), **options)

    def act(self, **given: Any) -> HttpResponse:
        """Do the thing, given the form's fields. An InputError is shown in the form."""
        raise NotImplementedError

    def warnings(self) -> Iterable[str]:
        return ()

    def done(self, message: str, item: Model | None = None) -> HttpResponse:
        """Report success, and go to the item's page.

        The message travels in a cookie, so it must hold no secret and none of a row's words.
        """
        messages.success(self.request, message)
        return redirect(page_of(item or self.item))

    def log(self, message: str) -> None:
        admin.site.get_model_admin(type(self.item)).log_change(self.request, self.item, message)

    def facts(self) -> stale.Facts:
        """Name what this form rests on, which by default is what the item's own page shows."""
        screen = admin.site.get_model_admin(type(self.item)) if self.item else None
        return screen.facts(self.request, self.item) if isinstance(screen, Screen) else {}

    def page(self) -> HttpResponse:
        stale.check(self.request, self.facts())
        if self.is_valid():
            with reported(self):
                return self.act(**self.cleaned_data)
        back = page_of(self.item) if self.item else reverse("admin:index")
        context = {"title": self.title, "about": self.item, "words": _words(self.item)}
        return show(self.request, f"staff/{self.template}", form=self, back=back, **context)


class ReasonedAction(Action):
    reason = Prose(help_text="Public, and kept for ever.")


class InBenchmark(ReasonedAction):
    benchmark = forms.ModelChoiceField(
        Benchmark.objects.none(), to_field_name="slug", empty_label=None
    )
    field_order = ["benchmark"]


class StayingList(ChangeList):
    """Goes back a page when an action empties the last one, where Django would drop the filters."""

    def get_results(self, request: HttpRequest) -> None:
        try:
            super().get_results(request)
        except IncorrectLookupParameters:
            pages = self.model_admin.get_paginator(request, self.queryset, self.list_per_page)
            self.page_num = pages.num_pages
            super().get_results(request)


class Screen(admin.ModelAdmin):
    """Every model's pages in the admin start from this."""

    forbidden: tuple[str, ...] = ()  # any of add, change, edit and delete, whoever asks
    row_actions: dict[str, type[Action]] = {}  # by their routes under a row's address
    add_action: type[Action] | None = None  # in place of Django's form

    def has_add_permission(self, request: HttpRequest) -> bool:
        return "add" not in self.forbidden and super().has_add_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Forbidding "edit" makes a row's page read-only, and leaves the list its actions."""
        refused = "change" in self.forbidden or (obj is not None and "edit" in self.forbidden)
        return not refused and super().has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return "delete" not in self.forbidden and super().has_delete_permission(request, obj)

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return StayingList

    def found(self, request: HttpRequest, object_id: Any, *permissions: str) -> Any:
        """Fetch the row that an address names, for a user who has the permissions, or refuse."""
        staff_member(request, *permissions)
        if (item := self.get_object(request, str(object_id))) is None:
            raise Http404
        return item

    def facts(self, request: HttpRequest, item: Any) -> dict[str, Any]:
        """Name what a row's page shows, so that no form about it is saved over a newer decision."""
        shown = flatten_fieldsets(self.get_fieldsets(request, item))
        facts = {
            f"“{capfirst(field.verbose_name)}”": field.value_from_object(item)
            for field in self.opts.fields
            if field.editable and field.name in shown
        }
        for relation in self.opts.many_to_many:
            related = sorted(row.pk for row in relation.value_from_object(item))
            facts[f"“{capfirst(relation.verbose_name)}”"] = related
        return facts

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        stale.check(request, self.facts(request, self.found(request, unquote(object_id))))
        return super().change_view(request, object_id, *args, **kwargs)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if self.add_action:
            return self.add_action(request).page()
        return super().add_view(request, *args, **kwargs)

    def get_urls(self) -> list[URLPattern]:
        @self.admin_site.admin_view
        def view(request: HttpRequest, object_id: Any, action: Any, **route: Any) -> HttpResponse:
            item = self.found(request, object_id, *action.permissions)
            return action(request, item, **route).page()

        row = "<uuid:object_id>" if isinstance(self.opts.pk, UUIDField) else "<int:object_id>"
        own = []
        for route, action in self.row_actions.items():
            verb = route.split("/")[0]
            name = f"{self.opts.app_label}_{self.opts.model_name}_{verb}"
            own.append(path(f"{row}/{route}/", view, kwargs={"action": action}, name=name))
        return own + super().get_urls()


def _words(item: Model | None) -> dict[str, str]:
    """Give what a ledger row says, under the names of its parts."""
    if not isinstance(item, LedgerRow):
        return {}
    words = {}
    for part in SHOWN:
        if value := getattr(item, part, None):
            text = json.dumps(value, ensure_ascii=False) if part == "data" else str(value)
            words[part.replace("_", " ")] = text
    return words
