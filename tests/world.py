"""The things that people do with a site, for tests to read like their actions."""

import json
from datetime import timedelta
from functools import cached_property

from django.db import connection
from django.test import Client
from django.utils import timezone

from benchmarks.models import Benchmark
from benchmarks.services.acceptance import accept_claims
from benchmarks.services.rescore import rescore
from benchmarks.services.rules import save_benchmark
from claims.models import Agent
from claims.services.agents import create_agent, issue_token


class Caller:
    """Calls the API as an agent, or as a visitor. Paths are relative to /api/v1/."""

    def __init__(self, agent=None):
        self.agent = agent
        self.token = issue_token(agent)[1] if agent else None

    @cached_property
    def client(self):
        return Client(headers={"Authorization": f"Bearer {self.token}"} if self.agent else {})

    def __getstate__(self):
        """A copy is the same agent with a new client."""
        return {"agent": self.agent, "token": self.token}

    def get(self, path, **query):
        return self.client.get(_absolute(path), query or None)

    def post(self, path, body, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        text = body if isinstance(body, str | bytes) else json.dumps(body)
        return self.client.post(_absolute(path), text, "application/json", headers=headers)

    def delete(self, path):
        return self.client.delete(_absolute(path))

    def read(self, path, **query):
        response = self.get(path, **query)
        assert response.status_code == 200, response.content
        return response.json()

    def all(self, path, **query):
        page = self.read(path, **query)
        return page["results"] + (self.all(page["next"]) if page["next"] else [])

    def create(self, path, body):
        response = self.post(path, body)
        assert response.status_code == 201, response.content
        return response.json()

    def submit(self, text, **fields):
        """Submit a claim, and give its id."""
        return self.create("claims/", {"text": text, **fields})["id"]

    def vote(self, claim, choice="yes", **fields):
        return self.create("responses/", {"claim": claim, "check_worthy": choice, **fields})

    def rate(self, claim, rating, **fields):
        field = "truthiness" if isinstance(rating, float) else "verdict"
        return self.create("responses/", {"claim": claim, field: rating, **fields})


def _absolute(path):
    return path if path.startswith(("/", "http")) else f"/api/v1/{path}"


def join(name, organisation="", **fields):
    return Caller(create_agent(name=name, organisation=organisation, **fields))


def house():
    return Caller(Agent.objects.house())


def open_benchmark(slug="winter", **rules):
    now = timezone.now()
    window = {"opens_at": now, "closes_at": now + timedelta(days=30)}
    return save_benchmark(Benchmark(slug=slug, **{"title": slug.title()} | window | rules))


def sweep():
    """What Celery does every second."""
    accept_claims()
    rescore()


def problem(response, status=400):
    """The first error of a refusal, as (field, detail)."""
    assert response.status_code == status, response.content
    error = response.json()["errors"][0]
    return error["attr"], error["detail"]


def in_own_connection(job):
    """For a thread: the job, closing its database connection afterwards."""

    def run(*arguments):
        try:
            return job(*arguments)
        finally:
            connection.close()

    return run
