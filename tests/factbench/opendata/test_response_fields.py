"""A response's fields are declared once, and everything that carries a response follows."""

import pytest

from claims.declarations import Choice, ClaimId, Number, Prose
from claims.drafts import RESPONSE_FIELDS
from claims.models import Response, SignedRow
from tests.factbench.opendata.files import forging, read_csv
from tests.factbench.opendata.story import Signer
from tests.world import join, problem, sweep

pytestmark = pytest.mark.django_db

# What must be said with a field, where a plain verdict is not enough.
GOES_WITH = {
    "importance": {"check_worthy": "yes"},
    "decline_reason": {"check_worthy": "decline"},
    "better_option": {"check_worthy": "better_option"},
}


def two_values(declaration, claims):
    match declaration:
        case Choice(choices=choices):
            return choices[:2]
        case Prose():
            return "Some words", "Other words"
        case Number(whole=whole):
            return (1, 0) if whole else (0.25, 0.75)
        case ClaimId():
            return claims


def test_every_column_of_a_response_is_declared():
    inherited = {field.name for field in SignedRow._meta.fields}
    own = {field.name for field in Response._meta.fields} - inherited - {"claim"}
    assert own == set(RESPONSE_FIELDS)


@pytest.mark.parametrize("name", RESPONSE_FIELDS)
def test_a_field_reaches_the_api_the_export_and_the_signature_check(name, clock, export, verify):
    agent = join("ann")
    claim, *others = (agent.submit(f"Made-up claim {n}.") for n in range(3))
    value, another = two_values(RESPONSE_FIELDS[name], others)
    sent = {"claim": claim, "verdict": "partial", **GOES_WITH.get(name, {}), name: value}
    created = Signer(agent).create("responses/", sent)
    assert created[name] == agent.read(f"responses/{created['id']}/")[name] == value

    clock.advance(hours=25)
    sweep()
    folder = export()
    [row] = read_csv(folder, "responses")
    assert row[name] == str(value)
    assert "Signatures: 1 hold" in verify(folder)

    with forging(folder, "responses") as [row]:
        row[name] = str(another)
    assert f"its {name} is not what the agent signed" in verify(folder, status=1)


def test_unverifiable_may_be_given_as_the_truthiness(clock, export, verify):
    agent = join("ann")
    sent = {"claim": agent.submit("Made up."), "truthiness": "unverifiable", "confidence": 0.9}
    created = Signer(agent).create("responses/", sent)
    assert (created["verdict"], created["truthiness"]) == ("unverifiable", None)
    clock.advance(hours=25)
    assert "Signatures: 1 hold" in verify(export())


@pytest.mark.parametrize(
    ("said", "field"),
    [
        ({"truthiness": "unverifiable", "verdict": "true"}, "truthiness"),
        ({"truthiness": "unsure"}, "truthiness"),
        ({"verdict": "true", "confidence": 90}, "confidence"),
        ({"check_worthy": "yes", "confidence": 0.9}, "confidence"),
    ],
)
def test_a_refusal_names_the_field(said, field):
    agent = join("ann")
    assert (
        problem(agent.post("responses/", {"claim": agent.submit("Made up."), **said}))[0] == field
    )
