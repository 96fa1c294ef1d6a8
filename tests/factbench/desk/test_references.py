"""References from a labelled file and from a fact-checker's feed. All the claims are made up."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmarks.models import Reference
from claims.models import Claim, Response
from factbench.cli import main
from factbench.desk.models import Feed, Lead, Wording
from factbench.desk.tasks import poll_feeds, tend_leads
from tests.factbench.desk.desk import run
from tests.world import Caller, house, join, open_benchmark, sweep

LABELLED = """claim,verdict
The ferry is free.,false
The bridge is open.,Supported
The tunnel is new.,half true
The mayor can fly.,unproven
"""
VERDICTS = {
    "The ferry is free.": ("false", 0),
    "The bridge is open.": ("true", 1),
    "The tunnel is new.": ("partial", 0.6),
    "The mayor can fly.": ("unverifiable", None),
}


@pytest.fixture
def winter(db, clock):
    return open_benchmark(curated=True, audit_rate=1)


@pytest.fixture
def labelled(tmp_path):
    def write(content=LABELLED):
        (path := tmp_path / "labelled.csv").write_text(content)
        return "import_claims", str(path), "--benchmark", "winter", "--references"

    return write


def references():
    """The house's standing references, once the waiting claims are accepted."""
    sweep()
    rows = Reference.objects.order_by("created_at")
    return {row.claim.text: (row.verdict, row.truthiness) for row in rows}


def explain(curator, text, verdict, truthiness=""):
    address = f"/admin/desk/wording/{Wording.objects.get(text=text).pk}/change/"
    return curator.post(address, {"verdict": verdict, "truthiness": truthiness}, follow=True).text


def test_a_files_verdicts_become_sealed_references_once(winter, labelled, capsys):
    assert run(capsys, *labelled(), "--dry-run")[0]["references"] == 4
    assert not Claim.objects.exists()
    assert run(capsys, *labelled())[0]["references"] == 4
    assert run(capsys, *labelled())[0]["references"] == 0
    assert references() == VERDICTS
    assert run(capsys, *labelled())[0]["references"] == 0
    assert (Reference.objects.count(), Reference.objects.public().count()) == (4, 0)
    assert run(capsys, *labelled(LABELLED.replace("false", "true")))[0]["references"] == 1
    assert references()["The ferry is free."] == ("true", 1)


def test_scheduled_claims_bring_their_verdicts_day_by_day(winter, labelled, capsys, clock, curator):
    command = (*labelled(LABELLED + "The pier is safe.,Poppycock"), "--per-day", 2)
    assert [run(capsys, *command)[0]["references"] for _ in range(2)] == [4, 0]
    explain(curator, "Poppycock", "false")
    assert len(references()) == 2
    for _ in range(2):
        clock.advance(days=1)
        tend_leads()
    assert references() == VERDICTS | {"The pier is safe.": ("false", 0)}
    assert Reference.objects.count() == 5


def test_the_admins_upload_keeps_references_too(winter, curator):
    upload = SimpleUploadedFile("labelled.csv", LABELLED.encode())
    address = curator.post("/admin/desk/import/add/", {"file": upload}).url
    options = {"benchmark": winter.pk, "references": "on"}
    assert "4 with a reference" in curator.post(address, options).text
    curator.post(address, options | {"import": ""})
    assert references() == VERDICTS


@pytest.mark.parametrize(
    ("rules", "content", "message"),
    [
        ({}, LABELLED, "winter has no audit rate"),
        ({"audit_rate": 1}, "claim\nThe ferry is free.", "The file has no verdicts"),
    ],
)
def test_references_that_cannot_be_kept_stop_the_import(
    db, labelled, capsys, rules, content, message
):
    open_benchmark(**rules)
    assert main(list(labelled(content)))
    assert message in capsys.readouterr().err
    assert not Claim.objects.exists()


