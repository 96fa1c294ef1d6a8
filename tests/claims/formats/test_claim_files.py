import json
from collections import Counter
from datetime import date
from pathlib import Path

import pytest

from claims.errors import InputError
from claims.formats.claim_files import read_claims
from tests.claims.formats.test_records import workbook
from tests.shared import shared


@pytest.mark.parametrize(
    ("path", "name", "records", "distinct", "true", "false"),
    [
        ("claims/averitec/dev_first250.json", "AVeriTeC", 250, 241, 71, 139),
        ("claims/cfever/dev_first400.jsonl", "CFEVER", 400, 398, 190, 164),
        ("claims/checkthat_2020/training_v2.tsv", "CheckThat", 672, 672, 0, 0),
        ("claims/claimbuster/test.json", "ClaimBuster", 702, 702, 0, 0),
        ("claims/claimreview/data_commons_feed_item.json", "ClaimReview", 1, 1, 0, 0),
        ("claims/claimreview/google_fact_check_claim.json", "ClaimReview", 1, 1, 0, 1),
        ("claims/claimreview/pages/thequint_en.html", "ClaimReview", 1, 1, 0, 1),
        ("claims/climate_fever/climate-fever_first500.jsonl", "Climate-FEVER", 500, 500, 217, 81),
        ("claims/fever/paper_dev_first500.jsonl", "FEVER", 500, 500, 161, 182),
        ("claims/liar/valid.tsv", "LIAR", 1284, 1284, 169, 116),
        ("claims/liar/train_first1400.tsv", "LIAR", 1400, 1399, 230, 120),
        ("claims/pubhealth/gpt4_zero_0_100_100_313.csv", "PUBHEALTH", 100, 100, 65, 29),
        ("claims/scifact/claims_dev.jsonl", "SciFact", 300, 300, 124, 64),
        ("oracle/trendfact_gold.json", "TrendFact", 300, 300, 90, 173),
    ],
)
def test_published_files(path, name, records, distinct, true, false):
    file = read_claims(shared(path).read_bytes())
    verdicts = Counter(found.verdict for found in map(file.verdict_of, file.claims) if found)
    assert (file.format, file.problems, len(file.claims)) == (name, [], records)
    assert len({claim.text for claim in file.claims}) == distinct
    assert (verdicts["true"], verdicts["false"]) == (true, false)


@pytest.mark.parametrize("name", ["valid.tsv", "train_first1400.tsv"])
def test_liar_keeps_its_quotation_marks(name):
    path = shared(f"claims/liar/{name}")
    lines = path.read_text(encoding="utf-8").rstrip("\n").split("\n")
    assert [c.text for c in read_claims(path).claims] == [x.split("\t")[2].strip() for x in lines]


def test_liars_label_and_counts_stay_off_the_claim():
    row = '7.json\tfalse\t"Ice sinks."\tice,water\ta-blog\t\t\t\t901\t902\t903\t904\t905\t'
    file = read_claims(row.encode())
    (claim,) = file.claims
    assert (claim.text, claim.speaker, claim.tags) == ('"Ice sinks."', "a-blog", ("ice", "water"))
    assert file.verdict_of(claim) == ("partial", 0.2)
    assert "90" not in repr(claim)
    assert "false" not in repr(claim.draft())


def test_the_checkers_article_is_not_a_source():
    record = {"claim": "Ice sinks.", "claim_date": "1-2-2020", "speaker": "A blog"}
    record |= {
        "original_claim_url": "https://a.example/",
        "fact_checking_article": "https://b.example/no",
    }
    (claim,) = read_claims(json.dumps([record]).encode()).claims
    assert (claim.claimed_on, claim.review_url) == (date(2020, 2, 1), "https://b.example/no")
    assert [(s.url, s.speaker) for s in claim.sources] == [("https://a.example/", "A blog")]


def test_trendfacts_reach():
    record = {"claim": "冰会下沉", "label": 1, "influence_score": 2, "views": "1.1亿"}
    record |= {"Discussion": "0", "Engagemen": None, "Post": "暂无"}
    (claim,) = read_claims(json.dumps([record]).encode()).claims
    assert claim.reach == {"views": 110_000_000, "discussions": 0, "influence": 2}
    assert claim.verdict == "refuted"


def test_one_scifact_label_spelled_twice_is_no_conflict():
    evidence = {"1": [{"label": "SUPPORT"}, {"label": "Support"}]}
    record = {"claim": "Ice floats.", "cited_doc_ids": [1], "evidence": evidence}
    assert read_claims(json.dumps([record]).encode()).claims[0].verdict == "supported"


def test_any_table():
    content = (
        "Our list\nStatement;Claimant;Date;Lang;Topic;Views;Rating\n"
        "Ice sinks.;A blog;01/02/2024;en_GB;cold water;1.200;Four Owls\n"
        "Snow is hot.;;25/02/2024;;;n/a;\n"
    )
    file = read_claims(content.encode())
    first, second = file.claims
    assert (first.where, first.speaker, first.claimed_on) == ("line 3", "A blog", date(2024, 2, 1))
    assert (first.language, first.tags, first.reach) == ("en-GB", ("cold water",), {"views": 1200})
    assert (first.verdict, file.verdict_of(first), second.reach) == ("Four Owls", None, {})


