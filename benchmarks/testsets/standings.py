"""A test set's leaderboard, and the comparison of two of its runs."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.core.cache import cache
from django.db.models import QuerySet
from redis import RedisError

from benchmarks.downloads import Table
from benchmarks.testsets.disclosure import Report, shown_comparison, shown_report
from benchmarks.testsets.models import Run, TestSet
from benchmarks.testsets.runs import official_among, stored_results
from claims.errors import InputError
from claims.locks import exclusive
from claims.models import Agent
from scoring.metrics.catalogue import AVERITEC, EV2R, METRICS, TITLES
from scoring.metrics.comparing import compare
from scoring.scorecard.figures import FIGURES

SECTIONS = ("Official runs", "Other runs", "After the close")
_KEPT_FOR = 7 * 24 * 3_600


@dataclass
class Standing:
    run: Run
    report: Report
    official: bool
    position: int = 0  # from 1, unranked runs included
    rank: int | None = None

    @property
    def section(self) -> int:
        """The index in `SECTIONS` of the heading that this run is listed under."""
        if self.run.late:
            return 2
        return 0 if self.official or self.run.test_set.rank_every_run else 1

    @property
    def is_entry(self) -> bool:
        """Whether it is in the first section, the only one with ranks."""
        return self.section == 0

    @property
    def is_ranked(self) -> bool:
        return self.is_entry and self.run.agent.kind not in Agent.UNRANKED


def runs_of(test_set: TestSet) -> QuerySet[Run]:
    return test_set.runs.select_related("agent", "organisation")


def own_runs(agent: Agent, **filters: TestSet) -> list[Standing]:
    """List the runs of the agent's organisation, newest first.

    Unlike on the leaderboard, a run that is still waiting to be scored can be the official one.
    """
    runs = Run.objects.filter(organisation=agent.organisation, **filters)
    runs = runs.filter(test_set__in=TestSet.objects.visible_to(agent))
    runs = runs.select_related("test_set", "agent", "organisation")
    everyones = Run.objects.filter(test_set__in={run.test_set_id for run in runs})
    # An agent that has moved has runs under another organisation too.
    official = official_among(everyones.select_related("test_set", "agent"))
    return [Standing(run, shown_report(run) or {}, run in official) for run in runs]


def leaderboard(test_set: TestSet, metric: str = "") -> list[Standing]:
    """Scored runs in their sections, best first by the scores as shown: a finer order would tell.

    Only the first section has ranks, which equals share. Runs that lack the metric come last.
    """
    metric = metric or test_set.headline
    if metric not in (*METRICS, test_set.headline):
        raise InputError(f"This must be one of: {', '.join(METRICS)}.", field="metric")
    if test_set.scores_held:
        return []
    runs = runs_of(test_set).filter(status=Run.Status.DONE, withdrawn=False).order_by("number")
    official = official_among(runs)
    board = [Standing(run, shown_report(run) or {}, run in official) for run in runs]
    best_first = 1 if metric in FIGURES and not FIGURES[metric].higher_is_better else -1

    def place(row: Standing) -> tuple[int, bool, float]:
        score = row.report.get(metric)
        return row.section, score is None, best_first * (score or 0)

    board.sort(key=place)
    ranks, ahead = dict[float, int](), 0
    for position, row in enumerate(board, 1):
        row.position, score = position, row.report.get(metric)
        if row.is_ranked and score is not None:
            ahead += 1
            row.rank = ranks.setdefault(score, ahead)
    return board


def titled_score(row: Standing, metric: str = "") -> dict[str, Any] | None:
    """A metric, or else the headline, with its title and interval."""
    metric = metric or row.run.test_set.headline
    if row.report.get(metric) is None:
        return None
    low, high = row.report["intervals"][metric]
    title = TITLES.get(metric, metric)
    return {"title": title, "value": row.report[metric], "low": low, "high": high}


def about_run(row: Standing) -> dict[str, Any]:
    run = row.run
    return {
        "rank": row.rank,
        "organisation": run.organisation.name,
        "name": run.name,
        "run": run.number,
        "agent": run.agent.name,
        "ranked": row.is_ranked,
        "official": row.official,
        "late": run.late,
        "created_at": run.created_at.isoformat(),
        "description": run.description,
        "paper_url": run.paper_url,
        "code_url": run.code_url,
    }


def table(test_set: TestSet, board: list[Standing], metric: str) -> Table:
    """Lay a leaderboard out for download, with the ranking metric and a few beside it."""
    scored = [key for key in METRICS if any(row.report.get(key) is not None for row in board)]
    beside = (*AVERITEC, *EV2R, *(name for name, figure in FIGURES.items() if figure.prominent))
    printed = list(dict.fromkeys([metric, *(key for key in beside if key in scored)]))[:5]
    rows = [about_run(row) for row in board]
    for cells, row in zip(rows, board, strict=True):
        for key in (metric, *scored):
            score = titled_score(row, key) or {}
            cells[key] = score.get("value")
            cells |= {f"{key}_{end}": score.get(end) for end in ("low", "high")}
    return Table(
        title=test_set.title,
        rows=rows,
        names={"organisation": "Team", "name": "System"},
        scores={key: TITLES.get(key, key) for key in printed},
        interval="95%",
        places=3,
    )


def scored_run(test_set: TestSet, run_id: str, field: str) -> Run:
    try:
        run = runs_of(test_set).get(id=UUID(run_id))
    except (ValueError, Run.DoesNotExist):
        raise InputError("This must be the id of a run on this test set.", field=field) from None
    if test_set.scores_held:
        raise InputError("Scores are held back until the close.", field=field)
    if run.withdrawn:
        raise InputError("That run has been withdrawn, and its scores with it.", field=field)
    if run.status != Run.Status.DONE:
        raise InputError(f"That run has no scores: its status is {run.status}.", field=field)
    return run


def comparison(first: Run, second: Run) -> Report:
    """Compare two scored runs. The result is cached, as a large run takes a while to unpack."""
    scorings = (f"{run.pk}@{run.finished_at:%Y%m%d%H%M%S%f}" for run in (first, second))
    key = f"paired:{':'.join(scorings)}"
    if (found := _remembered(key)) is None:
        with exclusive("test-set-comparison", wait=True):
            if (found := _remembered(key)) is None:
                found = compare(stored_results(first), stored_results(second))
                with suppress(RedisError):
                    cache.set(key, found, _KEPT_FOR)
    return shown_comparison(first.test_set, found)


def _remembered(key: str) -> Report | None:
    with suppress(RedisError):
        return cache.get(key)
    return None
