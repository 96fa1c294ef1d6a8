"""A newsroom's files: a column or a file for each checker, and the experts' sample. All made up."""

import math
from datetime import date

import pytest

from claims.errors import InputError
from claims.formats.ratings import read_ratings
from claims.formats.references import read_references
from tests.claims.formats.test_other_tools import FERRY, LANE, POOLS
from tests.claims.formats.test_records import workbook

HEADER = "id,claim,date,language,Acme verdict,Acme cost (USD),Acme why,Acme Pro,Acme Pro confidence"
WIDE = f"""{HEADER}
007,{FERRY},2025-01-31,en,true,$0.02,The timetable says so.,Mostly true,90
008,{LANE},2025-02-01,cy,unverifiable,0.03,No gauge was found.,FALSE,55
009,{POOLS},2025-03-09,en,,,,timeout,
"""
ANSWERS = {
    ("007", "Acme"): 1,
    ("008", "Acme"): "unverifiable",
    ("007", "Acme Pro"): 0.8,
    ("008", "Acme Pro"): 0,
}


def answers(table, values=None):
    values = table.value if values is None else values
    return {
        (table.claims[claim], table.agents[agent]): "unverifiable" if math.isnan(value) else value
        for claim, agent, value in zip(table.claim, table.agent, values, strict=True)
    }


@pytest.fixture
def files(tmp_path):
    def read(columns=None, **contents):
        for name, content in contents.items():
            (tmp_path / f"{name}.csv").write_text(content)
        return read_ratings(*(tmp_path / f"{name}.csv" for name in contents), columns=columns)

    return read


@pytest.mark.parametrize(
    "content",
    [
        WIDE.encode(),
        (WIDE + "Total,,,,,0.05,,,145").encode(),
        ("Vendor trial\n\n" + WIDE.replace(",", ";").replace("0.0", "0,0")).encode("utf-16"),
        workbook([line.split(",") for line in WIDE.splitlines()]),
    ],
    ids=["csv", "totals", "european", "xlsx"],
)
def test_a_column_for_each_checker(content):
    table = read_ratings(content)
    assert answers(table) == ANSWERS
    assert (table.claims, table.texts) == (["007", "008", "009"], [FERRY, LANE, POOLS])
    assert (table.created_at, table.claimed_on[2]) == (None, date(2025, 3, 9))
    assert table.context == list(table.details) == ["date", "language"]
    assert answers(table, table.stated["cost"])["008", "Acme"] == 0.03
    assert answers(table, table.stated["confidence"])["008", "Acme Pro"] == 0.55


def test_what_describes_a_claim_is_no_checker_and_what_answers_it_is_no_context(caplog):
    table = read_ratings(
        f"""claim,a,b,scorer,viral,views,gold,notes,url
{FERRY},true,true,0.9,yes,120,true,It looks right to me.,https://snopes.example/1
{LANE},false,false,0.2,yes,1,false,I doubt this one a lot.,https://snopes.example/2
{POOLS},true,true,0.7,no,7,true,We should ask the council.,https://snopes.example/3""".encode()
    )
    assert table.agents == ["a", "b", "scorer"]
    assert (list(table.details), table.context) == (
        ["viral", "views", "gold", "notes", "url"],
        ["views"],
    )
    assert "'viral' does not follow" in caplog.text
    assert "'gold' names no checker" in caplog.text