TEXTS = ["Ice sinks, some say", '"Hot" snow falls, often.', "Fish fly, too."]
MEDIA = ["radio", "tweet", "radio"]


@pytest.mark.parametrize(
    "content",
    [
        "\n\n".join(TEXTS).encode(),
        "\r\n".join(["Claim", *TEXTS]).encode("utf-16"),
        json.dumps(TEXTS).encode(),
        json.dumps({"title": "Our list", "claims": TEXTS}).encode(),
        json.dumps([{"claim": "c1", "text": text} for text in TEXTS]).encode(),
        "\n".join(["no\tremark", *(f"1\t{text}" for text in TEXTS)]).encode(),
        workbook([[text] for text in TEXTS]),
        "\n".join(["```csv", "claim", *TEXTS, "```"]).encode(),
        "\n".join(["claim\tviews", *(f"{text}\t1" for text in TEXTS), "Total\t3"]).encode(),
    ],
    ids=range(9),
)
def test_lists_and_unfamiliar_columns(content):
    assert [claim.text for claim in read_claims(content).claims] == TEXTS


def test_the_column_can_be_named():
    content = b"before,after\nIce sinks in water.,Ice floats on water.\n"
    assert read_claims(content, columns={"claim": "After"}).claims[0].text == "Ice floats on water."
    with pytest.raises(InputError, match="before and after could each be the claim"):
        read_claims(content)


def test_every_bad_line_is_named():
    rows = ["claim,date,views", ",,3", "Fine,,", "A,soon,", "B,,many", "C,1,2,3", "x" * 2001]
    file = read_claims("\n".join(rows).encode())
    assert [claim.text for claim in file.claims] == ["Fine"]
    assert [problem.where for problem in file.problems] == [f"line {n}" for n in (2, 4, 5, 6, 7)]
    with pytest.raises(InputError, match=r"(?s)line 4: date: 'soon'.*line 7: .*2,000"):
        file.check()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no claims"),
        (b"claim,label\n", "no claims"),
        (b"1,Ice sinks.\n2,Fish fly.\n", "needs a header"),
        (b"<rss></rss>", "news feed"),
        (b"<html><p>Hello</p></html>", "no ClaimReview"),
    ],
)
def test_files_with_nothing_to_import_say_why(content, message):
    with pytest.raises(InputError, match=message):
        read_claims(content)


def test_review_feeds():
    review = {"@type": "ClaimReview", "claimReviewed": "Ice sinks."}
    commons = {"@type": "DataFeed", "dataFeedElement": [{"item": None}, {"item": [review]}]}
    google = {"claims": [{"text": "Ice sinks.", "claimReview": []}], "nextPageToken": "a"}
    for feed in (commons, google, {"@graph": [review]}, review):
        file = read_claims(json.dumps(feed).encode())
        assert (file.format, [c.text for c in file.claims]) == ("ClaimReview", ["Ice sinks."])


def test_the_demos_claims():
    file = read_claims(Path(__file__).parents[3] / "seeds/claims.csv")
    assert len({claim.text for claim in file.claims}) == 320
    assert len({tag for claim in file.claims for tag in claim.tags}) == 8
    assert all(claim.check_worthy == (claim.truthiness is not None) for claim in file.claims)


def test_a_cell_that_is_also_a_columns_name_is_no_header():
    rows = (f"{n}\t{text}\t{medium}" for n, text, medium in zip("123", TEXTS, MEDIA, strict=True))
    file = read_claims("\n".join(["id\tassertion\tmedium", *rows]).encode())
    assert [claim.text for claim in file.claims] == TEXTS


@pytest.mark.parametrize(
    "content", [b",0\n0,Ice sinks.\n1,Fish fly.", b"Ice sinks.,refuted\nFish fly.,half-true"]
)
def test_a_table_with_no_names_is_not_a_list(content):
    with pytest.raises(InputError, match="needs a header"):
        read_claims(content)


def test_what_programs_write_for_nothing_is_no_claim():
    file = read_claims(b"claim,date\nNA,\n#REF!,\nIce sinks.,NaT\nFish fly.,<NA>")
    assert [(c.text, c.claimed_on) for c in file.claims] == [
        ("Ice sinks.", None),
        ("Fish fly.", None),
    ]
    assert [problem.where for problem in file.problems] == ["line 2", "line 3"]


@pytest.mark.parametrize("cell", ["['cold water' 'ice']", 'c("cold water", "ice")'])
def test_tags_as_numpy_and_r_print_them(cell):
    file = read_claims(f"claim\ttags\nIce sinks.\t{cell}\nFish fly.\tcharacter(0)".encode())
    assert [claim.tags for claim in file.claims] == [("cold water", "ice"), ()]


def test_excels_escaped_line_break():
    [claim] = read_claims(workbook([["claim"], ["Ice_x000D_\nsinks."]])).claims
    assert claim.text.split() == ["Ice", "sinks."]
