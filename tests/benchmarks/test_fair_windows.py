"""An audit counts a claim only if agents could answer it, and could not copy the answer."""

from datetime import timedelta

import pytest
from django.utils import timezone

from claims.models import Claim
from claims.services.moderation import rule_on_duplicate
from factbench.cli import main
from tests.benchmarks.audited import Audit
from tests.world import join, sweep

pytestmark = pytest.mark.django_db


def rule(*claims, duplicate=True):
    rule_on_duplicate(claims=tuple(Claim.objects.filter(id__in=claims)), duplicate=duplicate)


def test_nothing_is_accepted_once_its_window_could_not_open(clock):
    audit, perfect = Audit(8, closes_at=timezone.now() + timedelta(days=2)), join("perfect")
    audit.answer(perfect)
    audit.judge()
    clock.traveller.move_to(audit.benchmark.closes_at - timedelta(minutes=1))
    audit.house.submit("Made-up: a claim at the last minute.", tags=["winter"])
    clock.advance(minutes=2)
    sweep()
    assert audit.queue() == []
    clock.advance(hours=26)
    board, rows = audit.board()
    assert (board["final"], board["claims"], rows["perfect"]["coverage"]) == (True, 8, 1)


def test_a_duplicate_of_a_claim_whose_answer_is_public_is_not_accepted(clock):
    audit = Audit(1)
    audit.judge()
    clock.advance(hours=25)
    same, other = (audit.house.submit(f"Made-up {n}.", tags=["winter"]) for n in range(2))
    rule(audit.claims[0], same)
    sweep()
    queue = join("ada").all(f"{audit.path}claims/", unanswered="true")
    assert [claim["id"] for claim in queue] == [other]


@pytest.mark.parametrize("corrected", [False, True])
def test_a_claim_stops_counting_once_ruled_a_duplicate_of_one_that_gave_it_away(
    clock, tmp_path, corrected
):
    audit = Audit(4)
    audit.judge()
    clock.advance(hours=12)
    later = audit.house.submit("Made-up: the first claim, in other words.", tags=["winter"])
    sweep()
    if corrected:
        later = audit.house.submit("Made-up: the first claim, mended.", replaces=later)
    clock.advance(hours=13)
    join("copier").rate(later, True)
    audit.truth[later] = True
    audit.judge()
    clock.advance(hours=25)
    assert audit.board()[0]["claims"] == 5

    rule(*audit.claims[1:3])  # their windows ran together, so neither told the other's answer
    rule(audit.claims[0], later)
    board, rows = audit.board()
    assert (board["claims"], "copier" in rows) == (4, False)
    assert main(["export", "--out", str(tmp_path / "export")]) == 0
    assert main(["verify", str(tmp_path / "export")]) == 0

    rule(audit.claims[0], later, duplicate=False)
    assert audit.board()[0]["claims"] == 5
