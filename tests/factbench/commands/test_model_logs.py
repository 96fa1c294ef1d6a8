"""`evaluate` on harnesses' logs and shared tasks' files, in the shapes that they write. Made up."""

import io
import json
import sys

import pytest

from claims.errors import InputError
from factbench.client.verdicts import nearest_label
from factbench.metrics import evaluate, read_gold, read_predictions
from tests.claims.formats.test_coded_answers import as_csv
from tests.claims.formats.test_other_tools import FERRY, LANE, POOLS, content

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

TRUTH = {FERRY: "supported", LANE: "refuted", POOLS: "not enough info"}
GOLD = tuple({"id": n, "claim": claim, "label": TRUTH[claim]} for n, claim in enumerate(TRUTH, 1))
OPTIONS = list(TRUTH.values())


def report(run, gold=GOLD, averitec=False, **columns):
    run = read_predictions(run if isinstance(run, bytes) else content(run), columns=columns)
    return evaluate(read_gold(content(gold)), run, averitec=averitec).report


def eval_log(*samples):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_ZSTANDARD) as archive:
        for number, (prompt, reply, more) in enumerate(samples, 1):
            choice = {"message": {"content": reply}, "stop_reason": more.pop("stop", "stop")}
            sample = {"id": number, "epoch": 1, "input": prompt, "target": "A", **more}
            sample["output"] = {"choices": [choice]}
            archive.writestr(f"samples/{number}_epoch_1.json", json.dumps(sample))
    return file.getvalue()


@pytest.mark.parametrize(
    "ask",
    [str, "Is it so? {} Be brief.".format, lambda claim: [{"role": "user", "content": claim}]],
)
@pytest.mark.parametrize("order", [(LANE, POOLS, FERRY), (FERRY, POOLS), (POOLS,)])
def test_samples_that_were_numbered_afresh_are_matched_by_their_prompts(ask, order):
    found = report(eval_log(*((ask(claim), TRUTH[claim], {}) for claim in order)))
    assert (found["matched_by"], found["accuracy"]) == ("text", len(order) / 3)


def test_a_prompts_examples_are_not_its_claim():
    run = [
        {"id": number, "prompt": f"{FERRY} True. And this? {claim}", "response": TRUTH[claim]}
        for number, claim in enumerate((POOLS, FERRY, LANE), 1)
    ]
    assert report(run)["accuracy"] == 1


def test_prompts_about_other_claims_are_refused_unless_the_ids_are_vouched_for():
    run = [
        {"id": x["id"], "prompt": f"Is town {x['id']} big?", "verdict": x["label"]} for x in GOLD
    ]
    with pytest.raises(InputError, match=r"record 1: its prompt.* does not quote"):
        report(run)
    assert report(run, prompt="")["accuracy"] == 1


def test_ids_are_checked_against_a_claim_under_any_name():
    run = f"id,asked,pred\n1,{LANE},refuted\n2,{FERRY},supported"
    with pytest.raises(InputError, match="prompt='asked'"):
        report(run)
    assert report(run, prompt="asked")["accuracy"] == 2 / 3
    nested = [{"id": 1, "request": {"body": LANE + " Think it over." * 20}, "pred": "refuted"}]
    with pytest.raises(InputError, match=r"prompt='request\.body'"):
        report(nested)
    assert report(nested, prompt="request.body")["accuracy"] == 1 / 3


def test_inspects_letters_stand_for_each_samples_own_choices():
    log = eval_log(
        (FERRY, "A first look says no.\nANSWER: C", {"choices": OPTIONS[::-1]}),
        (LANE, "B) refuted", {"choices": OPTIONS}),
        (POOLS, "**Answer:** (a)", {"choices": OPTIONS[::-1]}),
    )
    assert report(log)["accuracy"] == 1


CUT = "The claim is supported. On the other hand, the timetable"


def batch(body):
    failed = {"custom_id": "3", "response": None, "error": {"code": "server_error"}}
    bodies = {"2": body("Refuted, I think. Verdict: refuted", False), "1": body(CUT, True)}
    return (failed, *({"custom_id": n, "response": {"body": one}} for n, one in bodies.items()))


def chat(text, is_cut):
    return {
        "choices": [{"message": {"content": text}, "finish_reason": "length" if is_cut else "stop"}]
    }


def responses(text, is_cut):
    thought = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "True?"}]}
    message = {"type": "message", "content": [{"type": "output_text", "text": text}]}
    return {"status": "incomplete" if is_cut else "completed", "output": [thought, message]}


