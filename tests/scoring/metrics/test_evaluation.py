import json
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factbench.metrics import Evidence, GoldItem, InputError, Prediction, compare, evaluate

S, R, N = "supported", "refuted", "not_enough_info"


def gold(*labels, **fields):
    return [
        GoldItem(id=f"c{n}", claim=f"Claim {n}", label=label, **fields)
        for n, label in enumerate(labels)
    ]


def answers(*verdicts, **fields):
    return [Prediction(verdict=verdict, **fields) for verdict in verdicts]


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([S, R, N, "mixture"]), st.sampled_from([S, R, N, "mixture", "", "eh?"])
        ),
        min_size=1,
        max_size=30,
    )
)
def test_verdict_scores_are_scikit_learns(pairs):
    peer = pytest.importorskip("sklearn.metrics")
    truth, called = zip(*pairs, strict=True)
    report = evaluate(gold(*truth), answers(*called)).report
    *macro, _ = peer.precision_recall_fscore_support(
        truth, called, labels=sorted(set(truth)), average="macro", zero_division=0
    )
    assert [report[f"{name}_macro"] for name in ("precision", "recall", "f1")] == pytest.approx(
        macro
    )
    assert report["accuracy"] == pytest.approx(peer.accuracy_score(truth, called))
    if S in truth:
        assert report["f1_true"] == pytest.approx(
            peer.f1_score(truth, called, labels=[S], average="macro")
        )
    json.dumps(report, allow_nan=False)


def test_missing_and_unreadable_answers_are_wrong_in_every_metric():
    items = gold(S, S, S, S, explanation="one two three four", evidence=(Evidence("e"),))
    run = [
        Prediction(
            id="c0",
            verdict="true",
            explanation="one two three four",
            evidence=(Evidence("e"),),
            grade=5,
        ),
        Prediction(id="c1", verdict="Who can say", grade=None),
        Prediction(id="c2", verdict="", grade=5),
    ]
    report = evaluate(items, run).report
    assert (report["missing"], report["unreadable"], report["ungraded"]) == (2, 1, 3)
    for key in ("accuracy", "recall_at_1", "bleu_4", "rouge_l", "ecs"):
        assert report[key] == pytest.approx(0.25), key


def test_recall_counts_a_repeated_hit_once_and_skips_claims_with_no_evidence():
    items = gold(S, N)
    items[0] = replace(items[0], evidence=(Evidence("1", "The dam holds."), Evidence("2")))
    ranked = Evidence("9"), Evidence(text="the dam  holds."), Evidence("1"), Evidence("2")
    report = evaluate(items, answers(S, N, evidence=ranked)).report
    assert [report[f"recall_at_{k}"] for k in (1, 2, 3, 5)] == [0, 0.5, 0.5, 1]
    assert [report[f"hit_at_{k}"] for k in (1, 2)] == [0, 1]


def test_hcpi_and_effort_by_hand():
    influences = zip(gold(S, S, N, R), (4, 3, 2, 1), strict=True)
    items = [replace(item, reach={"influence": score}) for item, score in influences]
    report = evaluate(items, answers(S, R, R, S, grade=4, effort=10)).report
    assert report["hcpi"] == pytest.approx(0.4 * 0.8 - 0.3 * 2 - 0.2 * 1)
    assert report["hcpi_effort"] == pytest.approx(0.4 * (1 - (0.15 + 0.05 + 0.05 + 0.15) / 2))
    assert [band["accuracy"] for band in report["by_influence"]] == [0, 0, 0, 1]


def test_grades_in_an_upload_can_be_distrusted():
    items = gold(S, reach={"influence": 1}, explanation="Yes.")
    report = evaluate(items, answers(S, grade=5, explanation="Yes."), trust_grades=False).report
    assert report["ecs"] is report["hcpi"] is report["judge"] is None
    assert report["skipped"]["hcpi"] == "it needs a judge"


def test_every_absent_metric_has_a_reason_and_every_other_an_interval():
    report = evaluate(gold(*[S] * 400), answers(*[S, R] * 200)).report
    assert all(report[key] is None for key in report["skipped"])
    assert report["intervals"].keys().isdisjoint(report["skipped"])
    assert report["intervals"]["accuracy"] == pytest.approx([0.451, 0.549], abs=0.006)  # binomial


def test_repeated_texts_are_matched_in_their_order():
    items = [GoldItem(claim=claim, label=label) for claim, label in [("A", S), ("B", N), ("A", R)]]
    run = [Prediction(claim=claim, verdict=said) for claim, said in [("b", N), ("A", S), ("A", R)]]
    report = evaluate(items, run).report
    assert (report["accuracy"], report["matched_by"]) == (1, "text")


@pytest.mark.parametrize("first", [0, 1])
def test_ids_may_number_the_rows_of_a_test_set_that_has_none(first):
    items = [GoldItem(claim="A", label=S), GoldItem(claim="A", label=R)]
    run = [Prediction(id=str(first + 1), verdict=R), Prediction(id=str(first), verdict=S)]
    assert evaluate(items, run).report["accuracy"] == 1


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ([Prediction(id="x9", verdict=S)], "Prediction 1: the test set has no id 'x9'"),
        ([Prediction(id="c0", verdict=S)] * 2, "Prediction 2: the id 'c0' is repeated"),
        ([Prediction(id="c0", claim="Other", verdict=S)], "another test set"),
        ([Prediction(claim="Other", verdict=S)], "no claim 'Other'"),
        ([Prediction(claim="Claim 0", verdict=S)] * 2, "answered already"),
        ([Prediction(id="c0", verdict=S), Prediction(verdict=S)], "Prediction 2: it has no id"),
        (answers(S), "1 predictions for 2 claims"),
        (answers("0", "1"), "numbers whose meaning is not known"),
        (answers(None, None), "nothing to score"),
        ([], "no predictions"),
    ],
)
def test_a_mismatch_is_an_error_that_gives_no_gold_away(run, message):
    items = gold("secret_a", "secret_b", explanation="secret", evidence=(Evidence("secret"),))
    with pytest.raises(InputError, match=message) as error:
        evaluate(items, run)
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(("wins", "exact_p"), [(0, 1), (3, 2 / 2**3), (4, 2 / 2**4), (8, 2 / 2**8)])
def test_the_comparison_agrees_with_the_exact_sign_test(wins, exact_p):
    items = gold(*[S] * 20)
    runs = answers(*[S] * 20), answers(*[R] * wins, *[S] * (20 - wins))
    stored = [json.loads(json.dumps(evaluate(items, run).claims)) for run in runs]
    row = compare(*stored)["metrics"]["accuracy"]
    assert row["difference"] == pytest.approx(wins / 20)
    assert row["interval"][0] <= row["difference"] <= row["interval"][1]
    assert row["significant"] == (exact_p < 0.05)


def test_runs_are_compared_only_on_one_test_set_and_under_one_judge():
    claims = evaluate(gold(S), answers(S, grade=5)).claims
    result = compare(claims, [claims[0] | {"judge": "another"}])
    assert result["skipped"] == {"ecs": "the runs had different judges"}
    with pytest.raises(InputError, match="same test set"):
        compare(claims, evaluate(gold(R), answers(S)).claims)


def test_the_public_api_loads_neither_django_nor_torch():
    check = "import sys, factbench.metrics; sys.exit(bool({'django', 'torch'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
