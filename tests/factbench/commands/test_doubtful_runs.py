"""`evaluate` on the files that other tools write. Everything here is made up."""

import json
from pathlib import Path

import pytest

from factbench.cli import main
from tests.claims.formats.test_other_tools import FERRY, LANE, POOLS, content, task

ITEMS = [(11, FERRY, "SUPPORTS"), (12, LANE, "REFUTES"), (13, POOLS, "NOT ENOUGH INFO")]
GOLD = tuple({"id": id_, "claim": claim, "label": label} for id_, claim, label in ITEMS)
ANSWERS = list(zip(GOLD, ["REFUTES", "REFUTES", "SUPPORTS"], strict=True))  # one is right
SHUFFLED = [(13, "NEI"), (11, "true"), (12, "false")]


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(gold, answers, *options, flag="--predictions"):
        """The report, or None if it was refused; and what was said beside it."""
        Path("gold").write_bytes(content(gold))
        Path("run").write_bytes(content(answers))
        main(["evaluate", "--gold", "gold", flag, "run", "--json", *options])
        out, err = capsys.readouterr()
        return json.loads(out or "null"), err

    return run


@pytest.mark.parametrize(
    ("copy", "own", "option"),
    [
        ("verdict", "label", "verdict=label"),
        ("verdict", "claim_verdict", "verdict=claim_verdict"),
        ("output", "generated", "response=generated"),
    ],
)
def test_a_runs_copy_of_the_gold_is_not_scored(evaluate, copy, own, option):
    gold = tuple({"id": id_, "claim": claim, "verdict": label} for id_, claim, label in ITEMS)
    run = tuple({"id": item["id"], copy: item["label"], own: said} for item, said in ANSWERS)
    report, err = evaluate(gold, run)
    assert report is None
    assert f"--prediction-column {option}\n  {copy}: 'SUPPORTS'" in err
    assert evaluate(gold, run, "--prediction-column", option)[0]["accuracy"] == 1 / 3


def test_a_run_that_equals_the_gold_gets_a_warning(evaluate):
    assert "Every verdict is right" in evaluate(GOLD, GOLD)[1]
    _, err = evaluate(GOLD, "id,guess_label\n11,true\n12,true\n13,true")
    assert err.splitlines() == [
        "Read gold as table (JSON): claim=claim, id=id, label=label.",
        "Read run as table (text): id=id, verdict=guess_label.",
    ]


@pytest.mark.parametrize(
    ("run", "option"),
    [
        (tuple({"number": id_, "pred": said} for id_, said in SHUFFLED), "id='number'"),
        (tuple({"ref": f"c{id_}", "pred": said} for id_, said in SHUFFLED), "id=ref"),
        (tuple({"meta": {"id": id_}, "pred": said} for id_, said in SHUFFLED), "id=meta.id"),
        (f"asked,pred\n{POOLS},NEI\n{FERRY},true\n{LANE},false", "prompt='asked'"),
    ],
)
def test_rows_that_name_their_claims_are_not_paired_by_position(evaluate, run, option):
    report, err = evaluate(GOLD, run)
    assert (report, f"--prediction-column {option}" in err) == (None, True)


@pytest.mark.parametrize("line", ["{};{}", "{} {}", "{}\t{}\tmy-run", "{0},{1},0.{0}", "{1},{0}"])
def test_ids_and_verdicts_need_no_header(evaluate, line):
    report, _ = evaluate(GOLD, "\n".join(line.format(*row) for row in SHUFFLED))
    assert (report["matched_by"], report["accuracy"]) == ("id", 1)


@pytest.mark.parametrize(
    "shape",
    [
        "{}<|eot_id|>",
        "<bos>{}<eos>",
        "<result>{}</result>",
        "[ANSWER]{}[/ANSWER]",
        "<thinking>The claim is false.</thinking>{}",
    ],
)
def test_a_models_tokens_and_tags_hide_no_verdict(evaluate, shape):
    run = tuple({"id": id_, "response": shape.format(label)} for id_, _, label in ITEMS)
    assert evaluate(GOLD, run)[0]["accuracy"] == 1


@pytest.mark.parametrize(
    ("response", "accuracy"),
    [
        ("The claim is true. However, on a closer look it is false.", 0),
        ("The statement is correct, yet its figure is wrong.", 0),
        ("Verdict: True. Correction: False.", 0),
        ("该说法属实，但具有误导性。", 0),
        ("The claim is true, although critics said it was false.", 1),
        ("The claim is true. Many doubt it, but their figures are wrong.", 1),
        ("It sounds odd, but it is not false. The claim is true.", 1),
        ("True. No, scratch that: false.", 0),
        ("The claim is true. Sorry, I mean false.", 0),
        ("该说法正确。但实际上是错误的。", 0),
    ],
)
def test_a_verdict_that_is_taken_back_does_not_count(evaluate, response, accuracy):
    assert evaluate(GOLD[:1], ({"id": 11, "response": response},))[0]["accuracy"] == accuracy


