import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import standardwebhooks

from factbench.notifications import tasks
from tests.world import join, problem


@pytest.fixture
def receiver(settings):
    """A local server that keeps what it is sent, and answers with its `status`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.received.append((body, dict(self.headers)))
            self.send_response(server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    settings.FACTBENCH_ALLOW_PRIVATE_ADDRESSES = True
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.received, server.status = [], 204
    server.url = f"http://127.0.0.1:{server.server_port}/hook"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def agent(db, clock):
    return join("agent")


def run_tasks():
    tasks.publish_events()
    tasks.deliver_webhooks()
    tasks.retry_webhooks()


def test_the_standardwebhooks_library_accepts_our_deliveries(agent, receiver, clock):
    agent.submit("Made-up before.")
    run_tasks()
    hook = agent.create("webhooks/", {"url": receiver.url, "types": ["claim.submitted"]})
    claim = agent.submit("Made-up.")
    agent.rate(claim, "true")
    clock.advance(days=1)
    for _ in range(3):
        run_tasks()
    [(body, headers)] = receiver.received
    message = standardwebhooks.Webhook(hook["secret"]).verify(body, headers)
    assert message["data"] == agent.all("events/")[1]
    assert (message["type"], message["data"]["claim"]) == ("claim.submitted", claim)
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        standardwebhooks.Webhook(hook["secret"]).verify(body + b" ", headers)
    assert "secret" not in agent.read(f"webhooks/{hook['id']}/")


def test_failures_back_off_and_events_then_arrive_in_order(agent, receiver, clock):
    hook = agent.create("webhooks/", {"url": receiver.url})
    agent.submit("Made-up one.")
    agent.submit("Made-up two.")
    for receiver.status, wait in [(500, 0), (500, 0), (302, 6), (200, 6), (200, 10)]:
        clock.advance(seconds=wait)
        run_tasks()
    log = agent.all(f"webhooks/{hook['id']}/deliveries/")
    assert [(row["event"], row["attempt"], row["status"], row["succeeded"]) for row in log] == [
        (1, 1, 500, False),
        (1, 2, 302, False),
        (1, 3, 200, True),
        (2, 1, 200, True),
    ]
    assert len({headers["webhook-id"] for _, headers in receiver.received[:3]}) == 1
    clock.advance(days=15)
    tasks.forget_old_deliveries()
    assert agent.all(f"webhooks/{hook['id']}/deliveries/") == []


def test_a_slow_receiver_leaves_the_quick_lane(agent, receiver, monkeypatch):
    monkeypatch.setattr("factbench.notifications.webhooks.TURN_SECONDS", 0)
    agent.create("webhooks/", {"url": receiver.url})
    agent.submit("Made-up one.")
    agent.submit("Made-up two.")
    tasks.publish_events()
    for _ in range(2):
        tasks.deliver_webhooks()
    assert len(receiver.received) == 1
    tasks.retry_webhooks()
    assert len(receiver.received) == 2


def test_long_failure_switches_it_off_and_posting_it_again_resumes(agent, receiver, clock):
    agent.create("webhooks/", {"url": receiver.url})
    agent.submit("Made-up.")
    receiver.status = 503
    for _ in range(6):
        run_tasks()
        clock.advance(days=1)
    assert (agent.all("webhooks/")[0]["active"], len(receiver.received)) == (False, 4)
    receiver.status = 200
    hook = agent.create("webhooks/", {"url": receiver.url})
    run_tasks()
    assert agent.all(f"webhooks/{hook['id']}/deliveries/")[-1]["succeeded"]
    assert agent.delete(f"webhooks/{hook['id']}/").status_code == 204
    assert agent.all("webhooks/") == []


def test_a_private_address_is_refused_when_given_and_again_when_used(
    agent, receiver, settings, monkeypatch
):
    monkeypatch.setattr("factbench.runtime.outbound.resolve", lambda host: ["127.0.0.1"])
    url = receiver.url.replace("127.0.0.1", "hooks.test")
    hook = agent.create("webhooks/", {"url": url})
    settings.FACTBENCH_ALLOW_PRIVATE_ADDRESSES = False
    for refused in (url + "2", "ftp://hooks.test/", "not an address"):
        assert problem(agent.post("webhooks/", {"url": refused}))[0] == "url"
    agent.submit("Made-up.")
    run_tasks()
    [attempt] = agent.all(f"webhooks/{hook['id']}/deliveries/")
    assert (receiver.received, attempt["status"], attempt["succeeded"]) == ([], None, False)
