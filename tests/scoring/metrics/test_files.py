import json

import pytest

from factbench.metrics import Evidence, InputError, evaluate, read_gold, read_predictions

ITEM = {"text": "大桥已通车。", "url": "https://example.org/7", "target_idx": 7}


def lines(*records):
    return "\n".join(map(json.dumps, records)).encode()


def trendfact(**fields):
    return {
        "claim": "大桥通车",
        "label": 0,
        "explanation": "已通车。",
        "influence_score": 2,
    } | fields


@pytest.mark.parametrize(
    "shape", [[ITEM], ITEM, {"10": {"text": "", "target_idx": None}, "2": ITEM}]
)
def test_each_shape_of_trendfact_evidence(shape):
    [item] = read_gold(lines(trendfact(evidence=shape)))
    assert (item.label, item.evidence) == ("supported", (Evidence("7", "大桥已通车。"),))


def test_trendfact_counts():
    [item] = read_gold(
        lines(trendfact(views="1.1亿", Discussion="暂无", Engagemen="10万+", Post=0))
    )
    assert item.reach == {"views": 1.1e8, "engagements": 1e5, "posts": 0, "influence": 2}


def test_a_result_files_copy_of_the_gold_is_never_its_answer():
    [blank] = read_predictions(lines(trendfact(evidence=[ITEM], llm_response="")))
    assert (blank.verdict, blank.explanation, blank.evidence) == ("", "", None)
    [other] = read_predictions(b"claim,label,explanation,pred_label\nA,true,Gold words,false")
    assert (other.verdict, other.explanation) == ("false", "")


def test_reasoning_is_split_from_the_answer():
    [answer] = read_predictions(lines({"id": 1, "response": "<think>Hm.</think>It is false."}))
    assert (answer.reasoning, answer.explanation) == ("Hm.", "It is false.")


def test_trendfacts_retrieval_file_and_numbered_answers():
    gold = read_gold(lines(trendfact(evidence=ITEM), trendfact(label=1, evidence=ITEM)))
    retrieval = read_predictions(json.dumps([["别的", ITEM["text"]], []]).encode())
    report = evaluate(gold, read_predictions(b"prediction\n0\n1.0"), retrieval=retrieval).report
    assert (report["accuracy"], report["recall_at_1"], report["recall_at_2"]) == (1, 0, 0.5)


def test_numbers_mean_nothing_outside_trendfact_until_the_user_says():
    table = b"id,claim,label\na,A,0\nb,B,1"
    assert [item.label for item in read_gold(table)] == ["0", "1"]
    named = read_gold(table, labels={"0": "false", "1": "true"})
    assert [item.label for item in named] == ["refuted", "supported"]


def test_a_bare_array_of_answers():
    assert [item.verdict for item in read_predictions(b'["true", "NEI"]')] == ["true", "NEI"]


@pytest.mark.parametrize("cell", ['"[""a"", ""b""]"', "\"['a', 'b']\""])
def test_a_cell_may_hold_a_list_of_evidence(cell):
    [answer] = read_predictions(f"id,verdict,evidence\n1,true,{cell}".encode())
    assert [item.id for item in answer.evidence] == ["a", "b"]


def test_averitec_evidence_matches_by_its_source():
    source = "https://web.archive.org/web/2020/https://example.org/a/"
    questions = [{"question": "Q", "answers": [{"answer": "A", "source_url": source}]}]
    gold = read_gold(lines({"claim": "C", "label": "Refuted", "questions": questions}))
    evidence = [{"question": "Why", "answer": "So", "url": "http://www.example.org/a"}]
    run = read_predictions(lines({"claim_id": 0, "pred_label": "Refuted", "evidence": evidence}))
    assert evaluate(gold, run).report["recall_at_1"] == 1


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (read_gold, b"", "holds no records"),
        (read_gold, b"claim,ruling\nA,true", "no column of labels; name one of 'claim', 'ruling'"),
        (read_gold, b"claim,label\nA,true\nB,", "line 3: it has no label"),
        (
            read_gold,
            b"id,claim,label\n1,A,true\n1,B,true",
            "line 3: the id '1' is also that of line 2",
        ),
        (read_gold, b"claim,label,influence\nA,true,high", "line 2: influence: .*not a number"),
        (read_predictions, b'{"id": 1, "verdict": "true"}\n{"id": 2,', "line 2: not valid JSON"),
        (read_predictions, b"id,guess\n1,true", "no column of verdicts"),
        (read_predictions, b"id,a_label,b_label\n1,true,true", "could each be the verdict"),
        (read_predictions, b"id,verdict,ECS\n1,true,7", "line 2: ECS: '7' is not a grade"),
        (read_predictions, b"id,verdict,tokens\n1,true,-4", "line 2: tokens: -4 is below zero"),
        (
            read_predictions,
            lines({"id": 1, "verdict": ["true", "false"]}),
            "verdict: expected text",
        ),
        (
            read_predictions,
            lines({"claim": "A", "evidence": [{"x": 1}]}),
            "needs an id, a text or a url",
        ),
    ],
)
def test_a_malformed_file_is_named_with_its_record(reader, content, message):
    with pytest.raises(InputError, match=f"^upload: .*{message}"):
        reader(content, name="upload")


@pytest.mark.parametrize(
    ("column", "cell", "effort"),
    [("tokens", "1.200", 1200), ("tokens", "1,200", 1200), ("seconds", "1.200", 1.2)],
)
def test_effort_as_spreadsheets_write_it(column, cell, effort):
    [answer] = read_predictions(f"id;verdict;{column}\n1;true;{cell}".encode())
    assert answer.effort == effort
