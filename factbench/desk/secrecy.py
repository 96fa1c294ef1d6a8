"""Keeping a labelled file's verdicts out of the claims that are made from it."""

from dataclasses import replace
from typing import Any

from claims.drafts import Source
from claims.formats.claim_files import ClaimFile
from claims.formats.found import FoundClaim
from claims.formats.problems import shorten
from claims.formats.verdicts import class_name, verdict_at
from claims.giveaways import Giveaways, find_giveaways


def has_answers(file: ClaimFile) -> bool:
    return bool(file.unclear_verdicts) or any(map(_class_of, file.claims))


def without_giveaways(file: ClaimFile) -> tuple[ClaimFile, Giveaways]:
    """The file without the details that give its verdicts away, and those details."""
    details = list(map(_details, file.claims))
    giveaways = find_giveaways(details, list(map(_class_of, file.claims)))
    claims = [_public(*pair, giveaways) for pair in zip(file.claims, details, strict=True)]
    return replace(file, claims=claims), giveaways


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
