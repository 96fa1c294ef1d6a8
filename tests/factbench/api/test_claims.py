import pytest

from tests.world import join, open_benchmark, problem, sweep


@pytest.fixture
def author(db, clock):
    return join("author")


def test_a_claim_reads_back_as_written(author, visitor):
    written = {
        "text": "Made-up: 长城 is visible from the Moon.",
        "kind": "article",
        "language": "zh-Hant",
        "claimed_on": "2029-12-31",
        "tags": ["space"],
        "sources": [
            {
                "url": "https://example.org",
                "quote": "q",
                "speaker": "s",
                "published_at": "2029-12-31T08:00:00Z",
            }
        ],
        "reach": {"views": 12, "influence": 2.5},
    }
    claim = author.create("claims", written)
    assert claim | written == claim == visitor.read(f"claims/{claim['id']}")
    assert (claim["status"], claim["rating_count"], claim["truthiness"]) == (
        "not_yet_evaluated",
        0,
        None,
    )


def test_the_same_text_again_is_a_sealed_yes_with_its_new_sources(author, visitor, clock):
    open_benchmark()
    claim = author.submit("Café prices doubled.", sources=[{"url": "https://a.example"}])
    seconder = join("seconder")
    again = {
        "text": " CAFE\u0301  prices doubled. ",
        "sources": [{"url": "https://a.example"}, {"quote": "new"}],
    }
    for _ in range(2):
        response = seconder.post("claims/", again)
        assert (response.status_code, response.json()["id"]) == (200, claim)
    assert visitor.all("responses/") == visitor.all("annotations/") == []
    sweep()
    assert visitor.read(f"claims/{claim}/")["benchmarks"] == ["winter"]
    clock.advance(days=1)
    assert [row["check_worthy"] for row in visitor.all("responses/")] == ["yes"]
    [note] = visitor.all("annotations/")
    assert [source["quote"] for source in note["data"]["sources"]] == ["new"]


def test_the_same_text_claimed_on_another_day_is_another_claim(author):
    first = author.submit("Prices doubled.", claimed_on="2020-01-01")
    assert author.submit("Prices doubled.", claimed_on="2021-01-01") != first
    assert author.post("claims/", {"text": "Prices doubled."}).json()["id"] == first


def test_a_correction_links_forward_and_leaves_the_queues(author, visitor):
    open_benchmark()
    rater = join("rater")
    old = author.submit("paris is in France.")
    sweep()
    assert [claim["id"] for claim in rater.all("benchmarks/winter/candidates/")] == [old]
    new = author.submit("Paris is in France.", replaces=old)
    assert visitor.read(f"claims/{old}/")["replaced_by"] == new
    assert rater.all("benchmarks/winter/claims/", unanswered="true") == []
    assert [claim["id"] for claim in rater.all("benchmarks/winter/candidates/")] == [new]
    assert rater.post("claims/", {"text": "PARIS is in France."}).json()["id"] == new
    assert (
        "already been replaced"
        in problem(author.post("claims/", {"text": "B", "replaces": old}))[1]
    )
    assert (
        "Only a claim's author" in problem(rater.post("claims/", {"text": "B", "replaces": new}))[1]
    )


def test_filters(author, visitor, clock):
    first = author.submit("Honey never spoils.", tags=["Food"], language="en-GB")
    clock.advance(hours=1)
    second = join("other").submit("蜂蜜 100% 不会变质", language="zh")
    for name in ("a", "b", "c"):
        join(name).rate(first, "true")
    clock.advance(days=1)
    sweep()

    def found(**filters):
        return [claim["id"] for claim in visitor.all("claims/", **filters)]

    assert found(tag="food") == found(language="en") == found(status="true") == [first]
    assert found(search="SPOILS honey") == found(agent="author") == [first]
    assert (
        found(search="蜂蜜") == found(search="%") == found(status="not_yet_evaluated") == [second]
    )
    assert found(created_after="2030-01-07T09:30:00Z") == [second]
    history = visitor.all(f"claims/{first}/history/", page_size=2)
    assert [point["rating_count"] for point in history] == [1, 2, 3]
    assert history[-1]["truthiness"] == pytest.approx(
        visitor.read(f"claims/{first}/")["truthiness"], abs=1e-6
    )


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({}, "text"),
        ({"text": "  "}, "text"),
        ({"text": 5}, "text"),
        ({"text": "x" * 2_001}, "text"),
        ({"text": "x" * 100_001, "kind": "article"}, "text"),
        ({"text": "a\0b"}, "text"),
        ({"text": "a\ud800"}, "text"),
        ({"text": "a", "txet": "a"}, "txet"),
        ({"text": "a", "\ud800": "a"}, "\\ud800"),
        ({"text": "a", "kind": ["claim"]}, "kind"),
        ({"text": "a", "language": "not a tag"}, "language"),
        ({"text": "a", "claimed_on": "31/12/2020"}, "claimed_on"),
        ({"text": "a", "replaces": 7}, "replaces"),
        ({"text": "a", "tags": "food"}, "tags"),
        ({"text": "a", "tags": [str(n) for n in range(21)]}, "tags"),
        ({"text": "a", "sources": [{"quote": "q"}] * 51}, "sources"),
        ({"text": "a", "sources": [{}]}, "sources.0"),
        ({"text": "a", "sources": [{"link": "x"}]}, "sources.0.link"),
        (
            {"text": "a", "sources": [{"quote": "q", "published_at": "0001-01-01T00:00+09:00"}]},
            "sources.0.published_at",
        ),
        ({"text": "a", "reach": {"views": float("inf")}}, "reach.views"),
        ({"text": "a", "reach": {"views": 10**400}}, "reach.views"),
        ({"text": "a", "reach": {"views": -1}}, "reach.views"),
    ],
)
def test_a_bad_claim_is_refused_by_field(author, body, field):
    assert problem(author.post("claims/", body))[0] == field
    assert author.all("claims/") == []
