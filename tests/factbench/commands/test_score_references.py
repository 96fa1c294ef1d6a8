import csv

import pytest

from factbench.cli import main
from tests.claims.formats.test_records import workbook

TRUTH = {f"c{claim:02}": int(claim % 5 < 2) for claim in range(60)}
# Three agents share their mistakes on every fourth claim; the best errs on every twelfth.
MISTAKES = {
    "best": range(1, 60, 12),
    **{f"herd{n}": [*range(0, 60, 4), 4 * n + 2] for n in range(3)},
}
RATINGS = [
    f"{claim},{agent},{value ^ (number in wrong)}"
    for agent, wrong in MISTAKES.items()
    for number, (claim, value) in enumerate(TRUTH.items())
]


def references(count=60, spell=str, header="claim,value"):
    return "\n".join([header, *(f"{c},{spell(v)}" for c, v in list(TRUTH.items())[:count])])


@pytest.fixture
def score(tmp_path):
    def run(content=None, *options, rows=RATINGS, timed=False):
        ratings, sample, out = tmp_path / "ratings.csv", tmp_path / "judged", tmp_path / "out"
        lines = ["claim,agent,value" + timed * ",created_at"]
        ratings.write_text("\n".join(lines + [row + timed * ",2025-01-31" for row in rows]))
        if content is not None:
            sample.write_bytes(content.encode() if isinstance(content, str) else content)
            options += ("--references", str(sample))
        if main(["score", str(ratings), "--out", str(out), *options]):
            return None
        return {
            path.stem: list(csv.DictReader(path.read_text("utf-8").splitlines()))
            for path in out.iterdir()
        }

    return run


def test_with_every_claim_judged_accuracy_is_the_share_got_right(score, capsys):
    out = score(references())
    best = out["agents"][0]
    assert (best["accuracy"], best["overall"]) == ("0.916667", best["f1_macro"])
    assert float(best["accuracy_low"]) < 0.85 < 0.95 < float(best["accuracy_high"])
    assert (best["judged"], best["provisional"]) == ("60", "false")
    assert [float(row["reference"]) for row in out["consensus"]] == list(TRUTH.values())
    assert [row["status"] for row in out["consensus"][:3]] == ["true", "true", "false"]
    assert "best, clearly. best scores 91% (8" in capsys.readouterr().out


def test_a_sample_turns_the_points_towards_the_better_agent(score):
    def leader(out, column):
        return max(out["agents"], key=lambda row: float(row[column]))["agent"]

    out = score(references(29), timed=True)
    assert leader(score(timed=True), "points") != "best"
    assert leader(out, "points") == leader(out, "accuracy") == "best"
    assert (
        float(out["agents"][0]["accuracy_low"]) < 55 / 60 < float(out["agents"][0]["accuracy_high"])
    )
    assert (out["agents"][0]["provisional"], out["consensus"][29]["reference"]) == ("true", "")
    assert out["consensus"] == score(references(29))["consensus"]


@pytest.mark.parametrize("content", ["claim,value\n", "claim,value\nc00,\nc01,"])
def test_with_no_judged_claim_there_is_no_figure(score, content):
    best = score(content, timed=True)["agents"][0]
    assert {best[name] for name in ("accuracy", "accuracy_high", "overall", "points")} == {""}


@pytest.mark.parametrize(
    "content",
    [
        references(30, ["Refuted", "Supported"].__getitem__, "ID,Gold"),
        references(30).replace(",", ";").encode("utf-16"),
        references(30) + "\nc31,\nc32,N/A\nnever rated,1\nc00,true",
        workbook([["claim", "verdict"], *list(TRUTH.items())[:30][::-1]]),
    ],
    ids=["words", "european", "extra rows", "xlsx"],
)
def test_every_spelling_gives_the_clean_files_result(score, content):
    assert score(content) == score(references(30))


def test_the_referees_commonest_class_stands_and_unverifiable_is_one(score):
    out = score(references() + "\nc00,false\nc00,0.2\nc01,not enough info\nc01,unproven")
    assert [row["reference"] for row in out["consensus"][:2]] == ["0.100000", "unverifiable"]
    assert float(out["agents"][0]["accuracy"]) == pytest.approx(54 / 60)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("claim,value\nc00,1\nc01,maybe", [], "line 3: value 'maybe' is not a number or"),
        ("claim,value\nc00,5", [], "--scale"),
        ("claim,value\n,1", [], "line 2: claim is empty"),
        ("claim,opinion\nc00,1", [], "--references: it has no column of values"),
        ("claim,value\n7,1", [], "it has '7' where the ratings have names such as 'c00'"),
        (None, ["--plan", "0"], "--plan: must be at least 1"),
    ],
    ids=range(6),
)
def test_bad_input_is_named_and_nothing_is_written(
    score, tmp_path, capsys, content, options, message
):
    assert score(content, *options) is None
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_plan_is_a_shuffled_sample_that_a_rerun_repeats_and_extends(score):
    def plan(count, content=None, **arguments):
        return [row["claim"] for row in score(content, "--plan", str(count), **arguments)["sample"]]

    ten = plan(10)
    assert plan(20, rows=RATINGS[::-1])[:10] == ten != sorted(ten)
    assert plan(10, rows=RATINGS[1:]) != ten
    grown = plan(100, references(45))
    assert grown[:45] + sorted(grown[45:]) == list(TRUTH)


def test_a_filled_plan_is_read_back_and_never_written_over(score, tmp_path, capsys):
    rows, path = ["=1+1,a,1", "-x,a,0"], tmp_path / "out/sample.csv"
    score(None, "--plan", "2", rows=rows)
    path.write_text(filled := path.read_text().replace(",\n", ",true\n"))
    assert "'=1+1," in filled
    assert score(filled, rows=rows)["agents"][0]["accuracy"] == "0.500000"
    assert score(None, "--plan", "2", rows=rows) is None
    assert "may hold verdicts" in capsys.readouterr().err
    assert path.read_text() == filled
