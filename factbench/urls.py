from django.urls import include, path

from factbench.admin import urls as admin_urls
from factbench.runtime.health import healthz

urlpatterns = [
    path("api/v1/", include("factbench.api.urls")),
    path("admin/", admin_urls.routes),
    path("healthz", healthz, name="healthz"),
    path("healthz/workers", healthz, {"passing": ("ok",)}, name="healthz-workers"),
    path("", include("factbench.portal.urls")),
    path("", include("factbench.site.urls")),
]
