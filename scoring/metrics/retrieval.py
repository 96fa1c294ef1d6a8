"""How much of a claim's gold evidence a ranked list finds."""

from collections.abc import Sequence

from claims.formats.items import Evidence, text_key
from scoring.scorecard.figures import DEPTHS


def retrieval_scores(gold: Sequence[Evidence], ranked: Sequence[Evidence]) -> dict[str, float]:
    """`recall_at_k` and `hit_at_k` for one claim; nothing, if it has no gold evidence.

    A passage matches by id, else by text. A repeat takes up a rank and counts once.
    """
    wanted = list({item.id or text_key(item.text): item for item in gold}.values())
    if not wanted:
        return {}
    texts = {text_key(item.text): place for place, item in enumerate(wanted) if item.text.strip()}
    ids = {item.id: place for place, item in enumerate(wanted) if item.id}
    found = [ids.get(item.id, texts.get(text_key(item.text))) for item in ranked[: max(DEPTHS)]]
    counts = {depth: len(set(found[:depth]) - {None}) for depth in DEPTHS}
    recalls = {f"recall_at_{depth}": count / len(wanted) for depth, count in counts.items()}
    return recalls | {f"hit_at_{depth}": float(count > 0) for depth, count in counts.items()}


def proves(proofs: Sequence[Sequence[str]], ranked: Sequence[Evidence]) -> bool:
    """FEVER's test: the first five passages hold one whole proof, if the claim has any."""
    top = {item.id for item in ranked[:5]}
    return not proofs or any(top.issuperset(proof) for proof in proofs)
