"""A form that is sent twice acts once, and both times gets the same answer.

A browser shows only its latest request's answer, so a repeat waits for the first to finish and
then gets its answer, cookies and messages included. A form has acted if it is answered with a
redirect, or with a page that was passed through `acted`.
"""

import hashlib
import json
import re
from base64 import urlsafe_b64encode
from contextlib import suppress
from datetime import timedelta

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import salted_hmac

from claims.locks import exclusive
from factbench.forms import unsent
from factbench.forms.models import Receipt
from factbench.runtime.middleware import Handler, busy

# For this long a repeat gets the first answer. Later it is only told that the form was sent.
REPLAYED_FOR = timedelta(minutes=10)
CSRF_FIELD = "csrfmiddlewaretoken"
DRAFT_FIELD = "_draft"  # site/forms.js adds it to a form that somebody has typed in
DRAFT_ID = re.compile(r"[0-9a-f]{32}")


def acted(response: HttpResponse) -> HttpResponse:
    """Mark the answer of a form that acted, where that is no redirect or nobody is signed in."""
    response.acted = True  # type: ignore[attr-defined]
    return response


def act_once(get_response: Handler) -> Handler:
    """Middleware that gives a form which is sent again its first answer, and does not act again.

    It goes outside the session's middleware, so that it sees every cookie.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        if not unsent.is_form(request) or CSRF_FIELD not in request.POST:
            return get_response(request)
        key = _key_of(request)
        digest = hashlib.sha256(key).hexdigest()
        cipher = Fernet(urlsafe_b64encode(key))
        try:
            # A lock can be a file that stays, so all forms share 256 of them.
            with exclusive(f"form {digest[:2]}", wait=True):
                if receipt := Receipt.objects.filter(digest=digest).first():
                    return _replay(request, receipt, cipher)
                response = get_response(request)
                if _has_acted(request, response):
                    _end_draft(request, response)
                    _keep(response, digest, cipher)
                return response
        except OperationalError:
            return busy()

    return middleware


def _key_of(request: HttpRequest) -> bytes:
    """Derive a secret that is the same only for the same form, filled in alike, in one browser.

    The CSRF field is new each time that a page is shown. A draft's id outlasts the page, so it
    also catches a form that is opened and sent again because its answer never arrived.
    """
    fields = dict(request.POST.lists())
    if DRAFT_FIELD in fields:
        del fields[CSRF_FIELD]
    files = []
    for name, uploads in request.FILES.lists():
        for upload in uploads:
            content = hashlib.sha256()
            for chunk in upload.chunks():
                content.update(chunk)
            upload.seek(0)
            files.append([name, content.hexdigest()])
    browser = [
        request.COOKIES.get(settings.CSRF_COOKIE_NAME),
        request.COOKIES.get(settings.SESSION_COOKIE_NAME),
    ]
    sent = json.dumps([browser, request.get_full_path(), fields, files], sort_keys=True)
    return salted_hmac("form receipt", sent, algorithm="sha256").digest()


def _has_acted(request: HttpRequest, response: HttpResponse) -> bool:
    if getattr(response, "acted", False):
        return True
    # Anybody can get a redirect, and strangers must not be able to fill the table.
    return isinstance(response, HttpResponseRedirect) and bool(request.session.keys())


def _end_draft(request: HttpRequest, response: HttpResponse) -> None:
    """Tell site/forms.js that the browser need not keep what was typed any longer."""
    draft = request.POST.get(DRAFT_FIELD, "")
    if DRAFT_ID.fullmatch(draft):
        response.set_cookie(f"saved-{draft}", "yes", max_age=timedelta(days=1), samesite="Lax")


def _keep(response: HttpResponse, digest: str, cipher: Fernet) -> None:
    answer = {
        "status": response.status_code,
        "headers": dict(response.headers),
        "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
        "content": response.text,
    }
    # No form outlives the session in which it was shown.
    oldest = timezone.now() - timedelta(seconds=settings.SESSION_COOKIE_AGE)
    with suppress(OperationalError):  # the form has acted, and its sender must hear that
        encrypted = cipher.encrypt(json.dumps(answer).encode()).decode()
        Receipt.objects.create(digest=digest, answer=encrypted)
        Receipt.objects.filter(created_at__lt=oldest).delete()


def _replay(request: HttpRequest, receipt: Receipt, cipher: Fernet) -> HttpResponse:
    try:
        answer = json.loads(cipher.decrypt(receipt.answer, ttl=int(REPLAYED_FOR.total_seconds())))
    except InvalidToken:
        context = {"sent_at": receipt.created_at, "back": unsent.page_of_form(request)}
        response = render(request, "forms/already_sent.html", context, status=409)
        _end_draft(request, response)
        return response
    response = HttpResponse(answer["content"], status=answer["status"], headers=answer["headers"])
    for cookie in answer["cookies"]:
        response.cookies.load(cookie)
    return response
