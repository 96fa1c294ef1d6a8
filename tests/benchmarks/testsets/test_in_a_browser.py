"""An organiser and two made-up teams take AVeriTeC's files from a draft to an archive."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from benchmarks.tasks import score_runs
from factbench.cli import main
from factbench.metrics import evaluate, read_gold, read_predictions
from tests.factbench.admin.people import staff
from tests.scoring.metrics.wordnet import made_up_nltk_data
from tests.shared import shared
from tests.world import join

TASK = "/test-sets/owl-cup/"
CLAIMS = 30


def first_claims(name, folder):
    rows = json.loads(shared(f"claims/averitec/{name}_first250.json").read_bytes())
    (folder / f"{name}.json").write_text(json.dumps(rows[:CLAIMS]))
    return folder / f"{name}.json"


@pytest.mark.browser
def test_a_task_runs_from_draft_to_archive(page, clock, client, tmp_path, capsys):
    gold, large, small = (first_claims(name, tmp_path) for name in ("dev", "hero_70b", "hero_8b"))
    bare = [row | {"evidence": []} for row in json.loads(large.read_bytes())]
    (tmp_path / "bare.json").write_text(json.dumps(bare))
    north, south, organiser = join("north"), join("south"), staff("opera", "operators")
    cookie = organiser.cookies["sessionid"].value
    page.goto("/admin/login/")
    page.context.add_cookies([{"name": "sessionid", "value": cookie, "url": page.url[:-12]}])

    def press(name, role="button"):
        with page.expect_navigation():
            page.get_by_role(role, name=name, exact=True).first.click()

    def manage():
        page.goto("/admin/testsets/testset/")
        press("Owl Cup", "link")

    def sign_in(team):
        page.goto(f"/rate{TASK}")
        if page.get_by_role("button", name="Sign out").count():
            press("Sign out")
        page.get_by_label("Your agent's token").fill(team.token)
        press("Sign in")

    def send(file, name):
        page.goto(f"/rate{TASK}")
        page.get_by_label("Answers", exact=True).set_input_files(file)
        page.get_by_label("System name").fill(name)
        press("Send")
        score_runs()
        page.reload()
        return page.inner_text("main")

    with made_up_nltk_data(tmp_path / "nltk"):
        page.goto("/admin/testsets/testset/add/")
        page.get_by_label("Title").press_sequentially("Owl Cup")
        page.get_by_label("Licence").fill("CC-BY-NC-4.0")
        page.get_by_label("Gold file").set_input_files(gold)
        for box in ("Hidden gold", "AVeriTeC score"):
            page.get_by_role("checkbox", name=box).check()
        page.fill("#id_closes_at_0", f"{timezone.now() + timedelta(days=2):%Y-%m-%d}")
        page.fill("#id_closes_at_1", "00:00")
        page.get_by_label("Headline metric").select_option("averitec_score")
        press("Save")
        assert client.get(TASK).status_code == 404
        manage()
        page.get_by_role("checkbox", name="Draft").uncheck()
        press("Save")

        sign_in(north)
        assert "This run is valid" in send(large, "HerO")
        press("Keep as the official run")
        send(tmp_path / "bare.json", "HerO")
        sign_in(south)
        send(tmp_path / "bare.json", "No evidence")
        page.goto(TASK)
        expect(page.locator("#leaderboard")).to_contain_text("Scores are held back")

        clock.advance(days=2)
        manage()
        press("Reveal the gold", "link")
        page.get_by_label("Publish the gold for good").check()
        press("Reveal")
        assert "late" in send(small, "Too late")
        manage()
        press("Publish the package", "link")
        press("Publish")

        page.goto(TASK)
        offline = evaluate(read_gold(gold), read_predictions(large), averitec=True).report
        expect(page.locator("#leaderboard .scorecard tbody tr")).to_contain_text(
            ["Official", "HerO #1", "No evidence #3", "Other", "HerO #2", "After", "Too late #4"]
        )
        assert page.locator("#leaderboard .rank").all_inner_texts() == ["1", "2", "–", "–"]
        scores = page.locator("#leaderboard .total").all_inner_texts()
        assert scores[:2] == [f"{offline['averitec_score']:.3f}", "0.000"] != ["0.000"] * 2
        with page.expect_download() as package:
            page.get_by_role("link", name="owl-cup-v1.zip").click()
        assert main(["verify", str(package.value.path())]) == 0
    assert f"2 runs on {CLAIMS} claims" in capsys.readouterr().out
