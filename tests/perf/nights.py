"""The space that a growing site's nightly exports take: `python -m tests.perf.nights [NIGHTS]`."""

import random
import sys
from datetime import timedelta

import time_machine
from django.utils import timezone

from tests.perf.big_site import scratch_site

RATERS = 5


def space(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def main(nights=365):
    with scratch_site(), time_machine.travel(timezone.now()) as clock:
        from django.conf import settings

        from factbench.cli import main as factbench
        from factbench.opendata.models import Export, exports_folder
        from factbench.opendata.services import keep_exports
        from tests.world import Caller, house, join, open_benchmark, sweep

        settings.ALLOWED_HOSTS = ["testserver"]
        rng, staff, raters = random.Random(0), house(), [join(f"sim-{n}") for n in range(RATERS)]
        # One benchmark all year is the worst case: every point moves every night.
        open_benchmark(curated=True, closes_at=timezone.now() + timedelta(days=nights + 1))
        unpruned = 0
        for night in range(nights):
            claim = staff.submit(f"Made-up claim {night}.")
            for rater in raters:
                rater.rate(claim, round(rng.random(), 2))
            clock.shift(timedelta(days=1))
            sweep()
            keep_exports()
            unpruned += space(Export.objects.latest_nightly().folder)

        first, *_, last = exports = list(Export.objects.order_by("created_at"))
        for export in exports:
            answer = Caller().client.get(f"/data/{export.name}/responses.csv", follow=True)
            assert answer.status_code == 200 and b"".join(answer.streaming_content)
        assert factbench(["verify", str(last.folder), "--previous", str(first.folder)]) == 0
        print(
            f"{len(exports)} exports take {space(exports_folder()) / space(last.folder):.2f} × the "
            f"last one's space (target 3; all kept whole, {unpruned / space(last.folder):.0f} ×). "
            f"{Export.objects.kept().count()} are kept, and every address answers."
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
