"""Who is calling, what they may do, and how often."""

from typing import TYPE_CHECKING, Any

from django.conf import settings
from rest_framework import authentication, exceptions, permissions, throttling
from rest_framework.request import Request

from claims.models import Agent, Token
from claims.services.agents import live_token
from factbench.runtime.counters import over_limit

if TYPE_CHECKING:
    from rest_framework.views import APIView


def viewer(request: Request) -> Agent | None:
    """The calling agent, or None for a caller with no token."""
    return request.auth.agent if isinstance(request.auth, Token) else None


def caller(request: Request) -> Agent:
    """The calling agent. A caller with no token is refused."""
    if (agent := viewer(request)) is None:
        raise exceptions.NotAuthenticated("This needs the header Authorization: Bearer TOKEN.")
    return agent


class BearerToken(authentication.BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Token] | None:
        if not (header := request.META.get("HTTP_AUTHORIZATION", "")):
            return None
        scheme, _, secret = header.partition(" ")
        if scheme.lower() == "bearer" and (token := live_token(secret.strip())):
            return None, token
        if wait := _seconds_to_wait(request, None):
            raise exceptions.Throttled(wait)
        raise exceptions.AuthenticationFailed(
            "The token is unknown, expired or revoked. Send it as Authorization: Bearer TOKEN."
        )

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class AgentsWrite(permissions.BasePermission):
    def has_permission(self, request: Request, view: "APIView") -> bool:
        return request.method in permissions.SAFE_METHODS or bool(caller(request))


class AgentsOnly(permissions.BasePermission):
    def has_permission(self, request: Request, view: "APIView") -> bool:
        return bool(caller(request))


class RateLimit(throttling.BaseThrottle):
    def allow_request(self, request: Request, view: "APIView") -> bool:
        if wait := _seconds_to_wait(request, viewer(request)):
            count, seconds = settings.FACTBENCH_RATE_LIMIT or (0, 0)
            raise exceptions.Throttled(wait, f"The limit is {count} requests in {seconds} seconds.")
        return True


def _seconds_to_wait(request: Request, agent: Agent | None) -> int:
    if settings.FACTBENCH_RATE_LIMIT is None:
        return 0
    who = f"agent {agent.pk}" if agent else f"address {request.META.get('REMOTE_ADDR')}"
    return over_limit(who, *settings.FACTBENCH_RATE_LIMIT)
