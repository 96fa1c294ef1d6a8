import re
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claims.errors import InputError
from claims.formats.cells import escape_cell, read_count, read_number, unescape_cell
from claims.formats.dates import find_order, read_date, read_time
from claims.formats.verdicts import VOCABULARY, WORDS, is_six_step, read_verdict


@pytest.mark.parametrize("cell", [0.125, "0,125", " .125", "12,5 %", "1.25E-01", "０．１２５"])
def test_numbers(cell):
    assert read_number(cell) == 0.125


@pytest.mark.parametrize("cell", ["1,234.5", "1.234,5", "1\xa0234,5", "1'234.5"])
def test_grouped_numbers(cell):
    assert read_number(cell) == 1234.5


@pytest.mark.parametrize("cell", ["1,234", "NaN", "inf", "1e999", "1_0", "", True, "1,2,3"])
def test_what_is_not_clearly_a_number_is_refused(cell):
    with pytest.raises(InputError):
        read_number(cell)


@pytest.mark.parametrize("cell", [19000, 19000.0, "19,000", "19.000", "19k", "1.9万", "1.9万+"])
def test_counts(cell):
    assert read_count(cell) == 19_000


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-14T18:00:00Z", "2024-03-14 20:00+02:00", "14/03/2024 18:00", "3/14/24 6:00 PM"),
        *("14.03.2024 18:00", "March 14, 2024 1pm EST", "Thu, 14 Mar 2024 19:00:00 GMT+0100"),
        *("Qui, 14 Mar 2024 15:00:00 -0300", "2024年3月14日 18:00"),
        *(1710439200, "1710439200000", 45365.75),
    ],
)
def test_times(cell):
    assert read_time(cell) == datetime(2024, 3, 14, 18, tzinfo=UTC)


@pytest.mark.parametrize(
    "cell", ["March 2024", "14 March", "7", "31/02/2024", "2024-03-14 9:00 IST"]
)
def test_no_part_of_a_date_is_invented(cell):
    with pytest.raises(InputError):
        read_time(cell)


def test_an_ambiguous_date_is_settled_by_its_column_or_refused():
    assert read_date("01/02/2024", order=find_order(["25/02/2024"])) == date(2024, 2, 1)
    assert read_date("01/02/2024", order=find_order(["02/25/2024"])) == date(2024, 1, 2)
    with pytest.raises(InputError, match="2024-02-01 or 2024-01-02"):
        read_date("01/02/2024", order=find_order(["25/02/2024", "02/25/2024"]))


def test_false_is_zero_except_on_the_six_step_scale():
    words = ["Pants on Fire!", "FALSE", "barely-true", "Half True", "mostly_true", "true"]
    steps = [read_verdict(word, six_step=is_six_step(words)).truthiness for word in words]
    assert steps == [0, 0.2, 0.4, 0.6, 0.8, 1]
    assert read_verdict("false", six_step=is_six_step(["false", "half-true"])) == ("false", 0)


@pytest.mark.parametrize("word", ["not true at all", "four owls", "tru", "1", ""])
def test_an_unknown_word_is_not_guessed(word):
    assert read_verdict(word) is None


def test_each_word_of_the_vocabulary_has_one_meaning():
    for row in VOCABULARY.values():
        words = ", ".join(row[key] for key in row.keys() - {"truthiness", "six_step"}).split(", ")
        assert {read_verdict(word).truthiness for word in words} == {row.get("truthiness")}


def test_the_manuals_examples_are_in_the_vocabulary():
    manual = (Path(__file__).parents[3] / "docs/files.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| `(\w+)` \| ([\d.]+|none) \| (.+) \|$", manual)
    listed = {
        (read_verdict(word), name, n) for name, n, words in rows for word in words.split(", ")
    }
    assert all(found == (name, None if n == "none" else float(n)) for found, name, n in listed)
    assert {found for found, *_ in listed} == {word.verdict for word in WORDS.values()}


def test_formulas_are_escaped_and_nothing_else():
    for text in ("=1+1", "+a", "-a", "@a", "\ta", "  =a", "'=a"):
        assert escape_cell(text) == "'" + text
    for text in ("a=b", "'tis", "-1.5", ""):
        assert escape_cell(text) == text


@given(st.text("'=-1a \t", max_size=5))
def test_escaping_can_be_undone(text):
    assert unescape_cell(escape_cell(text)) == text
