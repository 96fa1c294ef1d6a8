from django.urls import path

from factbench.joining import views
from factbench.joining.rating import judging, own, queues, session

urlpatterns = [
    path("join/", views.join, name="join"),
    path("join/collect/<str:secret>/", views.collect, name="collect"),
    path("rate/", own.home, name="rate"),
    path("rate/responses/", own.responses, name="rate-responses"),
    path("rate/submit/", own.submit, name="rate-submit"),
    path("rate/sign-out/", session.sign_out, name="rate-sign-out"),
    path("rate/claims/<uuid:id>/", judging.judge, name="rate-claim"),
]
for queue in queues.QUEUES:
    route = f"rate/benchmarks/<slug:slug>/{queue}/"
    urlpatterns += [
        path(route, queues.start, {"queue": queue}, name=f"rate-{queue}"),
        path(f"{route}<uuid:id>/", queues.answer, {"queue": queue}),
    ]
