"""Ratings as pandas, R and spreadsheets write them."""

import gzip
from datetime import UTC, datetime

import pytest

from claims.errors import InputError
from claims.formats.ratings import read_ratings
from tests.claims.formats.test_records import workbook

CLEAN = "claim,agent,value\n100000,zoë,1\n100000,bo,0.5\n7,bo,0\n"


def rows(content):
    table = read_ratings(content.encode() if isinstance(content, str) else content)
    columns = zip(table.claim, table.agent, table.organisation, table.value, strict=True)
    return [(table.claims[c], table.agents[a], voice, value) for c, a, voice, value in columns]


def r_table(separator):
    lines = ['"claim" "agent" "value"', '"1" 1e+05 "zoë" 1', '"2" 1e+05 "bo" 0.5', '"5" 7 "bo" 0']
    return "\n".join(lines).replace(" ", separator)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("100000,bo", "100000.0,bo"),
        CLEAN.replace("ë", "e\u0308"),
        CLEAN.replace("7,", "\ufeffclaim,agent,value\n7,"),
        CLEAN.replace(",", " | ").replace("value\n", "value\n--- | --- | --:\n"),
        CLEAN.replace("\n", ",NA,NA\n").replace("NA,NA", "org,date", 1),
        CLEAN.replace("\n", ",checking\n").replace("checking", "task", 1).replace("claim", "item"),
        *map(r_table, " \t,"),
    ],
)
def test_each_gives_the_clean_files_ratings(content):
    assert rows(content) == [("100000", "zoë", 1, 1), ("100000", "bo", 0, 0.5), ("7", "bo", 0, 0)]


def test_a_gzip_file_is_unpacked(tmp_path):
    path, packed = tmp_path / "ratings.csv.gz", gzip.compress(CLEAN.encode())
    path.write_bytes(packed)
    assert rows(path) == rows(CLEAN)
    with pytest.raises(InputError, match="unpack it first"):
        rows(packed)
    path.write_bytes(packed[:-9])
    with pytest.raises(InputError, match="damaged or cut short"):
        rows(path)


def test_the_limit_on_size_holds_for_what_gzip_unpacks(tmp_path, monkeypatch):
    monkeypatch.setattr("claims.formats.files.LARGEST_FILE", 1000)
    (tmp_path / "a.gz").write_bytes(gzip.compress(CLEAN.encode() * 100))
    with pytest.raises(InputError, match="larger than the limit"):
        rows(tmp_path / "a.gz")


@pytest.mark.parametrize(
    "content",
    [
        b"claim,agent,value,date,time\nc,a,1,14/03/2024,9:30",
        b"claim,agent,value,time\nc,a,1,202403140930",
        b"claim,agent,value,time\nc,a,1,20240314093000",
        workbook(
            [
                ["claim", "agent", "value", "Date", "Time"],
                ["c", "a", 1, datetime(2024, 3, 14), datetime(1, 1, 1, 9, 30).time()],  # noqa: DTZ001
            ]
        ),
    ],
    ids=range(4),
)
def test_times(content):
    [moment] = read_ratings(content).created_at
    assert moment == datetime(2024, 3, 14, 9, 30, tzinfo=UTC).timestamp() * 1e6


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("task,worker,label\nc,NA,1", "line 2: worker is 'NA', which marks a missing value"),
        ("claim,agent,value\n1.23457E+18,a,1", "line 2: claim .* has lost digits"),
        ("claim,agent,label,rating\nc,a,true,0", "label and rating could each be"),
        ("claim,agent,value,time\nc,a,1,12500", "line 2: time '12500' would be a day in 1934"),
        ("claim,who,label\nc,ada,1\nc,bo,0", "a row for each rating"),
    ],
)
def test_what_would_be_misread_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        rows(content)


def test_spellings_of_an_organisation_or_a_claim_are_one():
    lines = ["It's so,a,1,North Lab", "It’s so,b,1,north lab.", "It’s so,c,1,Ｎorth Lab"]
    found = rows("\n".join(["claim,agent,value,org", *lines]))
    assert found == [("It's so", agent, 0, 1) for agent in "abc"]


def test_spellings_of_an_agent_are_one():
    found = rows("claim,agent,value\na,bo,1\nb,Bo,1\nc,bo.,1\nd,ｂｏ,1")
    assert found == [(claim, "Bo", 0, 1) for claim in "abcd"]


def test_a_table_of_responses_gives_its_ratings_and_not_its_votes():
    head = "id,agent,claim_id,check_worthy,verdict,truthiness\n"
    responses = "1,zoë,100000,yes,true,\n2,bo,100000,,partial,0.5\n3,al,9,yes,,\n4,bo,7,,false,0\n"
    assert rows(head + responses) == rows(CLEAN)
    with pytest.raises(InputError, match="line 6: truthiness is empty"):
        rows(head + responses + "5,al,9,,,\n")
