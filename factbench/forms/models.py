from django.db import models
from django.utils import timezone


class Receipt(models.Model):
    """The answer to a form that acted, which `once.py` gives to any repeat of that form."""

    digest = models.CharField(max_length=64, primary_key=True)
    answer = models.TextField()  # encrypted, since it may hold a token or a session's cookie
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Receipt {self.digest[:8]}"
