"""Keeping a labelled file's verdicts out of the claims that are made from it."""

from dataclasses import replace
from typing import Any

from django.db.models import Q

from benchmarks.eligibility import answer_is_public, reference_is_public
from benchmarks.models import Benchmark
from benchmarks.testsets.models import Item
from claims import bulk
from claims.drafts import Source
from claims.formats.claim_files import ClaimFile
from claims.formats.found import FoundClaim
from claims.formats.problems import shorten
from claims.formats.verdicts import class_name, verdict_at
from claims.giveaways import Giveaways, find_giveaways
from claims.models import Claim
from factbench.desk.import_entries import Entry, nominated

PUBLIC_ANSWER = "an answer is public already"
PUBLIC_GOLD = "in a test set whose gold is public"
PUBLIC_GIVEAWAY = "public already, with details that give the verdict away"


def has_answers(file: ClaimFile) -> bool:
    return bool(file.unclear_verdicts) or any(map(_class_of, file.claims))


def without_giveaways(file: ClaimFile) -> tuple[ClaimFile, Giveaways]:
    """The file without the details that give its verdicts away, and those details."""
    details = list(map(_details, file.claims))
    giveaways = find_giveaways(details, list(map(_class_of, file.claims)))
    claims = [_public(*pair, giveaways) for pair in zip(file.claims, details, strict=True)]
    return replace(file, claims=claims), giveaways


def exposed(entries: list[Entry], benchmark: Benchmark) -> dict[int, str]:
    """By position, the entries new to the benchmark whose answer the site tells, with the reason.

    Without an audit a public rating does no harm, since points pay only for what is not yet known.
    """
    candidates = nominated(entries, [benchmark])
    if all(entry.existing in candidates for entry in entries):  # as in most polls of a feed
        return {}
    if benchmark.is_audited:
        reasons = dict.fromkeys(_with_stored_giveaways(entries), PUBLIC_GIVEAWAY)
        reasons |= dict.fromkeys(_in_public_gold(entries), PUBLIC_GOLD)
        reasons |= dict.fromkeys(_stored(entries, answer_is_public()), PUBLIC_ANSWER)
    else:
        reasons = dict.fromkeys(_stored(entries, reference_is_public()), PUBLIC_ANSWER)
    return {at: why for at, why in reasons.items() if entries[at].existing not in candidates}


def _stored(entries: list[Entry], condition: Q) -> list[int]:
    known = [entry.existing for entry in entries if entry.existing]
    ids = set(bulk.among(Claim.objects.filter(condition).values_list("id", flat=True), "id", known))
    return [position for position, entry in enumerate(entries) if entry.existing in ids]


def _in_public_gold(entries: list[Entry]) -> list[int]:
    gold = Item.objects.public_fingerprints()
    return [position for position, entry in enumerate(entries) if entry.fingerprint in gold]


def _with_stored_giveaways(entries: list[Entry]) -> list[int]:
    """A claim that the ledger holds keeps its details, whatever is withheld from this file."""
    rows = Claim.objects.values("id", "tags", "sources", "media", "origin")
    known = [entry.existing for entry in entries if entry.existing]
    stored = {row["id"]: row for row in bulk.among(rows, "id", known)}
    if not stored:
        return []
    records = [entry.merged() for entry in entries]
    details = list(map(_details, records))
    for own, entry in zip(details, entries, strict=True):
        if entry.existing:
            own |= stored[entry.existing]
            own["speaker"] = next((source.get("speaker") for source in own["sources"]), "")
    giveaways = find_giveaways(details, list(map(_class_of, records)))
    return [
        position
        for position, entry in enumerate(entries)
        if entry.existing and giveaways.withheld_from(details[position])
    ]


def _class_of(claim: FoundClaim) -> str:
    if claim.truthiness is not None:
        return class_name(verdict_at(claim.truthiness).verdict)
    return class_name(claim.verdict)


def _details(claim: FoundClaim) -> dict[str, Any]:
    return {
        "tags": claim.tags,
        "sources": [vars(source) for source in claim.sources],
        "media": claim.media,
        "speaker": claim.speaker,
        "origin": claim.origin,
        "review_url": claim.review_url,
    }


def _public(claim: FoundClaim, details: dict[str, Any], giveaways: Giveaways) -> FoundClaim:
    if not (withheld := giveaways.withheld_from(details)):
        return claim
    public = giveaways.public(details)
    dropped = [(name, shorten(", ".join(values))) for name, values in withheld.items()]
    return replace(
        claim,
        tags=tuple(public.get("tags", ())),
        sources=tuple(Source(**source) for source in public.get("sources", ())),
        media=tuple(public.get("media", ())),
        speaker=public.get("speaker", ""),
        origin=public.get("origin", ""),
        dropped=(*claim.dropped, *dropped),
    )
