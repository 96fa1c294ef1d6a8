"""The name, logo and words under which an organiser runs the site."""

from typing import Any

from django.db import models
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

PRODUCT = "FactBenchmark"


class Branding(models.Model):
    """There is one row at most."""

    name = models.CharField(max_length=60, default=PRODUCT, help_text="On every page.")
    introduction = models.TextField(
        blank=True, max_length=5_000, help_text="In Markdown. It opens the home page."
    )
    terms = models.TextField(
        blank=True, max_length=50_000, help_text="In Markdown. Applicants must accept them."
    )
    logo = models.BinaryField(default=b"")
    logo_type = models.CharField(max_length=20, blank=True, editable=False)
    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name = verbose_name_plural = "name, logo and terms"

    def __str__(self) -> str:
        return self.name

    @classmethod
    def current(cls) -> "Branding":
        return cls.objects.defer("logo").first() or cls()


def branding(request: HttpRequest) -> dict[str, Any]:
    """Give every template the site's name, logo and terms, as `branding`."""
    return {"branding": SimpleLazyObject(Branding.current)}
