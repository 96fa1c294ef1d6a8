"""A fact-checker publishes on claims that a benchmark accepted earlier. Everything is made up."""

import csv
import json
import re
from email.utils import format_datetime

import pytest
from django.utils import timezone
from pytest import approx

from benchmarks.models import Reference
from benchmarks.services.answer_scores import score_answers
from benchmarks.services.rules import save_benchmark
from claims.errors import InputError
from claims.models import Claim
from claims.services.moderation import redact
from factbench.cli import main
from factbench.desk import feeds, matches
from factbench.desk.models import Feed, ProposedMatch
from factbench.desk.tasks import tend_leads
from factbench.opendata.checks.scores import check_scores
from factbench.opendata.package.reader import Package
from tests.factbench.desk.desk import Curator
from tests.factbench.site.test_pages import html
from tests.world import Caller, house, join, open_benchmark, sweep

MATCHES = "/admin/desk/lead/matches/"
FERRY, BRIDGE = "The Exampleton ferry is free on Sundays.", "Sampleford's old bridge has reopened."
TOWER = "A clock tower in Mockbury leans north."


class Season:
    """Three accepted claims, all drawn, and a fact-checker's feed."""

    def __init__(self, web, clock, *, own_referee=False):
        self.web, self.clock, self.reviews = web, clock, []
        self.benchmark = open_benchmark(curated=True, audit_rate=1)
        self.referee = house() if own_referee else join("referee")
        save_benchmark(self.benchmark, referees=[self.referee.agent])
        self.claims = {text: house().submit(text) for text in (FERRY, BRIDGE, TOWER)}
        sweep()
        serves = self.benchmark if own_referee else None
        Feed.objects.create(url=web.put("/checks", "[]"), benchmark=serves)

    def publish(self, text, verdict, site="checker.example", **fields):
        url = f"https://{site}/{len(self.reviews)}"
        review = {"@type": "ClaimReview", "claimReviewed": text, "url": url}
        review |= {"reviewRating": {"alternateName": verdict}}
        self.reviews.append(review | {"datePublished": timezone.now().isoformat()} | fields)
        self.poll()
        return url

    def poll(self):
        self.web.put("/checks", json.dumps(self.reviews))
        feeds.poll(list(Feed.objects.all()))
        assert Feed.objects.get().error == ""

    def board(self, kind="before-fact-checkers", hours=25):
        self.clock.advance(hours=hours)
        sweep()
        score_answers()
        sweep()
        board = Caller().read(f"benchmarks/winter/leaderboards/{kind}/")
        return board, {row["agent"]: row for row in board["results"]}


@pytest.fixture
def season(db, web, clock):
    return Season(web, clock)


def rule(curator, ruling, match=None):
    match = match or matches.waiting().first()
    return curator.post(MATCHES, {"match": match.pk, "ruling": ruling}, follow=True).text


