import csv
import random

import pytest

from factbench.cli import main
from tests.claims.formats.test_records import workbook

STEPS = ["Pants on Fire", "False", "Mostly False", "Half True", "Mostly True", "True"]
ROWS = [
    (f"c{claim:02}", f"a{agent}", min(5, max(0, claim % 6 + (claim * agent) % 3 - 1)))
    for claim in range(24)
    for agent in range(5)
]


def table(value=lambda step: step / 5, header="claim,agent,value", separator=",", rows=ROWS):
    return "\n".join([header, *(separator.join([c, a, str(value(step))]) for c, a, step in rows)])


@pytest.fixture
def score(tmp_path):
    def run(content, *options):
        path, out = tmp_path / "ratings", tmp_path / "out"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if main(["score", str(path), "--out", str(out), *options]):
            return None
        assert sorted(file.name for file in out.iterdir()) == ["agents.csv", "consensus.csv"]
        texts = ((out / name).read_text("utf-8") for name in ("consensus.csv", "agents.csv"))
        return [list(csv.DictReader(text.splitlines())) for text in texts]

    return run


def test_it_writes_the_consensus_and_the_agents(score):
    claims, agents = score(table())
    assert (
        ",".join(claims[0])
        == "claim,rating_count,truthiness,truthiness_low,truthiness_high,p_true,status,"
        "verdict,confidence"
    )
    assert ",".join(agents[0]) == "agent,rating_count,skill,skill_low,skill_high,bias"
    assert [claims[0]["status"], claims[5]["status"]] == ["false", "true"]
    assert [claims[0]["rating_count"], agents[0]["rating_count"]] == ["5", "24"]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (table(rows=random.Random(0).sample(ROWS, len(ROWS))), []),
        (table(header="Task,WORKER,label"), []),
        (table(STEPS.__getitem__), []),
        (table(lambda step: f"{step * 20}%"), []),
        (table(lambda step: step + 1), ["--scale", "1", "6"]),
        (table(lambda step: -step), ["--scale", "0", "-5"]),
        (
            table(
                lambda step: f"{step / 5:.3f}".replace(".", ","), "Title\n\nclaim;agent;value", ";"
            ),
            [],
        ),
        (workbook([["claim", "agent", "value"], *([c, a, step / 5] for c, a, step in ROWS)]), []),
    ],
    ids=["shuffled", "crowd-kit", "words", "per-cents", "scale", "reversed", "european", "xlsx"],
)
def test_every_spelling_gives_the_clean_files_result(score, content, options):
    assert score(content, *options) == score(table())


def timed(hours):
    rows = (f"{c},{a},{step / 5},2024-03-14 {hours(a):02}:00" for c, a, step in ROWS)
    return "\n".join(["claim,agent,value,created_at", *rows])


def test_times_bring_points_and_being_late_earns_fewer(score):
    early = score(timed(lambda agent: 9))[1][0]
    late = score(timed(lambda agent: 12 if agent == "a0" else 9))[1][0]
    patient = score(timed(lambda agent: 12 if agent == "a0" else 9), "--tick", "6h")[1][0]
    assert float(early["points"]) > float(late["points"])
    assert patient["points"] == early["points"]


def test_an_organisation_is_one_voice(score):
    def truthiness(organisation):
        rows = "".join(f"\nnew,x{n},1,{organisation}" for n in range(4))
        return float(
            score(table(header="claim,agent,value,organization") + rows)[0][-1]["truthiness"]
        )

    assert truthiness("Acme") < truthiness("")


def test_repeats_are_averaged_and_unverifiable_is_left_out(score, capsys):
    claims, _ = score(table() + "\nx,a1,0\nx,a1,1\ny,a1,Not enough info")
    notes = capsys.readouterr().err
    assert claims == score(table() + "\nx,a1,0.5\ny,a1,unproven")[0]
    assert (claims[-1]["rating_count"], claims[-1]["status"]) == ("0", "not_yet_evaluated")
    assert "no truthiness: 1" in notes
    assert "Averaged" in notes


def test_a_no_break_space_makes_no_second_claim(score):
    claims, _ = score("claim,agent,value\nIce floats,a,1\nIce\xa0floats,b,1")
    assert [(row["claim"], row["rating_count"]) for row in claims] == [("Ice floats", "2")]


def test_names_cannot_run_as_formulas(score):
    claims, agents = score("claim,agent,value\n=1+1,@me,1")
    assert (claims[0]["claim"], agents[0]["agent"]) == ("'=1+1", "'@me")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("claim,agent,value\na,b,1\na,c,maybe", [], "line 3: value 'maybe' is not a number or"),
        ("claim,agent,value\na,b,NaN", [], "line 2: value is 'NaN'"),
        ("claim,agent,value\na,b,4", [], "--scale"),
        ("claim,agent,value\na,,1\n,b,1", [], "line 2: agent is empty\n  line 3: claim is empty"),
        ("claim,agent,value,created_at\na,b,1,01/02/2024", [], "day/month or month/day"),
        ("claim,who,value\na,b,1\na,c,0", [], "it has no column of agents"),
        ("claim,agent,value\n", [], "no ratings"),
        ("claim,agent,value\na,b,unproven", [], "nothing to score"),
        (table(), ["--scale", "1", "1"], "--scale: LOW and HIGH"),
        (table(), ["--tick", "0"], "--tick"),
    ],
    ids=range(10),
)
def test_bad_input_is_named_and_nothing_is_written(
    score, tmp_path, capsys, content, options, message
):
    assert score(content, *options) is None
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_failed_write_leaves_the_last_results(score, tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    score(table())
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    monkeypatch.setattr("os.fsync", disk_full)
    assert score("claim,agent,value\na,b,1") is None
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before
