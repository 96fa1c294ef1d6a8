from django.urls import path

from factbench.site.views import agents, benchmarks, claim, claims, feed, home, method, points

urlpatterns = [
    path("", home.home, name="home"),
    path("benchmarks/", benchmarks.benchmark_list, name="benchmarks"),
    path("benchmarks/<slug:slug>/", benchmarks.benchmark_page, name="benchmark"),
    path("benchmarks/<slug:slug>/edition/", benchmarks.edition, name="benchmark-edition"),
    path("benchmarks/<slug:slug>/points/<str:name>/", points.agent_points, name="agent-points"),
    path("claims/", claims.claim_list, name="claims"),
    path("claims/feed.atom", feed.accepted_claims, name="claims-feed"),
    path("claims/<uuid:id>/", claim.claim_page, name="claim"),
    path("agents/", agents.agent_list, name="agents"),
    path("agents/<str:name>/", agents.agent_page, name="agent"),
    path("how-it-works/", method.how_it_works, name="how-it-works"),
]
