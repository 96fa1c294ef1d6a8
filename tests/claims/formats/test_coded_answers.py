"""Answers that a tool writes as codes, buttons or columns of a survey. All made up."""

import csv
import io
import json

import pytest

from claims.errors import InputError
from claims.formats.gold import read_gold
from claims.formats.ratings import read_ratings
from factbench.metrics import evaluate, read_predictions
from tests.claims.formats.test_checker_tables import answers
from tests.claims.formats.test_other_tools import (
    FERRY,
    LANE,
    POOLS,
    claims,
    content,
    mturk,
    prodigy,
    ratings,
)
from tests.claims.formats.test_records import workbook


def as_csv(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def test_prodigys_option_is_read_by_its_text():
    def rated(*texts, scale=(0, 1), first=0):
        options = [{"id": number, "text": text} for number, text in enumerate(texts, first)]
        return ratings((prodigy("a", "accept", accept=[first], options=options),) * 2, scale)

    assert rated("True", "False") == {"a": 1}
    assert rated("1 (not at all)", "2 (wholly)", scale=(1, 2), first=1) == {"a": 0}
    for shape in ("{0} - {1}", "{1} ({0})", "{0}: {1}"):
        assert rated(shape.format(0, "True"), shape.format(1, "False")) == {"a": 1}
    for texts in (("Legit", "Bogus"), ("0 - Legit", "1 - Bogus")):
        with pytest.raises(InputError, match="'Legit' is not a number or a verdict word"):
            rated(*texts)


def test_a_parquet_files_class_labels_have_their_names():
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    features = {"label": {"names": ["true", "false"], "_type": "ClassLabel"}}
    table = pyarrow.table({"claim": [FERRY, LANE], "agent": ["a", "b"], "label": [0, 1]})
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    parquet.write_table(table.replace_schema_metadata(metadata), file := io.BytesIO())
    assert read_ratings(file.getvalue()).value.tolist() == [1, 0]
    gold = read_gold(file.getvalue())
    for run in (b"pred\ntrue\nfalse", b"pred\n0\n1", b"pred\nLABEL_0\nLABEL_1"):
        assert evaluate(gold, read_predictions(run)).report["accuracy"] == 1


@pytest.mark.parametrize(
    "form",
    [
        {"verdict": "false", "comment": "I live there."},
        {"category": {"label": "False"}},
        {"truth": {"true": False, "false": True}, "confirm": {"on": True}},
        {"true": {"on": False}, "false": {"on": True}},
        {"btn1": {"yes": False}, "btn2": {"no": True}},
    ],
)
def test_mturks_task_answers(form):
    row = as_csv([[FERRY, json.dumps([form])]]).strip()
    assert ratings(mturk("Input.text,Answer.taskAnswers", ("Approved", row))) == {"w0": 0}


def test_mturks_column_for_each_radio_button():
    columns = "Input.text,Answer.v.false,Answer.v.true"
    rows = ("Approved", f"{FERRY},true,false"), ("Approved", f"{FERRY},false,true")
    assert ratings(mturk(columns, *rows)) == {"w0": 0, "w1": 1}


IMPORT_IDS = ("status", "finished", "_recordId", "QID1", "QID2_1", "QID2_2", "QID3", "QID4_TEXT")
SURVEY = [
    ["Status", "Finished", "ResponseId", "Q1", "Q2_1", "Q2_2", "Q3", "Q4"],
    [
        *("Response Type", "Finished", "Response ID", "Do you consent?"),
        *(f"Is it so? - {FERRY}", f"Is it so? - {LANE}", "Your age", "Anything else?"),
    ],
    [json.dumps({"ImportId": name}) for name in IMPORT_IDS],
    ["Survey Preview", "True", "R_0", "Yes", "False", "False", "1", ""],
    ["IP Address", "True", "R_1", "Yes", "True", "Mostly false", "31", "no"],
    ["IP Address", "False", "R_2", "Yes", "Unverifiable", "", "", ""],
]


@pytest.mark.parametrize(
    "export", [as_csv(SURVEY).encode(), workbook(SURVEY[:2] + SURVEY[3:])], ids=["csv", "xlsx"]
)
def test_qualtrics_has_a_column_for_each_question(export):
    expected = {(FERRY, "R_1"): 1, (LANE, "R_1"): 0.4, (FERRY, "R_2"): "unverifiable"}
    assert answers(read_ratings(export)) == expected


def test_qualtrics_codes_are_not_taken_for_values():
    export = as_csv([*SURVEY[:3], ["0", "1", "R_1", "1", "1", "2", "31", ""]]).encode()
    with pytest.raises(InputError, match="'2' is outside 0 to 1"):
        read_ratings(export, columns={"questions": "Q2_1,Q2_2"})
    labels, columns = {"1": "true", "2": "false"}, {"questions": "Q2_1,Q2_2"}
    table = read_ratings(export, labels=labels, columns=columns)
    assert answers(table) == {(FERRY, "R_1"): 1, (LANE, "R_1"): 0}
    with pytest.raises(InputError, match="questions="):
        read_ratings(export, labels=labels)


@pytest.mark.parametrize(
    "rows",
    [
        (
            {"claims": [FERRY, LANE], "claim_labels": [True, False]},
            {"claims": [POOLS], "claim_labels": [True]},
        ),
        (
            {
                "id": 1,
                "label": "false",
                "claims": [{"text": FERRY, "label": "true"}, {"text": LANE, "label": "false"}],
            },
            {"id": 2, "label": "false", "claims": [{"text": POOLS, "label": "true"}]},
        ),
    ],
)
def test_a_list_of_claims_in_one_row(rows):
    file = claims(rows)
    expected = [(FERRY, "true"), (LANE, "false"), (POOLS, "true")]
    assert [(one.text, file.verdict_of(one).verdict) for one in file.claims] == expected
    assert [item.label for item in read_gold(content(rows))] == [
        "supported",
        "refuted",
        "supported",
    ]


def test_a_verdict_on_a_whole_row_is_on_none_of_its_claims():
    file = claims(({"claims": [FERRY, LANE], "label": "false"}, {"claims": [], "label": "true"}))
    assert [one.verdict for one in file.claims] == ["", ""]
    with pytest.raises(InputError, match="line 1: it has 2 claims but 3 labels"):
        claims(({"claims": [FERRY, LANE], "labels": [1, 0, 1]},) * 2)


def test_a_column_of_articles_is_no_verdict():
    article = "We asked the harbour office for its timetable and went to see it for ourselves."
    table = f"statement,ruling,rating,final_label\n{FERRY},{article},{article},true"
    assert claims(table.replace("rating", "notes")).claims[0].verdict == "true"
    assert read_gold(content(table))[0].label == "supported"
    file = claims(f"statement,ruling\n{FERRY},{article}")
    with pytest.raises(InputError, match="ruling holds articles"):
        file.verdict_of(file.claims[0])


def test_one_sites_articles_beside_verdicts_may_be_the_fact_checks():
    rows = f"{FERRY},true,https://desk.example/on-the-ferry\n{LANE},false,https://desk.example/a-dry-lane"
    with pytest.raises(InputError, match="review_url=url"):
        claims(f"claim,verdict,url\n{rows}")


def liar(number, statement, *more):
    counts = ["0"] * 5
    return [
        f"{number}.json",
        "false",
        statement,
        "ferries",
        "ann",
        "",
        "",
        "",
        *counts,
        "a talk",
        *more,
    ]


def test_liar_plus_keeps_the_rows_that_stray_quotes_swallowed():
    swallowed = "\n".join(
        "\t".join(liar(*row)) for row in [(2, LANE), (3, POOLS), (4, "Ice sinks.")]
    )
    cells = swallowed.split("\t")
    rows = [
        ["0", *liar(1, FERRY, 'It "never" does.')],
        ["1", *cells[:2], "\t".join(cells[2:-11]), *cells[-11:], "Whose is this?"],
    ]
    gold = read_gold(as_csv(rows, delimiter="\t").encode())
    assert [item.claim for item in gold] == [FERRY, LANE, POOLS, "Ice sinks."]
    assert [item.explanation for item in gold] == ['It "never" does.', "", "", ""]


@pytest.mark.parametrize("separator", [",", "\t"])
def test_rows_that_a_stray_quote_swallows_are_refused(separator):
    table = (
        f'id,claim,label,note\n1,"{FERRY},true\n2,{LANE},false,x\n3,{POOLS}",true,x\n4,It is.,true'
    )
    with pytest.raises(InputError, match=r"line 2: a quotation mark .* the next 2 lines"):
        read_gold(table.replace(",", separator).encode())


def test_qualtrics_header_is_found_with_its_usual_columns(caplog):
    caplog.set_level("INFO")
    duration = ["Duration (in seconds)"] * 2 + ['{"ImportId":"duration"}', "5", "60", "70"]
    export = as_csv([cell, *row] for cell, row in zip(duration, SURVEY, strict=True))
    assert answers(read_ratings(export.encode())) == answers(read_ratings(as_csv(SURVEY).encode()))
    assert "as Qualtrics" in caplog.text and "seconds=" not in caplog.text


@pytest.mark.parametrize("column", ["label_text", "label_name"])
def test_codes_beside_their_names_are_not_taken_for_truth_values(column):
    rows = [["claim", "agent", "label", column], [FERRY, "a", 0, "true"], [LANE, "a", 1, "false"]]
    with pytest.raises(InputError, match=f"label and {column} could each be the value"):
        read_ratings(as_csv(rows).encode())


def test_a_checkers_prompts_overrule_its_own_numbering():
    first = [
        {"id": 1, "claim": FERRY, "verdict": "true"},
        {"id": 2, "claim": LANE, "verdict": "false"},
    ]
    second = [
        {"id": 1, "prompt": f"Is it so? {LANE}", "verdict": "false"},
        {"id": 2, "prompt": f"Is it so? {FERRY}", "verdict": "true"},
    ]
    table = read_ratings(content(first), content(second))
    said = {
        (table.texts[claim], value) for claim, value in zip(table.claim, table.value, strict=True)
    }
    assert (said, len(table.value)) == ({(FERRY, 1), (LANE, 0)}, 4)


@pytest.mark.parametrize("option", [{"html": "<b>True</b>"}, {"text": "Fine (0 errors)"}])
def test_prodigys_option_is_read_by_what_the_worker_saw(option):
    task = {"text": FERRY, "options": [{"id": 0, **option}], "accept": [0], "answer": "accept"}
    export = content([task | {"_task_hash": 1, "_annotator_id": "a"}])
    assert read_ratings(export, labels={"Fine (0 errors)": "true"}).value.tolist() == [1]
