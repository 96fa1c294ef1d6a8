"""Nothing that an agent gets from an imported file tells its verdicts. The claims are made up."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmarks.testsets.loading import create_test_set
from benchmarks.testsets.models import TestSet
from claims.errors import InputError
from claims.models import Claim
from factbench.desk.tasks import tend_leads
from factbench.metrics import read_gold
from tests.factbench.desk.desk import run
from tests.world import Caller, house, join, open_benchmark, sweep

COUNT = 60


def is_true(number):
    return number < COUNT / 2


def table(count=COUNT, **columns):
    """Sorted by verdict. Each column is a function of the row's number."""
    rows = [
        [f"Made-up claim {n}.", str(is_true(n)), *(cell(n) for cell in columns.values())]
        for n in range(count)
    ]
    return "\n".join(map(",".join, [["claim", "verdict", *columns], *rows]))


@pytest.fixture
def load(db, clock, tmp_path, capsys):
    open_benchmark(curated=True, audit_rate=1)

    def load(content, *options, benchmark="winter", code=0):
        (path := tmp_path / "labelled.csv").write_text(content)
        into = ("--benchmark", benchmark, "--references") if benchmark else ()
        outcome = run(capsys, "import_claims", path, *into, *options, code=code)
        sweep()
        return outcome

    return load


def served():
    return Caller().all("benchmarks/winter/claims/")


def number(claim):
    return int(claim["text"].strip(".").split()[-1])


