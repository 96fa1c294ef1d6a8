from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps
from django.db.models.signals import post_migrate

from factbench.desk.staff.groups import grant_permissions


class DeskAdminConfig(admin_apps.AdminConfig):
    default = False
    default_site = "factbench.desk.site.DeskSite"


class DeskConfig(AppConfig):
    name = "factbench.desk"

    def ready(self) -> None:
        # Connected after auth's own receiver, so each app's permissions are there to grant.
        post_migrate.connect(grant_permissions)
