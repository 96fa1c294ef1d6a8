"""The fault drill (`make faults`): break each part of a production stack under load."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import httpx

from tests import stack
from tests.faults.servers import full_disk, production
from tests.faults.traffic import Traffic
from tests.stack import factbench, wait_for

RATINGS = 30_000  # enough that a rescore and an export can be caught in the act
WRITERS = 4
FILL = f"""
import json
from claims.models import Agent, Claim
from claims.services.agents import issue_token
from tests.perf.big_site import fill
fill({RATINGS}, agents=40)
print(json.dumps([
    [issue_token(agent)[1] for agent in Agent.objects.filter(kind="simulated")[:{WRITERS}]],
    [str(claim.id) for claim in Claim.objects.all()],
]))
"""


def kill_the_web_process(site, traffic):
    site.web.kill()
    site.web.start()


def kill_the_worker_in_mid_rescore(site, traffic):
    unpublished = "SELECT 1 FROM benchmarks_board WHERE NOT current AND superseded_at IS NULL"
    wait_for(lambda: site.postgres.rows(unpublished), "a board being written", every=0.01)
    site.scoring.kill()
    site.scoring.start()


def kill_the_exporter(site, traffic):
    exports = Path(site.env["FACTBENCH_HOME"], "exports")
    wait_for(lambda: listed_exports(site), "the nightly export")
    listed, files = listed_exports(site), set(exports.rglob("*"))
    complete = set(exports.rglob("datapackage.json"))
    with stack.Process("factbench export", exports.parent / "export.log", site.env):
        wait_for(
            lambda: set(exports.rglob("responses.*")) - files, "an export under way", every=0.01
        )
    assert (listed_exports(site), set(exports.rglob("datapackage.json"))) == (listed, complete)


def restart_redis_empty(site, traffic):
    site.redis.kill()
    writes_go_on(traffic)
    site.redis.start()


def crash_postgresql(site, traffic):
    site.postgres.crash()
    time.sleep(2)
    assert httpx.get(f"{site.url}/healthz", timeout=30).status_code == 503
    site.postgres.start()


def fill_the_exports_disk(site, traffic):
    exports = Path(site.env["FACTBENCH_HOME"], "exports")
    listed = listed_exports(site)
    with full_disk(exports) as mounted:
        if not mounted:
            return "not run: mounting a small disk needs root"
        done = subprocess.run(["factbench", "export"], env=site.env, capture_output=True, text=True)
        assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
        assert not list(exports.rglob("datapackage.json")) and listed_exports(site) == listed
        return done.stderr.strip()


FAULTS = [
    kill_the_web_process,
    kill_the_worker_in_mid_rescore,
    kill_the_exporter,
    restart_redis_empty,
    crash_postgresql,
    fill_the_exports_disk,
]


def listed_exports(site):
    return httpx.get(f"{site.url}/api/v1/exports/", timeout=30).json()["results"]


def writes_go_on(traffic):
    count = len(traffic.acknowledged)
    wait_for(lambda: traffic.faults or len(traffic.acknowledged) > count + 20, "writes")
    assert not traffic.faults, traffic.faults


def scores_catch_up(site, moment):
    caught_up = "SELECT 1 FROM scoring_publication WHERE as_of >= %s"
    wait_for(lambda: site.postgres.rows(caught_up, moment), "the scores", seconds=180)


def check_the_end(site, traffic, folder):
    written = site.postgres.rows(
        "SELECT id::text FROM claims_response WHERE created_at > now() - interval '1 day'"
    )
    assert sorted(id_ for (id_,) in written) == sorted(traffic.acknowledged)
    print(f"{len(written):,} writes were acknowledged, and each is stored once")
    assert traffic.boards_checked
    print(f"{traffic.boards_checked} boards were read under load, and each was whole")

    [(last, responses)] = site.postgres.rows(
        "SELECT max(released_at), count(*) FROM claims_response"
    )
    scores_catch_up(site, last)
    announced = "SELECT count(response), count(DISTINCT response) FROM notifications_event"
    wait_for(lambda: site.postgres.rows(announced) == [(responses, responses)], "every event, once")
    # `verify` refits from the ledger alone, in one go: that is the undisturbed run.
    factbench("export", "--out", folder / "export", env=site.env)
    print(
        "the scores equal an undisturbed run's:",
        factbench("verify", folder / "export", env=site.env).strip(),
    )


def main():
    with (
        tempfile.TemporaryDirectory(prefix="factbench-faults-") as name,
        production(Path(name), FACTBENCH_ESCROW="2s", PYTHONPATH=str(stack.ROOT)) as site,
    ):
        site.beat.kill()  # a running sweep would not look back for the backdated rows
        filled = factbench("shell", "--no-imports", "-c", FILL, env=site.env)
        site.beat.start()
        traffic = Traffic(site.url, *json.loads(filled))
        try:
            for fault in FAULTS:
                writes_go_on(traffic)
                note = fault(site, traffic)
                writes_go_on(traffic)
                scores_catch_up(site, site.postgres.rows("SELECT now()")[0][0])
                print(f"{fault.__name__.replace('_', ' ')}: {note or 'recovered'}", flush=True)
            traffic.stop()
            assert not traffic.faults, traffic.faults
            check_the_end(site, traffic, Path(name))
        except AssertionError:
            for log in Path(name).glob("*.log"):
                print(f"--- {log.name}\n{log.read_text()[-1500:]}")
            raise


main()
