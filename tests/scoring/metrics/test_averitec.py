"""The AVeriTeC score, Ev2R and plug-ins. All but the published files are made up."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factbench.cli import main
from factbench.metrics import EndpointJudge, InputError, evaluate, read_gold, read_predictions
from scoring.metrics.meteor import Meteor
from tests.perf.averitec import peer
from tests.scoring.metrics.chat_server import Reply, chat_server
from tests.scoring.metrics.wordnet import made_up_nltk_data
from tests.shared import shared

KEYS = "averitec_score", "question_score", "question_answer_score"
WORDS = "car cars Auto autos law act acts bill bills note cash money the a ran. isn't , ?".split()  # noqa: SIM905
TEXTS = st.lists(st.sampled_from(WORDS), max_size=14).map(" ".join)
ASKED = {"question": "Who passed the law?", "answer": "The town council passed it."}


@pytest.fixture
def lexicon(tmp_path):
    with made_up_nltk_data(tmp_path):
        yield


def task(*answers):
    """As many like claims as there are answers, each a verdict and its evidence."""
    questions = [{"question": ASKED["question"], "answers": [{"answer": ASKED["answer"]}]}]
    claims = [{"claim": f"Claim {n}.", "claim_id": n} for n in range(len(answers))]
    gold = [{"claim": c["claim"], "label": "Supported", "questions": questions} for c in claims]
    run = [c | {"pred_label": v, "evidence": e} for c, (v, e) in zip(claims, answers, strict=True)]
    return json.dumps(gold).encode(), json.dumps(run).encode()


def scored(files, **options):
    return evaluate(read_gold(files[0]), read_predictions(files[1]), **options)


def test_meteor_is_nltks(lexicon):
    ours, theirs = Meteor(), peer()
    assert ours("the car", "the auto") > ours("the car", "the note")

    @given(st.lists(st.tuples(TEXTS, TEXTS), min_size=5, max_size=10))
    def agree(pairs):
        assert [ours(*pair) for pair in pairs] == pytest.approx([theirs(*pair) for pair in pairs])

    agree()


def test_a_right_verdict_needs_evidence_among_its_first_ten(lexicon):
    idle = [{"question": "Hm", "answer": "Nothing"}] * 10
    files = task(
        ("Supported", [*idle[1:], ASKED]),
        ("Supported", [*idle, ASKED]),
        ("Supported", []),
        ("Refuted", [ASKED]),
    )
    report, claims = scored(files, averitec=True)
    assert [claim["averitec_score"] for claim in claims] == [1, 0, 0, 0]
    assert report["question_score"] == pytest.approx((1 - 0.5 / 5**3) / 2)  # five tokens, one chunk
    assert scored(files).report["averitec_score"] is None


def test_missing_data_is_a_clear_error(lexicon):
    nltk.data.path.clear()
    with pytest.raises(InputError, match="punkt_tab wordnet"):
        scored(task(("Supported", [ASKED])), averitec=True)


@pytest.mark.parametrize("run", ["hero_70b_first250.json", "hero_8b_first250.json"])
def test_published_runs_get_the_official_scores(run, capsys):
    expected = json.loads(shared("oracle/averitec_expected.json").read_bytes())[run]
    try:
        Meteor()
    except InputError as error:
        pytest.skip(str(error))
    gold, answers = (str(shared(f"claims/averitec/{name}")) for name in ("dev_first250.json", run))
    assert main(["evaluate", "--gold", gold, "--predictions", answers, "--averitec", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert [report[key] for key in KEYS] == pytest.approx([expected[k] for k in KEYS], abs=1e-6)


@pytest.mark.parametrize(
    ("supported", "recall", "score"),
    [([True, True, False], 2 / 3, 1), ([True, False], 0.5, 0)],
)
def test_ev2r_is_the_share_of_the_golds_facts_that_the_judge_finds(supported, recall, score):
    facts = json.dumps({"facts": [{"fact": "A fact.", "supported": one} for one in supported]})
    files = task(("Supported", [ASKED]), ("Refuted", [ASKED]), ("Supported", []))
    with chat_server(Reply(f"```json\n{facts}\n```")) as server:
        claims = scored(files, judge=EndpointJudge("judge", server.url), ev2r=True).claims
    assert [claim["ev2r_recall"] for claim in claims] == pytest.approx([recall, recall, 0])
    assert [claim["averitec_ev2r_score"] for claim in claims] == [score, 0, 0]
    assert "town council" in server.requests[0]["messages"][-1]["content"]


def test_ev2r_reads_all_the_evidence_and_counts_a_reply_that_was_cut_off(caplog):
    facts = json.dumps({"facts": [{"fact": "A fact.", "supported": True}]})
    pairs = [{"question": f"Question {number}?", "answer": "Yes."} for number in range(12)]
    cut_off = Reply(facts, finish_reason="length")
    with chat_server(Reply(facts), cut_off) as server:
        judge = EndpointJudge("judge", server.url, concurrency=1)
        report, claims = scored(
            task(("Supported", pairs), ("Supported", [ASKED])), judge=judge, ev2r=True
        )
    assert "Question 11?" in server.requests[0]["messages"][-1]["content"]
    assert [(one["ev2r_recall"], one["ev2r_ungraded"]) for one in claims] == [(1, False), (0, True)]
    assert (report["ev2r_recall"], report["ev2r_ungraded"]) == (0.5, 1)
    assert "left 1 of 2 ungraded" in caplog.text


def test_a_judge_that_lists_no_facts_stops_the_run():
    with chat_server(Reply('{"facts": []}')) as server, pytest.raises(InputError, match="ungraded"):
        scored(task(("Supported", [ASKED])), judge=EndpointJudge("judge", server.url), ev2r=True)


def test_the_documented_plug_in_adds_a_metric(tmp_path):
    """In a process of its own, since entry points are read once."""
    page = (Path(__file__).parents[3] / "docs" / "test-sets.md").read_text(encoding="utf-8")
    code, toml = (re.search(f"```{kind}\n(.*?)```", page, re.S)[1] for kind in ("python", "toml"))
    assert len((code + toml).splitlines()) <= 10
    [(group, names)] = tomllib.loads(toml)["project"]["entry-points"].items()
    [(key, target)] = names.items()
    (tmp_path / f"{target.partition(':')[0]}.py").write_text(code)
    (info := tmp_path / "plugin-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{group}]\n{key} = {target}\n")
    files = task(("Supported", [ASKED]), ("Refuted", []), ("Not Enough Evidence", []))
    for name, content in zip(("gold.json", "run.json"), files, strict=True):
        (tmp_path / name).write_bytes(content)
    program = "from factbench.cli import main; main()"
    arguments = ["evaluate", "--predictions", "run.json", "--gold", "gold.json", "--json"]
    command = [sys.executable, "-c", program, *arguments]
    report = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert report[key] == 0.5 and key in report["intervals"]