def test_a_checker_that_cannot_be_read_is_named_and_kept_from_referees(caplog):
    rows = ["id,party,Price Check,b,grader,percent,talker"]
    for number in range(24):
        word, grade = ("true", "Pass") if number % 2 else ("false", "Fail")
        party, percent = ("Red", "Blue")[number // 12], number + 60 * (number % 2) + 2
        rows.append(f"c{number},{party},{word},{word},{grade},{percent},The claim is {word}.")
    table = read_ratings("\n".join(rows).encode())
    assert (table.agents, table.context) == (["Price Check", "b"], ["party"])
    assert all(
        f"'{name}' seems to answer" in caplog.text for name in ("grader", "percent", "talker")
    )


def test_two_claims_with_one_id_are_refused():
    rows = "".join(f"{number},Town {number} is big.,true,true\n" for number in range(12))
    with pytest.raises(InputError, match="line 14: '3' is also another claim's id, at line 5"):
        read_ratings(f"id,claim,a,b\n{rows}3,{FERRY},true,false".encode())


def test_the_checkers_can_be_listed_and_an_unknown_word_is_named():
    content = f"claim,a,b,c\n{FERRY},true,Pass,true\n{LANE},false,Fail,false".encode()
    with pytest.raises(InputError, match="line 2: b 'Pass' is not a number or a verdict word"):
        read_ratings(content, columns={"checkers": "a, b"})
    table = read_ratings(
        content, columns={"checkers": "a,b"}, labels={"pass": "true", "fail": "none"}
    )
    assert answers(table) == {(FERRY, "a"): 1, (LANE, "a"): 0, (FERRY, "b"): 1}


def test_a_file_for_each_checker_is_matched_by_id_or_text(files):
    table = files(
        acme=f"id,claim,party,verdict,explanation,latency_ms\n1,{FERRY},Red,true,So it is.,1500\n"
        f"2,{LANE},Blue,false,It is dry.,500",
        bare="id,label,prediction,model\n2,false,true,m\n1,true,true,m",
        by_text=f"statement,rating\n{LANE.upper()},0.25",
        renumbered=f"id,claim,verdict\n1,{LANE},false\n2,{FERRY},true",
    )
    assert answers(table) == {
        **{("1", name): 1 for name in ("acme", "bare", "renumbered")},
        ("2", "acme"): 0,
        ("2", "bare"): 1,
        ("2", "by_text"): 0.25,
        ("2", "renumbered"): 0,
    }
    assert (table.texts, table.details["party"]) == ([FERRY, LANE], ["Red", "Blue"])
    assert not {"explanation", "label"} & set(table.context)
    assert answers(table, table.stated["seconds"])["1", "acme"] == 1.5


@pytest.mark.parametrize(
    ("other", "columns", "message"),
    [
        (f"id,claim,verdict\n1,{POOLS},true", {}, "b: claim '1' is 'We own two pools.', but in"),
        ("id,verdict\nx1,true", {}, "no claim that another file has"),
        ("id,verdict\n1,perhaps", {}, "b.csv: line 2: verdict 'perhaps'"),
        ("id,verdict\n1,true", {"value": "nowhere"}, "in none of the files"),
    ],
)
def test_files_that_do_not_fit_together_are_refused(files, other, columns, message):
    with pytest.raises(InputError, match=message):
        files(columns, a=f"id,claim,verdict\n1,{FERRY},true", b=other)


def test_a_row_for_each_rating_keeps_the_claims_columns_and_date():
    content = f"""claim_id,text,date,party,checker,verdict,confidence,tokens,note
1,{FERRY},2025-01-31,Red,a,true,80%,"1,200",sure
1,{FERRY},2025-01-31,Red,b,not enough info,,90,unsure
2,{LANE},2025-02-01,Blue,a,false,0.6,70,sure""".encode()
    table = read_ratings(content)
    assert answers(table) == {("1", "a"): 1, ("1", "b"): "unverifiable", ("2", "a"): 0}
    assert (table.texts, table.created_at) == ([FERRY, LANE], None)
    assert table.details == {"date": ["2025-01-31", "2025-02-01"], "party": ["Red", "Blue"]}
    assert (table.stated["tokens"].tolist(), table.stated["confidence"][0]) == ([1200, 90, 70], 0.8)
    assert read_ratings(content, columns={"created_at": "date"}).created_at is not None


def references(content):
    table = read_references(content.encode(), read_ratings(WIDE.encode()))
    values = ["unverifiable" if math.isnan(value) else value for value in table.value]
    return list(zip(table.claim.tolist(), values, table.referee, strict=True)), table.pending


@pytest.mark.parametrize(
    "ids", [("009", "007", "008"), (9, 7, 8), ("1.2E+18",) * 3, ("007", "008", "009")]
)
def test_a_half_filled_sample_is_read_whatever_became_of_its_ids(ids):
    content = "claim;text;language;verdict\n{};%s;en;WAHR\n{};%s;en;\n{};%s;cy;Unverifiable"
    content = content.format(*ids) % (POOLS, FERRY, LANE)
    assert references(content) == ([(2, 1, ""), (1, "unverifiable", "")], [0])


def test_several_referees_are_kept_apart():
    rows = "claim,referee,verdict\n7,Ann,true\n7,Bo,false\n8,Ann,\n8,Bo,true"
    assert references(rows) == ([(0, 1, "Ann"), (0, 0, "Bo"), (1, 1, "Bo")], [])
    columns = "claim,verdict,verdict 2,Acme verdict\n007,true,false,true\n008,,,true"
    assert references(columns) == ([(0, 1, "verdict"), (0, 0, "verdict 2")], [1])


def test_a_sample_of_other_claims_is_refused():
    with pytest.raises(InputError, match=r"line 2: claim '007' is 'Rents fell in May.', but in"):
        references("claim,text,verdict\n007,Rents fell in May.,true")
