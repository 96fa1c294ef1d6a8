"""The columns that every new ledger row starts with."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User

from claims.models import Agent


def stamp(
    agent: Agent, now: datetime, entered_by: User | None = None, *, sealed: bool = False
) -> dict[str, Any]:
    return {
        "agent": agent,
        "organisation": agent.organisation,
        "entered_by": entered_by,
        "created_at": now,
        "released_at": now + settings.FACTBENCH_ESCROW if sealed else now,
    }
