"""The inbox's order: what the model makes of each lead, raised where the story is spiking."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from functools import lru_cache

import numpy as np
from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone
from scipy import sparse

from claims import bulk
from claims.limits import CLAIM_TEXT
from factbench.desk import worthiness
from factbench.desk.models import Lead, Ranker
from factbench.desk.wording import terms

REMEMBERED = 5_000  # the latest decisions, which the model learns from
AT_ONCE = 5_000  # leads
# A spike is the same story from several outlets.
SPIKE_WINDOW = timedelta(hours=48)
SPIKE_BONUS = 0.25  # for each doubling of the outlets
SAME_STORY = 0.4  # the cosine of two texts' terms, weighted by rarity
FEWEST_TERMS = 3  # "Thank you" is no story
BLOCK = 500


@lru_cache(maxsize=1)  # most runs see the same leads as the one before
def count_outlets(items: tuple[tuple[str, str], ...]) -> list[int]:
    """For each (text, outlet), how many outlets carry a text like it, its own included."""
    if not items:
        return []
    vectors = _unit_vectors([text for text, _ in items])
    _, outlets = np.unique([outlet for _, outlet in items], return_inverse=True)
    carried_by = sparse.csr_array((np.ones(len(items)), (np.arange(len(items)), outlets)))
    counts = []
    for start in range(0, len(items), BLOCK):
        alike = vectors[start : start + BLOCK] @ vectors.T >= SAME_STORY
        counts += (alike @ carried_by > 0).sum(axis=1).clip(1).tolist()
    return counts


def _unit_vectors(texts: Sequence[str]) -> sparse.csr_array:
    vocabulary: dict[str, int] = {}
    cells = [
        (row, vocabulary.setdefault(term, len(vocabulary)))
        for row, text in enumerate(texts)
        if len(found := terms(text[:CLAIM_TEXT])) >= FEWEST_TERMS
        for term in found
    ]
    rows, columns = np.array(cells, int).reshape(-1, 2).T
    # As if among a hundred texts more: in a small inbox, a story's own words would look common.
    rarity = np.log((len(texts) + 100) / np.bincount(columns))[columns]
    length = np.sqrt(np.bincount(rows, rarity**2))[rows]
    return sparse.csr_array((rarity / length, (rows, columns)), (len(texts), len(vocabulary) + 1))


def rank(leads: Sequence[Lead]) -> None:
    """Set each lead's worthiness and priority, without saving it."""
    ranker = Ranker.objects.first() or Ranker()
    weights = np.frombuffer(ranker.weights) if ranker.edition else worthiness.starting_weights()
    scores = worthiness.score([lead.text for lead in leads], weights)
    for lead, score in zip(leads, scores.tolist(), strict=True):
        lead.worthiness, lead.ranked_by = score, ranker.edition
        lead.priority = score + _bonus(lead.outlets)


def learn() -> None:
    """Refit if staff have decided anything since last time. A schedule's choices teach nothing."""
    decided = Lead.objects.filter(decided_at__isnull=False, schedule=None)
    latest = decided.order_by("-decided_at", "key")
    now = (decided.count(), latest.values_list("decided_at", flat=True).first())
    ranker = Ranker.objects.first() or Ranker()
    if now == (ranker.decisions, ranker.latest_decision_at):
        return
    rows = list(latest.exclude(text="").values_list("text", "state")[:REMEMBERED])
    submitted = [state == Lead.State.SUBMITTED for _, state in rows]
    ranker.weights = worthiness.learn([text for text, _ in rows], submitted).tobytes()
    ranker.decisions, ranker.latest_decision_at = now
    ranker.edition += 1
    ranker.save()


def rerank() -> None:
    """Score again the waiting leads whose scores are oldest."""
    edition = Ranker.objects.values_list("edition", flat=True).first() or 0
    stale = Lead.objects.waiting().filter(ranked_by__lt=edition).order_by("ranked_by", "-priority")
    if not (leads := list(stale.only("text", "outlets")[:AT_ONCE])):
        return
    rank(leads)
    leads.sort(key=lambda lead: lead.pk)
    # bulk_update() builds a CASE for each column, and holds the write lock many times as long.
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {Lead._meta.db_table} SET worthiness = %s, priority = %s, ranked_by = %s "
            "WHERE id = %s",
            [(lead.worthiness, lead.priority, lead.ranked_by, lead.pk) for lead in leads],
        )


def mark_spikes() -> None:
    """Count the outlets that carry each recent lead's story, and let old spikes lapse."""
    since = timezone.now() - SPIKE_WINDOW
    recent = Lead.objects.filter(created_at__gte=since).exclude(published_at__lt=since)
    news = recent.exclude(kind=Lead.Kind.FILE).order_by("-id")
    rows = list(news.values_list("id", "text", "outlet")[:AT_ONCE])
    counts = count_outlets(tuple((text, outlet) for _, text, outlet in rows))
    now = {id_: count for (id_, _, _), count in zip(rows, counts, strict=True) if count > 1}
    before = dict(Lead.objects.filter(outlets__gt=1).values_list("id", "outlets"))
    changed = defaultdict(list)
    for id_ in now.keys() | before.keys():
        if now.get(id_) != before.get(id_):
            changed[now.get(id_, 1)].append(id_)
    for count, ids in changed.items():
        for batch in bulk.batches(ids):
            Lead.objects.filter(id__in=batch).update(
                outlets=count, priority=F("worthiness") + _bonus(count)
            )


def _bonus(outlets: int) -> float:
    return SPIKE_BONUS * math.log2(outlets)
