"""Claims and ratings as forms and annotation tools write them. Everything here is made up."""

import json
from datetime import date

import pytest

from claims.errors import InputError
from claims.formats.claim_files import read_claims
from claims.formats.ratings import read_ratings

FERRY, LANE, POOLS = (
    "The ferry runs every hour.",
    "Mill Lane floods each spring.",
    "We own two pools.",
)


def content(given):
    """Text as it is, a tuple as JSON Lines, and anything else as JSON."""
    if isinstance(given, tuple):
        return "\n".join(map(json.dumps, given)).encode()
    return (given if isinstance(given, str) else json.dumps(given, indent=1)).encode()


def claims(given, **columns):
    file = read_claims(content(given), name="a.csv", columns=columns)
    file.check()
    return file


def texts(given, **columns):
    return list(dict.fromkeys(claim.text for claim in claims(given, **columns).claims))


def ratings(given, scale=(0, 1), **columns):
    table = read_ratings(content(given), columns=columns, scale=scale)
    return {
        table.agents[agent]: value for agent, value in zip(table.agent, table.value, strict=True)
    }


def mturk(columns, *rows):
    head = f"HITId,Title,WorkerId,AssignmentStatus,SubmitTime,{columns},Approve,Reject"
    lines = (
        f"H{n},Judge a short text,w{n},{status},Tue Mar 05 10:00:00 PST 2024,{cells}"
        for n, (status, cells) in enumerate(rows)
    )
    return "\n".join([head, *lines])


def task(text, *answers, **data):
    """A task from Label Studio. An answer of None was skipped."""
    annotations = [
        {
            "completed_by": {"id": number},
            "was_cancelled": answer is None,
            "result": [{"from_name": "v", "type": "choices", "value": {"choices": [answer]}}],
        }
        for number, answer in enumerate(answers)
    ]
    return {"id": len(text), "data": {"text": text, **data}, "annotations": annotations}


def prodigy(who, answer, **fields):
    return {"text": FERRY, "_input_hash": 1, "_session_id": who, "answer": answer, **fields}


MTURK = mturk(
    "Input.post,Input.label,Answer.q1.label,Answer.comment",
    ("Approved", f"{FERRY},false,True,fine"),
    ("Rejected", f"{FERRY},false,False,"),
    ("Submitted", f"{LANE},true,False,"),
)
TOLOKA = (
    "INPUT:text\tOUTPUT:result\tGOLDEN:result\tASSIGNMENT:worker_id\tASSIGNMENT:status\n"
    f"{FERRY}\tTRUE\tFALSE\tw0\tAPPROVED\n\t\t\t\t\n{FERRY}\tFALSE\t\tw1\tREJECTED\n"
    f"{LANE}\tFALSE\t\tw2\tSUBMITTED"
)
QUALTRICS = (
    "Status,ResponseId,Q1,Q2\nResponse Type,Response ID,What did you hear?,Age\n"
    + ",".join(f'"{{""ImportId"":""{name}""}}"' for name in ("status", "_recordId", "QID1", "QID2"))
    + f"\nSurvey Preview,R_0,just a test here,3\n0,R_1,{FERRY},30\n0,R_2,,\n0,R_3,{LANE},40"
)
REVIEWS = [
    {"@type": "ClaimReview", "claimReviewed": text} for text in (FERRY, " ", "a" * 3000, None, LANE)
]


@pytest.mark.parametrize(
    ("given", "name"),
    [
        (MTURK, "MTurk results"),
        (TOLOKA, "Toloka results"),
        (QUALTRICS, "Qualtrics"),
        (QUALTRICS.replace("What did you hear?", "Claim"), "Qualtrics"),
        (f"StartDate,claim\nStart Date,Say what you heard\n,{FERRY}\n,{LANE}", "Qualtrics"),
        (
            f"Respondent ID,Collector ID,Heard\n,,In your own words\n4,5,{FERRY}\n6,5,{LANE}",
            "SurveyMonkey",
        ),
        ([task(FERRY, "True", "False"), task(LANE)], "Label Studio"),
        (
            f"Marca temporal;¿Qué oíste?;Código\n25/03/2024;{FERRY};AB1\n26/03/2024;{LANE};CD3",
            "table",
        ),
        (({"text": [FERRY], "label": ["false"]}, {"text": [LANE], "label": []}), "table"),
        (f"claim\n['{FERRY}']\n['{LANE}']", "table"),
        (REVIEWS, "ClaimReview"),
    ],
    ids=lambda value: value if len(value) < 20 and isinstance(value, str) else "",
)
def test_only_the_claims_are_taken(given, name):
    assert (claims(given).format, texts(given)) == (name, [FERRY, LANE])


