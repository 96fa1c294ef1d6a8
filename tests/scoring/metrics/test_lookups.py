"""Answers that cite the claim's own fact-check, its publisher, or later evidence."""

import json
from datetime import date

import pytest

from claims.errors import InputError
from claims.formats.citations import citations_in
from claims.formats.gold import read_gold
from claims.formats.predictions import read_predictions
from scoring.metrics.evaluation import evaluate
from scoring.metrics.lookups import lookup_scores
from scoring.reports.evaluation import report_table
from scoring.scorecard.figures import LOOKUPS, headlines

REVIEW = "https://www.checker.example/ferry-sank/"
WAYBACK = "https://web.archive.org/web/20300107090000"


def flags(cited, review=REVIEW):
    scores = lookup_scores(citations_in(cited), review_urls=[review], claimed_on=date(2030, 1, 7))
    return [scores[name] for name in LOOKUPS]


@pytest.mark.parametrize("review", [REVIEW, f"{WAYBACK}/{REVIEW}"])
@pytest.mark.parametrize(
    ("cited", "expected"),
    [
        ({"url": REVIEW, "text": "It did not."}, [1, 1, 0]),
        ("http://CHECKER.example/ferry-sank?utm_source=x#top", [1, 1, 0]),
        ("checker.example/ferry-sank/amp/", [1, 1, 0]),
        (f"See [{REVIEW}]({REVIEW}).", [1, 1, 0]),
        (f"详见{REVIEW}。", [1, 1, 0]),
        (f"{WAYBACK}im_/{WAYBACK}/https:/checker.example/ferry-sank", [1, 1, 0]),
        (f"https://archive.ph/2030.01.08-120000/{REVIEW}", [1, 1, 0]),
        (f"{WAYBACK}/https%3A%2F%2Fchecker.example%2Fferry-sank", [1, 1, 0]),
        ("https://news.checker.example/ferry-sank-again", [0, 1, 0]),
        (f"{WAYBACK}/https://news.example/ferry-sank", [0, 0, 0]),
        ("https://nochecker.example/ https://checker.example.org/ desk@checker.example", [0, 0, 0]),
        ("https://news.example/2030/01/08/ferry", [0, 0, 1]),
        ("https://news.example/2030/feb/ferry", [0, 0, 1]),
        ("https://news.example/2030/01/07/a https://news.example/2030/01/b", [0, 0, 0]),
        ("https://news.example/2031/77/ferry", [0, 0, 0]),
        ("https://web.archive.org/web/20350101000000/https://news.example/old", [0, 0, 0]),
        ({"text": "A report.", "published_on": "2030-01-08"}, [0, 0, 1]),
        ({"url": "https://news.example/2030/02/01/a", "date": "2029-12-01"}, [0, 0, 0]),
        ({"text": "A report.", "date": "soon"}, [0, 0, 0]),
    ],
)
def test_what_a_citation_gives_away(cited, expected, review):
    assert flags(cited, review) == expected


def test_a_query_can_name_the_page_and_a_platform_is_no_publisher():
    video = "https://www.youtube.com/watch?v=abc"
    assert flags(f"{video}&t=5", video) == [1, 1, 0]
    assert flags("https://youtube.com/watch?v=other", video) == [0, 0, 0]
    assert flags("https://archive.ph/Other", "https://archive.ph/AbCdE") == [0, 0, 0]


def lines(rows):
    return "\n".join(map(json.dumps, rows)).encode()


GOLD = [
    {
        "id": f"c{n}",
        "claim": f"Made-up claim {n}.",
        "label": ["supported", "refuted"][n % 2],
        "claimed_on": f"2030-01-{n + 1:02}",
        "review_url": f"https://desk.example/{n}",
    }
    for n in range(10)
]


def answer(n, url, right=True):
    verdict = ["supported", "refuted"][(n + (not right)) % 2]
    return {"id": f"c{n}", "verdict": verdict, "evidence": [{"url": url, "text": "Words."}]}


def scored(run, **options):
    gold = read_gold(lines(GOLD), name="gold.jsonl")
    return evaluate(gold, read_predictions(lines(run), name="run.jsonl"), **options).report


def test_a_report_gives_the_shares_and_the_headline_on_the_rest():
    run = [answer(n, f"https://desk.example/{n}") for n in range(3)]
    run += [answer(3, "https://desk.example/about"), answer(4, "https://a.example/2030/06/01/b")]
    run += [answer(n, "https://a.example/b", right=n < 7) for n in range(5, 9)]
    report = scored(run)
    assert [report[name] for name in LOOKUPS] == pytest.approx([3 / 9, 4 / 9, 1 / 9])
    rest = evaluate(read_gold(lines(GOLD[5:])), read_predictions(lines(run[5:]))).report
    assert report["without_lookups"] == pytest.approx(rest["f1_macro"])
    assert report["intervals"]["without_lookups"] == pytest.approx(rest["intervals"]["f1_macro"])
    assert scored(run, headline="accuracy")["without_lookups"] == pytest.approx(2 / 5)
    assert "33.3% cite the claim's own fact-check" in report_table(report)


def test_a_run_that_always_looks_up_has_no_headline_without_it():
    report = scored([answer(n, f"https://desk.example/{n}") for n in range(10)])
    assert (report["f1_macro"], report["looked_up"], report["without_lookups"]) == (1, 1, None)
    assert "100.0% cite the claim's own fact-check" in report_table(report)


def test_a_run_that_cites_nothing_is_not_cleared():
    report = scored([{"id": row["id"], "verdict": "refuted"} for row in GOLD])
    assert report["looked_up"] is report["without_lookups"] is None
    assert report["skipped"]["looked_up"] == "the predictions cite no address"


def test_none_of_them_can_rank_a_board():
    assert headlines().keys().isdisjoint([*LOOKUPS, "without_lookups", "hours_ahead"])


def test_claims_split_at_a_date():
    run = [answer(n, "https://a.example/b", right=n < 4) for n in range(10)]
    slices = scored(run, by=["2030-01-05"])["by"]["2030-01-05"]
    found = {name: (part["claims"], part["accuracy"]) for name, part in slices.items()}
    assert found == {"before 2030-01-05": (4, 1), "from 2030-01-05": (6, 0)}
    with pytest.raises(InputError, match="not a date"):
        scored(run, by=["2030-13-05"])
    with pytest.raises(InputError, match="The test set's claim"):
        scored(run, by=["claim:2030-01-05"])
