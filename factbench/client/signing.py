"""An agent's Ed25519 key, kept in a PEM file."""

import base64
import hashlib
import os
from pathlib import Path

import rfc8785
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from factbench.client.answers import Json
from factbench.client.errors import ClientError


class Signer:
    def __init__(self, file: Path, *, create: bool) -> None:
        try:
            if create and not file.exists():
                _generate(file)
            key = serialization.load_pem_private_key(file.read_bytes(), password=None)
        except OSError as error:
            advice = "" if create else " Client.register_key makes a key."
            raise ClientError(f"{file}: {error.strerror}.{advice}") from None
        except (ValueError, TypeError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            raise ClientError(f"{file} is not an Ed25519 private key in PEM with no password.")
        self._key = key
        self.public_key = base64.b64encode(key.public_key().public_bytes_raw()).decode()

    def sign(self, body: Json | list[Json], idempotency_key: str) -> Json | list[Json]:
        """Sign an object, or each of a list.

        Nonces follow from the idempotency key, so that a repeat is the very same request.
        """
        stem = hashlib.sha256(idempotency_key.encode()).hexdigest()[:32]
        if isinstance(body, list):
            return [self._signed(item, f"{stem}-{index}") for index, item in enumerate(body)]
        return self._signed(body, stem)

    def _signed(self, written: Json, nonce: str) -> Json:
        written = {"nonce": nonce} | written
        covered = {name: value for name, value in written.items() if name != "signature"}
        try:
            signature = self._key.sign(rfc8785.dumps(covered))
        except (rfc8785.CanonicalizationError, UnicodeError) as error:
            message = f"This object has no canonical form to sign: {error}"
            raise ClientError(message, code="invalid") from None
        return written | {"signature": base64.b64encode(signature).decode()}


def _generate(file: Path) -> None:
    pem = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
        stream.write(pem)