@pytest.mark.parametrize("schedule", [(), ("--per-day", COUNT // 2)], ids=["at once", "scheduled"])
def test_no_order_id_or_time_follows_the_file(load, clock, schedule):
    load(table(), *schedule)
    clock.advance(days=1)
    tend_leads()
    sweep()
    claims = served()
    assert len(claims) == COUNT
    for key in ("id", "created_at", "accepted_at"):
        first_half = sorted(claims, key=lambda claim: claim[key])[: COUNT // 2]
        # A fair shuffle is outside these bounds once in ten million.
        assert 4 < sum(is_true(number(claim)) for claim in first_half) < 26


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("category", lambda n: "Verified" if is_true(n) else "Fake news"),
        ("category", lambda n: "green" if is_true(n) else "red"),
        ("category", lambda n: "" if is_true(n) else "red"),
        ("category", lambda n: f"{'Checks out' if is_true(n) else 'Made up'}/topic{n % 15}"),
        ("tags", lambda n: "debunked" if n == COUNT - 1 else ""),
        ("url", lambda n: f"https://desk.example/articles/{n}"),
        (
            "url",
            lambda n: f"https://site{n}.example/2030/{'confirmed' if is_true(n) else 'falso'}-{n}",
        ),
        ("url", lambda n: "" if is_true(n) else f"https://x.com/posts/{n}"),
        ("speaker", lambda n: "A newspaper" if is_true(n) else "Viral post"),
        ("dataset", lambda n: "town_a" if is_true(n) else "town_b"),
    ],
)
def test_a_field_that_gives_verdicts_away_is_withheld_as_the_preview_says(load, column, cell):
    content = table(**{column: cell})
    preview, _ = load(content, "--dry-run")
    assert all(claim.keys() == {"where", "text", "dropped"} for claim in preview["claims"])
    outcome, _ = load(content)
    assert any("Withheld from agents" in note for note in outcome["notes"])
    assert {json.dumps([c["tags"], c["sources"], c["origin"]]) for c in served()} == {
        '[[], [], ""]'
    }


def test_fair_clues_go_out(load):
    topics = {"tags": lambda n: "health" if n % 6 < (4 if is_true(n) else 2) else "sport;Fake news"}
    load(table(**topics, url=lambda n: f"https://x.com/{n}", speaker=lambda n: f"Mayor {n % 7}"))
    claims = served()
    assert {tuple(claim["tags"]) for claim in claims} == {("health",), ("sport",)}
    for claim in claims:
        [source] = claim["sources"]
        assert source["url"] == f"https://x.com/{number(claim)}" and source["speaker"]


@pytest.mark.parametrize(
    "archive", ["https://web.archive.org/web/2030/https://", "https://archive.ph/2030/https://"]
)
def test_an_archived_source_is_told_from_an_archived_fact_check(load, archive):
    links = {
        "review_url": lambda n: f"{archive}desk.example/{n}",
        "source_url": lambda n: f"{archive}{'desk' if n == 0 else 'town'}.example/about",
    }
    load(table(4, **links))
    assert {number(claim) for claim in served() if claim["sources"]} == {1, 2, 3}


def test_the_desks_preview_shows_what_agents_will_get(load, curator):
    content = table(category=lambda n: "Verified" if is_true(n) else "Fake news")
    upload = SimpleUploadedFile("labelled.csv", content.encode())
    address = curator.post("/admin/desk/import/add/", {"file": upload}).url
    page = curator.post(address, {"benchmark": "", "origin": "A town"})
    assert [claim.tags for claim in page.context["sample"]] == [()] * 50
    assert "Withheld from agents" in page.text


def test_claims_whose_references_are_public_fill_no_other_benchmark(load, clock):
    load(table(4))
    clock.advance(hours=25)
    assert load(table(4))[0]["duplicates"] == 4
    open_benchmark("spring", curated=True, audit_rate=1)
    assert "nobody could score" in load(table(4), benchmark="spring", code=1)[1]
    outcome, _ = load(table(5), benchmark="spring")
    assert (outcome["created"], outcome["left_out"]) == (1, 4)
    assert [number(claim) for claim in Caller().all("benchmarks/spring/claims/")] == [4]


def test_a_claim_whose_verdict_was_released_as_a_rating_is_not_audited(
    db, clock, tmp_path, capsys, curator
):
    (path := tmp_path / "labelled.csv").write_text(table(1))
    run(capsys, "import_claims", path, "--ratings-as", "labels")
    clock.advance(hours=25)
    open_benchmark(curated=True, audit_rate=1, opens_at=Claim.objects.get().created_at)
    sweep()
    assert served() == join("ada").all("benchmarks/winter/candidates/") == []
    form = {"benchmark": open_benchmark("spring", audit_rate=1).slug}
    page = curator.post(f"/admin/claims/claim/{Claim.objects.get().id}/nominate/", form)
    assert "agents could copy it" in page.text


@pytest.mark.parametrize(
    "columns",
    [
        {"category": lambda n: "Verified" if is_true(n) else "Fake news"},
        {"category": lambda n: "green" if is_true(n) else "red"},
        {"url": lambda n: f"https://desk.example/articles/{n}"},
        {"speaker": lambda n: "A newspaper" if is_true(n) else "Viral post"},
    ],
)
def test_claims_that_were_published_with_a_giveaway_enter_no_audit(
    db, clock, tmp_path, capsys, request, columns
):
    (path := tmp_path / "earlier.csv").write_text(table(**columns))
    run(capsys, "import_claims", path)  # no benchmark is running, so nothing is withheld
    clock.advance(minutes=1)
    load = request.getfixturevalue("load")
    for content in (table(**columns), table()):
        assert "details that give the verdict away" in load(content, code=1)[1]
    outcome, _ = load(table(COUNT + 1))
    assert (outcome["left_out"], [number(claim) for claim in served()]) == (COUNT, [COUNT])


def test_claims_that_were_published_with_fair_clues_can_be_audited(
    db, clock, tmp_path, capsys, request
):
    content = table(tags=lambda n: f"topic {n % 3}", speaker=lambda n: f"Mayor {n % 7}")
    (path := tmp_path / "earlier.csv").write_text(content)
    run(capsys, "import_claims", path)
    clock.advance(minutes=1)
    request.getfixturevalue("load")(content)
    assert len(served()) == COUNT


def test_public_references_fill_no_benchmark_without_an_audit_either(load, clock):
    load(table(4))
    clock.advance(hours=25)
    open_benchmark("spring", curated=True)
    assert "nobody could score" in load(table(4), "--benchmark", "spring", benchmark="", code=1)[1]


def make_test_set(slug, content, **settings):
    return create_test_set(TestSet(slug=slug, title=slug, **settings), read_gold(content.encode()))


@pytest.mark.parametrize(
    ("kind", "accepted"),
    [({}, 1), ({"draft": True}, COUNT + 1), ({"hidden_gold": True}, COUNT + 1)],
)
def test_a_test_sets_public_gold_fills_no_audit(load, kind, accepted):
    make_test_set("quiz", table(), **kind)
    load(table(COUNT + 1))
    assert len(served()) == accepted


def test_public_gold_enters_no_audit_by_another_door(load):
    make_test_set("quiz", table(4))
    house().submit("Made-up claim 0.")
    load(table(5), benchmark="")
    assert [number(claim) for claim in served()] == [4]


def test_gold_that_the_site_gives_away_cannot_be_hidden(load, clock):
    other_claims = table().replace("claim ", "tale ")
    make_test_set("dev", other_claims)
    load(table())
    make_test_set("while-sealed", table(), hidden_gold=True)
    clock.advance(hours=25)
    for content in (table(), other_claims):
        with pytest.raises(InputError, match=f"Answers to {COUNT} of these claims are public"):
            make_test_set("test", content, hidden_gold=True)
    make_test_set("shares-a-few", table(3 * COUNT), hidden_gold=True)
