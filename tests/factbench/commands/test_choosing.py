"""From a spreadsheet of simulated checkers to a decision, on the made-up example."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from claims.formats.ratings import read_ratings
from factbench.cli import main
from scoring.scorecard.classes import classify
from scoring.trial.triage import own_calls, panel_calls, triage
from tests.claims.formats.test_records import workbook
from tests.scoring.scorecard.test_coverage import CLAIMS, World

SEEDS = Path(__file__).parents[3] / "seeds"
VENDORS, FILLED = SEEDS / "vendors.csv", SEEDS / "vendors_sample.csv"
SAMPLE = Path("trial/sample.csv")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def score(capsys):
    """What it printed, or else its error."""

    def run(*options, ratings=VENDORS):
        failed = main(["score", str(ratings), "--out", "trial", *map(str, options)])
        out, error = capsys.readouterr()
        return f"error: {error}" if failed else out

    return run


def read(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write(path, rows, **dialect):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_the_plan_shows_claims_and_no_answers_and_gives_a_small_group_its_share(score):
    score("--plan", 150, "--by", "language")
    rows = read(SAMPLE)
    assert list(rows[0]) == ["claim", "text", "date", "language", "turn", "drawn_by", "verdict"]
    assert rows == [row | {"verdict": ""} for row in read(FILLED)]
    for stop in 30, 150:  # a fifth of the claims are in Spanish
        assert [row["language"] for row in rows[:stop]].count("es") / stop == pytest.approx(
            0.35, abs=0.03
        )


def test_the_report_answers_the_five_questions(score):
    options = "--by", "language", "--max-error", 0.1, "--report", "trial.html"
    gist = score("--references", FILLED, *options)
    page = Path("trial.html").read_text("utf-8")
    for finding in (
        r"It is not clear\. Alder scores .* lead over Birch could be chance\. About \d+ more",
        r"Alder calls \d+% .* of true claims false",
        r"Of those that could be the best, Birch costs least",
        r"Cedar does better where language is en than where it is es",
        r"Elm has been worse since April 2026",
        r"\d+% of the 650 unjudged claims can be left to all the checkers.* Alone, Alder could",
    ):
        assert re.search(finding, gist)
        assert re.search(finding, page)
    assert "Birch does" not in gist
    assert not re.search(r'<script|src=|href="[^#]|url\(', page)

    claims = read("trial/consensus.csv")
    unjudged = [row for row in claims if not row["reference"]]
    confidence = {"true": [], "false": []}
    for row in unjudged:
        confidence[row["review"]].append(float(row["confidence"]))
    assert max(confidence["true"]) <= min(confidence["false"])
    assert {row["review"] for row in claims if row["reference"]} == {"false"}
    widths = [float(row["truthiness_high"]) - float(row["truthiness_low"]) for row in unjudged]
    assert 0 < np.median(widths) < 0.3


def test_a_sample_that_supports_no_share_says_so(score):
    gist = score("--references", write("few.csv", read(FILLED)[:20]), "--max-error", 0.05)
    assert "The sample cannot support leaving any share" in gist
    assert {row["review"] for row in read("trial/consensus.csv") if not row["reference"]} == {
        "true"
    }


def test_the_sheet_is_read_back_however_it_was_saved(score):
    def scored(path, *options):
        score("--references", path, *options)
        return read("trial/agents.csv")

    rows, clean = read(FILLED), scored(FILLED)
    by_text = sorted(rows, key=lambda row: row["text"])
    Path("s.xlsx").write_bytes(workbook([list(rows[0]), *(list(r.values()) for r in by_text)]))
    assert scored("s.xlsx") == clean
    assert scored(write("s.csv", by_text, delimiter=";")) == clean
    bare = write("bare.csv", [{"claim": row["claim"], "verdict": row["verdict"]} for row in rows])
    assert scored(bare, "--by", "language") == clean


def test_stopping_early_costs_nothing_and_skipping_rows_is_told(score):
    rows = read(FILLED)
    stopped = rows[:75] + [row | {"verdict": ""} for row in rows[75:]]
    assert "Passed over" not in score("--references", write("s.csv", stopped))
    half_done = read("trial/agents.csv")
    score("--references", write("s.csv", rows[:75]))
    assert read("trial/agents.csv") == half_done
    skipping = [row | {"verdict": ""} for row in rows[:10]] + rows[10:]
    assert "Passed over: 10." in score("--references", write("s.csv", skipping))


def test_a_deleted_row_is_passed_over_until_it_is_drawn_again_and_judged(score):
    rows = read(FILLED)
    score("--references", write("s.csv", [row | {"verdict": ""} for row in rows[:10]] + rows[10:]))
    skipped = read("trial/agents.csv")
    assert "Passed over: 10." in score("--references", write("s.csv", rows[10:]), "--plan", 30)
    assert read("trial/agents.csv") == skipped
    grown = read(SAMPLE)
    assert {row["claim"] for row in rows} < {row["claim"] for row in grown}
    judged = [row | {"verdict": row["verdict"] or "true"} for row in grown]
    assert "Judged: 170 of 800 claims.\n" in score("--references", write("s.csv", judged))


@pytest.fixture
def gist_of(score):
    """The gist on 80 claims, which are true and false by turns, given each column's cells."""

    def run(*options, judged=40, gold=("true", "false"), **columns):
        lines = [
            {"id": n} | {name: cells[n % len(cells)] for name, cells in columns.items()}
            for n in range(80)
        ]
        verdicts = [{"id": n, "verdict": gold[n % 2] if n < judged else ""} for n in range(80)]
        options = "--references", write("r.csv", verdicts), "--report", "r.html", *options
        return score(*options, ratings=write("v.csv", lines))

    return run