def test_confirmed_verdicts_make_a_scorecard_of_their_own(season, curator, clock, tmp_path):
    early, copier = join("early"), join("copier")
    early.rate(season.claims[FERRY], "false")
    early.rate(season.claims[BRIDGE], "true")
    copier.rate(season.claims[FERRY], "true")
    clock.advance(hours=6)
    url = season.publish("On Sundays the Exampleton ferry is free", "False")
    copier.rate(season.claims[FERRY], "false", explanation=f"See {url}")
    clock.advance(hours=24)
    season.publish("The old bridge in Sampleford has reopened", "True")
    assert not Reference.objects.exists()
    assert "fact-checks of earlier claims to confirm" in curator.get("/admin/").text
    for _ in range(2):
        assert "It is now a reference" in rule(curator, "same")
    assert season.board(hours=1)[0]["claims"] == 0  # they are sealed like any reference

    board, rows = season.board()
    assert (board["claims"], board["chosen_by"]) == (2, "fact-checkers")
    assert (rows["early"]["accuracy"], rows["early"]["hours_ahead"]) == approx((1, 18), abs=0.1)
    assert (rows["copier"]["accuracy"], rows["copier"]["hours_ahead"]) == approx((0, 6), abs=0.1)
    assert season.board("accuracy")[0]["judged"] == 0
    assert len(season.referee.all("benchmarks/winter/audit/")) == 3

    verdicts = [{"claim": claim, "verdict": "true"} for claim in season.claims.values()]
    season.referee.create("benchmarks/winter/references/", verdicts)
    sample, sampled = season.board("accuracy")
    assert (sample["judged"], sample["on_the_web"], sample["judged_twice"]) == (3, 1, 0)
    assert (sampled["copier"]["looked_up"], sampled["early"]["looked_up"]) == (1, None)
    assert season.board()[1] == rows
    page = html("/benchmarks/winter/")
    assert "The fact-checkers chose these claims" in page
    assert "The verdict on 1 of the 3 judged claims was on the web" in page
    assert "Verdicts here could be looked up" in html("/")
    assert "counts only in" in html(f"/claims/{season.claims[FERRY]}/")
    assert "hours_ahead" in html("/benchmarks/winter/leaderboards/before-fact-checkers.csv")

    clock.advance(days=400)
    assert season.board()[0]["final"]
    assert main(["export", "--out", str(tmp_path / "export")]) == 0
    assert main(["verify", str(tmp_path / "export")]) == 0
    with (tmp_path / "export/before_fact_checkers.csv").open(encoding="utf-8-sig") as file:
        assert [row["agent"] for row in csv.DictReader(file)] == ["early", "copier"]
    path, hours = tmp_path / "export/before_fact_checkers.csv", rows["early"]["hours_ahead"]
    path.write_bytes(path.read_bytes().replace(repr(hours).encode(), b"99"))
    with pytest.raises(InputError, match=r"before_fact_checkers\.csv.*hours_ahead"):
        check_scores(Package(tmp_path / "export"))


def test_even_equal_words_wait_for_a_curator_and_stay_out_of_the_sample(db, web, clock, curator):
    season = Season(web, clock, own_referee=True)
    clock.advance(hours=1)
    season.publish(FERRY, "False")
    assert (Reference.objects.count(), matches.waiting().count()) == (0, 1)
    assert re.findall('data-key="(.)"', curator.get(MATCHES).text) == ["s", "d"]
    assert f"a reference for “{FERRY}”" in rule(curator, "same")
    season.poll()
    assert [row.drawn for row in Reference.objects.all()] == [False]
    assert len(season.referee.all("benchmarks/winter/audit/")) == 3


def test_a_confirmed_match_is_not_taken_for_the_referees_own_verdict(
    db, web, clock, curator, client
):
    season = Season(web, clock, own_referee=True)
    clock.advance(hours=1)
    season.publish(FERRY, "False")
    rule(curator, "same")
    client.post("/rate/", {"token": season.referee.token})
    address = f"/rate/benchmarks/winter/audit/{season.claims[FERRY]}/"
    shown = client.get(address).context["form"].initial
    client.post(address, {"verdict": "false", "url": shown.get("url", "")})
    assert len(season.referee.all("benchmarks/winter/audit/")) == 2
    assert not shown


def test_a_negation_is_flagged_and_once_ruled_out_stays_out(season, curator, clock):
    clock.advance(hours=1)
    season.publish(FERRY.replace("is free", "is not free"), "True")
    page = curator.get(MATCHES).text
    assert re.search('is-void">[^<]*negat', page)
    assert re.findall('data-key="(.)"', page) == ["d"]
    match = matches.waiting().get()
    assert "Ruled different" in rule(curator, "different")
    season.poll()
    rule(Curator("colleague"), "same", match)
    assert not (matches.waiting().exists() or Reference.objects.exists())


