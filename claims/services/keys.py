"""Signing keys, and the check of a signature against them."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils import timezone

from claims import limits, signatures
from claims.drafts import Seal
from claims.errors import InputError
from claims.models import Agent, SigningKey

LIVE_KEYS = 10


def live_keys(agent: Agent) -> list[SigningKey]:
    return list(SigningKey.objects.filter(agent=agent, revoked_at=None))


def register_key(agent: Agent, public_key: str) -> SigningKey:
    public_key = signatures.to_base64(public_key, signatures.KEY_BYTES, "public_key")
    keys = live_keys(agent)
    for key in keys:
        if key.public_key == public_key:
            return key
    if len(keys) >= LIVE_KEYS:
        raise InputError(f"An agent has at most {LIVE_KEYS} live keys.", field="public_key")
    return SigningKey.objects.create(agent=agent, public_key=public_key)


def revoke_key(key: SigningKey) -> None:
    SigningKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now())


def verify(written: Mapping[str, Any], keys: Sequence[SigningKey]) -> Seal:
    """The seal of an object as an agent sent it. A signature that fails is refused."""
    nonce = written.get("nonce") or ""
    limits.check_text(nonce, "nonce", limits.NONCE)
    if not written.get("signature"):
        return Seal(nonce=nonce)
    signature = signatures.to_base64(written["signature"], signatures.SIGNATURE_BYTES, "signature")
    signed = signatures.signed_bytes(written)
    for key in keys:
        if signatures.holds(key.public_key, signature, signed):
            return Seal(nonce, signature, signed.decode(), key.id)
    raise InputError(
        "None of your keys made this signature. Sign the RFC 8785 form of the object without "
        "its signature field, with a key registered at me/keys/.",
        field="signature",
        code="bad_signature",
    )
