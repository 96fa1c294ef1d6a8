"""Verdicts that come from a file or a feed are no random sample of the claims that lack one."""

import pytest

from benchmarks.models import TagStanding
from benchmarks.services.references import ReferenceDraft, supply_references
from benchmarks.services.submission import submit_claims
from claims.drafts import ClaimDraft
from factbench.cli import main
from tests.world import house, join, open_benchmark, sweep

pytestmark = pytest.mark.django_db
EACH = 40


@pytest.fixture
def mixed(clock):
    """A team is right on the claims that a file judges, and wrong on as many others.

    Gives a function that imports the file's verdicts, and each claim's truth.
    """
    benchmark = open_benchmark(curated=True, audit_rate=1)
    drafts = [ClaimDraft(f"Made-up claim {number}.", tags=["all"]) for number in range(2 * EACH)]
    claims = [claim.id for claim, _ in submit_claims(agent=house().agent, drafts=drafts)]
    truth = {claim: "true" if number % 2 else "false" for number, claim in enumerate(claims)}
    opposite = {"true": "false", "false": "true"}
    answers = {claim: truth[claim] for claim in claims[:EACH]}
    verdicts = [ReferenceDraft(claim, verdict=verdict) for claim, verdict in answers.items()]
    answers |= {claim: opposite[truth[claim]] for claim in claims[EACH:]}
    rows = [{"claim": str(claim), "verdict": verdict} for claim, verdict in answers.items()]
    join("team").create("responses/", rows)
    by_id = {str(claim): verdict for claim, verdict in truth.items()}
    return lambda: supply_references(benchmark=benchmark, drafts=verdicts), by_id


def board_after_the_escrow(clock):
    clock.advance(hours=25)
    sweep()
    board = house().read("benchmarks/winter/leaderboards/accuracy/")
    [team] = board["results"]
    return board, team


@pytest.mark.parametrize("with_the_claims", [True, False])
def test_claims_that_nobody_judged_widen_the_interval(mixed, clock, with_the_claims):
    supply, _ = mixed
    if not with_the_claims:
        sweep()
    supply()
    sweep()
    board, team = board_after_the_escrow(clock)
    assert board["passed_over"] > EACH / 2
    assert team["accuracy_low"] < 0.6
    page = house().get("/benchmarks/winter/").text
    assert f"any verdict on {board['passed_over']} more" in page
    assert "They passed over" not in page  # no referee has skipped anything


def test_a_sample_of_the_other_claims_stands_for_them_alone(mixed, clock, tmp_path):
    supply, truth = mixed
    supply()
    sweep()
    queue = [claim["id"] for claim in house().all("benchmarks/winter/audit/")]
    verdicts = [{"claim": claim, "verdict": truth[claim]} for claim in queue[:15]]
    house().create("benchmarks/winter/references/", verdicts)
    board, team = board_after_the_escrow(clock)
    assert (board["judged"], board["passed_over"]) == (EACH + 15, 0)
    assert 0.4 < team["accuracy"] < 0.66  # it is 0.5, and the two kinds pooled give 0.73
    assert main(["export", "--out", str(tmp_path)]) == main(["verify", str(tmp_path)]) == 0


def test_the_points_interval_reaches_the_worst_that_missing_verdicts_bring(mixed, clock):
    def overall_and_by_tag():
        by_tag = TagStanding.objects.filter(board__current=True, board__kind="truth")
        return [*house().all("benchmarks/winter/leaderboards/truth/"), *by_tag.values()]

    supply, truth = mixed
    supply()
    sweep()
    board_after_the_escrow(clock)
    before = overall_and_by_tag()
    assert len(before) == 2
    queue = [claim["id"] for claim in house().all("benchmarks/winter/audit/")]
    verdicts = [{"claim": claim, "verdict": truth[claim]} for claim in queue]
    house().create("benchmarks/winter/references/", verdicts)
    board_after_the_escrow(clock)
    for then, now in zip(before, overall_and_by_tag(), strict=True):
        assert now["points"] < then["points"] - 50
        # This is the worst case. The new verdicts also move the base rate a little.
        assert then["points_low"] == pytest.approx(now["points"], abs=10)
