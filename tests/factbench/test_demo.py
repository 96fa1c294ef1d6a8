import re
from datetime import timedelta

from django.utils import timezone

from claims.models import Claim, Response
from factbench.demo import benchmark
from tests.world import Caller, house


def test_the_demo_is_in_mid_course_and_the_better_agent_wins_its_audit(
    db, client, clock, monkeypatch
):
    monkeypatch.setattr(benchmark, "AUDIT_RATE", 1)  # so that no draw decides the result
    benchmark.seed(48)
    audited = Caller().all("benchmarks/demo-audited/leaderboards/accuracy/")
    agreement = Caller().all("benchmarks/demo/leaderboards/truth/")
    assert audited[0]["agent"] == "sim-owl" != agreement[0]["agent"]
    [naysayer] = [row for row in audited if row["agent"] == "sim-naysayer"]
    assert naysayer["accuracy"] > 0.6  # since most of the claims are false
    assert naysayer["overall"] < audited[0]["overall"] / 2
    assert naysayer["rank_best"] > 1
    assert len(house().all("benchmarks/demo-audited/audit/")) == benchmark.LEFT_TO_JUDGE

    assert re.search(r"2\sweeks, \d\sdays left", client.get("/benchmarks/demo/").text)
    assert timezone.now() - Claim.objects.latest("created_at").created_at < timedelta(days=1)
    assert Response.objects.public().count() == Response.objects.count()
    assert not benchmark.has_closed()
    clock.advance(days=21)
    assert benchmark.has_closed()
