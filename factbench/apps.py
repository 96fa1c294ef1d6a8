from importlib import import_module

from django.apps import AppConfig


class ProjectConfig(AppConfig):
    name = "factbench"

    def ready(self) -> None:
        # Not in the package's __init__, which the client and the metrics load without Django.
        import_module("factbench.celery")