GOOD = ["true", "false"] * 4 + ["false", "false"]


def test_the_gist_is_true_of_odd_trials(gist_of):
    assert ", level with B. " in gist_of(A=GOOD, B=GOOD)
    assert "Every claim is judged, so try" in gist_of(A=GOOD, B=GOOD, judged=80)
    assert "Too few claims are judged to say how many" in gist_of(A=GOOD, B=GOOD[::-1], judged=3)
    assert "Every judged claim is false, so" in gist_of(A=GOOD, gold=("false", "false"))
    assert "together" not in gist_of("--max-error", "30%", A=GOOD)
    assert "and 26 more" in gist_of(**{f"Checker {n}": GOOD for n in range(30)})
    unjudged = gist_of(A=GOOD, A_cost=["0.01"], judged=0)
    assert unjudged.count("Nothing has been judged yet.") == 5
    languages = ["en"] * 10 + ["es"] * 9 + ["cy"]
    assert "too few are judged to compare cy." in gist_of(
        "--by", "language", A=GOOD, language=languages
    )


def test_costs_keep_their_currency_and_two_currencies_are_not_compared(gist_of):
    assert "A costs €50.00 for" in gist_of(A=GOOD, A_cost=["€0,05"])
    assert "$" not in Path("r.html").read_text("utf-8")
    assert "A costs under £0.01 for" in gist_of(A=GOOD, A_cost_gbp=["0.000002"])
    assert "costs €" not in (mixed := gist_of(A=GOOD, A_cost=["€1"], B=GOOD, B_cost=["$1"]))
    assert "costs $" not in mixed


def test_a_workbooks_costs_have_the_currency_that_it_shows(tmp_path):
    def costs(*formats):
        book = openpyxl.Workbook()
        book.active.append(["claim", "A", "B", "A cost per claim", "B cost"])
        book.active.append(["The ferry is free.", "true", "false", 1.234, 0.00001])
        book.active["D2"].number_format, book.active["E2"].number_format = formats
        book.save(tmp_path / "costs.xlsx")
        table = read_ratings(tmp_path / "costs.xlsx")
        return "cost" in table.stated and (table.currency, table.stated["cost"].tolist())

    assert costs("0.00 [$€-407]", '"€"0.00') == ("€", [1.234, 0.00001])
    assert costs("[$$-409]0.00", "General") == ("$", [1.234, 0.00001])
    assert costs(*[r"_-* #,##0\ _€_-"] * 2)[0] == "$"  # Excel's comma style shows no sign
    assert not costs("0.00 [$€-407]", '"$"0.00')


def test_a_claim_that_is_likely_unverifiable_has_no_other_status(gist_of):
    shy = ["unverifiable", "false"]
    gist_of(A=shy, B=shy, C=["false"], gold=shy)
    found = {(row["verdict"], row["status"]) for row in read("trial/consensus.csv")}
    assert found == {("false", "false"), ("unverifiable", "indeterminate")}


