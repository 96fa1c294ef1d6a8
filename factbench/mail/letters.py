"""Sending a letter once, or once in a while, and trying again after a failure."""

from datetime import timedelta
from smtplib import SMTPRecipientsRefused, SMTPResponseException
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.template.loader import render_to_string
from django.utils import timezone

from claims.formats.markup import one_line
from factbench.branding.models import Branding
from factbench.mail.models import Letter

RETRY_AFTER = timedelta(minutes=15)


def is_due(topic: str, address: str, *, every: timedelta = timedelta.max) -> bool:
    """Say whether to write on this topic: by default, only until one letter has gone."""
    last = Letter.objects.filter(topic=topic, address=address).first()
    return last is None or timezone.now() - last.tried_at >= (RETRY_AFTER if last.error else every)


def send(topic: str, address: str, *, subject: str, template: str, **context: Any) -> None:
    """Send plain text from `templates/mail/`, and record how that went."""
    site, error = Branding.current().name, ""
    context |= {"site": site, "url": settings.FACTBENCH_URL}
    message = EmailMessage(
        subject=one_line(f"{site}: {subject}"),
        body=render_to_string(f"mail/{template}.txt", context).strip() + "\n",
        to=[address],
        headers={"Auto-Submitted": "auto-generated"},
    )
    try:
        message.send()
    except (OSError, ValueError) as fault:  # smtplib's errors are OSErrors
        error = one_line(_reason(fault))[:500]
    Letter.objects.update_or_create(
        topic=topic, address=address, defaults={"tried_at": timezone.now(), "error": error}
    )


def _reason(fault: Exception) -> str:
    """Put a failure in words, since smtplib gives the server's answer as a tuple of bytes."""
    if isinstance(fault, SMTPRecipientsRefused):
        fault = SMTPResponseException(*next(iter(fault.recipients.values())))
    if isinstance(fault, SMTPResponseException):
        said = fault.smtp_error
        words = said.decode(errors="replace") if isinstance(said, bytes) else said
        return f"The mail server answered: {fault.smtp_code} {words}"
    if isinstance(fault, OSError):
        return f"Could not use the mail server at {settings.EMAIL_HOST}: {fault.strerror or fault}"
    return str(fault) or type(fault).__name__
