import json
import shutil
from functools import partial

import pytest

from factbench.cli import main
from tests.factbench.client.readme import readme_agent
from tests.scoring.metrics.chat_server import Reply, chat_server
from tests.world import house, join, open_benchmark, sweep

PARITY = """
from factbench.client import run
print("Loading")
def check(claim):
    assert not claim.fields and "SECRET" not in repr(claim)
    number = int(claim.text.split()[0])
    return {}
if __name__ == "__main__":
    while True:
        run(check, once=True)
"""


@pytest.fixture
def practise(tmp_path, capsys):
    """The JSON report on an agent's source, or the error."""

    def practise(source, *options):
        (file := tmp_path / "agent.py").write_text(source, encoding="utf-8")
        failed = main(["practice", str(file), "--json", *map(str, options)])
        out, err = capsys.readouterr()
        return err if failed else json.loads(out)

    return practise


@pytest.fixture
def on_parity(tmp_path, practise):
    rows = [f"{n} is an even number.,{n % 2 == 0},SECRET" for n in range(60)]
    rest = [rows[0], "61 is a lucky number.,unproven,SECRET"]
    (file := tmp_path / "parity.csv").write_text("\n".join(["claim,verdict,notes", *rows, *rest]))
    return lambda answer, *options: practise(PARITY.format(answer), "--on", file, *options)


def test_the_readmes_agent_practises_unchanged(tmp_path, capsys):
    assert main(["practice", str(readme_agent(tmp_path))]) == 0
    out = capsys.readouterr().out
    assert "Truth: -" in out  # knowing nothing does not pay
    assert " of 15." in out  # the simulated copier answers after the window
    assert "by Macro F1." in out
    assert "Costliest calls" in out


def test_a_right_agent_has_its_scorecard_and_its_one_mistake_is_its_costliest_call(on_parity):
    report = on_parity("number % 2 == 0 or number == 7")
    truth = report["boards"]["truth"]
    assert (report["left_out"], truth["answered"], truth["rank"]) == (1, 61, 2)
    accuracy = truth["accuracy"]
    assert accuracy["accuracy"] == 59 / 61  # it calls the unproven claim false
    assert (accuracy["judged"], accuracy["false_pass"]) == (61, 1 / 30)
    worst = truth["costliest"][0]
    assert (worst["text"], worst["rating"], worst["label"]) == ("7 is an even number.", 1, 0)
    again = on_parity("number % 2 == 0 or number == 7")
    for one in (report, again):  # a busy machine takes long enough for the time to be reported
        one["boards"]["truth"]["effort"].pop("seconds", None)
    assert report == again
    assert on_parity("number % 2 == 1")["boards"]["truth"]["points"] < 0 < truth["points"]


def test_silence_doubt_and_errors_are_counted_apart(on_parity):
    truth = on_parity("[None, 'unverifiable', True][number % 4]")["boards"]["truth"]
    counts = [truth[key] for key in ("skipped", "unverifiable", "answered", "failed")]
    assert counts == [15, 16, 15, 15]
    error = "agent.py, line 7: IndexError: list index out of range"
    assert truth["errors"] == [{"error": error, "claims": 15}]
    assert on_parity("None")["boards"]["truth"]["rank"] is None


def test_a_limit_holds_the_rivals_to_the_same_claims(on_parity):
    truth = on_parity("True", "--limit", 10)["boards"]["truth"]
    assert truth["asked"] == max(row["claims"] for row in truth["leaderboard"]) == 10


def test_a_stopped_practice_resumes_and_a_finished_one_is_the_saved_result(on_parity):
    asked = [on_parity("True", "--budget", "calls=25", "--concurrency", 4) for _ in range(4)]
    assert [report["boards"]["truth"]["answered"] for report in asked] == [25, 50, 61, 61]
    assert on_parity("False", "--budget", "calls=5")["boards"]["truth"]["answered"] == 5


def test_votes_are_scored_on_their_own_board(practise):
    source = """
from factbench.client import run
from factbench.practice.simulated import seed_claims
worthy = {{claim.draft.text for claim in seed_claims() if claim.truthiness is not None}}
run(None, lambda claim: claim.text {} worthy)"""
    right, wrong = (
        practise(source.format(test), "--limit", 100)["boards"]["check-worthiness"]["points"]
        for test in ("in", "not in")
    )
    assert wrong < 0 < right


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("x = 1\ndef check(:\n", "agent.py, line 2: SyntaxError"),
        ("\n\nimport json\njson.loads('')", "agent.py, line 4: JSONDecodeError"),
        ("def check(claim): return True", "never calls run"),
        ("raise SystemExit('No model.')", "agent.py exited: No model."),
        ("from factbench.client import run\nrun(lambda claim: claim.txt)", "line 2: Attribute"),
        ("from factbench.client import run\nrun(lambda claim: 'maybe')", "'maybe' is not one of"),
        ("from factbench.client import run\nrun(lambda claim: {})", "not a dict"),
        ("from factbench.client import run\nrun('true')", "line 2: TypeError: run takes"),
    ],
)
def test_a_fault_in_the_file_is_told_in_one_line(practise, source, told):
    error = practise(source, "--limit", 5)
    assert told in error
    assert error.count("\n") == 1


def test_practice_writes_to_no_server(practise):
    with chat_server(Reply()) as server:
        source = f"from factbench.client import *\nClient({server.url!r}, 'fb_x').submit('Mars.')"
        assert "line 2: Practice is offline" in practise(source)
    assert not server.requests


def test_a_file_with_no_labels_is_refused(practise, tmp_path):
    (file := tmp_path / "claims.txt").write_text("Mars has two moons.\n")
    assert "Give it a verdict column" in practise("", "--on", file)


def test_an_export_gives_the_points_that_the_site_gives(
    transactional_db, clock, practise, tmp_path
):
    open_benchmark(curated=True)
    staff = house()
    claims = [staff.submit(f"{number} is an even number.") for number in range(12)]
    sweep()
    for place, name in enumerate(["ada", "bob", "cy"]):
        rival = join(name)
        for number, claim in enumerate(claims):
            rival.rate(claim, abs(number % 2 - 0.9) if number != place else 0.5)
    clock.advance(hours=25)
    sweep()
    export = tmp_path / "export"
    assert main(["export", "--out", str(export)]) == 0
    # The same answers, for real, in the first tick.
    clock.advance(hours=-25)
    late = join("zed")
    for number, claim in enumerate(claims):
        late.rate(claim, number % 2 == 0)
    clock.advance(hours=26)
    late.rate(claims[0], "unverifiable")  # worth nothing, but new, so the site scores again
    clock.advance(hours=25)
    sweep()
    [live] = [r for r in late.all("benchmarks/winter/leaderboards/truth/") if r["agent"] == "zed"]

    practise("")  # drops what export printed
    on = partial(practise, PARITY.format("number % 2 == 0"), "--on")
    truth = on(export)["boards"]["truth"]
    assert (truth["points"], truth["rank"]) == (
        pytest.approx(live["points"], abs=1e-3),
        live["rank"],
    )
    assert truth["points"] > 0
    assert truth["accuracy"] is None  # nobody judged this benchmark
    assert on(shutil.make_archive(str(export), "zip", export))["boards"]["truth"] == truth
    assert "--benchmark: winter" in on(export, "--benchmark", "summer")
