"""Seventy days of the site that docs/unattended.md sets up. The world in it is made up."""

import json
import re
from email.utils import format_datetime

from django.contrib.auth.models import User
from django.utils import timezone

from benchmarks.models import Benchmark
from factbench.celery import SCHEDULE, app
from factbench.cli import main
from factbench.desk import matches
from factbench.desk.models import Lead
from factbench.opendata.models import Export
from tests.factbench.desk.desk import INBOX, Curator
from tests.factbench.desk.local_web import local_web
from tests.factbench.mail.smtp_server import smtp_server
from tests.scoring.metrics.chat_server import Reply, chat_server

DAYS = 70
STEP = 5  # days between the worker's runs.
NEWS_EVERY = 15  # days
OAKS = "The town planted {} oaks last year."


def is_true(text):
    return int(re.search(r"\d+", text)[0]) % 2 == 0


def model(request):
    """The sharp model is always right, and the other calls everything false."""
    claim = json.loads(request["messages"][1]["content"])["claim"]
    verdict = request["model"] == "sharp" and is_true(claim)
    return Reply(json.dumps({"verdict": verdict, "explanation": "Made up."}))


class Publishers:
    """A newspaper and a fact-checker, whose feeds keep all that they have published."""

    def __init__(self, web):
        self.web, self.stories, self.checks = web, [], []
        self.check("The ferry sank 1 time in 2016.", "2016-05-01")

    def publish(self, day):
        """The fact-checker takes up the last story, and two claims of its own."""
        now = timezone.now()
        if self.stories:
            self.check(OAKS.format(day - NEWS_EVERY), now.isoformat())
        self.stories.append(
            f"<item><title>{OAKS.format(day)}</title>"
            f"<link>https://post.example/{day}</link><pubDate>{format_datetime(now)}</pubDate></item>"
        )
        for number in (day, day + 101):
            self.check(f"The ferry carried {number} goats.", now.isoformat())

    def check(self, text, published):
        self.checks.append(
            {
                "claimReviewed": text,
                "datePublished": published,
                "url": f"https://checker.example/{len(self.checks)}",
                "reviewRating": {"alternateName": str(is_true(text))},
            }
        )
        rss = f"<rss><channel><title>The Post</title>{''.join(self.stories)}</channel></rss>"
        self.news_url = self.web.put("/news", rss)
        self.checks_url = self.web.put("/checks", json.dumps(self.checks))


def set_up(publishers):
    rules = ["--title", "In the news", "--repeat", "--curated", "--audit-rate", "1"]
    assert main(["create_benchmark", "news", *rules]) == 0
    operator = Curator("operator", "operators")
    references_for = {publishers.news_url: "", publishers.checks_url: Benchmark.objects.get().pk}
    forms = [
        *(("desk/feed", {"url": url, "benchmark": pk}) for url, pk in references_for.items()),
        *(
            ("baselines/baseline", {"name": name, "model": name, "provider": "LAB"})
            for name in ("sharp", "gloomy")
        ),
    ]
    for screen, fields in forms:
        common = {"active": "on", "daily_budget": "calls=10"}
        assert operator.post(f"/admin/{screen}/add/", fields | common).status_code == 302
    curator = Curator()
    User.objects.filter(username="curator").update(email="curator@example.org")
    return curator


def curate(curator):
    curator.force_login(curator.user)
    for lead in Lead.objects.waiting():
        assert curator.phrase(lead).status_code == 302
    for match in matches.waiting():
        ruling = "same" if match.text == match.claim.text else "different"
        pressed = curator.post(f"{INBOX}matches/", {"match": match.pk, "ruling": ruling})
        assert pressed.status_code == 302


def work(*only):
    for task, _, _ in SCHEDULE:
        if not only or task.endswith(only):
            app.tasks[task]()


def test_two_seasons_become_final_with_no_command_after_the_set_up(
    transactional_db, clock, settings, monkeypatch, visitor
):
    settings.FACTBENCH_ALLOW_PRIVATE_ADDRESSES = True
    app.loader.import_default_modules()
    verified = set()
    with local_web() as web, chat_server(model) as models, smtp_server(settings) as mail:
        monkeypatch.setenv("LAB_BASE_URL", models.url)
        publishers = Publishers(web)
        curator = set_up(publishers)
        for day in range(0, DAYS + 1, STEP):
            if is_news_day := day % NEWS_EVERY == 5:
                publishers.publish(day)
            work()
            if is_news_day:
                curate(curator)
                work("accept_claims", "ask_baselines")
            for export in Export.objects.kept().exclude(pk__in=verified):
                assert main(["verify", str(export.folder)]) == 0, export.name
                verified.add(export.pk)
            clock.advance(days=STEP)

    seasons = visitor.all("benchmarks/")
    assert [season["state"] for season in seasons] == ["final", "final", "open"]
    assert len({season["audit_commitment"] for season in seasons}) == 3
    assert verified == set(Export.objects.values_list("pk", flat=True))
    assert Export.objects.exclude(benchmark=None).count() == 2

    claims = [visitor.all(f"benchmarks/{season['slug']}/claims/") for season in seasons]
    assert list(map(len, claims)) == [6, 6, 3]  # and not the one from 2016
    assert len(models.requests) == 2 * 15
    for season in seasons:
        board = visitor.all(f"benchmarks/{season['slug']}/leaderboards/accuracy/")
        assert [row["agent"] for row in board] == ["sharp", "gloomy"]
        assert board[0]["overall"] == 1 > board[1]["overall"]
    assert [Benchmark.objects.get(season=n).references.count() for n in (1, 2, 3)] == [6, 6, 2]

    assert "In the news, season 2" in visitor.client.get("/").text
    series = visitor.client.get("/series/news-3/").context
    assert [(agent.name, len(scores)) for agent, scores in series["rows"]] == [
        ("sharp", 3),
        ("gloomy", 3),
    ]
    notes = [message.get_content() for message in mail.messages]
    assert sum("1 lead waiting" in note for note in notes) == 5
