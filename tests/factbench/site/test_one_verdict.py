"""A claim has one verdict, and a total one value, on every page that shows them."""

from collections import defaultdict, deque
from datetime import timedelta
from urllib.parse import parse_qs, urljoin, urlsplit

import lxml.html
import pytest
from django.test import Client

from benchmarks import packed
from benchmarks.models import Board, RefereesVerdict, TagStanding
from benchmarks.services.rescore import rescore
from benchmarks.services.rules import save_benchmark, void
from benchmarks.verdicts import VERDICT_STATUSES
from claims.models import Claim
from claims.services.moderation import hide
from factbench.site.templatetags.wording import number, words
from scoring.engine.results import STATUSES
from tests.benchmarks.audited import Audit
from tests.factbench.admin.people import staff
from tests.factbench.site.test_pages import text
from tests.world import house, join, open_benchmark, sweep

pytestmark = pytest.mark.usefixtures("db")


def parsed(address, client=None):
    response = (client or Client()).get(address)
    is_page = response.status_code == 200 and "html" in response["Content-Type"]
    return lxml.html.fromstring(response.text) if is_page else None


def linked_pages():
    """Each public page that links lead to, with one choice of each set of query parameters."""
    waiting, seen = deque(["/"]), set()
    while waiting:
        address = waiting.popleft()
        parts = urlsplit(address)
        kind = parts.path, frozenset(parse_qs(parts.query))
        if kind in seen or parts.netloc or parts.path.startswith(("/api/", "/admin/")):
            continue
        seen.add(kind)
        if len(kind[1]) < 2 and (page := parsed(address)) is not None:
            yield address, page
            waiting += [urljoin(address, link) for link in page.xpath("//a/@href")]


def listed(address):
    links = parsed(address).xpath(
        "//ul[contains(@class, 'rows')]/li/div/*[1]/descendant-or-self::a"
    )
    return [link.get("href").split("/")[-2] for link in links]


@pytest.fixture
def audit(clock):
    """The crowd calls everything true. Three referees judge most claims, and one of them errs."""
    audit = Audit(10)
    others = [join(name, "Referees") for name in ("second", "third")]
    save_benchmark(audit.benchmark, referees=[one.agent for one in (audit.referee, *others)])
    for name in ("ash", "birch", "cedar"):
        audit.answer(join(name), wrong=[n for n in range(10) if n % 4])
    audit.answer(join("oak"))
    audit.judged = audit.claims[:8]
    audit.expected = {claim: "true" if audit.truth[claim] else "false" for claim in audit.judged}
    audit.expected[audit.judged[1]] = "unverifiable"
    for referee in (audit.referee, others[0]):
        said = [{"claim": claim, "verdict": word} for claim, word in audit.expected.items()]
        referee.create(f"{audit.path}references/", said)
    clock.advance(minutes=1)
    said = [{"claim": claim, "truthiness": 0.5} for claim in audit.judged]
    others[1].create(f"{audit.path}references/", said)
    clock.advance(hours=26)
    sweep()
    return audit


def test_every_page_and_filter_gives_a_claim_the_verdict_that_the_board_used(audit):
    shown = defaultdict(set)
    for address, page in linked_pages():
        for verdict in page.xpath("//p[contains(@class, 'verdict')]"):
            shown[address.split("/")[2]].add(verdict.text_content())
        for row in page.xpath("//li[div[contains(@class, 'gauge')]]"):
            [link] = row.xpath(".//a[starts-with(@href, '/claims/') and not(contains(@href, '?'))]")
            badge = row.xpath(".//span[contains(@class, 'badge')]")[-1].text_content()
            shown[link.get("href").split("/")[2]].add(badge.removeprefix("Referees: "))
    curator = staff("cura", "curators")
    for status in VERDICT_STATUSES:
        in_admin = curator.get("/admin/claims/claim/", {"status": status}).context["cl"].result_list
        for claim in [*listed(f"/claims/?status={status}"), *(str(row.pk) for row in in_admin)]:
            shown[claim].add(words(status))

    assert set(shown) == set(audit.claims) and all(len(said) == 1 for said in shown.values())
    assert {claim: shown[claim] for claim in audit.judged} == {
        claim: {words(status)} for claim, status in audit.expected.items()
    }
    board = packed.board_consensus(Board.objects.published().get(kind="truth"))
    exact = board[board["truthiness_low"] == board["truthiness_high"]]
    assert len(exact) == 7
    for claim, status in exact[["claim", "status"]].tolist():
        assert shown[str(Claim._meta.pk.to_python(claim.hex()))] == {words(STATUSES[status])}
    settled = set(listed("/claims/?order=settled"))
    assert settled & set(audit.judged) == set(audit.judged) - {audit.judged[1]}


