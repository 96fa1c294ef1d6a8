from django.urls import include, path

RESOURCES = [
    "claims",
    "responses",
    "annotations",
    "hides",
    "benchmarks",
    "leaderboards",
    "points",
    "agents",
    "me",
    "events",
    "webhooks",
    "test_sets",
    "exports",
    "about",  # last: it answers for every unknown route
]

app_name = "api"
urlpatterns = [path("", include(f"factbench.api.{resource}")) for resource in RESOURCES]
