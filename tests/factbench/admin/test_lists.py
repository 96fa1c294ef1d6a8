from datetime import timedelta
from uuid import uuid4

import pytest
from django.contrib import admin
from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks.services.acceptance import accept_claims
from benchmarks.services.rules import extend, void
from claims.models import Claim, ledger_models
from claims.services.moderation import redact, rule_on_duplicate
from factbench.admin import ledger
from factbench.joining.services import apply
from tests.benchmarks.audited import score_a_skip
from tests.factbench.admin.people import send, staff
from tests.world import house, join, open_benchmark

MODELS = [
    model
    for model in admin.site._registry
    if model._meta.app_label in ("claims", "benchmarks", "joining") or model.__name__ == "User"
]


def list_of(model):
    return f"/admin/{model._meta.app_label}/{model._meta.model_name}/"


def add_one_of_everything(number, clock):
    user = staff(f"staff-{number}", "curators").user
    benchmark = open_benchmark(f"b{number}", votes=1, threshold=0, audit_rate=1)
    agent = join(f"agent-{number}")
    one, other = (Claim.objects.get(id=agent.submit(f"Made-up {number}.{n}")) for n in range(2))
    rating = agent.rate(str(one.id), "true")
    agent.create("annotations/", {"claim": str(one.id), "category": "other", "data": {}})
    agent.create("hides/", {"target": rating["id"], "reason": "A slip."})
    accept_claims()
    house().create(f"benchmarks/b{number}/references/", {"claim": str(one.id), "verdict": "true"})
    score_a_skip(benchmark)
    redact(target=other.id, reason="Law.", entered_by=user)
    rule_on_duplicate(claims=(one, other), duplicate=False, entered_by=user)
    for target in (other, agent.agent):
        void(benchmark=benchmark, target=target, reason="Junk.", entered_by=user)
    extend(
        benchmark=benchmark,
        closes_at=benchmark.closes_at + timedelta(1),
        reason="More.",
        entered_by=user,
    )
    apply(name=f"hopeful-{number}", organisation="", email="a@example.org", description="")
    clock.advance(hours=25)


def test_every_list_has_a_fixed_query_count_and_every_row_a_page(operator, clock):
    def counts():
        found = {}
        for model in MODELS:
            with CaptureQueriesContext(connection) as queries:
                assert operator.get(list_of(model)).context["cl"].result_count
            found[model] = len(queries)
        return found

    assert set(ledger_models()) <= set(MODELS)
    add_one_of_everything(0, clock)
    add_one_of_everything(1, clock)
    few = counts()
    add_one_of_everything(2, clock)
    assert counts() == few
    for model in MODELS:
        page = operator.get(f"{list_of(model)}{model.objects.order_by('pk').last().pk}/change/")
        assert page.status_code == 200 and " style=" not in page.text


def test_anothers_sealed_row_is_as_an_unknown_one_and_the_houses_is_shown(operator):
    other = join("other")
    claim = other.submit("Made-up.")
    sealed, own = other.rate(claim, "true")["id"], house().rate(claim, "false")["id"]
    rows = "/admin/claims/response/"
    for query in ("", f"?q={claim}", "?verdict__in=true,false", "?_facets=1"):
        assert [str(row.id) for row in operator.get(rows + query).context["cl"].result_list] == [
            own
        ]
    for query in (f"?q={sealed}", "?q=other", f"?agent__id__exact={other.agent.pk}"):
        assert operator.get(rows + query).context["cl"].result_count == 0
    for page in ("change", "history", "delete", "hide", "redact"):
        assert {operator.get(f"{rows}{id_}/{page}/").status_code for id_ in (sealed, uuid4())} == {
            404
        }
    assert operator.post(f"{rows}{sealed}/hide/", {"reason": "x"}).status_code == 404
    send(operator, f"{rows}{own}/hide/", reason="A slip.")


def test_ledger_rows_cannot_be_changed_or_deleted_even_by_a_superuser(admin_client):
    agent = join("agent")
    claim = agent.submit("Made-up.")
    own = house().rate(claim, "true")["id"]
    for address in (
        f"response/{own}/change",
        f"response/{own}/delete",
        f"claim/{claim}/delete",
        "response/add",
        f"agent/{agent.agent.pk}/delete",
    ):
        assert admin_client.post(f"/admin/claims/{address}/", {"post": "yes"}).status_code == 403


def test_claims_are_found_by_benchmark_and_by_words(operator):
    author = house()
    outside = author.submit("Made-up: owls hum.")
    open_benchmark("winter")
    inside = author.submit("Made-up: hawks hum.")
    for query, claim in {"benchmark=winter": inside, "q=HUM+owls": outside}.items():
        [found] = operator.get(f"/admin/claims/claim/?{query}").context["cl"].result_list
        assert str(found.id) == claim


def test_a_long_list_stops_counting_and_says_so(operator, monkeypatch):
    monkeypatch.setattr(ledger, "MOST_COUNTED", 2)
    author = house()
    for number in range(3):
        author.submit(f"Made-up {number}.")
    page = operator.get("/admin/claims/claim/")
    assert page.context["cl"].result_count == 2 and "Filter or search" in page.text


@pytest.mark.parametrize(
    "query", ["p=99", "o=9.-1", "agent__id__exact=x", "short_of=x.y", "status=x", "q=%25"]
)
def test_a_strange_query_is_no_error(operator, query):
    assert operator.get(f"/admin/claims/claim/?{query}", follow=True).status_code == 200


@pytest.mark.parametrize("path", ["claims/claim", "claims/agent", "joining/application"])
def test_a_list_is_headed_by_what_it_lists(operator, path):
    assert f"<h1>{path.split('/')[1].capitalize()}s</h1>" in operator.get(f"/admin/{path}/").text
