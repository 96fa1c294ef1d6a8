"""On a big site a rescore reads and writes only what has news, and gives what a rebuild would."""

import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks import snapshot
from benchmarks.models import Benchmark, PackedLedger, TagStanding
from benchmarks.services.rescore import rescore
from benchmarks.services.rules import void
from benchmarks.services.submission import nominate
from claims.models import Claim
from claims.services.moderation import rule_on_duplicate
from factbench.cli import main
from scoring.engine import learning
from scoring.models import AgentSkill, ClaimConsensus, Learning
from tests.database import built_once
from tests.factbench.opendata.story import Story
from tests.world import house, join, open_benchmark, sweep


def finished_story(clock):
    story = Story(clock)
    story.finish()
    return story


@pytest.fixture
def story(db, clock, monkeypatch, settings):
    """A finished benchmark and an open one, on a site that counts as big."""
    monkeypatch.setattr(learning, "ALWAYS_LEARNS_UP_TO", 10)
    monkeypatch.setattr(learning, "SIGNIFICANT_BITS", 2)
    monkeypatch.setattr(snapshot, "PACK_FROM", 6)
    story = built_once(finished_story, clock)
    settings.FACTBENCH_ESCROW /= 24 * 60
    story.spring = open_benchmark("spring", curated=True)
    story.fresh = [house().submit(f"Made-up {n}.", tags=[f"t{n % 2}"]) for n in range(3)]
    sweep()
    return story


def release(story, **span):
    story.clock.advance(**span or {"minutes": 2})
    sweep()


def scores(visitor):
    return {
        "consensus": list(ClaimConsensus.objects.order_by("pk").values()),
        "skills": list(AgentSkill.objects.order_by("pk").values()),
        "learned": Learning.objects.get().until,
        "points": visitor.all("benchmarks/spring/points/"),
        "tagged": sorted(
            TagStanding.objects.filter(board__current=True).values_list("tag", "points")
        ),
    }


def nearly(row):
    """A product of matrices may differ in its last bit with the number of claims in it."""
    return row | {k: pytest.approx(v, abs=1e-12) for k, v in row.items() if isinstance(v, float)}


def test_a_rating_rewrites_its_own_claim_and_no_other(story, visitor):
    before, learned = scores(visitor), Learning.objects.get().pk
    newcomer = join("newcomer")
    newcomer.rate(story.fresh[0], "true")
    with CaptureQueriesContext(connection) as queries:
        release(story)
    [delete] = [q["sql"] for q in queries if q["sql"].startswith('DELETE FROM "scoring_claimc')]
    changed = [row for row in scores(visitor)["consensus"] if row not in before["consensus"]]
    assert [str(row["claim_id"]) for row in changed] == [story.fresh[0]]
    assert Learning.objects.get().pk == learned
    assert story.fresh[0].replace("-", "") in delete.replace("-", "")
    me = newcomer.read("me/")
    assert me["rating_count"] == 1 and me["skill_low"] < me["skill"] < me["skill_high"]


def test_skills_are_learned_again_by_the_first_rescore_of_a_day(story):
    story.ann.rate(story.fresh[0], "true")
    release(story)
    until = Learning.objects.get().until
    story.clock.advance(days=1)
    assert not rescore()
    house().submit("Made-up, the day after.")
    sweep()
    assert Learning.objects.get().until > until


@pytest.mark.parametrize("seed", range(2))
def test_whatever_happens_it_agrees_with_a_rebuild_and_with_verify(story, visitor, tmp_path, seed):
    rng, claims = random.Random(seed), [*story.claims[:4], story.elsewhere, *story.fresh]
    raters = list(story.raters)

    def rate():
        rng.choice(raters).rate(rng.choice(claims), rng.choice([0.2, 0.9, "true", "unverifiable"]))

    def prefer():
        claim, better = rng.sample(claims, 2)
        for rater in story.raters[:3]:
            rater.vote(claim, "better_option", better_option=better)

    def rule():
        pair = Claim.objects.filter(id__in=rng.sample(claims, 2))
        rule_on_duplicate(claims=tuple(pair), duplicate=rng.random() < 0.6)

    def correct():
        claims.append(house().submit("Made-up, and better put.", replaces=story.fresh[1]))

    def nominate_an_old_claim():
        nominate(benchmark=story.spring, claims=Claim.objects.filter(id=story.elsewhere))

    events = [*[rate] * 8, prefer, prefer, rule, rule, correct, nominate_an_old_claim]
    events += [
        lambda: raters.append(join("late")),
        lambda: void(benchmark=story.spring, target=story.bob.agent, reason="A ring."),
        lambda: void(
            benchmark=story.spring, target=Claim.objects.get(id=story.fresh[2]), reason="X"
        ),
        lambda: story.clock.advance(days=1) or rate(),
    ]
    rng.shuffle(events)
    packed = False
    for number, event in enumerate(events):
        event()
        release(story)
        packed |= PackedLedger.objects.exists()
        if number % 5 == 4:
            house().submit(f"Made-up {number}, so that the scores stand for now.")
            sweep()
            incremental = scores(visitor)
            rescore(rebuild=True)
            rebuilt = scores(visitor)
            rebuilt["consensus"] = list(map(nearly, rebuilt["consensus"]))
            assert incremental == rebuilt, number
    rate()
    release(story)
    assert (
        packed and main(["export", "--out", str(tmp_path)]) == main(["verify", str(tmp_path)]) == 0
    )


def test_me_is_quick_for_finished_benchmarks_and_stays_right(story):
    def winter():
        with CaptureQueriesContext(connection) as queries:
            found = late.read("me/")["benchmarks"]
        return next(b for b in found if b["benchmark"] == "winter"), len(queries)

    late = join("late")
    (first, queries), (again, fewer) = winter(), winter()
    assert first == again and fewer < queries
    late.rate(story.claims[0], "true")
    assert winter()[0]["sealed"] == 1
    release(story)
    now = winter()[0]
    assert (now["answered"], now["remaining"], now["sealed"]) == (1, 0, 0)
    assert late.all("benchmarks/winter/claims/") != []
    assert late.all("benchmarks/winter/claims/", unanswered="true") == []
    assert Benchmark.objects.get(slug="winter").finalised_at
