from datetime import timedelta

import pytest
from django.utils import timezone

from benchmarks.models import Nomination
from claims.models import Annotation, Claim, DuplicateRuling, Hide, Response
from tests.factbench.admin.people import refusals, send
from tests.world import house, join, open_benchmark, sweep

CLAIMS = "/admin/claims/claim"


@pytest.fixture
def claim(curator):
    open_benchmark("winter")
    return join("author").submit("Made-up: <b>owls</b> hum.")


def test_a_submitted_claim_is_the_houses_and_a_candidate(curator, visitor):
    open_benchmark("winter")
    fields = {
        "text": "Made-up.",
        "tags": 'Birds, "a, b"',
        "sources.0.quote": "So.",
        "reach.views": "7",
    }
    assert "factbenchmark (cura)" in send(curator, f"{CLAIMS}/add/", fields).text
    assert "already here" in send(curator, f"{CLAIMS}/add/", fields).text
    [shown] = visitor.all("benchmarks/winter/candidates/")
    assert (shown["agent"], shown["tags"]) == ("factbenchmark", ["birds", "a, b"])
    assert (shown["sources"][0]["quote"], shown["reach"]["views"]) == ("So.", 7)
    assert not Response.objects.exists()


@pytest.mark.parametrize(
    "field, value",
    [
        ("text", "x" * 2_001),
        ("text", "a\0b"),
        ("tags", "a\0b"),
        ("tags", "x" * 200_000),
        ("language", "not one"),
        ("reach.views", "-1"),
        ("reach.views", "nan"),
        ("sources.0.speaker", "x" * 301),
        ("sources.0.published_at", "soon"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_bad_claim_is_refused_by_field(curator, field, value):
    assert list(refusals(curator.post(f"{CLAIMS}/add/", {"text": "Made-up.", field: value}))) == [
        field
    ]
    assert not Claim.objects.exists()


def test_staff_vote_rate_and_annotate(curator, claim, visitor):
    for action, fields in {
        "vote": {"check_worthy": "yes", "importance": "0.8"},
        "rate": {"verdict": "partial", "truthiness": "0.3", "url": "https://example.org/"},
        "annotate": {"category": "other", "note": '{"a": [1]}'},
    }.items():
        page = send(curator, f"{CLAIMS}/{claim}/{action}/", fields)
    said = Response.objects.order_by("created_at").values_list(
        "importance", "truthiness", "entered_by"
    )
    assert list(said) == [(0.8, None, curator.user.pk), (None, 0.3, curator.user.pk)]
    assert [a.data for a in Annotation.objects.order_by("created_at")] == [
        {"url": "https://example.org/"},
        {"a": [1]},
    ]
    assert "is-sealed" in page.text and "&lt;b&gt;owls" in page.text and "<b>owls" not in page.text
    assert visitor.all("responses/") == []


@pytest.mark.parametrize(
    "note", ['{"a": NaN}', "{oops", '{"a":' * 5_000], ids=["nan", "broken", "deep"]
)
def test_an_annotation_that_is_not_json_is_refused(curator, claim, note):
    response = curator.post(f"{CLAIMS}/{claim}/annotate/", {"category": "other", "note": note})
    assert list(refusals(response)) == ["note"]


def test_nominating_hiding_voiding_and_ruling(curator, claim, visitor):
    open_benchmark("birds", tags=["birds"])
    other = house().submit("Made-up: owls are hummers.")
    send(curator, f"{CLAIMS}/{claim}/nominate/", benchmark="birds")
    assert [row["id"] for row in visitor.all("benchmarks/birds/candidates/")] == [claim]
    assert list(refusals(curator.post(f"{CLAIMS}/{claim}/void/", {"benchmark": "birds"}))) == [
        "reason"
    ]
    send(curator, f"{CLAIMS}/{claim}/void/", benchmark="birds", reason="Off topic.")
    assert visitor.all("benchmarks/birds/candidates/") == []
    for _ in range(2):
        send(curator, f"{CLAIMS}/{claim}/hide/", reason="Rude.")
    assert Hide.objects.get().entered_by == curator.user
    page = send(
        curator, f"{CLAIMS}/{claim}/duplicate/", original=f"/claims/{other}/", ruling="same"
    )
    assert DuplicateRuling.objects.get().duplicate and "owls are hummers" in page.text


def test_redacted_words_are_nowhere_in_the_admin(operator, claim):
    send(operator, f"{CLAIMS}/{claim}/vote/", check_worthy="yes")
    assert list(refusals(operator.post(f"{CLAIMS}/{claim}/redact/", {"reason": "Law."}))) == [
        "understood"
    ]
    page = send(operator, f"{CLAIMS}/{claim}/redact/", reason="Law.", understood="on")
    others = ["/admin/", f"{CLAIMS}/", f"{CLAIMS}/{claim}/history/", "/admin/claims/response/"]
    assert all("owls" not in shown.text for shown in [page, *map(operator.get, others)])


def test_a_correction_keeps_the_rest_and_is_nominated_where_the_old_claim_was(curator, clock):
    open_benchmark("tagged", tags=["birds"])
    open_benchmark("by-hand", tags=["other"])
    open_benchmark("over", closes_at=timezone.now() + timedelta(hours=1))
    sources = [
        {"quote": "One\ntwo", "published_at": "2029-01-02T03:04:05.000006Z"},
        {"speaker": "A poster"},
    ]
    old = house().submit(
        "Made-up: wols.",
        tags=["birds", 'a, "b"'],
        sources=sources,
        reach={"views": 3},
        claimed_on="2029-01-02",
    )
    send(curator, f"{CLAIMS}/{old}/nominate/", benchmark="by-hand")
    clock.advance(hours=2)
    address = f"{CLAIMS}/{old}/correct/"
    typed = {
        f.name: str(f.value() or "").replace("\n", "\r\n")
        for f in curator.get(address).context["form"]
    }

    assert refusals(curator.post(address, typed)) == {"__all__": "Nothing has been changed."}
    send(curator, address, typed, text="Made-up: owls.")
    new = Claim.objects.get(replaces=old)
    for name in ("tags", "sources", "reach", "claimed_on"):
        assert getattr(new, name) == getattr(new.replaces, name)
    assert {row.benchmark.slug for row in Nomination.objects.filter(claim=new)} == {
        "tagged",
        "by-hand",
    }
    assert (
        "already been replaced"
        in refusals(curator.post(address, typed | {"text": "Third."}))["__all__"]
    )


def test_only_the_houses_claims_can_be_corrected(curator, claim):
    assert (
        "author"
        in refusals(curator.post(f"{CLAIMS}/{claim}/correct/", {"text": "Mine."}))["__all__"]
    )


def test_the_front_page_counts_released_answers_only(curator, clock):
    open_benchmark("winter", votes=3)
    first, second, third = map(join, ["first", "second", "third"])
    lonely, contested, accepted = (first.submit(f"Made-up {n}.") for n in range(3))
    for agent in (second, third):
        agent.vote(contested, "decline")
        agent.vote(accepted)
    for agent in (first, second, third):
        agent.rate(accepted, "true")

    def short_of():
        sweep()
        [(_, tiles)] = curator.get("/admin/").context["shortages"]
        lists = [curator.get(tile.address).context["cl"].result_list for tile in tiles]
        assert [tile.figure for tile in tiles] == [str(len(rows)) for rows in lists]
        return [{str(claim.id) for claim in rows} for rows in lists]

    assert short_of() == [{lonely, contested}, {accepted}]
    clock.advance(hours=25)
    assert "responses are waiting" in curator.get("/admin/").text
    assert short_of() == [{lonely}, set()]
    assert "responses are waiting" not in curator.get("/admin/").text
