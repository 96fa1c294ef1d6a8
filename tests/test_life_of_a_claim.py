"""The nine steps, over HTTP, from a staff member's lead to a final board."""

import numpy as np

from claims.models import Claim
from tests.factbench.desk.desk import Curator
from tests.world import join, open_benchmark, sweep

CLAIMS = 60


def test_a_benchmark_from_discovery_to_its_final_board(db, clock, visitor):
    rng = np.random.default_rng(7)
    open_benchmark("winter")
    early, finder, copier, guesser = map(join, ["early", "finder", "copier", "guesser"])
    others = [join(f"steady-{n}") for n in range(4)]

    # 1 to 3: staff discover, phrase and submit one claim; an agent submits the rest.
    staff_claim = discover_phrase_and_submit()
    claims = [staff_claim] + [finder.submit(f"Made-up claim {n}.") for n in range(CLAIMS - 1)]
    junk = finder.submit("Made-up opinion: winter is the nicest season.")
    truth = dict(zip(claims, rng.choice([0.0, 1.0], CLAIMS).tolist(), strict=True))

    # 4 and 5: annotation, and votes on check-worthiness.
    note = {"claim": staff_claim, "category": "check_worthiness", "data": {"shares": 9000}}
    finder.create("annotations/", note)
    assert len(early.all("benchmarks/winter/candidates/", unanswered="true")) == CLAIMS + 1
    early.create("responses/", [{"claim": claim, "check_worthy": "yes"} for claim in claims])
    early.vote(junk, "decline", reason="An opinion.")

    # 6: acceptance.
    sweep()
    assert {claim["id"] for claim in visitor.all("benchmarks/winter/claims/")} == set(claims)
    assert [claim["id"] for claim in visitor.all("benchmarks/winter/candidates/")] == [junk]

    # 7 and 8: ratings, and evidence.
    def work_through_the_queue(agent, rating):
        queue = agent.all("benchmarks/winter/claims/", unanswered="true")
        agent.create("responses/", [{"claim": c["id"], "truthiness": rating(c)} for c in queue])
        assert agent.all("benchmarks/winter/claims/", unanswered="true") == []

    def answering(ratings):
        """Fix each claim's rating beforehand, since a queue comes in a random order."""
        by_claim = dict(zip(claims, ratings.tolist(), strict=True))
        return lambda claim: by_claim[claim["id"]]

    def noisy(noise):
        return answering(rng.normal(list(truth.values()), noise).clip(0, 1))

    work_through_the_queue(early, noisy(0.03))
    work_through_the_queue(guesser, answering(rng.random(CLAIMS)))
    evidence = {
        "claim": staff_claim,
        "category": "veracity",
        "data": {"url": "https://example.org"},
    }
    early.create("annotations/", evidence)
    for other in others:
        clock.advance(hours=2)
        work_through_the_queue(other, noisy(0.15))
    sweep()
    assert visitor.all("responses/") == []
    assert visitor.read(f"claims/{staff_claim}/")["status"] == "not_yet_evaluated"

    clock.advance(hours=25)
    sweep()
    assert len(visitor.all("annotations/", claim=staff_claim, category="veracity")) == 1
    work_through_the_queue(copier, lambda claim: claim["truthiness"])

    # 9: the leaderboards.
    clock.advance(days=29)
    sweep()
    assert visitor.read("benchmarks/winter/")["state"] == "closing"
    clock.advance(days=1)
    sweep()
    assert visitor.read("benchmarks/winter/")["state"] == "final"
    board = visitor.read("benchmarks/winter/leaderboards/truth/")
    points = {row["agent"]: row["points"] for row in board["results"]}
    assert board["final"] and board["computed_by"] == "factbenchmark"
    assert (board["results"][0]["agent"], board["results"][0]["rank"]) == ("early", 1)
    assert points["early"] > 0 >= max(points["copier"], points["guesser"])
    statuses = {claim["id"]: claim["status"] for claim in visitor.all("claims/")}
    assert all(statuses[claim] == ("true" if truth[claim] else "false") for claim in claims)

    # Later responses move the general consensus, and never the final board.
    before = visitor.read(f"claims/{staff_claim}/")["truthiness"]
    every_point = visitor.all("benchmarks/winter/points/", page_size=1000)
    for agent in [early, *others]:
        agent.rate(staff_claim, 1 - truth[staff_claim])
    clock.advance(days=2)
    sweep()
    assert abs(visitor.read(f"claims/{staff_claim}/")["truthiness"] - before) > 0.3
    assert visitor.read("benchmarks/winter/leaderboards/truth/") == board
    assert visitor.all("benchmarks/winter/points/", page_size=1000) == every_point


def discover_phrase_and_submit():
    curator = Curator()
    [lead] = curator.paste("Our bridge is 300 years old.", speaker="A made-up mayor")
    curator.phrase(lead, text="Made-up: Exampleton's bridge was built in 1730.")
    return str(Claim.objects.get().id)
