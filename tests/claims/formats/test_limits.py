"""Hostile and damaged files give a named error, under a cap on memory and processor time."""

import io
import json
import random
import subprocess
import sys
import time
import zipfile
from contextlib import suppress

import pytest

from claims.errors import InputError
from claims.formats.claim_files import read_claims
from claims.formats.feeds import read_feed
from claims.formats.ratings import read_ratings
from tests.claims.formats.test_records import workbook

CAPPED = """
import json, os, resource, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from pathlib import Path
from claims.errors import InputError
from claims.formats.claim_files import read_claims
from claims.formats.feeds import read_feed
from claims.formats.sentences import split_sentences
messages = {}
for path in Path(sys.argv[1]).iterdir():
    try:
        read_feed(path.read_bytes()) if path.suffix == ".rss" else read_claims(path).check()
    except InputError as error:
        messages[path.name] = str(error)
for piece in (".", "A. ", " ", "[", "-", "\\n", "a", '."'):
    split_sentences(piece * 100_000)
print(json.dumps(messages))
"""
ENTITIES = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
BOOK = workbook([["claim"], ["Ice floats."]])


def with_sheet(rows, prologue=""):
    content = io.BytesIO()
    namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    sheet = f'{prologue}<worksheet xmlns="{namespace}"><sheetData>{rows}</sheetData></worksheet>'
    with (
        zipfile.ZipFile(io.BytesIO(BOOK)) as old,
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, sheet if name.endswith("sheet2.xml") else old.read(name))
    return content.getvalue()


def feed(elements):
    return f"<rss><channel><item><title>Ice</title>{elements}</item></channel></rss>".encode()


def test_an_item_with_many_categories_is_read():
    content = feed("".join(f"<category>{number}</category>" for number in range(10_000)))
    started = time.process_time()
    assert [item.title for item in read_feed(content).items] == ["Ice"]
    assert time.process_time() - started < 10


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_limits_hold_under_a_cap(tmp_path):
    cases = {
        "packed.xlsx": (with_sheet(" " * 20_000_000), "100 times its size"),
        "entities.xlsx": (with_sheet("&e9;", f"<!DOCTYPE a [{ENTITIES}]>"), "XML entities"),
        "far.xlsx": (with_sheet('<row r="999999999999"/>'), "1,048,576 rows"),
        "entities.rss": (f"<!DOCTYPE rss [{ENTITIES}]><rss>&e9;</rss>".encode(), "XML entities"),
        "long.rss": (b"<rss>" + b" " * 11 * 2**20, "10 MiB"),
        "byline.rss": (feed(f"<author>{'a' * 500_000}</author>"), "author's name"),
        "digits.csv": (b"claim,truthiness\na," + b"1" * 500_000 + b"x", "not a number"),
        "menus.html": (b"<html>" + b"<nav></nav>some words " * 100_000, "no ClaimReview"),
        "deep.json": (b"[" * 1_000_000, "64 levels"),
        "deep.jsonl": (b'{"claim": "a"}\n{"a":' + b"[" * 99 + b"]" * 99 + b"}", "64 levels"),
        "deep.html": (b"<html>" + b"<div>" * 100_000, "no ClaimReview"),
        "line.csv": (b"id,claim\n1," + b"a" * 12 * 2**20, "line 2: longer than the limit"),
        "cell.csv": (
            b'id,claim\n1,"' + (b"a" * 2**20 + b"\n") * 11 + b'"',
            "line 2: a cell is longer",
        ),
        "wide.csv": (b"claim" + b",a" * 100_000, "2,000 columns"),
        "huge.csv": (2 * 2**30 + 1, "2 GiB"),
        "zeros.csv": (2**30, "NUL"),
    }
    for name, (content, _) in cases.items():
        with (tmp_path / name).open("wb") as file:
            file.truncate(content) if isinstance(content, int) else file.write(content)
    done = subprocess.run([sys.executable, "-c", CAPPED, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    messages = json.loads(done.stdout)
    for name, (_, message) in cases.items():
        assert message in messages[name]


SAMPLES = [
    b"claim,agent,value,date,views,tags,url\nIce floats,a,0.5,14/03/2024 9:00 +01:00,1k,a,http://a\n",
    b'{"claim": "a", "agent": 1, "url": [{"url": "a"}], "reach": {"views": 1}}\n' * 2,
    b'{"columns": ["claim", "agent", "value"], "data": [["a", "b", 1], ["c", "d", 0]]}',
    b'[{"claim": "a", "cited_doc_ids": [], "evidence": {"1": [{"label": "SUPPORT"}]}}]',
    b"1.json\tfalse\tIce sinks.\tice\ta\n2.json\ttrue\tIce floats.\tice\tb\n",
    b'<html><meta charset="utf-8"><script type="application/ld+json">{"claimReviewed": ["a"], '
    b'"itemReviewed": {"url": "http://a.b", "datePublished": "2024-03-14"}}</script><p itemprop=a>',
    b"<rss><channel><item><title>a</title><link>http://a.b</link><guid>a</guid>"
    b"<pubDate>Thu, 14 Mar 2024 09:00:00 GMT</pubDate></item></channel></rss>",
    BOOK,
]
PIECES = [bytes([byte]) for byte in b'\0\xff\xe9\r\n\t,;"[]{}<>&%-9 ']
PIECES += [b"null", b"[]", b"{}", b"NaN", b"1e999", b"\\ud800", b"&#0;", b"&#xD800;", b"9" * 30]


def damage(content, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(content) + 1)
        content = (
            content[:at] + rng.choice([b"", *PIECES]) + content[at + rng.choice([0, 1, 3, 9]) :]
        )
    return content


@pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))
def test_a_damaged_file_is_read_or_refused_and_never_crashes(sample):
    rng = random.Random(0)
    for _ in range(60):
        content = damage(sample, rng)
        for read in (read_ratings, read_feed):
            with suppress(InputError):
                read(content)
        with suppress(InputError):
            for claim in read_claims(content).claims:
                assert claim.text.encode()
                assert "\0" not in claim.text