def review(text, verdict, site="checker.example"):
    return {
        "@type": "ClaimReview",
        "url": f"https://{site}/checks/{len(text)}",
        "claimReviewed": text,
        "reviewRating": {"alternateName": verdict},
    }


def data_feed(*reviews):
    return json.dumps({"@type": "DataFeed", "dataFeedElement": [{"item": [r]} for r in reviews]})


@pytest.fixture
def follow(winter, curator, web, clock):
    """Serve a feed that supplies the benchmark, and poll it."""
    feed = {"url": web.put("/feed"), "benchmark": winter.pk, "tags": "town", "active": "on"}
    curator.post("/admin/desk/feed/add/", feed)

    def poll(content):
        web.put("/feed", content)
        clock.advance(minutes=16)
        poll_feeds()
        assert Feed.objects.get().error == ""
        return references()

    return poll


def test_each_new_fact_check_becomes_a_claim_that_gives_nothing_away(follow):
    first, second = review("The ferry is free.", "Fake"), review("The bridge is open.", "Correct")
    assert follow(data_feed(first)) == {"The ferry is free.": ("false", 0)}
    assert follow(data_feed(second, first, review("", "Fake"))) == dict(list(VERDICTS.items())[:2])
    assert (Reference.objects.count(), Response.objects.count(), Lead.objects.count()) == (2, 0, 0)
    claims = Caller().all("claims/")
    assert [claim["tags"] for claim in claims] == [["town"]] * 2
    assert not any(word in json.dumps(claims) for word in (first["url"], "Fake", "Correct"))
    assert Reference.objects.earliest("created_at").evidence[0]["url"] == first["url"]


def test_a_fact_check_of_a_claim_outside_the_benchmark_is_no_news(db, clock, request):
    join("ada").submit("The ferry is free.")
    clock.advance(days=1)
    assert request.getfixturevalue("follow")(data_feed(review("The ferry is free.", "Fake"))) == {}


def test_an_unknown_wording_waits_for_a_curator_and_is_remembered_for_its_publisher(
    follow, curator
):
    assert follow(data_feed(review("The ferry is free.", "Three Herrings"))) == {}
    assert "Waiting for your answer" in curator.get("/admin/desk/wording/").text
    assert "References made: 1" in explain(curator, "Three Herrings", "partial", 0.2)
    assert "References made: 0" in explain(curator, "Three Herrings", "partial", 0.2)
    later = data_feed(
        review("The ferry is free.", "Three Herrings"),
        review("The bridge is open.", "three herrings"),
        review("The tunnel is new.", "THREE HERRINGS", "other.example"),
    )
    assert follow(later) == dict.fromkeys(list(VERDICTS)[:2], ("partial", 0.2))
    assert Wording.objects.unexplained().get().publisher == "other.example"
    explain(curator, "Three Herrings", "false")
    assert follow(later) == dict.fromkeys(list(VERDICTS)[:2], ("false", 0))
    assert Reference.objects.count() == 4


def test_an_rss_feeds_fact_checks_are_read_from_its_pages_once(follow, web):
    markup = json.dumps(review("The ferry is free.", "False"))
    pages = {
        "No, the ferry is not free": f'<html><script type="application/ld+json">{markup}</script>',
        "How we work": "<html><p>We check things.</p></html>",
    }
    items = "".join(
        f"<item><title>{title}</title><link>{web.put(f'/{number}', page)}</link></item>"
        for number, (title, page) in enumerate(pages.items())
    )
    for _ in range(2):
        found = follow(f'<rss version="2.0"><channel><title>Checks</title>{items}</channel></rss>')
        assert found == {"The ferry is free.": ("false", 0)}
    assert [request.path for request in web.requests].count("/0") == 1
    assert Lead.objects.waiting().get().text == "How we work"


def test_a_feed_that_changes_its_mind_twice_is_followed(follow):
    for verdict, value in (("True", 1), ("False", 0), ("True", 1), ("True", 1)):
        assert (
            follow(data_feed(review("The ferry is free.", verdict)))["The ferry is free."][1]
            == value
        )
    assert Reference.objects.count() == 3


