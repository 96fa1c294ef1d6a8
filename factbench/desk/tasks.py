from datetime import timedelta

from celery import shared_task
from django.utils import timezone

from claims.locks import exclusive
from factbench.desk import decisions, feeds, matches, ranking, schedules, seasons
from factbench.desk.models import Feed, Import

UPLOAD_KEPT = timedelta(days=1)


@shared_task
def poll_feeds() -> None:
    with exclusive("feeds"):
        due = Feed.objects.willing().filter(active=True, due_at__lte=timezone.now())
        feeds.poll(list(due.order_by("due_at")[: feeds.AT_ONCE]), patiently=True)


@shared_task
def open_seasons() -> None:
    seasons.open_seasons()


@shared_task
def tend_leads() -> None:
    with exclusive("tending leads"):
        schedules.release_due()
        decisions.forget_redacted()
        matches.forget_redacted()
        ranking.learn()
        ranking.rerank()
        ranking.mark_spikes()
        abandoned = Import.objects.filter(outcome="", uploaded_at__lt=timezone.now() - UPLOAD_KEPT)
        if abandoned.exists():
            abandoned.delete()
