import gc
import os
import shutil
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from hypothesis import settings as hypothesis_settings

import factbench.celery  # noqa: F401  so that a task which a test calls is the worker's kind
from tests.seeding import seeded

# By default the collector runs so often that it takes a fifth of the suite's time.
gc.set_threshold(50_000)

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, database=None
)
hypothesis_settings.load_profile("seeded")

CHROMIUM_OPTIONS = [
    # Each window would spend a second drawing its address bar's menus, and each page would get a
    # new frame and a spare process. This list replaces Playwright's own, so it goes on to repeat
    # the features that call home or alter a navigation.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    "RenderDocument,SpareRendererForSitePerProcess,"
    "AimEnabled,PreconnectToSearch,OptimizationHints,NetworkTimeServiceQuerying,MediaRouter,"
    "HttpsUpgrades,PaintHolding,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
]


def pytest_sessionstart():
    import factbench.admin.urls  # noqa: F401  tests list the admin's screens as they are collected


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        fixtures = {"db", "transactional_db", "live_server"} & set(item.fixturenames)
        if fixtures or item.get_closest_marker("django_db"):
            item.add_marker("database")


def pytest_collection_finish():
    gc.freeze()  # all that is imported by now stays, so the collector need not look through it


@pytest.fixture(scope="session")
def django_db_setup(request, django_test_environment, django_db_blocker):
    """The database that tests share. On PostgreSQL, pytest-django makes it by migrating."""
    from django.db import connection

    from tests import database

    with ExitStack() as session:
        if connection.vendor == "sqlite":
            with django_db_blocker.unblock():
                session.enter_context(database.embedded())
        else:
            request.getfixturevalue("django_db_setup")
            session.enter_context(database.flushing_past_the_triggers())
        yield


@pytest.fixture(autouse=True)
def _same_draws_each_run(request):
    with seeded(request.node.nodeid):
        yield


@pytest.fixture(autouse=True)
def _own_home(request):
    """A test with a database gets its own home folder and an empty cache."""
    if request.node.get_closest_marker("database"):
        from django.core.cache import cache

        home = request.getfixturevalue("tmp_path_factory").mktemp("home")
        request.getfixturevalue("settings").FACTBENCH_HOME = home
        cache.clear()


class Clock:
    def __init__(self, traveller):
        self.traveller = traveller

    def advance(self, **span):
        self.traveller.shift(timedelta(**span))


@pytest.fixture
def clock():
    """A running clock that a test can move on: `clock.advance(hours=24)`."""
    with time_machine.travel(datetime(2030, 1, 7, 9, tzinfo=UTC), tick=True) as traveller:
        yield Clock(traveller)


@pytest.fixture
def visitor(db):
    from tests.world import Caller

    return Caller()


@pytest.fixture(scope="module")
def browser():
    """Chromium. Playwright runs an event loop, which Django would otherwise take for async code."""
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (executable := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("no Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=CHROMIUM_OPTIONS)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser, live_server):
    """A browser tab whose relative addresses go to the live server."""
    context = browser.new_context(base_url=live_server.url)
    context.set_default_timeout(20_000)
    yield context.new_page()
    context.close()
