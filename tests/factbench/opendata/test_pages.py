import hashlib

import pytest
from axe_playwright_python.sync_playwright import Axe

from factbench.opendata.models import Export
from factbench.opendata.services import keep_exports
from factbench.site import data as views
from tests.factbench.opendata.story import Story
from tests.world import join


def test_before_the_first_export(visitor):
    assert "No export yet" in visitor.get("/data/").text
    assert visitor.all("exports/") == []
    for address in ("exports/latest/", "/data/latest/", "/data/latest/claims.csv"):
        assert visitor.get(address).status_code == 404


def test_every_listed_file_downloads_with_its_size_and_hash(visitor, clock):
    keep_exports()
    clock.advance(days=1)
    join("ann").submit("Mars has two moons.")
    keep_exports()
    old, new = visitor.all("exports/")
    assert visitor.read("exports/latest/") == new != visitor.read(f"exports/{old['name']}/")
    assert new["licence"] == "CC-BY-4.0" and "2030" in old["citation"]
    on_disk = {path.name for path in Export.objects.latest_nightly().folder.iterdir()}
    assert {file["name"] for file in new["files"]} == on_disk
    for file in new["files"]:
        response = visitor.client.get(f"/data/latest/{file['name']}", follow=True)
        assert file["url"].endswith(response.redirect_chain[0][0])
        data = b"".join(response.streaming_content)
        assert (len(data), hashlib.sha256(data).hexdigest()) == (file["bytes"], file["sha256"])
    unchanged = visitor.client.get(file["url"], headers={"If-None-Match": response["ETag"]})
    assert unchanged.status_code == 304


def test_only_listed_files_are_served(visitor):
    keep_exports()
    export = Export.objects.get()
    (export.folder / "notes.txt").write_text("The operator's own")
    (export.folder / "claims.csv").unlink()
    for file in ("notes.txt", "claims.csv", "..", "../../secret_key", "..%2F..%2Fsecret_key"):
        assert visitor.get(f"/data/{export.name}/{file}").status_code == 404


@pytest.mark.browser
def test_the_pages_on_a_phone_and_a_desktop(page, clock, live_server):
    Story(clock).finish()
    keep_exports()
    for width in (375, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        for address in ("/data/final-winter/", "/data/"):
            page.goto(address)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            findings = Axe().run(page).response["violations"]
            assert not [f["id"] for f in findings if f["impact"] in ("serious", "critical")]
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV files").click()
    assert download.value.suggested_filename == "factbench-csv.zip"

    snippet = {}
    exec(page.locator("pre", has_text="import pandas").inner_text(), snippet)
    assert len(snippet["claims"]) == 7 and len(snippet["ratings"]) == 31


def test_head_gives_the_size_without_reading_the_file(db, rf):
    keep_exports()
    export = Export.objects.get()
    response = views.download(rf.head("/"), export.name, "claims.csv")
    assert int(response["Content-Length"]) == export.file("claims.csv")["bytes"] > 0
    assert not list(response.streaming_content)