@pytest.mark.parametrize(
    "run",
    [
        batch(chat),
        batch(responses),
        tuple(
            {
                "custom_id": n,
                "result": {"message": {"content": [{"text": text}], "stop_reason": why}},
            }
            for n, text, why in [("1", CUT, "max_tokens"), ("2", "Refuted", "end_turn")]
        ),
        eval_log((FERRY, CUT, {"stop": "max_tokens"}), (LANE, "Refuted", {})),
        f'id,response,finish_reason\n1,"{CUT}",length\n2,Refuted,length',
        (
            {"id": 1, "output": CUT, "meta": {"finishReason": "MAX_TOKENS"}},
            {"id": 2, "output": "No"},
        ),
    ],
    ids=["chat", "responses", "messages", "Inspect", "one word is whole", "nested"],
)
def test_a_reply_that_was_cut_off_is_no_answer(run, caplog):
    found = report(run)
    assert (found["accuracy"], found["missing"]) == (1 / 3, 2)
    assert "cut off count as missing: 1," in caplog.text


@pytest.mark.parametrize(
    ("start", "end"),
    [
        *((f"<{tag}>", f"</{tag}>") for tag in ("think", "thinking", "Thought", "reasoning")),
        ("[THINK]", "[/THINK]"),
        ("<|channel|>analysis<|message|>", "<|end|><|channel|>final<|message|>"),
    ],
)
def test_thinking_is_no_answer(start, end):
    run = [
        {"id": 1, "response": f"{start}The claim is supported. Next I will"},
        {"id": 2, "response": f"{start}The claim is supported.{end}Refuted"},
    ]
    assert report(run)["accuracy"] == 1 / 3


@pytest.mark.parametrize("shown", [[f" {option}" for option in OPTIONS], [" A", " B", " C"]])
def test_lm_evals_likeliest_option_is_the_answer(shown):
    def sample(number, doc):
        prompt = f"{doc['claim']}\nA. supported\nB. refuted\nC. not enough info\nAnswer:"
        scores = [["-0.5" if option == doc["label"] else "-10.2", "False"] for option in OPTIONS]
        requests = {f"gen_args_{n}": {"arg_0": prompt, "arg_1": x} for n, x in enumerate(shown)}
        return {"doc_id": number, "doc": {}, "arguments": requests, "filtered_resps": scores}

    assert report(tuple(map(sample, range(3), GOLD)))["accuracy"] == 1


def test_lm_evals_filters_are_one_answer_or_a_choice():
    def samples(strict):
        return tuple(
            {"doc_id": n, "doc": doc, "filter": name, "filtered_resps": [said or doc["label"]]}
            for name, said in [("strict", strict), ("flexible", "")]
            for n, doc in enumerate(GOLD)
        )

    assert report(samples(""))["accuracy"] == 1
    with pytest.raises(InputError, match=r"filter\.strict and filter\.flexible could each be"):
        report(samples("[invalid]"))
    assert report(samples("[invalid]"), response="filter.flexible")["accuracy"] == 1


def labelled(*labels):
    return [item | {"label": label} for item, label in zip(GOLD, labels, strict=True)]


@pytest.mark.parametrize(
    ("labels", "run"),
    [
        (("SUPPORTED", "NOT_SUPPORTED", "NOT_SUPPORTED"), "True\nThe claim is false.\nNEI"),
        (("supported", "partially_supported", "not_supported"), "true\npartial\nfalse"),
        (("verdadeiro", "sátira", "falso"), "true\nsatire\nfalse"),
        (("true", "false", "false"), "true\nsátira\nfalse"),
    ],
)
def test_an_answer_is_put_in_the_test_sets_own_terms(labels, run):
    assert report(run, labelled(*labels))["accuracy"] == 1


def test_a_low_truthiness_is_not_supported():
    assert nearest_label(0.1, ["supported", "not_supported"]) == "not_supported"


def test_an_answer_that_can_match_no_class_is_never_wrong_in_silence(caplog):
    gold = labelled("legit", "false", "legit")
    with pytest.raises(InputError, match="--label supported=legit"):
        report("true\nfalse\ntrue", gold)
    run = read_predictions(b"true\nfalse\nThe claim is true.", labels={"supported": "legit"})
    assert evaluate(read_gold(content(gold)), run).report["accuracy"] == 1
    report("true\nfalse\nfalse", labelled("supported", "unsupported", "unsupported"))
    assert "so they count as wrong: 2 refuted" in caplog.text


QUESTIONS = [
    {"question": "When?", "answers": [{"answer": "Hourly.", "source_url": "https://a.example"}]}
]
AVERITEC = [{"claim": FERRY, "label": "Supported", "questions": QUESTIONS}]


def test_averitecs_submission_has_its_evidence_in_evi():
    evi = "When?\t\t\nHourly.\t\t\n\nWhere?\t\t\nAt the quay,\nby the inn.\t\t\n\n"
    run = as_csv([["id", "claim", "evi", "label", "split"], [0, FERRY, evi, "Supported", "pred"]])
    [answer] = read_predictions(run.encode())
    asked = [(one.question, *one.answers) for one in answer.questions]
    assert asked == [("When?", "Hourly."), ("Where?", "At the quay,\nby the inn.")]
    found = report(run, AVERITEC)
    assert found["recall_at_5"] is None
    assert "by id or address" in found["skipped"]["recall_at_5"]