def reply(text):
    return {"choices": [{"message": {"content": text}}]}


@pytest.mark.parametrize(
    ("run", "options"),
    [
        (
            {
                "eval": {},
                "samples": [
                    {
                        "id": item["id"],
                        "epoch": 1,
                        "target": item["label"],
                        "output": reply([{"text": said}]),
                    }
                    for item, said in ANSWERS
                ],
            },
            (),
        ),
        (
            tuple(
                {"doc_id": place, "doc": item, "target": item["label"], "filtered_resps": [said]}
                for place, (item, said) in enumerate(ANSWERS)
            ),
            (),
        ),
        (
            tuple({"custom_id": i["id"], "response": {"body": reply(said)}} for i, said in ANSWERS),
            (),
        ),
        ([[{"label": said, "score": 0.9}] for _, said in ANSWERS], ()),
        (
            tuple({"id": [item["id"]], "turns": [item["claim"], said]} for item, said in ANSWERS),
            ("--prediction-column", "response=turns.-1"),
        ),
    ],
    ids=["Inspect", "lm-eval", "batch", "classifier", "a path"],
)
def test_nested_logs(evaluate, run, options):
    assert evaluate(GOLD, run, *options)[0]["accuracy"] == 1 / 3


FEVER = ({"id": 1, "claim": FERRY, "label": "SUPPORTS", "evidence": [[[1, 2, "Que\u0301ai", 4]]]},)
SCIFACT = ({"id": 1, "claim": FERRY, "evidence": {"55": [{"sentences": [1], "label": "SUPPORT"}]}},)


@pytest.mark.parametrize(
    ("gold", "evidence"),
    [
        (FEVER, [["Quéai", 4, "Its text.", 0.9]]),
        (FEVER, [[0.9, "Quéai", 4]]),
        (FEVER, [{"page": "Quéai", "line": 4, "score": 0.9}]),
        (SCIFACT, {"55": [0, 1]}),
        (SCIFACT, {"55": {"sentences": [1]}}),
    ],
)
def test_rankings_as_retrievers_write_them(evaluate, gold, evidence):
    report, err = evaluate(gold, ({"id": 1, "evidence": evidence},), flag="--retrieval")
    assert (report["recall_at_1"], "No passage" in err) == (1, False)


def test_evidence_that_never_matches_gets_a_warning(evaluate):
    assert (
        "No passage" in evaluate(FEVER, ({"id": 1, "evidence": ["Quéai"]},), flag="--retrieval")[1]
    )


@pytest.mark.parametrize(
    "gold",
    [
        f"id,claim,evidence_doc_id,evidence_label\n1,{FERRY},5,SUPPORT\n1,{FERRY},6,SUPPORT\n2,{LANE},,",
        "id,claim,label,evidence_wiki_url,evidence_sentence_id\n"
        f"1,{FERRY},SUPPORTS,Ferry,0\n1,{FERRY},SUPPORTS,Ferry,3\n2,{LANE},NEI,,-1",
        f"id,claim,label,page\n1,{FERRY},true,a\n1,{FERRY},true,b\n2,{LANE},NEI,",
        [task(FERRY, "True", "True", None), task(LANE, "Unproven")],
    ],
    ids=["SciFact", "FEVER", "a table", "Label Studio"],
)
def test_several_rows_of_gold_are_one_claim(evaluate, gold):
    report, _ = evaluate(gold, f"claim,verdict\n{FERRY},true\n{LANE},NEI")
    assert (report["claims"], report["accuracy"]) == (2, 1)


def test_workers_who_disagree_are_no_gold(evaluate):
    assert "workers disagree" in evaluate([task(FERRY, "True", "False")], "verdict\ntrue")[1]


RATINGS = {
    "Enganoso": "partial",
    "Mostly false": "partial",
    "Altered photo": "false",
    "Vrai": "true",
}
RATINGS |= {"Sin pruebas": "unverifiable", "भ्रामक": "partial", "谣言": "false", "Richtig": "true"}
RATINGS |= {"Four Owls": "false"}
SHEET = "claim,rating\n" + "\n".join(f"Claim {n},{word}" for n, word in enumerate(RATINGS))
REVIEWS = [
    {"claimReviewed": f"Claim {n}", "reviewRating": {"alternateName": word, "ratingValue": 3}}
    for n, word in enumerate(RATINGS)
] + [{"claimReviewed": ""}]


@pytest.mark.parametrize(
    ("gold", "labels"), [(SHEET, '{"Four Owls": "false"}'), (REVIEWS, "Four Owls,false")]
)
def test_a_newsrooms_own_verdicts_are_gold(evaluate, gold, labels):
    run = "\n".join(RATINGS.values())
    report, err = evaluate(gold, run)
    assert report["accuracy"] < 1
    assert "different scales" in err
    assert "--label four_owls=VERDICT" in err
    assert evaluate(gold, run, "--fold")[0] is None
    Path("labels").write_text(labels)
    assert evaluate(gold, run, "--fold", "--labels", "labels")[0]["accuracy"] == 1
