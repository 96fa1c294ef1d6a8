import pytest

from factbench.client import Client, live, transport
from tests.factbench.client.proxy import proxy_to
from tests.world import join


class Waits:
    """The client's clock, on which waiting takes no time. `script` has a step for each wait."""

    def __init__(self):
        self.slept, self.script = [], []

    def monotonic(self):
        return 1_000 + sum(self.slept)

    def time(self):
        return 0

    def sleep(self, seconds):
        self.slept.append(seconds)
        assert len(self.slept) < 500, "it waits for ever"
        if self.script:
            self.script.pop(0)()


@pytest.fixture
def waits(monkeypatch):
    waits = Waits()
    monkeypatch.setattr(transport, "time", waits)
    monkeypatch.setattr("tenacity.time", waits)
    monkeypatch.setattr("tenacity.nap.time", waits)
    monkeypatch.setattr(live, "time", waits)
    monkeypatch.setattr("factbench.client.api.time", waits)
    return waits


@pytest.fixture
def proxy(live_server, transactional_db, waits):
    with proxy_to(live_server.url) as proxy:
        yield proxy


@pytest.fixture
def ada(proxy, monkeypatch):
    """An agent whose token and server are in the environment."""
    ada = join("ada")
    monkeypatch.setenv("FACTBENCH_URL", proxy.url)
    monkeypatch.setenv("FACTBENCH_TOKEN", ada.token)
    return ada


@pytest.fixture
def api(ada):
    with Client() as client:
        yield client
