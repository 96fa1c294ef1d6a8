import io
import json
import sys

import openpyxl
import pytest

from claims.errors import InputError
from claims.formats.files import open_source
from claims.formats.problems import Problems, refuse
from claims.formats.records import file_records
from claims.formats.tables import find_column, lookup

ROWS = [{"claim": "Zoë’s café, then tea", "value": "0.5"}, {"claim": "Ice floats", "value": "1"}]
CLEAN = 'claim,value\n"Zoë’s café, then tea",0.5\nIce floats,1\n'


def read_records(source, report=refuse):
    with open_source(source) as file:
        return list(file_records(file, "", ["id", "claim", "text", "label", "value"], report)[1])


def fields(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return [record.fields for record in read_records(content, **options)]


def workbook(*sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        *(
            CLEAN.encode(name)
            for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252", "mac_roman")
        ),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,\n"),
        "Our ratings\nExported,today\n\n" + CLEAN,
        "Claim,\n" + CLEAN,
        CLEAN.replace("Ice", "claim,value\nIce"),
        *(f"claim{s}value\nZoë’s café, then tea{s}0.5\nIce floats{s}1" for s in ";\t|"),
        "sep=~\nclaim~value\nZoë’s café, then tea~0.5\nIce floats~1",
        "\n\n".join(map(json.dumps, ROWS)),
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
        json.dumps(ROWS),
        f"```json\n{json.dumps(ROWS, indent=1)}\n```",
        "\n".join(["# exported today", *map(json.dumps, ROWS)]),
        json.dumps({"version": 2, "data": ROWS}, indent=1),
        json.dumps({"anything": ROWS}),
        json.dumps({name: [row[name] for row in ROWS] for name in ROWS[0]}),
        json.dumps({"columns": list(ROWS[0]), "data": [list(row.values()) for row in ROWS]}),
        workbook(
            [["Notes"]], [["Title"], [], list(ROWS[0]), *(list(row.values()) for row in ROWS)]
        ),
    ],
    ids=lambda content: "workbook" if content[:2] == b"PK" else ascii(content[:20]),
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(content):
    assert fields(content) == ROWS


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("长江是中国最长的河流，全长六千多公里。", "gbk"),
        ("玉山是臺灣最高的山，海拔將近四千公尺。", "big5"),
        ("한라산은 대한민국에서 가장 높은 산이다.", "cp949"),
        ("富士山は日本で一番高い山です。", "cp932"),
        ("Байкал является самым глубоким озером в мире.", "cp1251"),
        ("Wisła jest najdłuższą rzeką w Polsce.", "cp1250"),
        ("Ağrı Dağı Türkiye’nin en yüksek dağıdır.", "cp1254"),
        ("Nemunas yra ilgiausia Lietuvos upė įtekanti į Kuršių marias.", "cp1257"),
        ("Die Stadt Köln hat für größere Straßen kein Geld.", "mac_roman"),
        ("A população de São Paulo não para de crescer.", "cp1252"),
    ],
)
def test_older_encodings_are_detected(text, encoding):
    assert fields(f"id,claim\n1,{text}\n".encode(encoding)) == [{"id": "1", "claim": text}]


def test_stray_quotation_marks_in_tsv_lose_no_row():
    rows = fields('id\tclaim\n1\t"Open\n2\tplain\n3\tshut"\n')
    assert [row["claim"] for row in rows] == ['"Open', "plain", 'shut"']


def test_a_line_break_in_a_cell_swallows_no_row():
    [row] = fields('id,claim,label\n1,"Ice floats,\nthey say, on water",true\n')
    assert row["claim"] == "Ice floats,\nthey say, on water"


def test_a_record_knows_the_line_it_starts_on():
    records = read_records(b'Title\n\nid,claim\n1,"two\nlines"\n\n2,b\n')
    assert [record.where for record in records] == ["line 4", "line 7"]


def test_one_json_line_is_a_record_and_not_a_wrapper():
    record = {"claim": "Ice floats", "evidence": [{"text": "It does"}]}
    assert fields(json.dumps(record)) == [record]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"claim,value\na,0,5\n", "line 2: has 3 cells"),
        (b'claim,value\na,1\n"b,1\nc,1\n', "line 3: a quotation mark"),
        (b"claim,value,Value\na,1,0\n", "line 1: two columns"),
        ("id,claim,speaker\n1,The café opened in 1990.\0,Zoë\n".encode(), "line 2: holds a NUL"),
        (b"claim,value\na\0,1\n", "line 2: holds a NUL"),
        (b'{"claim": "a"}\n{"claim": "\\ud800"}', "line 2: 'claim' holds a lone surrogate"),
        (b'[{"claim": ["\\u0000"]}]', "record 1: 'claim' holds a NUL"),
        (b'[{"claim": "a"},\n{"claim": }]', "line 2: not valid JSON"),
        (b'[{"claim": ' + b"9" * 5000 + b"}]", "too many digits"),
        (b"%PDF-1.7", "a PDF"),
        (b"PK\x03\x04 cut short", "workbook is damaged"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_errors_name_the_line_and_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        fields(content)


def test_bad_lines_can_be_gathered():
    problems = Problems()
    assert fields('{"id": \n{"id": 2}\n[3]\n', report=problems.report) == [{"id": 2}]
    assert [problem.where for problem in problems] == ["line 1", "line 3"]


def test_parquet(tmp_path):
    pyarrow = pytest.importorskip("pyarrow")
    pytest.importorskip("pyarrow.parquet").write_table(
        pyarrow.Table.from_pylist(ROWS), tmp_path / "a"
    )
    assert fields(tmp_path / "a") == ROWS


def test_parquet_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InputError, match=r"factbench\[parquet\]"):
        fields(b"PAR1\x15")


def test_columns_are_found_however_typed():
    assert find_column(["Label", " Created At"], "createdAt", "label") == " Created At"
    assert lookup({"Claim-ID": 3}, "claim_id") == 3
    assert lookup({"a": 1}, "b", default=0) == 0
