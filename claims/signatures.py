"""Ed25519 signatures over RFC 8785 canonical JSON. No Django: the client and `verify` use it."""

import base64
from collections.abc import Mapping
from typing import Any

import rfc8785
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from claims.errors import InputError

KEY_BYTES = 32
SIGNATURE_BYTES = 64


def signed_bytes(written: Mapping[str, Any]) -> bytes:
    """What a signature covers: the object as sent, nonce included, without its signature."""
    try:
        return rfc8785.dumps({key: value for key, value in written.items() if key != "signature"})
    except (rfc8785.CanonicalizationError, UnicodeError) as error:
        raise InputError(
            f"This object has no canonical form to sign: {error}", field="signature"
        ) from error


def to_base64(text: str, size: int, field: str) -> str:
    """Convert a key or signature of `size` bytes from hex, or either base64, to standard base64."""
    try:
        if len(text) == 2 * size:
            raw = bytes.fromhex(text)
        else:
            bare = text.rstrip("=")
            padded = bare + "=" * (-len(bare) % 4)  # to a multiple of four characters
            raw = base64.b64decode(padded.replace("-", "+").replace("_", "/"), validate=True)
    except ValueError:
        raw = b""
    if len(raw) != size:
        raise InputError(f"This must be {size} bytes, in base64 or hex.", field=field)
    return base64.b64encode(raw).decode()


def holds(public_key: str, signature: str, signed: bytes) -> bool:
    """Whether the key made the signature; both are in standard base64."""
    try:
        key = Ed25519PublicKey.from_public_bytes(base64.b64decode(public_key))
        key.verify(base64.b64decode(signature), signed)
    except (InvalidSignature, ValueError):
        return False
    return True
