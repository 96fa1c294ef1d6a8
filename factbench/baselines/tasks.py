from celery import shared_task
from django.utils import timezone

from claims.locks import exclusive
from factbench.baselines import services
from factbench.baselines.models import Baseline


@shared_task
def ask_baselines() -> None:
    rested = Baseline.objects.active().exclude(rests_until__gt=timezone.now())
    if not rested.exists():
        return
    with exclusive("baselines"):
        for baseline in rested.select_related("agent"):
            services.take_turn(baseline)
