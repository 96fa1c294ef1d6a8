"""A redaction leaves the words nowhere in a running site's SQLite files."""

from tests import stack

SCRIPT = """
from django.conf import settings
from benchmarks.services.submission import submit_claims
from claims.drafts import ClaimDraft, Source
from claims.models import Agent
from claims.services.moderation import redact

def holders():
    files = settings.FACTBENCH_HOME.glob("factbench.sqlite3*")
    return sum(b"zanzibar" in file.read_bytes().lower() for file in files)

draft = ClaimDraft("Made-up: Zanzibar Road.", sources=[Source(quote="At Zanzibar Road. " * 1000)])
[(claim, _)] = submit_claims(agent=Agent.objects.house(), drafts=[draft])
before = holders()
redact(target=claim.id, reason="Privacy.")
print(before > 0, holders())
"""


def test_redacted_words_leave_the_database_and_its_log(tmp_path):
    said = stack.factbench("shell", "--no-imports", "-c", SCRIPT, env=stack.environment(tmp_path))
    assert said.split() == ["True", "0"]
