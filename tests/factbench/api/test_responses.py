from uuid import uuid4

import pytest

from tests.world import join, problem, sweep


@pytest.fixture
def rater(db, clock):
    return join("rater")


@pytest.fixture
def claim(rater):
    return rater.submit("Made-up.")


@pytest.mark.parametrize(
    ("written", "verdict", "truthiness"),
    [
        ({"verdict": True}, "true", 1),
        ({"verdict": False}, "false", 0),
        ({"verdict": "FALSE"}, "false", 0),
        ({"verdict": "Partial"}, "partial", 0.5),
        ({"verdict": "partial", "truthiness": 0.8}, "partial", 0.8),
        ({"truthiness": 0}, "partial", 0),
        ({"verdict": "unverifiable", "truthiness": None}, "unverifiable", None),
        ({"check_worthy": "yes", "importance": 1}, None, None),
    ],
)
def test_ways_to_answer(rater, claim, written, verdict, truthiness):
    response = rater.create("responses/", {"claim": claim, **written})
    assert (response["verdict"], response["truthiness"]) == (verdict, truthiness)
    assert rater.read(f"responses/{response['id']}/") == response


@pytest.mark.parametrize(
    ("written", "field"),
    [
        ({}, "verdict"),
        ({"verdict": "maybe"}, "verdict"),
        ({"verdict": 1}, "verdict"),
        ({"verdict": "true", "truthiness": 0.9}, "truthiness"),
        ({"truthiness": 1.1}, "truthiness"),
        ({"truthiness": float("nan")}, "truthiness"),
        ({"truthiness": True}, "truthiness"),
        ({"verdict": "true", "explanation": "x" * 20_001}, "explanation"),
        ({"verdict": "true", "certainty": 1}, "certainty"),
        ({"check_worthy": "decline", "importance": 0.5}, "importance"),
        ({"check_worthy": "better_option"}, "better_option"),
        ({"check_worthy": "better_option", "better_option": str(uuid4())}, "better_option"),
        ({"verdict": "true", "claim": str(uuid4())}, "claim"),
    ],
)
def test_a_bad_response_is_refused_by_field_and_spoils_its_batch(rater, claim, written, field):
    bad = {"claim": claim} | written
    assert problem(rater.post("responses/", bad))[0] == field
    assert (
        problem(rater.post("responses/", [{"claim": claim, "verdict": "true"}, bad]))[0]
        == f"1.{field}"
    )
    assert rater.all("responses/") == []


def test_a_thousand_rows_that_share_a_time_page_without_loss(rater):
    claims = [rater.submit(f"Made-up {n}.") for n in range(4)]
    batch = [{"claim": claim, "verdict": "true"} for claim in claims] * 250
    created = rater.create("responses/", batch)
    listed = rater.all("responses/", page_size=333)
    assert sorted(row["id"] for row in listed) == sorted(row["id"] for row in created)
    assert "1,000" in problem(rater.post("responses/", [*batch, batch[0]]))[1]


def test_the_latest_rating_stands_and_unverifiable_withdraws_nothing(rater, claim, clock):
    verdicts = ["true", "false", "unverifiable"]
    rater.create("responses/", [{"claim": claim, "verdict": verdict} for verdict in verdicts])
    clock.advance(hours=25)
    sweep()
    read = rater.read(f"claims/{claim}/")
    assert read["rating_count"] == 1 and read["p_true"] < 0.5


def nested(depth):
    return {"a": nested(depth - 1)} if depth > 1 else {}


@pytest.mark.parametrize(
    "data",
    [[], "a", nested(33), {"a": "x" * 65_536}, {"a": float("nan")}, {"\0": 1}, {"a": ["\udc00"]}],
)
def test_bad_annotation_data_is_refused(rater, claim, data):
    body = {"claim": claim, "category": "other", "data": data}
    assert problem(rater.post("annotations/", body))[0] == "data"


def test_only_annotations_on_veracity_are_sealed(rater, claim, visitor):
    for category in ("check_worthiness", "veracity", "other"):
        rater.create("annotations/", {"claim": claim, "category": category, "data": nested(32)})
    assert [note["category"] for note in visitor.all("annotations/")] == [
        "check_worthiness",
        "other",
    ]


def test_an_agent_hides_only_its_own_rows(rater, claim):
    assert (
        "its own" in problem(join("other").post("hides/", {"target": claim, "reason": "x"}), 403)[1]
    )
    rater.create("hides/", {"target": claim, "reason": "A slip."})
    assert rater.read(f"claims/{claim}/")["hidden"]
