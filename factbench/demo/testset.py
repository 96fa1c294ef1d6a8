"""The demo's test set, and two simulated systems' runs on it."""

import io
import json
from collections.abc import Sequence
from random import Random

from django.db import transaction

from benchmarks.testsets.grading import score_runs
from benchmarks.testsets.loading import create_test_set
from benchmarks.testsets.models import TestSet
from benchmarks.testsets.runs import pack_upload, submit_run
from claims.formats.gold import read_gold
from claims.formats.items import GoldItem
from claims.models import Agent
from factbench.client.answers import Json
from factbench.runtime.environment import bundled

SLUG = "demo"
# Agent, the run's name, and how often it gets each thing right.
SYSTEMS = [
    ("sim-heron", "Careful reader (simulated)", 0.85),
    ("sim-magpie", "Quick skimmer (simulated)", 0.5),
]


def seed() -> None:
    """Add and score them, unless they are there. The agents come from `benchmark.seed()`."""
    if TestSet.objects.filter(slug=SLUG).exists():
        return
    gold = read_gold(bundled("seeds") / "test_set.csv")
    test_set = TestSet(
        slug=SLUG,
        title="Rumours of Port Averil (demo)",
        description="A demonstration. The town, its claims, evidence and reach are made up, the "
        "gold is model-labelled, and the first two runs are simulated.",
    )
    with transaction.atomic():
        create_test_set(test_set, gold)
        for system, name, skill in SYSTEMS:
            agent, random = Agent.objects.get(name=system), Random(system)
            answers = json.dumps([_answer(item, gold, skill, random) for item in gold])
            upload = pack_upload(io.BytesIO(answers.encode()), "run.json")
            submit_run(test_set=test_set, agent=agent, name=name, upload=upload)
    score_runs(wait=True)


def _answer(item: GoldItem, gold: Sequence[GoldItem], skill: float, random: Random) -> Json:
    """Simulate a system's answer to one item, by copying the gold with mistakes.

    The more `skill` it has, the fewer mistakes it makes, and the more tokens it spends on claims
    with a wide reach.
    """
    mistaken_for = random.choice([other for other in gold if other.label != item.label])
    source = item if random.random() < skill else mistaken_for
    others = {passage.id for other in gold if other is not item for passage in other.evidence}
    evidence = random.sample(sorted(others), 5)
    for passage in item.evidence:
        if random.random() < skill:
            evidence.insert(int(random.expovariate(skill * 1.5)), passage.id)
    return {
        "id": item.id,
        "verdict": source.label,
        "explanation": " ".join(w for w in source.explanation.split() if random.random() < skill),
        "evidence": evidence[:5],
        "tokens": round(random.uniform(80, 120) * item.reach["views"] ** (skill / 8)),
    }
