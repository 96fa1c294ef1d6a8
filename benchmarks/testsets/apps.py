from django.apps import AppConfig


class TestSetsConfig(AppConfig):
    name = "benchmarks.testsets"
    verbose_name = "Test sets"
