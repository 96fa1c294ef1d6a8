"""What staff have decided about a claim holds, whatever is done to it later."""

import pytest
from django.utils import timezone

from benchmarks.models import Acceptance, Benchmark, Nomination
from claims.models import Annotation, Claim
from tests.factbench.admin.people import send
from tests.factbench.admin.test_running import BENCHMARKS, RULES
from tests.world import house, join, open_benchmark, sweep

CLAIMS = "/admin/claims/claim"


def accepted():
    sweep()
    return sorted(Acceptance.objects.values_list("claim__text", flat=True))


@pytest.mark.parametrize("decision", ["void", "hide"])
@pytest.mark.parametrize("author", ["house", "participant"])
def test_a_correction_is_as_void_or_hidden_as_the_claim_it_replaces(curator, decision, author):
    open_benchmark(votes=1, threshold=0.5)
    agent = house() if author == "house" else join("owl")
    old, kept = agent.submit("Wols hum."), agent.submit("Bats sign.")
    send(curator, f"{CLAIMS}/{old}/{decision}/", benchmark="winter", reason="Abuse.")
    new = agent.submit("Owls hum.", replaces=old)
    agent.submit("Owls hum!", replaces=new)
    agent.submit("Bats sing.", replaces=kept)
    assert accepted() == ["Bats sing."]


def test_a_corrected_duplicate_is_still_one_and_keeps_the_curators_notes(curator, visitor):
    open_benchmark(curated=True)
    first, *others = (house().submit(f"Owls hum{end}") for end in (".", "!", ", they sya."))
    for other in others:
        send(curator, f"{CLAIMS}/{other}/duplicate/", original=first, ruling="same")
    send(curator, f"{CLAIMS}/{others[1]}/annotate/", category="check_worthiness", note="Viral.")
    assert accepted() == ["Owls hum!", "Owls hum."]
    send(curator, f"{CLAIMS}/{others[1]}/correct/", text="Owls hum, they say.")
    assert accepted() == ["Owls hum!", "Owls hum."]
    new = Claim.objects.get(replaces=others[1])
    assert visitor.read(f"claims/{new.id}/")["duplicate_of"] == first
    assert Annotation.objects.public().get(claim=new).data == {"note": "Viral."}


def test_correcting_one_of_two_duplicates_leaves_both_claims_in_the_queue(curator):
    open_benchmark(curated=True)
    first, second = house().submit("Owls hum."), house().submit("Wols hum!")
    send(curator, f"{CLAIMS}/{second}/duplicate/", original=first, ruling="same")
    sweep()
    correction = house().submit("Owls hum!", replaces=second)
    sweep()
    queue = join("rater").all("benchmarks/winter/claims/", unanswered="true")
    assert {claim["id"] for claim in queue} == {first, correction}


@pytest.mark.parametrize("decision", ["void", "hide"])
def test_a_decision_on_the_old_version_reaches_the_correction(curator, visitor, decision):
    open_benchmark(curated=True)
    old = house().submit("Wols hum.")
    new = house().submit("Owls hum.", replaces=old)
    send(curator, f"{CLAIMS}/{old}/{decision}/", benchmark="winter", reason="Abuse.")
    assert accepted() == []
    assert "Abuse." in visitor.client.get(f"/claims/{new}/").text


def test_a_ruling_on_the_old_version_reaches_the_correction(curator, visitor):
    first, old = house().submit("Owls hum."), house().submit("Wols hum!")
    new = house().submit("Owls hum!", replaces=old)
    send(curator, f"{CLAIMS}/{old}/duplicate/", original=first, ruling="same")
    sweep()
    assert visitor.read(f"claims/{new}/")["duplicate_of"] == first


def test_a_correction_undoes_no_decline_and_enters_no_other_benchmark(db):
    open_benchmark(curated=True, tags=["owls"])
    old = house().submit("Wols hum.", tags=["owls"])
    house().vote(old, "decline")
    open_benchmark("spring", curated=True)
    open_benchmark("bats", curated=True, tags=["bats"], opens_at=Claim.objects.get().created_at)
    house().submit("Owls hum.", tags=["owls", "bats"], replaces=old)
    assert accepted() == []
    assert set(Nomination.objects.values_list("benchmark__slug", flat=True)) == {"winter"}


def test_staff_can_hide_a_claim_that_its_author_has_hidden(curator):
    open_benchmark(votes=1, threshold=0.5)
    author = join("author")
    claim = author.submit("Owls hum.")
    author.create("hides/", {"target": claim, "reason": "Shy."})
    assert f"{CLAIMS}/{claim}/hide/" in curator.get(f"{CLAIMS}/{claim}/change/").text
    send(curator, f"{CLAIMS}/{claim}/hide/", reason="Abuse.")
    assert accepted() == []


def test_redacting_one_wording_of_a_claim_points_to_the_others(operator):
    first = house().submit("Ada <b>lives</b> at number 1.")
    second = house().submit("Ada lives at number 2.", replaces=first)
    third = house().submit("Ada lives at number 3.", replaces=second)
    page = operator.get(f"{CLAIMS}/{second}/redact/").text
    assert first in page and third in page and "<b>lives" not in page
    send(operator, f"{CLAIMS}/{first}/redact/", reason="Privacy.", understood="on")
    assert first not in operator.get(f"{CLAIMS}/{second}/redact/").text


def test_a_claim_that_staff_hid_leaves_the_queues_but_one_that_its_author_hid_stays(curator):
    open_benchmark()
    author, voter, rater = map(join, ["author", "voter", "rater"])
    early, late, own = (author.submit(text) for text in ("Early.", "Late.", "Own."))
    voter.vote(early)
    assert accepted() == ["Early."]
    author.create("hides/", {"target": own, "reason": "Shy."})
    for claim in (early, late):
        send(curator, f"{CLAIMS}/{claim}/hide/", reason="Abuse.")

    def queue(name):
        return [row["id"] for row in rater.all(f"benchmarks/winter/{name}/", unanswered="true")]

    assert (queue("claims"), queue("candidates")) == ([], [own])
    for claim in (late, own):
        voter.vote(claim)
    assert accepted() == ["Early.", "Own."]


def test_a_new_benchmark_takes_no_claim_from_before_it_was_saved(operator, clock):
    form = operator.get(f"{BENCHMARKS}/add/").context["adminform"].form
    assert form["opens_at"].value() is None
    clock.advance(seconds=30.2)
    house().submit("Too early.")
    blank = {name: "" for name in RULES if name.startswith(("opens", "closes", "tags"))}
    send(operator, f"{BENCHMARKS}/add/", RULES | blank)
    saved = Benchmark.objects.get()
    assert saved.state == "open" and (saved.closes_at - timezone.now()).days == 29

    shown = {
        f"{name}_{part}": f"{getattr(saved, name):{spelling}}"
        for name in ("opens_at", "closes_at")
        for part, spelling in enumerate(["%Y-%m-%d", "%H:%M:%S"])
    }
    send(operator, f"{BENCHMARKS}/{saved.pk}/change/", RULES | blank | shown, title="Renamed")
    assert Benchmark.objects.get(title="Renamed").opens_at == saved.opens_at
    assert not Nomination.objects.exists()