@pytest.mark.parametrize(
    ("given", "named", "column"),
    [
        (
            f"Your code,Say what you heard today\nkx-a,{FERRY}\npl-c,{LANE}",
            "needs a header",
            "Say what you heard today",
        ),
        (
            f"Who sent it, What they said\na@a.example, {FERRY}\nb@a.example, {LANE}",
            "like a table",
            "What they said",
        ),
        (f"What should we check?\n{FERRY}\n{LANE}", "like a table", "What should we check?"),
        (
            f"Heard,Why\n{FERRY},I take it to work.\n{LANE},I live near there.",
            "needs a header|Heard and Why",
            "Heard",
        ),
        (
            f"text,body\nJudge a short text,{FERRY}\nJudge a short text,{LANE}",
            "text and body",
            "body",
        ),
        (f"V1,Q1\nResponseID,Say what you heard today\nR_1,{FERRY}\nR_2,{LANE}", "--column", "Q1"),
        (({"post": {"body": [FERRY]}}, {"post": {"body": [LANE]}}), "post.body", "post.body.0"),
    ],
    ids=range(7),
)
def test_an_unclear_column_of_claims_is_refused_until_it_is_named(given, named, column):
    with pytest.raises(InputError, match=named):
        texts(given)
    assert texts(given, claim=column) == [FERRY, LANE]


def test_a_list_that_looks_like_a_table_can_be_taken_whole():
    lines = ["R01   Rents rose   true", "R02   Wages fell   false"]
    with pytest.raises(InputError, match="claim=line"):
        texts("\n".join(lines))
    assert texts("\n".join(lines), claim="line") == lines


@pytest.mark.parametrize(
    "row",
    [
        "The fleet has 7,000 boats.",
        "The fleet has 7,250,Ann",
        "The rate is 2,5 percent",
        "In Orrin, rents have doubled.,Ann",
    ],
)
def test_a_comma_that_cuts_a_claim_is_refused_and_a_quoted_one_is_not(row):
    table = f"claim,speaker,url\n{FERRY},Ann,\n{LANE},Bo,\n"
    with pytest.raises(InputError, match="line 4: a comma seems to cut"):
        texts(table + row)
    claim, _, rest = row.partition(",")
    assert texts(f'{table}"{claim}",{rest.removesuffix(",Ann")}')[2] == claim


def test_a_count_after_a_claims_number_is_no_cut():
    [claim] = claims("claim,views\nRents rose by 5,120").claims
    assert (claim.text, claim.reach) == ("Rents rose by 5", {"views": 120})


@pytest.mark.parametrize("day", ["25-02-28", "25.02.28", "25/02/28", "250228"])
def test_a_year_of_two_digits_is_not_guessed(day):
    with pytest.raises(InputError, match=f"line 2: date: '{day}'"):
        claims(f"claim,date\n{FERRY},{day}")


def test_the_order_of_a_date_can_be_given():
    [claim] = claims(f"claim,date\n{FERRY},25-02-28", date="date:ymd").claims
    assert claim.claimed_on == date(2025, 2, 28)


@pytest.mark.parametrize(
    "table",
    [
        "claim,rating,link\n{},False,https://desk.example/2025/no-the-ferry-is-daily",
        "claim,fact_checker,url\n{},Desk,https://desk.example/7",
        "text,claimReview.0.url,claimReview.0.textualRating\n{},https://desk.example/7,False",
    ],
)
def test_a_fact_checks_address_stays_off_the_claim(table):
    [claim] = claims(table.format(FERRY)).claims
    assert (claim.text, claim.sources) == (FERRY, ())


def test_a_column_with_some_fact_checks_addresses_is_refused():
    table = f"claim,verdict,url\n{FERRY},false,https://a.example/fact-check/1\n{LANE},true,https://b.example/"
    with pytest.raises(InputError, match="--column review_url=url"):
        claims(table)
    assert [claim.sources for claim in claims(table, review_url="url").claims] == [(), ()]


