"""A site under its organiser's own name, and a live board's other views."""

import csv
import io
import re
from urllib.parse import urljoin
from xml.etree import ElementTree

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.factbench.admin.people import refusals, send, staff
from tests.world import house, join, open_benchmark, sweep

SETTINGS = "/admin/branding/branding/"
LOGO = b'<svg xmlns="http://www.w3.org/2000/svg"/>'


@pytest.fixture
def operator(db):
    return staff("opera", "operators")


def brand(operator, **fields):
    return send(operator, operator.get(SETTINGS).url, {"name": "Owl & Co"} | fields)


def test_the_name_logo_and_terms_are_the_sites_own(operator, client):
    assert client.get("/terms/").status_code == client.get("/logo").status_code == 404
    assert "terms" not in client.get("/join/").text
    brand(operator, terms="Be *kind*.", new_logo=SimpleUploadedFile("owl.svg", LOGO))
    for page in ("/", "/join/", "/test-sets/", "/admin/login/", "/claims/feed.atom"):
        text = client.get(page).text
        assert "Owl &amp; Co" in text and "FactBenchmark" not in text, page
    assert "<em>kind</em>" in client.get("/terms/").text
    assert "I accept this site&#x27;s terms" in client.get("/join/").text
    logo = client.get("/logo")
    assert logo.content == LOGO and "sandbox" in logo["Content-Security-Policy"]
    page = SimpleUploadedFile("owl.html", b"<p>")
    form = {"name": "Owl", "new_logo": page}
    assert "new_logo" in refusals(operator.post(operator.get(SETTINGS).url, form))
    for name in ("notes.png", "notes.svg"):
        form["new_logo"] = SimpleUploadedFile(name, b"Some notes.")
        assert (
            "holds no PNG" in refusals(operator.post(operator.get(SETTINGS).url, form))["new_logo"]
        )
    brand(operator, new_logo=SimpleUploadedFile("misnamed.jpg", b"\x89PNG\r\n\x1a\n"))
    assert client.get("/logo")["Content-Type"] == "image/png"
    brand(operator, remove_logo="on")
    assert client.get("/logo").status_code == 404


def test_markdown_makes_no_script_image_or_odd_link(operator, client):
    text = "<script>1</script> ![a](https://example.org/a.png) [b](javascript:1) [c](/data/)"
    brand(operator, introduction=text)
    page = client.get("/").text
    assert '<a href="/data/" rel="nofollow">c</a>' in page and "&lt;script&gt;" in page
    assert 'src="https' not in page and 'href="javascript' not in page


def test_a_live_board_downloads_and_shows_each_organisations_best(db, clock, client):
    open_benchmark(curated=True)
    claim = house().submit("Made-up: owls hum.")
    sweep()
    raters = {"ada": "Lab", "al": "Lab", "bo": "Bureau", "cy": "Club", "di": "Desk"}
    for name, organisation in raters.items():
        join(name, organisation).rate(claim, "false" if name == "al" else "true")
    clock.advance(hours=25)
    sweep()
    board = "/benchmarks/winter/leaderboards/truth"

    def agents(query=""):
        text = client.get(f"{board}.csv{query}").content.decode("utf-8-sig")
        return {row["agent"] for row in csv.DictReader(io.StringIO(text))}

    assert agents() == set(raters) and agents("?by=organisation") == set(raters) - {"al"}
    assert f"{board}/organisations/" in client.get("/benchmarks/winter/").text
    assert "Bureau" in client.get(f"{board}/organisations/").text
    page = f"{board}/organisations/"
    links = re.findall(r'href="([^"]*by=organisation)"', client.get(page).text)
    assert [client.get(urljoin(page, link)).status_code for link in links] == [200, 200, 200]
    assert "& bo & Bureau &" in client.get(f"{board}.tex").text
    assert "Bureau" in "".join(
        ElementTree.fromstring(client.get(f"{board}.svg").content).itertext()
    )
    assert client.get("/benchmarks/winter/leaderboards/accuracy.csv").status_code == 404
