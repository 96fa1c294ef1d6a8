"""The admin as a Django app, and the two groups of staff that come ready."""

from importlib import import_module
from typing import Any

from django.apps import AppConfig
from django.apps import apps as installed_apps
from django.contrib.admin import apps as admin_apps
from django.contrib.admin import checks as admin_checks
from django.core import checks
from django.db.models.signals import post_migrate

# Beside every permission on the desk. Adding a kind of row is the permission to do that thing.
CURATORS_ADD = ["claim", "response", "annotation", "hide", "duplicateruling", "nomination", "void"]
CURATORS_VIEW = [*CURATORS_ADD, "redaction", "acceptance", "extension", "benchmark", "reference"]
CURATORS = [f"add_{row}" for row in CURATORS_ADD] + [f"view_{row}" for row in CURATORS_VIEW]
PRODUCT = ("claims", "scoring", "benchmarks", "factbench")


def grant_permissions(
    app_config: AppConfig, using: str, apps: Any = installed_apps, **_: Any
) -> None:
    """Give the two groups their permissions in an app, after it migrates. None is taken away."""
    try:
        groups = apps.get_model("auth", "Group").objects.using(using)
        permissions = apps.get_model("auth", "Permission").objects.using(using)
    except LookupError:
        return
    own = permissions.filter(content_type__app_label=app_config.label)
    if app_config.label == "auth":
        own = own.filter(content_type__model="user")
    elif app_config.name.partition(".")[0] not in PRODUCT:
        return
    curators = own if app_config.label == "desk" else own.none()
    if app_config.label in ("claims", "benchmarks"):
        curators = own.filter(codename__in=CURATORS)
    for name, granted in (("operators", own), ("curators", curators)):
        groups.get_or_create(name=name)[0].permissions.add(*granted)


class StaffSiteConfig(admin_apps.SimpleAdminConfig):
    default = False
    default_site = "factbench.admin.site.StaffSite"

    def ready(self) -> None:
        checks.register(admin_checks.check_dependencies, checks.Tags.admin)
        checks.register(_check_screens, checks.Tags.admin)


def _check_screens(**arguments: Any) -> list[checks.CheckMessage]:
    """Run Django's checks on the screens, which are not registered until they are needed."""
    import_module("factbench.admin.urls")
    return admin_checks.check_admin_app(**arguments)


class StaffConfig(AppConfig):
    name = "factbench.admin"
    label = "staff"

    def ready(self) -> None:
        # Connected after auth's own receiver, so each app's permissions are there to grant.
        post_migrate.connect(grant_permissions)