@pytest.mark.parametrize("column", ["publisher", "site", "fact_checker"])
def test_a_publishers_word_has_one_value_whatever_else_the_file_holds(column):
    rows = f"{FERRY},plain,Pants on Fire\n{LANE},PolitiFact,False\n{POOLS},plain,False"
    file = claims(f"claim,{column},rating\n{rows}")
    assert [file.verdict_of(claim).truthiness for claim in file.claims] == [0, 0.2, 0]


def test_a_feeds_bad_records_are_counted():
    file = claims(REVIEWS)
    assert [problem.where for problem in file.passed_over] == ["record 2", "record 3", "record 4"]
    assert file.reading.endswith("Rows left out: 3 unusable.")


def test_our_own_export_loses_its_escapes_and_what_was_withdrawn():
    table = (
        "id,agent,created_at,released_at,text,replaces,reach,hidden,nonce\n"
        '1,a,,,\'=2 is 3.,,"{""views"":7}",false,\n2,a,,,A slur.,,,true,\n'
        f"3,a,,,A typo.,,,false,\n4,a,,,{LANE},3,,false,"
    )
    found = [(claim.text, claim.reach) for claim in claims(table).claims]
    assert found == [("=2 is 3.", {"views": 7}), (LANE, {})]


@pytest.mark.parametrize("encoding", ["cp1254", "utf-8"])
def test_letters_beyond_ascii_may_first_come_late(encoding):
    last = "Şehirde işsizlik geçen yıl yarıya düştü."
    table = "claim\n" + f"{FERRY * 60}\n" * 150 + last
    assert read_claims(table.encode(encoding)).claims[-1].text == last


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (MTURK, {"w0": 1, "w2": 0}),
        (TOLOKA, {"w0": 1, "w2": 0}),
        ([task(FERRY, None, "False", "True", label="True")], {"1": 0, "2": 1}),
        (f"annotation_id,annotator,lead_time,text,holds\n1,a,3,{FERRY},False", {"a": 0}),
        (
            f'annotation_id,annotator,lead_time,text,rating\n1,a,3,{FERRY},"[{{""rating"":1}}]"',
            {"a": 1},
        ),
        (
            (prodigy("a", "reject", label="FALSE"), prodigy("b", "accept", label="FALSE")),
            {"a": 1, "b": 0},
        ),
        (
            (
                prodigy("a", "reject", label="MISLEADING"),
                prodigy("b", "accept", label="MISLEADING"),
            ),
            {"b": 0.4},
        ),
        (
            (
                prodigy("a", "accept", accept=["FALSE"], label="TRUE"),
                prodigy("b", "ignore", accept=[]),
            ),
            {"a": 0},
        ),
    ],
    ids=range(8),
)
def test_only_the_answers_that_count_are_ratings(given, expected):
    assert ratings(given) == expected


def test_a_path_leads_into_json_in_a_cell():
    table = mturk("Input.text,Answer.all", ("Approved", f'{FERRY},"[{{""v"":""false""}}]"'))
    assert ratings(table, value="Answer.all.0.v") == {"w0": 0}


@pytest.mark.parametrize(
    ("column", "good", "bad", "field"),
    [
        ("status", "APPROVED", "RETURNED", "skip"),
        ("review", "ok", "Rejected - too fast", "skip"),
        ("_tainted", "false", "true", "skip"),
        ("rejection_reason", "", "too fast", "skip"),
        ("answer", "accept", "reject", "skip"),
        ("passed_check", "1", "0", "keep"),
    ],
)
def test_rejected_work_is_not_counted_unasked(column, good, bad, field):
    table = f"claim,worker,value,{column}\nc,a,1,{good}\nc,b,0,{bad}"
    with pytest.raises(InputError, match=f"--column {field}={column}"):
        ratings(table)
    assert ratings(table, **{field: column}) == {"a": 1}
    assert ratings(table, **{field: ""}) == {"a": 1, "b": 0}


@pytest.mark.parametrize(
    ("source", "own", "answer"),
    [("label", "selected", "False"), ("value", "choice", "False"), ("label", "score", "0")],
)
def test_the_label_that_a_claim_came_with_is_not_a_rating(source, own, answer):
    table = f"claim,worker,{source},{own}\nc,a,True,{answer}\nc,b,True,{answer}"
    with pytest.raises(InputError, match=f"{source} and {own} could each be the value"):
        ratings(table)
    assert ratings(table, value=own) == {"a": 0, "b": 0}
