"""An application's life: made, decided, and its token collected."""

import secrets

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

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


def apply(*, name: str, organisation: str, email: str, description: str) -> str:
    """Store an application, and give the secret of its private link."""
    check_agent_name(name)
    limits.check_text(organisation, "organisation", 100)
    limits.check_text(description, "description", 2_000)
    secret = secrets.token_hex(20)
    Application.objects.create(
        name=name,
        organisation=organisation,
        email=email,
        description=description,
        licence=settings.FACTBENCH_DATA_LICENCE,
        digest=digest_of(secret),
    )
    return secret


def application_at(secret: str) -> Application | None:
    return Application.objects.select_related("agent").filter(digest=digest_of(secret)).first()


def existing_organisation(*, name: str, organisation: str) -> Organisation | None:
    """Find the organisation, if any, that an agent approved with these names would join."""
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


def collect(application: Application) -> str | None:
    """Issue the agent's first token and give its secret, unless the link no longer allows that."""
    with transaction.atomic():
        _reload_alone(application)
        if application.stage != "ready" or application.agent is None:
            return None
        application.collected_at = timezone.now()
        application.save()
        _, secret = issue_token(application.agent)
        return secret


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