def test_a_tags_page_leads_from_its_rows_to_the_total_on_the_board(audit):
    standings = TagStanding.objects.filter(board__current=True, board__kind="truth")
    corrected = 0
    for standing in standings.select_related("agent"):
        page = parsed(f"/benchmarks/winter/points/{standing.agent}/?tag={standing.tag}")
        earned, correction, total, *_ = page.xpath("//dl[contains(@class, 'stats')]//dd/text()")
        assert total == number(standing.points, 2)
        steps = [float(figure.replace("−", "-")) for figure in (earned, correction)]
        assert sum(steps) == pytest.approx(standing.points, abs=0.011)
        corrected += bool(steps[1])
    assert corrected


def test_a_worst_call_stands_beside_what_its_bits_came_from(audit):
    worst = text("/agents/ash/").partition("Worst calls")[2]
    assert "Rated True The referees said False" in worst and "Consensus here" not in worst


def test_a_void_referee_takes_no_part_and_a_rebuild_changes_nothing(audit, clock):
    for referee in audit.benchmark.referees.all()[:2]:
        void(benchmark=audit.benchmark, target=referee.agent, reason="Made up.")
    sweep()
    kept = list(RefereesVerdict.objects.order_by("pk").values())
    assert [row["status"] for row in kept] == ["partially_true"] * 8
    rescore(rebuild=True)
    assert list(RefereesVerdict.objects.order_by("pk").values()) == kept


@pytest.mark.parametrize(
    ("story", "reason"),
    [
        ("colleague", "its organisation referees this benchmark"),
        ("hidden", "staff withdrew the claim during its answer window"),
        ("unjudged", "the referees have not yet called any claim true, false or partly true"),
        ("unverifiable", "the referees found the claim unverifiable"),
    ],
)
def test_a_rating_that_was_not_scored_is_given_its_one_reason(clock, story, reason):
    audit = Audit(2)
    claim, other = audit.claims
    audit.answer(join("owl", "Referees" if story == "colleague" else ""))
    if story == "hidden":
        hide(agent=audit.house.agent, target=Claim.objects.get(pk=claim).pk, reason="Made up.")
    if story == "unverifiable":
        said = [{"claim": claim, "verdict": "unverifiable"}, {"claim": other, "verdict": "true"}]
        audit.referee.create(f"{audit.path}references/", said)
    clock.advance(hours=26)
    sweep()
    assert f"Not scored: {reason}." in text(f"/claims/{claim}/")


def test_languages_go_by_their_names():
    claim = house().submit("虚构。", language="zh-Hant")
    assert "Chinese (Traditional)" in text(f"/claims/{claim}/")
    assert listed("/claims/?language=chinese") == listed("/claims/?language=zh") == [claim]


def test_a_final_benchmark_keeps_the_escrow_that_it_ran_under(clock, settings, visitor):
    open_benchmark(curated=True)
    join("owl").rate(house().submit("Made-up."), "true")
    settings.FACTBENCH_ESCROW = timedelta(hours=2)
    assert "sealed for 2 hours" in text("/benchmarks/winter/")
    clock.advance(days=32)
    sweep()
    assert "sealed for 1 day" in text("/benchmarks/winter/")
    assert visitor.read("benchmarks/winter/")["escrow_seconds"] == 86_400
