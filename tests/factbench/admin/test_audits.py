"""Setting up an audit in the admin, and watching its referees."""

from benchmarks.models import Benchmark
from tests.benchmarks.audited import SEED, Audit
from tests.factbench.admin.people import refusals, send
from tests.factbench.admin.test_running import BENCHMARKS, RULES
from tests.world import join


def test_an_operator_sets_up_an_audit_and_is_told_what_it_asks(operator, visitor):
    join("ann"), join("bob")
    assert "100 to judge, ±8" in operator.get(f"{BENCHMARKS}/add/").text
    audit = {"audit_rate": "0.25", "referees": "ann, bob", "answer_window": "2h"}
    for field, value in (("referees", "ann, nobody"), ("audit_rate", "25"), ("audit_rate", "0")):
        refused = operator.post(f"{BENCHMARKS}/add/", RULES | audit | {field: value})
        assert list(refusals(refused)) == [field]
    send(operator, f"{BENCHMARKS}/add/", **RULES, **audit)
    rules = visitor.read("benchmarks/spring/")
    assert [rules[name] for name in audit] == [0.25, ["ann", "bob"], 7_200]
    page = operator.get(f"{BENCHMARKS}/{Benchmark.objects.get().pk}/change/").text
    assert "250 to judge" in page


def test_staff_see_the_backlog_but_not_the_seed_and_can_add_a_referee(operator, clock, visitor):
    audit = Audit(3)
    audit.judge(audit.claims[:1])
    clock.advance(days=3)
    change = f"{BENCHMARKS}/{audit.benchmark.pk}/change/"
    page = operator.get(change).text
    assert "2 have no released verdict" in page
    assert SEED not in page
    assert "of 3 drawn claims await a referee" in operator.get("/admin/").text
    assert operator.get(f"{BENCHMARKS}/", {"seed__startswith": SEED[:2]}).status_code == 400

    join("ann")
    form = {"title": "Winter", "referees": "ann"}
    assert list(refusals(operator.post(change, form))) == ["referees"]
    send(operator, change, **form | {"referees": "winter-referee, ann"})
    assert visitor.read(audit.path)["referees"] == ["winter-referee", "ann"]


def test_a_curator_reads_a_benchmarks_rules_in_words(curator):
    page = curator.get(f"{BENCHMARKS}/{Audit(1).benchmark.pk}/change/").text
    assert "Macro F1" in page
    assert "f1_macro" not in page
    assert "Close now" not in page


def test_tags_that_cannot_be_edited_are_shown_as_words(curator, operator):
    change = f"{BENCHMARKS}/{Audit(1).benchmark.pk}/change/"
    for reader in (curator, operator):
        assert '<div class="readonly">winter</div>' in reader.get(change).text.split("Tags:")[1]
