"""The admin as a whole: who gets in, and the pages that belong to no one model."""

from copy import copy
from functools import wraps
from typing import Any, cast

from django.contrib import admin
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import path, reverse

from factbench import attention
from factbench.admin import suspects
from factbench.admin.login import ThrottledLoginForm
from factbench.forms import stale
from factbench.forms.fields import status_of
from factbench.forms.unsent import Unsent, page_of_form
from factbench.mail.models import Letter

APP_ORDER = ["desk", "claims", "benchmarks", "joining"]


def _place_of(app: dict[str, Any]) -> int:
    """The apps of daily work come first, then the others, and staff accounts last."""
    label = app["app_label"]
    if label in APP_ORDER:
        return APP_ORDER.index(label)
    return len(APP_ORDER) + 1 if label == "auth" else len(APP_ORDER)


class StaffSite(admin.AdminSite):
    site_header = "FactBenchmark"
    site_title = "FactBenchmark staff"
    index_title = "Needs attention"
    login_form = ThrottledLoginForm

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        guarded = super().admin_view(view, cacheable)

        @wraps(guarded)
        def careful(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            if request.method != "POST" or request.path == reverse("admin:logout"):
                return guarded(request, *args, **kwargs)
            if not self.has_permission(request):
                return self._log_in_again(request)
            if "object_id" not in kwargs:
                return guarded(request, *args, **kwargs)
            # Every page about one row starts with /admin/app/model/id.
            with stale.alone("/".join(request.path_info.split("/")[:5])):
                return guarded(request, *args, **kwargs)

        return careful

    def _log_in_again(self, request: HttpRequest) -> HttpResponse:
        """Answer a form with the login page, which shows what was typed and leads back to it."""
        visit = copy(request)
        visit.method = "GET"
        context = {
            "unsent": Unsent.of(request, "you were no longer logged in"),
            "app_path": reverse("admin:login"),
            "next": page_of_form(request),
        }
        response = super().login(visit, context)
        response.status_code = 403
        return response

    def get_urls(self) -> list[Any]:
        return [
            path("suspects/", self.admin_view(suspects.suspects), name="suspects"),
            path("suspects/void/", self.admin_view(suspects.void), name="void_agents"),
            *super().get_urls(),
        ]

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        apps = super().get_app_list(request, app_label)
        return sorted(apps, key=_place_of)

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        user = cast(User, request.user)
        tiles = attention.site_tiles(user, unsent=Letter.objects.failing())
        context: dict[str, Any] = {"tiles": list(tiles)}
        if user.has_perm("claims.view_claim"):
            context["shortages"] = attention.benchmark_tiles()
        return super().index(request, context)

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        response = super().login(request, extra_context)
        if form := getattr(response, "context_data", {}).get("form"):
            response.status_code = status_of(form)
        return response
