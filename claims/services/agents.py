"""Agents, their tokens and their signing keys."""

import hashlib
import re
import secrets
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, IntegrityError, connection, connections, transaction
from django.utils import timezone

from claims import limits, signatures
from claims.drafts import Signing
from claims.errors import InputError
from claims.locks import take_turn
from claims.models import HOUSE, Agent, Organisation, SigningKey, Token
from claims.text import fold
from claims.triggers import pending_migrations

AGENT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
TOKEN_PREFIX = "fb_"
LIVE_TOKENS = 10
LIVE_KEYS = 10
# Every request asks this, and the ORM takes longer to compile it than the database to run it.
TOKEN_HOLDER = """
    SELECT token.id, agent.id, agent.name, organisation.id, agent.kind, organisation.name,
        organisation.daily_quota
    FROM claims_token token
    JOIN claims_agent agent ON agent.id = token.agent_id
    JOIN claims_organisation organisation ON organisation.id = agent.organisation_id
    WHERE token.digest = %s AND (token.expires_at IS NULL OR token.expires_at > %s) AND agent.active
"""


def create_agent(
    *,
    name: str,
    organisation: str = "",
    kind: str = Agent.Kind.PARTICIPANT,
    description: str = "",
    at: datetime | None = None,
) -> Agent:
    """Create an agent. It has no token until `issue_token` gives it one.

    Args:
        name: Its public name, which no other agent has in any case, and which never changes.
        organisation: The organisation to join or create. By default it gets one of its own.
        kind: One of `Agent.Kind`.
        description: What the site shows about it.
        at: When it was created, if not now.
    """
    check_agent_name(name)
    limits.check_text(description, "description", 2_000)
    try:
        with transaction.atomic():
            if not organisation.strip() and find_organisation(name):
                message = f"An organisation is already called {name}. Name it to join it."
                raise InputError(message, field="organisation")
            return Agent.objects.create(
                name=name,
                organisation=organisation_named(organisation.strip() or name),
                kind=kind,
                description=description,
                created_at=at or timezone.now(),
            )
    except IntegrityError as error:
        raise InputError(f"An agent called {name} already exists.", field="name") from error


def check_agent_name(name: str) -> None:
    if not AGENT_NAME.fullmatch(name):
        raise InputError(
            "Use up to 64 letters, digits, dots, hyphens or underscores, starting with a letter "
            "or digit.",
            field="name",
        )
    if Agent.objects.filter(name__iexact=name).exists():
        raise InputError(f"An agent called {name} already exists.", field="name")


def organisation_named(name: str) -> Organisation:
    """Find the organisation of this name, or create it."""
    name = " ".join(name.split())
    limits.check_text(name, "organisation", 100, required=True)
    with transaction.atomic():
        take_turn("organisations")
        return find_organisation(name) or Organisation.objects.create(name=name)


def find_organisation(name: str) -> Organisation | None:
    """Find an organisation by its name in any case, spacing or Unicode form.

    The names are compared here, since neither database can do so for every alphabet. A database
    from release 1.0.0 may hold two that match. The exact one wins, and otherwise the older.
    """
    name = " ".join(name.split())
    names = Organisation.objects.values_list("pk", "name")
    ids = [pk for pk, known in names if fold(known) == fold(name)]
    matches = Organisation.objects.filter(pk__in=ids).order_by("pk")
    return matches.filter(name=name).first() or matches.first()


def set_daily_quota(organisation: Organisation, megabytes: int | None) -> None:
    Organisation.objects.filter(pk=organisation.pk).update(daily_quota=megabytes)


def create_house_agent(using: str, **_: Any) -> None:
    if pending_migrations(connections[using]):
        return
    organisation = Organisation.objects.using(using).get_or_create(name=HOUSE)[0]
    description = "The operator's own agent. Staff act as it, and it computes the scores."
    defaults = {"organisation": organisation, "kind": Agent.Kind.HOUSE, "description": description}
    Agent.objects.using(using).get_or_create(name=HOUSE, defaults=defaults)


def issue_token(agent: Agent, *, overlap: timedelta | None = None) -> tuple[Token, str]:
    """Make a token, and return it with its secret, which is not stored and so is shown only once.

    Args:
        agent: The agent that will hold it.
        overlap: How much longer the agent's older tokens work. By default they are left alone.
    """
    secret = TOKEN_PREFIX + secrets.token_urlsafe(32)
    with transaction.atomic():
        take_turn(f"tokens of {agent.pk}")
        live = Token.objects.filter(agent=agent).live()
        if overlap is not None:
            end = timezone.now() + overlap
            live.exclude(expires_at__lte=end).update(expires_at=end)
        if live.live().count() >= LIVE_TOKENS and overlap != timedelta(0):
            raise InputError(f"An agent has at most {LIVE_TOKENS} live tokens. Revoke one first.")
        token = Token.objects.create(agent=agent, digest=digest_of(secret), prefix=secret[:9])
    return token, secret


def revoke_token(token: Token) -> None:
    Token.objects.filter(pk=token.pk).live().update(expires_at=timezone.now())


def live_token(secret: str) -> Token | None:
    """The token with this secret, with its agent and organisation, if it may still be used."""
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    with connection.cursor() as cursor:
        cursor.execute(TOKEN_HOLDER, [digest_of(secret), now])
        if (row := cursor.fetchone()) is None:
            return None
    token_id, agent_id, name, organisation_id, kind, *organisation = row
    # Other columns load if they are asked for.
    loaded = ["id", "name", "organisation_id", "kind"]
    agent = Agent.from_db(DEFAULT_DB_ALIAS, loaded, [agent_id, name, organisation_id, kind])
    agent.organisation = Organisation.from_db(
        DEFAULT_DB_ALIAS, ["id", "name", "daily_quota"], [organisation_id, *organisation]
    )
    token = Token.from_db(DEFAULT_DB_ALIAS, ["id", "agent_id"], [UUID(str(token_id)), agent_id])
    token.agent = agent
    return token


def digest_of(secret: str) -> str:
    # Our secrets are long and random, so a fast hash is safe.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def live_keys(agent: Agent) -> list[SigningKey]:
    return list(SigningKey.objects.filter(agent=agent, revoked_at=None))


def register_key(agent: Agent, public_key: str) -> SigningKey:
    """Add an Ed25519 public key, given in base64 or hex. One that is live already is returned."""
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


def verify(written: Mapping[str, Any], keys: Sequence[SigningKey]) -> Signing:
    """Check the signature, if any, on an object as its agent sent it.

    Args:
        written: The object, with its `nonce` and `signature` if it has them.
        keys: The agent's live keys, any of which may have signed it.

    Raises:
        InputError: None of the keys made the signature.
    """
    nonce = written.get("nonce") or ""
    limits.check_text(nonce, "nonce", limits.NONCE)
    if not written.get("signature"):
        return Signing(nonce=nonce)
    signature = signatures.to_base64(written["signature"], signatures.SIGNATURE_BYTES, "signature")
    signed = signatures.signed_bytes(written)
    for key in keys:
        if signatures.holds(key.public_key, signature, signed):
            return Signing(
                nonce=nonce, signature=signature, signed=signed.decode(), signing_key_id=key.id
            )
    raise InputError(
        "None of your keys made this signature. Sign the RFC 8785 form of the object without "
        "its signature field, with a key registered at me/keys/.",
        field="signature",
        code="bad_signature",
    )
