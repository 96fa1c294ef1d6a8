"""Our numbers against the TrendFact authors' scripts, and against published runs."""

import json
from collections import Counter

import pytest

from claims.formats.free_text import read_free_verdict
from factbench.metrics import GoldItem, compare, evaluate, read_gold, read_predictions, text_overlap
from scoring.metrics.words import chinese_words
from tests.shared import shared


def oracle(name):
    return json.loads(shared(f"oracle/{name}.json").read_text(encoding="utf-8"))


def scored(gold, predictions):
    return evaluate(read_gold(shared(gold)), read_predictions(shared(predictions)))


def test_trendfact_scores_and_weights_are_the_authors():
    report, claims = scored("oracle/trendfact_gold.json", "oracle/trendfact_predictions.json")
    expected = oracle("trendfact_expected")
    for key in [
        "accuracy",
        "precision_macro",
        "recall_macro",
        "f1_macro",
        "ecs",
        "hcpi",
        "bleu_4",
        "rouge_1",
        "rouge_2",
        "rouge_l",
    ]:
        assert report[key] == pytest.approx(expected[key], abs=1e-9), key
    assert [claim["weight"] for claim in claims] == pytest.approx(expected["weights"], abs=1e-9)
    assert report["recall_at_5"] is None  # the file's evidence is a copy of the gold


def test_each_pair_of_texts_scores_as_in_the_original_packages():
    for pair in oracle("text_metrics")["pairs"]:
        texts = pair["reference"], pair["candidate"]
        assert chinese_words(pair["candidate"]) == pair["candidate_tokens"]
        assert text_overlap(*texts, "trendfact")._asdict() == pytest.approx(
            pair["authors"], abs=1e-9
        )
        usual = pair.get("standard", pair["authors"])
        assert text_overlap(*texts)._asdict() == pytest.approx(usual, abs=1e-9)


def test_no_free_text_verdict_is_misread_and_few_are_given_up():
    given_up = 0
    for case in oracle("verdict_text_cases")["cases"]:
        verdict = read_free_verdict(case["text"]) or "unreadable"
        assert verdict in (case["verdict"], "unreadable", *case.get("also_acceptable", ()))
        given_up += verdict == "unreadable" != case["verdict"]
    assert given_up <= 1


AVERITEC = "claims/averitec/dev_first250.json"
PUBHEALTH = "claims/pubhealth/gpt4_zero_0_100_100_313.csv"
FEVER = "claims/fever/paper_dev_first500.jsonl", "claims/fever/predictions_first500.jsonl"


@pytest.mark.parametrize(
    ("files", "figures"),
    [
        (FEVER, (0.492, 0.491422, 0.491993, 0.482332)),
        (
            (AVERITEC, "claims/averitec/hero_70b_first250.json"),
            (0.692, 0.658639, 0.438723, 0.442176),
        ),
        (
            (AVERITEC, "claims/averitec/hero_8b_first250.json"),
            (0.692, 0.468004, 0.411065, 0.388647),
        ),
        ((PUBHEALTH, PUBHEALTH), (0.78, 0.529249, 0.538727, 0.529175)),
    ],
)
def test_published_runs_need_no_conversion(files, figures):
    report = scored(*files).report
    keys = "accuracy", "precision_macro", "recall_macro", "f1_macro"
    assert [report[key] for key in keys] == pytest.approx(figures, abs=1e-6)


def test_the_strict_fever_score():
    assert scored(*FEVER).report["fever_score"] == pytest.approx(0.312)


def test_scifact_keeps_its_verdicts_inside_its_evidence():
    run = scored("claims/scifact/gold_small.jsonl", "claims/scifact/predictions_small.jsonl")
    assert run.report["accuracy"] == pytest.approx(0.6)


def test_two_runs_that_tie_on_accuracy_do_not_differ():
    runs = [
        scored(AVERITEC, f"claims/averitec/hero_{size}_first250.json") for size in ("70b", "8b")
    ]
    accuracy = compare(runs[0].claims, runs[1].claims)["metrics"]["accuracy"]
    assert (accuracy["difference"], accuracy["p_value"]) == (0, 1)


@pytest.mark.parametrize(
    ("path", "counts"),
    [
        (
            "liar/train_first1400.tsv",
            {
                "refuted": 284,
                "mostly_true": 283,
                "half_true": 279,
                "supported": 230,
                "barely_true": 204,
                "pants_fire": 120,
            },
        ),
        (
            "climate_fever/climate-fever_first500.jsonl",
            {"supported": 217, "not_enough_info": 161, "refuted": 81, "disputed": 41},
        ),
        ("scifact/claims_dev.jsonl", {"supported": 124, "refuted": 64, "not_enough_info": 112}),
        ("cfever/dev_first400.jsonl", {"supported": 190, "refuted": 164, "not_enough_info": 46}),
    ],
)
def test_published_test_sets_load_and_survive_json(path, counts):
    gold = read_gold(shared(f"claims/{path}").read_bytes())
    assert Counter(item.label for item in gold) == counts
    assert [GoldItem.from_json(json.loads(json.dumps(item.to_json()))) for item in gold] == gold
