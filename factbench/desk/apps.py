from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps


class DeskAdminConfig(admin_apps.AdminConfig):
    default = False


class DeskConfig(AppConfig):
    name = "factbench.desk"
