"""Who may do what, on every route. A route that no line of the table covers fails the test."""

import re
from fnmatch import fnmatchcase

import pytest
from django.apps import apps
from django.contrib.auth.models import Group, User
from django.test import Client

from claims.models import ledger_models
from tests.routes import addresses, routes
from tests.world import house, join, open_benchmark, sweep

NOBODY = set()
AGENT = {"agent"}
RATER = {"rater"}  # signed in to /rate/ with an agent's token
REFEREE = NOBODY  # of those below; tests/benchmarks/test_audits.py has one
SUPERUSER = {"superuser"}
OPERATOR = SUPERUSER | {"operator"}
CURATOR = OPERATOR | {"curator"}
STAFF = CURATOR | {"staff in no group"}
ANYONE = STAFF | AGENT | RATER | {"visitor"}
LEDGER = [model._meta.model_name for model in ledger_models()]

# A route, who may read it, and who may write to it. The first match holds.
TABLE = [
    ("/api/v1/me/", AGENT, NOBODY),
    ("/api/v1/me/*", AGENT, AGENT),
    ("/api/v1/webhooks/*/deliveries/", AGENT, NOBODY),
    ("/api/v1/webhooks/*", AGENT, AGENT),
    *(
        (f"/api/v1/{name}/", ANYONE, AGENT)
        for name in ("claims", "responses", "annotations", "hides")
    ),
    ("/api/v1/test-sets/*/runs/", ANYONE, AGENT),
    ("/api/v1/benchmarks/*/audit/", REFEREE, NOBODY),
    ("/api/v1/benchmarks/*/references/", ANYONE, REFEREE),
    ("/api/v1/*", ANYONE, NOBODY),
    ("/admin/suspects/*", CURATOR, CURATOR),
    ("/admin/*/redact/", OPERATOR, OPERATOR),
    ("/admin/claims/claim/add/", CURATOR, CURATOR),
    ("/admin/claims/claim/*/change/", CURATOR, CURATOR),  # a post just shows the page again
    *(
        (f"/admin/*/{row}/{page}/", NOBODY, NOBODY)
        for row in LEDGER
        for page in ("add", "*/delete")
    ),
    *((f"/admin/*/{row}/*/change/", CURATOR, NOBODY) for row in LEDGER),
    *((f"/admin/*/{row}/*", CURATOR, CURATOR) for row in LEDGER),
    ("/admin/benchmarks/benchmark/", CURATOR, CURATOR),
    ("/admin/benchmarks/benchmark/*/change/", CURATOR, OPERATOR),
    ("/admin/benchmarks/benchmark/*/history/", CURATOR, CURATOR),
    ("/admin/benchmarks/benchmark/*", OPERATOR, OPERATOR),
    ("/admin/claims/agent/*", OPERATOR, OPERATOR),
    ("/admin/claims/organisation/*", OPERATOR, OPERATOR),
    ("/admin/baselines/*", OPERATOR, OPERATOR),
    ("/admin/mail/*", OPERATOR, OPERATOR),
    ("/admin/notifications/*", OPERATOR, OPERATOR),
    ("/admin/opendata/*", OPERATOR, OPERATOR),
    ("/admin/branding/*", OPERATOR, OPERATOR),
    ("/admin/joining/*", OPERATOR, OPERATOR),
    ("/admin/testsets/*", OPERATOR, OPERATOR),
    ("/admin/auth/user/*", OPERATOR, OPERATOR),
    ("/admin/auth/group/*", SUPERUSER, SUPERUSER),
    ("/admin/desk/*", CURATOR, CURATOR),
    ("/admin/login/", ANYONE, ANYONE),
    *(
        (f"/admin/{page}", STAFF, STAFF)
        for page in ("", "password_change/*", "autocomplete/", "jsi18n/", "r/*", "(*")
    ),
    ("/rate/", ANYONE, ANYONE),
    ("/rate/benchmarks/*/audit/*", REFEREE, REFEREE),
    ("/rate/*", RATER, RATER),
    ("/join/*", ANYONE, ANYONE),
    *(
        (page, ANYONE, NOBODY)
        for page in (
            "/",
            "/healthz*",
            "/how-it-works/",
            "/terms/",
            "/logo",
            "/benchmarks/*",
            "/series/*",
            "/claims/*",
            "/agents/*",
            "/data/*",
            "/test-sets/*",
        )
    ),
]
# One redirects to /change/ before any check, and the others would end the session under test.
PASSED_OVER = re.compile(r"/admin/\w+/\w+/<path:object_id>/|/admin/logout/|/rate/sign-out/")


