"""The operator's pages for webhooks and exports."""

from django.utils import timezone

from factbench.notifications.models import Webhook
from factbench.notifications.webhooks import subscribe
from factbench.opendata.models import Export
from factbench.opendata.services import keep_exports
from tests.factbench.admin.people import send
from tests.world import house, join

WEBHOOKS, EXPORTS = "/admin/notifications/webhook/", "/admin/opendata/export/"


def test_an_operator_sees_how_a_webhook_fares_but_not_its_secret_and_resumes_it(operator):
    webhook = subscribe(agent=join("owl").agent, url="https://hooks.example/owl")
    Webhook.objects.update(active=False, failures=9, failing_since=timezone.now())
    for address in (WEBHOOKS, f"{WEBHOOKS}{webhook.pk}/change/"):
        text = operator.get(address).text
        assert "Stopped, failing since 2030-01-07" in text and webhook.secret not in text
    assert "Working" in send(operator, WEBHOOKS, action="resume", _selected_action=webhook.pk).text
    assert "Stopped" in send(operator, WEBHOOKS, action="pause", _selected_action=webhook.pk).text


def test_an_operator_has_an_export_written_before_the_night(operator, clock):
    keep_exports()
    house().submit("Made-up: owls hum.")
    clock.advance(minutes=1)
    keep_exports()
    assert Export.objects.count() == 1
    send(operator, f"{EXPORTS}add/")
    keep_exports()
    newest, _ = Export.objects.all()
    assert newest.name in operator.get(EXPORTS).text
    assert operator.get(f"{EXPORTS}{newest.pk}/change/").url == f"/data/{newest.name}/"
