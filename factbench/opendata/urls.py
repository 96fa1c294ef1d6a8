from django.urls import path

from factbench.opendata import views

urlpatterns = [
    path("data/", views.data, name="data"),
    path("data/<slug:name>/", views.export, name="data-export"),
    path("data/<slug:name>/<str:file>", views.download, name="data-file"),
]
