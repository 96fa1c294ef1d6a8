"""The client imports nothing else of the project, so it repeats a few facts. They must agree."""

import subprocess
import sys

import pytest

from claims import drafts, limits
from claims.formats import evidence, verdicts
from factbench.client import Answer, answers, api
from factbench.client.predictions import read_prediction
from factbench.client.verdicts import meaning_of, nearest_label


def test_a_script_beside_modules_with_our_names_can_use_it(tmp_path):
    for name in ("claims", "scoring", "benchmarks"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    (tmp_path / "agent.py").write_text(
        "from factbench.client import Client, answers, signing\n"
        "Client('http://127.0.0.1:1')\n"
        "print(answers.read_rating('Mostly true'))"
    )
    printed = subprocess.check_output([sys.executable, tmp_path / "agent.py"], text=True)
    assert printed.strip() == "{'verdict': 'partial', 'truthiness': 0.8}"


def test_it_knows_the_fields_and_limits_of_a_response():
    assert set(answers.RESPONSE_FIELDS) == set(drafts.RESPONSE_FIELDS)
    assert (answers.LONGEST_EXPLANATION, answers.LARGEST_EFFORT, api.BATCH_ROWS) == (
        limits.EXPLANATION,
        limits.EFFORT,
        limits.BATCH,
    )


def test_it_sends_each_text_field_that_it_is_given():
    for name in drafts.RESPONSE_PROSE:
        if name in Answer.__annotations__:
            row = answers.read_rating(Answer("true", **{name: "Some words"}))
        else:
            row = answers.read_vote(answers.Vote("yes", **{name: "Some words"}))
        assert answers.response_fields(row)[name] == "Some words"


def test_it_reads_every_verdict_word_as_the_server_does():
    for rating in verdicts.VOCABULARY.values():
        lists = [words for words in rating.values() if isinstance(words, str)]
        for word in ", ".join(lists).split(", "):
            for spelling in (word, f" **{word.upper().replace(' ', '_')}.** ", f"{word} or not"):
                assert meaning_of(spelling) == verdicts.read_verdict(spelling)


@pytest.mark.parametrize(
    ("truthiness", "labels", "nearest"),
    [
        (0.9, "supported refuted not_enough_info", "supported"),
        (0.5, "supported refuted", "partial"),
        (0.4, "supported refuted conflicting", "conflicting"),
        (0.15, "pants_fire refuted barely_true half_true", "refuted"),
        (0.05, "pants_fire refuted barely_true half_true", "pants_fire"),
    ],
)
def test_a_number_becomes_the_nearest_label(truthiness, labels, nearest):
    assert nearest_label(truthiness, labels.split()) == nearest


def test_a_test_set_can_read_any_evidence_and_gets_passages_unchanged():
    passages = [{name: "x"} for name in (*evidence.PASSAGE_IDS, *evidence.PASSAGE_TEXTS, "url")]
    passages += [{"page": "Mars", "line": 2}, {"question": "Why?", "answer": "So."}]
    others = [{}, {"line": 2}, {"quote": "x"}, {"id": {"a": 1}}, {"id": [1, 2]}, {"text": [{}]}]
    others += [{"page": 3, "line": "x"}, {"answers": [{"why": 1}]}]
    sent = read_prediction(Answer(True, evidence=passages + others), labels=())["evidence"]
    assert sent[: len(passages)] == passages
    assert len(evidence.read_evidence(sent)) == len(sent)
