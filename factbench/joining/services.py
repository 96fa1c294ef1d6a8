"""An application's life: made, decided, and its token collected.

A `click` is a value that is secret and new each time a form is shown. A browser that sends a form
twice shows only the second answer, so that answer has to be as good as the first.
"""

import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from claims import limits
from claims.errors import InputError
from claims.locks import take_turn
from claims.models import Organisation
from claims.services.agents import (
    check_agent_name,
    create_agent,
    digest_of,
    find_organisation,
    issue_token,
)
from factbench.joining.models import Application

DOUBLE_CLICK = timedelta(seconds=5)


def apply(*, name: str, organisation: str, email: str, description: str, click: str = "") -> str:
    """Store an application, and give the secret of its private link."""
    check_agent_name(name)
    limits.check_text(organisation, "organisation", 100)
    limits.check_text(description, "description", 2_000)
    given = {"name": name, "organisation": organisation, "email": email, "description": description}
    seed = repr([click or secrets.token_hex(), given])
    secret = salted_hmac("join link", seed, algorithm="sha256").hexdigest()[:40]
    Application.objects.get_or_create(
        digest=digest_of(secret), defaults=given | {"licence": settings.FACTBENCH_DATA_LICENCE}
    )
    return secret


def application_at(secret: str) -> Application | None:
    return Application.objects.select_related("agent").filter(digest=digest_of(secret)).first()


def existing_organisation(*, name: str, organisation: str) -> Organisation | None:
    """The one that an agent approved with these names would share a voice with."""
    return find_organisation(organisation.strip() or name)


def approve(
    application: Application, *, name: str, organisation: str, note: str = "", by: User
) -> None:
    with transaction.atomic():
        _take_undecided(application)
        application.agent = create_agent(
            name=name, organisation=organisation or name, description=application.description
        )
        _decide(application, Application.State.APPROVED, note, by)


def decline(application: Application, *, note: str = "", by: User) -> None:
    with transaction.atomic():
        _take_undecided(application)
        _decide(application, Application.State.DECLINED, note, by)


def collect(application: Application, *, click: str = "") -> str | None:
    """The agent's first token, once."""
    with transaction.atomic():
        _reload_alone(application)
        now = timezone.now()
        if application.stage == "ready":
            application.collected_at = now
            application.collected_with = click and digest_of(click)
            application.save()
        elif not (
            application.collected_at
            and now - application.collected_at < DOUBLE_CLICK
            and application.collected_with == digest_of(click)
        ):
            return None
        return issue_token(application.agent)[1] if application.agent else None


def _take_undecided(application: Application) -> None:
    _reload_alone(application)
    if application.state != Application.State.WAITING:
        raise InputError(f"This application has already been {application.state}.")


def _decide(application: Application, state: str, note: str, by: User) -> None:
    application.state, application.note = state, note
    application.decided_at, application.decided_by = timezone.now(), by
    application.save()


def _reload_alone(application: Application) -> None:
    take_turn(f"application {application.pk}")
    application.refresh_from_db()