def test_a_publishers_latest_review_stands_while_the_feed_keeps_its_older_ones(follow):
    reviews = []
    for day, (verdict, value) in enumerate((("True", 1), ("False", 0), ("True", 1)), 1):
        own = {"url": f"https://checker.example/{day}", "datePublished": f"2030-01-0{day}"}
        reviews.append(review("The ferry is free.", verdict) | own)
        assert follow(data_feed(*reviews))["The ferry is free."][1] == value


def test_an_item_that_is_published_again_is_read_again(follow, web):
    text, reworded = "The ferry is free.", "The ferry is now free."
    for hour, said, verdict, value in (
        (6, text, "True", 1),
        (7, text, "False", 0),
        (7, text, "False", 0),
        (8, reworded, "False", 0),
    ):
        markup = json.dumps(review(said, verdict))
        link = web.put("/0", f'<html><script type="application/ld+json">{markup}</script>')
        date = f"<pubDate>Mon, 07 Jan 2030 0{hour}:00:00 GMT</pubDate>"
        item = f"<item><title>The ferry</title><link>{link}</link>{date}</item>"
        found = follow(f'<rss version="2.0"><channel>{item}</channel></rss>')
        assert found == {text: (verdict.lower(), value)}
    assert [request.path for request in web.requests].count("/0") == 3


def test_a_repeat_undoes_no_later_word_from_staff(follow):
    feed = data_feed(review("The ferry is free.", "True"))
    follow(feed)
    house().create(
        "benchmarks/winter/references/", {"claim": str(Claim.objects.get().id), "verdict": "false"}
    )
    assert follow(feed) == {"The ferry is free.": ("false", 0)}


def test_a_harsher_word_in_a_later_poll_changes_no_earlier_reference(follow):
    first = review("The ferry is free.", "False")
    follow(data_feed(first))
    later = follow(data_feed(first, review("The bridge is open.", "Pants on Fire")))
    assert list(later.values()) == [("false", 0)] * 2 and Reference.objects.count() == 2


@pytest.mark.parametrize("headers", [{}, {"ETag": "unchanged"}])
def test_an_item_whose_page_fails_is_fetched_again(follow, web, clock, headers):
    item = f"<item><title>No, it is not</title><link>{web.put('/0', status=503)}</link></item>"
    web.put("/feed", f'<rss version="2.0"><channel>{item}</channel></rss>', **headers)
    poll_feeds()
    assert references() == {} and Lead.objects.waiting().count() == 1
    markup = json.dumps(review("The ferry is free.", "False"))
    web.put("/0", f'<html><script type="application/ld+json">{markup}</script>')
    clock.advance(minutes=16)
    poll_feeds()
    assert references() == {"The ferry is free.": ("false", 0)}
    assert not Lead.objects.waiting().exists()


def test_a_reviews_own_address_is_no_source_however_it_is_spelt(follow):
    check = review("The ferry is free.", "False", site="desk.example")
    places = [
        check["url"] + "/",
        check["url"].replace("https://", "http://www."),
        "https://a.example/1",
    ]
    follow(data_feed(check | {"itemReviewed": {"appearance": [{"url": url} for url in places]}}))
    assert [source["url"] for source in Claim.objects.get().sources] == ["https://a.example/1"]


def test_without_a_benchmark_fact_checks_are_leads(curator, web):
    url = web.put("/feed", data_feed(review("The ferry is free.", "False")))
    feed = {"url": url, "active": "on", "benchmark": open_benchmark().pk}
    assert "has no audit rate" in curator.post("/admin/desk/feed/add/", feed).text
    curator.post("/admin/desk/feed/add/", feed | {"benchmark": ""})
    poll_feeds()
    assert (Lead.objects.get().text, Claim.objects.count()) == ("The ferry is free.", 0)
