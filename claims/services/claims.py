"""Appending claims. Callers use `benchmarks.services.submission`, which also nominates them."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple
from uuid import UUID, uuid4

from django.contrib.auth.models import User

from claims import bulk, limits
from claims.drafts import AnnotationDraft, ClaimDraft, Judgement, check_all, clean_tags
from claims.errors import InputError
from claims.locks import take_turn
from claims.models import Agent, Annotation, Claim, ClaimTag, RedactedText, Response, SearchEntry
from claims.search import index_entry
from claims.services.responses import annotate, respond
from claims.text import fingerprint, fold


class Submission(NamedTuple):
    claim: Claim
    created: bool  # False where the same claim was already there


def prepare_claims(drafts: Sequence[ClaimDraft]) -> list[Claim]:
    """Check the drafts and build unsaved claims. This is most of the work, and needs no lock."""
    check_all(drafts)
    # They will share one time, so rising ids keep them in the order given.
    ids = sorted((uuid4() for _ in drafts), key=lambda id_: id_.int)
    return [_build(id_, draft) for id_, draft in zip(ids, drafts, strict=True)]


def append_claims(
    *,
    agent: Agent,
    claims: Sequence[Claim],
    entered_by: User | None,
    now: datetime,
    as_corrected: bool = False,
) -> list[Submission]:
    """Add claims to the ledger. Call this inside `writing()`.

    A claim that is already there is not added again, but counts as the agent's vote for it.

    Args:
        agent: Their author.
        claims: What `prepare_claims` returned.
        entered_by: The member of staff who acts as the agent, if any.
        now: The time that `writing()` gave.
        as_corrected: Whether the text of a claim that has since been corrected stands for its
            latest version.

    Returns:
        One submission for each claim, in the order given.
    """
    take_turn("claim texts")
    known = _claims_by_fingerprint({claim.fingerprint for claim in claims})
    redacted = RedactedText.among(claim.fingerprint for claim in claims)
    submissions: list[Submission] = []
    repeats = []
    for index, claim in enumerate(claims):
        same_text = known[claim.fingerprint]
        twins = [twin for twin in same_text if days_agree(twin.claimed_on, claim.claimed_on)]
        if as_corrected and twins and _is_stored(twins[0]):
            twins[0] = twins[0].latest_version()
        if claim.fingerprint in redacted or (twins and twins[0].redacted):
            message = "These words have been redacted, and cannot be submitted again."
            raise InputError(message, field="text", index=index, code="redacted")
        if claim.replaces_id:
            old = _claim_to_replace(
                claim.replaces_id, agent=agent, twins=twins, earlier=submissions, index=index
            )
            claim.first_version_id = old.first_version_id
            claim.origin = claim.origin or old.origin
            claim.licence = claim.licence or old.licence
        elif twins:
            submissions.append(Submission(twins[0], created=False))
            if _is_stored(twins[0]):
                repeats.append((twins[0], claim))
            continue
        same_text.append(claim)
        submissions.append(Submission(claim, created=True))

    new = [claim for claim, created in submissions if created]
    for claim in new:
        claim.agent_id, claim.organisation_id = agent.pk, agent.organisation_id
        claim.entered_by_id = entered_by.pk if entered_by else None
        claim.created_at = claim.released_at = now
    bulk.insert(new)
    bulk.insert([claim.search_entry for claim in new])
    bulk.insert([ClaimTag(claim_id=claim.id, name=tag) for claim in new for tag in claim.tags])
    for batch in bulk.batches(repeats):
        _count_as_votes(batch, agent, entered_by, now)
    return submissions


def days_agree(one: date | None, other: date | None) -> bool:
    """Claims with one text are the same claim unless they name different days."""
    return None in (one, other) or one == other


def _build(id_: UUID, draft: ClaimDraft) -> Claim:
    claim = Claim(
        **vars(draft.signing),
        id=id_,
        text=draft.text.strip(),
        kind=draft.kind,
        language=draft.language,
        claimed_on=draft.claimed_on,
        replaces_id=draft.replaces,
        first_version_id=id_,
        tags=clean_tags(draft.tags),
        sources=[source.as_json() for source in draft.sources],
        media=[link.as_json() for link in draft.media],
        reach=dict(draft.reach),
        origin=draft.origin,
        licence=draft.licence,
        folded=fold(draft.text),
        fingerprint=fingerprint(draft.text),
    )
    claim.search_entry = SearchEntry(**index_entry(claim.folded))
    return claim


def _claims_by_fingerprint(fingerprints: set[str]) -> defaultdict[str, list[Claim]]:
    """For each text, its claims: current before replaced, then oldest first."""
    found = defaultdict(list)
    claims = bulk.among(Claim.objects.select_related("replaced_by"), "fingerprint", fingerprints)
    for claim in sorted(claims, key=lambda c: (hasattr(c, "replaced_by"), c.created_at)):
        found[claim.fingerprint].append(claim)
    return found


def _is_stored(claim: Claim) -> bool:
    """False for a claim that came earlier in the batch being appended."""
    return not claim._state.adding


def _claim_to_replace(
    replaces: UUID, *, agent: Agent, twins: list[Claim], earlier: list[Submission], index: int
) -> Claim:
    """Fetch the claim that a correction names, or refuse the correction.

    `twins` have the correction's text, and `earlier` came before it in its batch.
    """
    old = Claim.objects.filter(id=replaces).select_related("replaced_by").first()
    rivals = [twin for twin in twins if twin.id != replaces and not hasattr(twin, "replaced_by")]
    if old is None:
        problem = f"There is no claim {replaces}."
    elif old.agent_id != agent.id:
        problem = "Only a claim's author may replace it. Propose yours as a better_option instead."
    elif hasattr(old, "replaced_by") or any(c.replaces_id == replaces for c, _ in earlier):
        problem = "That claim has already been replaced. Replace its replacement instead."
    elif rivals:
        problem = f"The corrected text is already claim {rivals[0].id}."
    else:
        return old
    raise InputError(problem, field="replaces", index=index)


def _count_as_votes(
    repeats: list[tuple[Claim, Claim]], agent: Agent, entered_by: User | None, now: datetime
) -> None:
    """Count each repeat as the sender's `yes`, and note the sources and media that are new."""
    ids = [claim.id for claim, _ in repeats]
    votes = Response.objects.filter(agent=agent, claim__in=ids).exclude(check_worthy="")
    latest_vote = {claim.id: "yes" for claim, _ in repeats if claim.agent_id == agent.id}
    latest_vote.update(votes.order_by("created_at").values_list("claim", "check_worthy"))
    cited = {claim.id: [*claim.sources, *claim.media] for claim, _ in repeats}
    notes = Annotation.objects.filter(agent=agent, claim__in=ids, category="check_worthiness")
    for claim_id, data in notes.values_list("claim", "data"):
        for kind in ("sources", "media"):
            if isinstance(data.get(kind), list):
                cited[claim_id] += data[kind]

    judgements, annotations = [], []
    for claim, repeat in repeats:
        if latest_vote.get(claim.id) != "yes":
            latest_vote[claim.id] = "yes"
            judgements.append(Judgement(claim.id, check_worthy="yes"))
        for kind, links in (("sources", repeat.sources), ("media", repeat.media)):
            new = [link for link in links if link not in cited[claim.id]]
            cited[claim.id] += new
            annotations += _link_annotations(claim.id, kind, new)
    respond(agent=agent, judgements=judgements, entered_by=entered_by, at=now)
    annotate(agent=agent, drafts=annotations, entered_by=entered_by, sealed=True, at=now)


def _link_annotations(claim: UUID, kind: str, links: list[dict[str, str]]) -> list[AnnotationDraft]:
    """One annotation, or as many as it takes to keep each within its size limit."""
    if len(links) > 1 and len(ascii(links)) > limits.DATA_BYTES // 2:
        halves = links[: len(links) // 2], links[len(links) // 2 :]
        return [draft for half in halves for draft in _link_annotations(claim, kind, half)]
    return [AnnotationDraft(claim, "check_worthiness", {kind: links})] if links else []