def test_a_metric_whose_input_is_not_there_is_null():
    gold = [AVERITEC[0] | {"justification": "It does."}]
    found = report([{"claim": FERRY, "response": "Supported"}], gold, averitec=True)
    assert (found["averitec_score"], found["bleu_4"]) == (None, None)
    assert "no questions" in found["skipped"]["averitec_score"]


@pytest.mark.parametrize(
    "evidence",
    [
        [["Ferry", "3"], ["1990", "0"]],
        [["1", "2", "Ferry", "3"], [None, None, "1990", 0]],
        [{"page": "Ferry", "line": "3"}, {"page": "1990", "line": "0"}],
    ],
)
def test_fevers_sentence_numbers_may_be_text(evidence):
    gold = [GOLD[0] | {"evidence": [[[1, 2, "Ferry", 3], [1, 2, "1990", 0]]]}]
    assert report([{"id": 1, "verdict": "true", "evidence": evidence}], gold)["fever_score"] == 1


def test_feverous_starts_with_a_blank_record():
    evidence = [{"content": ["Ferry_sentence_0", "Ferry_cell_0_1_2"], "context": {}}]
    gold = (
        dict.fromkeys(["id", "claim", "label", "evidence"], ""),
        GOLD[0] | {"evidence": evidence},
    )
    run = [
        {"id": 1, "verdict": "true", "evidence": [["Ferry", "sentence", "0"], "Ferry_cell_0_1_2"]}
    ]
    found = report(run, gold)
    assert (found["claims"], found["recall_at_5"]) == (1, 1)


@pytest.mark.parametrize(
    ("gold", "column", "expected"),
    [
        (
            f"id,claim,evidence_doc_id,evidence_label\n1,{FERRY},5,SUPPORT\n2,{LANE},,",
            "evidence_label",
            ["supported", "not_enough_info"],
        ),
        (
            f"id,claim,evidence_doc_id,evidence_label,evidence_again\n1,{FERRY},5,SUPPORT,false",
            "evidence_again",
            ["refuted"],
        ),
        (
            [{"claimReviewed": FERRY, "reviewRating": {"alternateName": "?", "ours": "false"}}],
            "reviewRating.ours",
            ["refuted"],
        ),
    ],
)
def test_a_known_format_takes_any_column_that_the_file_has(gold, column, expected):
    assert [item.label for item in read_gold(content(gold), columns={"label": column})] == expected


@pytest.mark.parametrize("reason", ["length", "FinishReason.MAX_TOKENS"])
def test_a_verdict_taken_out_of_a_reply_that_was_cut_off_is_no_answer(reason):
    run = [
        {"id": 1, "response": "It seems true. But", "prediction": "true", "finish_reason": reason},
        {"id": 2, "response": "B", "prediction": "false", "finish_reason": reason},
    ]
    found = report(run)
    assert (found["accuracy"], found["missing"]) == (1 / 3, 2)


def test_anthropics_tokens_are_added_up():
    usage = {"input_tokens": 5, "cache_read_input_tokens": 100, "output_tokens": 2}
    message = {"content": [{"type": "text", "text": "True"}], "usage": usage}
    run = [{"custom_id": "1", "result": {"type": "succeeded", "message": message}}]
    assert report(run)["effort"]["tokens"]["total"] == 107


def test_a_run_with_no_readable_answer_is_refused():
    gold = [{"id": n, "claim": f"Ferry {n} is late.", "label": "true"} for n in range(4)]
    with pytest.raises(InputError, match=r"None of the 4 answers can be read.* 'A'"):
        report([{"id": n, "response": letter} for n, letter in enumerate("ABBA")], gold)


def test_sentences_are_not_scored_against_evidence_that_has_only_ids():
    gold = [{"id": 1, "claim": FERRY, "label": "SUPPORTS", "evidence": [[[1, 2, "Ferry", 3]]]}]
    found = report([{"id": 1, "verdict": "true", "evidence": ["It sails on the hour."]}], gold)
    assert (found["recall_at_5"], found["fever_score"]) == (None, None)


@pytest.mark.parametrize(
    "mark",
    [
        {"llm_finish_reason": "length"},
        {"incomplete_details": {"reason": "max_output_tokens"}},
        {"metadata": '{"finish_reason": "length"}'},
        {"metadata": "{'finish_reason': 'length'}"},
    ],
)
def test_a_log_may_mark_only_the_replies_that_were_cut_off(mark):
    gold = [{"id": n, "claim": f"Ferry {n} is late.", "label": "true"} for n in range(60)]
    run = [{"id": n, "response": "The claim is true. But"} for n in range(60)]
    run[-1] |= mark
    assert report(run, gold)["missing"] == 1