def rule_for(route):
    for pattern, readers, writers in TABLE:
        if fnmatchcase(route, pattern):
            return readers, writers
    pytest.fail(f"the table does not say who may use {route}")


def got_in(response):
    """Past the door: anything but a refusal, a missing page, or a trip to a sign-in form."""
    assert response.status_code < 500
    if response.status_code == 302:
        # The admin sends a missing object's visitor to its front page.
        return not response.url.startswith("/admin/login/") and response.url != "/admin/"
    return (
        response.status_code not in (401, 403, 404, 405) and b'name="token"' not in response.content
    )


@pytest.fixture
def people(db, clock, settings, monkeypatch):
    monkeypatch.setattr("factbench.runtime.outbound.resolve", lambda host: ["127.0.0.1"])
    settings.FACTBENCH_ALLOW_PRIVATE_ADDRESSES = True
    open_benchmark(curated=True, audit_rate=1)
    agent, claim = join("agent"), house().submit("Made-up.")
    agent.rate(claim, "true")
    note = agent.create("annotations/", {"claim": claim, "category": "other", "data": {}})
    agent.create("hides/", {"target": note["id"], "reason": "A slip."})
    agent.create("webhooks/", {"url": "http://hooks.test/"})
    agent.create("me/keys/", {"public_key": "ab" * 32})
    sweep()
    clock.advance(hours=25)
    people = {name: Client() for name in ANYONE} | {"agent": agent.client}
    people["rater"].post("/rate/", {"token": agent.token})
    for name in STAFF:
        user = User.objects.create(username=name, is_staff=True, is_superuser=name == "superuser")
        user.groups.set(Group.objects.filter(name=f"{name}s"))
        people[name].force_login(user)
    return people


def address_of(route):
    """With the id of a real row of the kind that the route is about, where there is one."""
    models = {model._meta.model_name: model for model in apps.get_models()}
    words = [word.removesuffix("s").replace("key", "signingkey") for word in route.split("/")]
    about = words[3:4] if route.startswith("/admin/") else reversed(words)
    model = next((models[word] for word in about if word in models), None)
    row = model and model._default_manager.order_by("pk").last()
    some_id = "00000000-0000-4000-8000-000000000000"
    values = {"slug": "winter", "name": "agent", "app_label": "desk", "token_id": some_id}
    fallback = (
        row.pk if row else 1 if route.startswith("/admin/") and "uuid:" not in route else some_id
    )
    return next(addresses(route, lambda name: [values.get(name, fallback)]))


def test_nobody_gets_further_than_the_table_allows(people):
    wrong = []
    for route, _ in routes():
        if PASSED_OVER.fullmatch(route):
            continue
        readers, writers = rule_for(route)
        methods = {"get": readers, "post": writers}
        if route.startswith("/api/"):
            methods |= {"delete": writers, "put": NOBODY, "patch": NOBODY}
        address = address_of(route)
        for method, allowed in methods.items():
            # One stands for the rest where nothing about the route could tell them apart.
            outsiders = {"visitor", "agent", "superuser"} if route.startswith("/api/") else ANYONE
            for who in outsiders - allowed:
                if got_in(getattr(people[who], method)(address)):
                    wrong.append(f"{who} can {method} {address}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    ("who", "routes_open"),
    [
        ("visitor", ["/", "/api/v1/responses/", "/join/", "/data/", "/claims/<uuid:id>/"]),
        (
            "agent",
            ["/api/v1/me/", "/api/v1/webhooks/<uuid:id>/deliveries/", "/api/v1/me/keys/<uuid:id>/"],
        ),
        ("rater", ["/rate/responses/", "/rate/submit/", "/rate/claims/<uuid:id>/"]),
        ("staff in no group", ["/admin/"]),
        (
            "curator",
            [
                "/admin/desk/lead/",
                "/admin/claims/claim/add/",
                "/admin/claims/claim/<uuid:object_id>/void/",
            ],
        ),
        (
            "operator",
            [
                "/admin/claims/claim/<uuid:object_id>/redact/",
                "/admin/claims/agent/<int:object_id>/tokens/",
            ],
        ),
        ("superuser", ["/admin/auth/group/"]),
    ],
)
def test_each_gets_in_where_it_should(people, who, routes_open):
    assert [route for route in routes_open if not got_in(people[who].get(address_of(route)))] == []


def test_an_agents_webhooks_tokens_and_keys_are_its_own(people):
    other = join("other")
    for path in ("webhooks/", "me/tokens/", "me/keys/"):
        [row] = people["agent"].get(f"/api/v1/{path}").json()["results"]
        assert row not in other.all(path)
        assert other.get(f"{path}{row['id']}/").status_code == 404
        assert other.delete(f"{path}{row['id']}/").status_code == 404