def test_folding_six_steps_gives_the_closeness_that_score_gives(score, capsys):
    steps = ["pants-fire", "false", "barely-true", "half-true", "mostly-true", "true"]
    write("gold.csv", [{"id": n, "claim": f"Claim {n}", "label": steps[n]} for n in range(6)])
    write("run.csv", [{"id": n, "label": steps[n]} for n in range(6)])
    score("--references", "gold.csv", ratings="run.csv")
    main(["evaluate", "--gold", "gold.csv", "--predictions", "run.csv", "--fold", "--json"])
    folded = json.loads(capsys.readouterr().out)["closeness"]
    assert folded == float(read("trial/agents.csv")[0]["closeness"]) == 1


def test_ids_that_lost_their_zeros_in_one_file_still_match(capsys):
    write("a.csv", [{"id": f"{n:02}", "verdict": GOOD[n % 10]} for n in range(20)])
    write("b.csv", [{"id": n, "verdict": GOOD[n % 10]} for n in range(20)])
    main(["score", "a.csv", "b.csv", "--out", "trial"])
    assert "Ratings: 40. Claims: 20." in capsys.readouterr().out


def test_a_sample_grows_in_place_and_loses_nothing(score):
    SAMPLE.parent.mkdir()
    rows = [row | {"notes": f"'=see {row['turn']}"} for row in read(FILLED)]
    rows[-1]["verdict"] = ""
    write(SAMPLE, rows)
    assert "may hold verdicts" in score("--plan", 50)
    assert "50 new claims" in score("--plan", 50, "--references", SAMPLE)
    grown = read(SAMPLE)
    assert grown[:150] == rows
    assert len({row["claim"] for row in grown}) == 200
    assert [grown[-1][name] for name in ("turn", "drawn_by", "verdict")] == ["200", "language", ""]


def test_names_and_claims_stay_text_in_the_page(score):
    lines = [
        {"claim": f"<b>Claim {n}</b>", "<i>A</i>": "false", "B": ["true", "false"][n % 2]}
        for n in range(40)
    ]
    verdicts = [{"claim": line["claim"], "verdict": line["B"]} for line in lines[:30]]
    options = "--references", write("r.csv", verdicts), "--report", "r.html"
    assert "B, clearly." in score(*options, ratings=write("v.csv", lines))
    page = Path("r.html").read_text("utf-8")
    assert "&lt;b&gt;Claim 0" in page
    assert "<i>A" not in page


def test_a_column_of_lists_is_split_by_each_value(score):
    desks = [["health", "money"], ["money"], ["sport"]]
    lines = [
        {"id": n, "desk": desks[n % 3], "A": "true", "B": ["true", "false"][n % 2]}
        for n in range(90)
    ]
    Path("v.json").write_text(json.dumps(lines))
    verdicts = write("r.csv", [{"id": line["id"], "verdict": line["B"]} for line in lines[:60]])
    score("--references", verdicts, "--by", "desk", "--report", "r.html", ratings="v.json")
    assert "<bdi>money</bdi>: 40 judged of 60." in Path("r.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--references", FILLED, "--max-error", 10], "--max-error: must be between 0 and 1"),
        (["--references", FILLED, "--by", "party"], "no column 'party'. They have: month, lang"),
        (["--references", FILLED, "--report", FILLED], "already used by this command"),
        (["--report", "r.html"], "--report: needs --references"),
        (["--by", "language"], "--by: goes with --plan or --references"),
    ],
    ids=range(5),
)
def test_a_wrong_option_is_named_and_nothing_is_written(score, options, message):
    assert message in score(*options)
    assert not list(Path().iterdir())


def test_what_is_left_to_the_machine_seldom_passes_the_limit():
    world = World(errors=(0.12, 0.15, 0.2, 0.3), shared_error=0.04, hard_error=0.2)
    shares, passed = [], []
    for seed in range(100):
        answers, references = world.audit(seed)
        gold = classify(world.play(np.random.default_rng(seed), CLAIMS)[0])
        for calls, limit in (
            (panel_calls(answers, references), 0.18),
            (own_calls(answers, references, 0), 0.27),
        ):
            left = triage(calls, references, max_error=limit)
            shares.append(left.share)
            passed.append(
                np.sum((calls.verdict != gold)[left.automatic]) > limit * left.automatic.sum()
            )
    assert np.mean(shares[::2]) > 0.2
    assert max(np.mean(passed[::2]), np.mean(passed[1::2])) <= 0.05
