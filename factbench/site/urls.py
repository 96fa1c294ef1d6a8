"""The public pages. None takes anything but GET and HEAD."""

from typing import Any

from django.urls import path
from django.views.decorators.http import require_safe

from factbench.site import (
    accuracy,
    agents,
    benchmarks,
    claim,
    claims,
    data,
    downloads,
    home,
    points,
    series,
    testsets,
)

BENCHMARK, TEST_SET = "benchmarks/<slug:slug>/", "test-sets/<slug:slug>/"
BOARD = f"{BENCHMARK}leaderboards/<slug:kind>"
PAGES: list[tuple[str, Any, str]] = [
    ("", home.home, "home"),
    ("benchmarks/", benchmarks.benchmark_list, "benchmarks"),
    (BENCHMARK, benchmarks.benchmark_page, "benchmark"),
    (f"{BENCHMARK}edition/", benchmarks.edition, "benchmark-edition"),
    (f"{BENCHMARK}comparison/", accuracy.comparison_page, "comparison"),
    (f"{BENCHMARK}report.html", downloads.decision_report, "decision-report"),
    (f"{BENCHMARK}points/<str:name>/", points.agent_points, "agent-points"),
    (f"{BOARD}.<slug:suffix>", downloads.benchmark_file, "board-file"),
    (f"{BOARD}/organisations/", downloads.organisations_page, "board-organisations"),
    ("series/<slug:slug>/", series.series_page, "series"),
    ("claims/", claims.claim_list, "claims"),
    ("claims/feed.atom", claims.accepted_claims, "claims-feed"),
    ("claims/<uuid:id>/", claim.claim_page, "claim"),
    ("agents/", agents.agent_list, "agents"),
    ("agents/<str:name>/", agents.agent_page, "agent"),
    ("test-sets/", testsets.list_page, "test-sets"),
    (TEST_SET, testsets.leaderboard_page, "test-set"),
    (f"{TEST_SET}comparison/", testsets.comparison_page, "test-set-comparison"),
    (f"{TEST_SET}runs/<uuid:id>/", testsets.run_page, "test-set-run"),
    (f"{TEST_SET}items.jsonl", testsets.items_file, "test-set-items"),
    (f"{TEST_SET}leaderboard.<slug:suffix>", testsets.leaderboard_file, "test-set-file"),
    (f"{TEST_SET}package-v<int:version>.zip", testsets.package_file, "test-set-package"),
    ("terms/", home.terms, "terms"),
    ("logo", home.logo, "logo"),
    ("data/", data.data, "data"),
    ("data/<slug:name>/", data.export, "data-export"),
    ("data/<slug:name>/<str:file>", data.download, "data-file"),
    ("how-it-works/", home.how_it_works, "how-it-works"),
]
urlpatterns = [path(route, require_safe(view), name=name) for route, view, name in PAGES]