def test_a_fact_check_from_before_the_claim_was_accepted_is_pointed_out(db, web, clock, curator):
    season = Season(web, clock, own_referee=True)
    season.publish("At night, owls in Testham hum.", "False")
    clock.advance(hours=1)
    house().submit("Owls in Testham hum at night.")
    sweep()
    clock.advance(hours=1)
    season.publish("On Sundays the Exampleton ferry is free", "False")
    assert "Checked sooner" not in curator.get(MATCHES).text  # though it has become a claim too
    rule(curator, "same")
    season.publish("Testham owls hum at night.", "False", site="second.example")
    page = curator.get(MATCHES).text
    assert "Checked sooner" in page and "At night, owls in Testham hum." in page
    assert re.findall('data-key="(.)"', page) == ["d"]


def test_the_home_page_warns_of_looking_up_when_only_baselines_have_scores(db, web, clock):
    season = Season(web, clock, own_referee=True)
    season.publish("Owls in Testham hum at night.", "False")
    sweep()
    join("model", kind="baseline").rate(str(Claim.objects.latest("created_at").pk), "false")
    season.board("accuracy")
    assert "they have no rank. Verdicts here could be looked up." in html("/")


def test_a_fact_checkers_rss_feed_needs_no_benchmark(season, web, clock):
    clock.advance(hours=1)
    review = {"@type": "ClaimReview", "claimReviewed": FERRY, "reviewRating": {"name": "False"}}
    page = f'<html><script type="application/ld+json">{json.dumps(review)}</script></html>'
    headlines = {"No, the Exampleton ferry is not free": "/ferry", "Owls do hum": "/owls"}
    items = "".join(
        f"<item><title>{title}</title><link>{web.put(path, page)}</link>"
        f"<pubDate>{format_datetime(timezone.now())}</pubDate></item>"
        for title, path in headlines.items()
    )
    url = web.put("/rss", f'<rss version="2.0"><channel>{items}</channel></rss>')
    feeds.poll([Feed.objects.create(url=url)])
    assert [request.path for request in web.requests] == ["/rss", "/ferry"]
    assert [match.claim.text for match in matches.waiting()] == [FERRY]


def test_only_a_verdict_that_nobody_could_look_up_is_proposed(db, web, clock):
    season = Season(web, clock, own_referee=True)
    clock.advance(hours=1)
    season.publish("On Sundays the Exampleton ferry is free", "False", datePublished="2030-01-06")
    season.publish("Sampleford's old bridge has now reopened", "True", datePublished="")
    season.publish("Owls in Testham hum at night.", "False", datePublished="2031-01-01")
    sweep()
    assert Claim.objects.get(text__startswith="Owls").acceptances.exists()
    clock.advance(hours=1)
    season.publish("At night, owls in Testham hum.", "False", site="second.example")
    assert not ProposedMatch.objects.exists()


def test_unknown_words_need_a_meaning_and_a_changed_verdict_is_proposed_again(
    season, curator, clock
):
    join("team").rate(season.claims[TOWER], "false")
    clock.advance(hours=2)
    season.publish(TOWER, "Moonshine")
    assert "Say what the fact-checker" in rule(curator, "same")
    rule(curator, "false")
    assert season.board()[1]["team"]["accuracy"] == 1
    season.reviews.clear()
    season.publish(TOWER, "True")
    rule(curator, "same")
    row = season.board()[1]["team"]
    assert (row["accuracy"], row["hours_ahead"]) == approx((0, 2), abs=0.1)


def test_a_match_is_refused_to_outsiders_and_after_the_judging(season, curator, clock):
    clock.advance(hours=1)
    season.publish(FERRY, "False")
    match, outsider = matches.waiting().get(), Curator("outsider")
    outsider.user.groups.clear()
    assert outsider.get(MATCHES).status_code == 403
    clock.advance(days=400)
    assert "has ended" in rule(Curator("late"), "same", match)
    assert ProposedMatch.objects.get().confirmed is None
    assert not (matches.waiting().exists() or Reference.objects.exists())


def test_a_redaction_reaches_the_match(season, clock):
    clock.advance(hours=1)
    season.publish(FERRY, "False")
    assert ProposedMatch.objects.exists()
    redact(target=season.claims[FERRY], reason="Made up.")
    tend_leads()
    assert not ProposedMatch.objects.exists()
