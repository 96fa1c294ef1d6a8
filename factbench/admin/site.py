"""The admin as a whole: who gets in, and the pages that belong to no one model."""

from functools import wraps
from typing import Any, cast

from django.contrib import admin
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import path

from factbench.admin import front_page, suspects
from factbench.admin.login import ThrottledLoginForm
from factbench.forms import unsent
from factbench.forms.fields import status_of

APP_ORDER = ["desk", "claims", "benchmarks", "joining"]


class StaffSite(admin.AdminSite):
    site_header = "FactBenchmark"
    site_title = "FactBenchmark staff"
    index_title = "Needs attention"
    login_form = ThrottledLoginForm

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        guarded = super().admin_view(view, cacheable)

        @wraps(guarded)
        def keeping(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            by_script = request.headers.get("Sec-Fetch-Dest") == "empty"
            if request.method == "POST" and not (self.has_permission(request) or by_script):
                unsent.keep(request, "you were no longer signed in")
            return guarded(request, *args, **kwargs)

        return keeping

    def get_urls(self) -> list[Any]:
        return [
            path("suspects/", self.admin_view(suspects.suspects), name="suspects"),
            path("suspects/void/", self.admin_view(suspects.void), name="void_agents"),
            *super().get_urls(),
        ]

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        apps = super().get_app_list(request, app_label)
        last = len(APP_ORDER)
        places = {label: place for place, label in enumerate(APP_ORDER)} | {"auth": last + 1}
        return sorted(apps, key=lambda app: places.get(app["app_label"], last))

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        user = cast(User, request.user)
        context: dict[str, Any] = {"tiles": list(front_page.site_tiles(user))}
        if user.has_perm("claims.view_claim"):
            context["shortages"] = front_page.benchmark_tiles()
        return super().index(request, context)

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        kept = unsent.peek(request, request.GET.get("next", "").partition("?")[0])
        response = super().login(request, {"unsent": kept, "signing_in": True})
        if form := getattr(response, "context_data", {}).get("form"):
            response.status_code = status_of(form)
        return response
