from django.urls import path

from factbench.portal import joining, rating, refereeing, runs, session

BENCHMARK = "rate/benchmarks/<slug:slug>/"
urlpatterns = [
    path("join/", joining.join, name="join"),
    path("join/collect/<str:secret>/", joining.collect, name="collect"),
    path("rate/", rating.home, name="rate"),
    path("rate/responses/", rating.responses, name="rate-responses"),
    path("rate/submit/", rating.submit, name="rate-submit"),
    path("rate/test-sets/", runs.test_sets, name="rate-test-sets"),
    path("rate/test-sets/<slug:slug>/", runs.send, name="rate-test-set"),
    path("rate/test-sets/<slug:slug>/<uuid:id>/", runs.run_page, name="rate-run"),
    path("rate/sign-out/", session.sign_out, name="rate-sign-out"),
    path("rate/claims/<uuid:id>/", rating.judge, name="rate-claim"),
    path(f"{BENCHMARK}audit/", refereeing.start, name="referee"),
    path(f"{BENCHMARK}audit/<uuid:id>/", refereeing.give_verdict, name="referee-claim"),
]
for queue in rating.QUEUES:
    urlpatterns += [
        path(f"{BENCHMARK}{queue}/", rating.start, {"queue": queue}, name=f"rate-{queue}"),
        path(f"{BENCHMARK}{queue}/<uuid:id>/", rating.answer, {"queue": queue}),
    ]
