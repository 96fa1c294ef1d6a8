import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from claims.models import Claim
from factbench.desk.models import Feed, Import, Lead, Schedule
from factbench.desk.tasks import tend_leads
from tests.factbench.desk.desk import INBOX, Curator
from tests.world import house, open_benchmark

TREES = ["oak", "elm", "ash", "fir", "yew", "box", "bay", "fig"]


def test_checkable_statements_come_first(curator):
    curator.paste("Thank you all. Crime fell by 30 percent in 2028. We must do better.")
    curator.paste("谢谢大家。样例市的房价在2028年上升了30%。")
    assert all("30" in text for text in curator.inbox()[:2])


def test_ties_do_not_follow_the_order_of_the_file(curator):
    lines = [f"The {tree} grows here." for tree in TREES]
    curator.paste(" ".join(lines))
    order = curator.inbox()
    assert len(set(Lead.objects.values_list("priority"))) == 1
    Lead.objects.all().delete()
    curator.paste(" ".join(reversed(lines)))
    assert curator.inbox() == order


def test_the_order_learns_from_the_desks_decisions(curator):
    match, vaccine = "The football side scored 3 goals", "The vaccine harms children"
    curator.paste(f"{match}. {vaccine}.")
    assert curator.inbox() == [f"{match}.", f"{vaccine}."]
    leads = curator.paste(" ".join(f"{match} at {t}. {vaccine} at {t}." for t in TREES))[2:]
    curator.act("dismiss", leads[::2])
    curator.act("submit", leads[1::2], confirmed="")
    tend_leads()
    assert curator.inbox() == [f"{vaccine}.", f"{match}."]


def test_filter_search_assign_dismiss_and_restore(curator):
    colleague = Curator("colleague")
    oak, elm = curator.paste("The Oak fell. The elm stands.", title="Trees")
    curator.paste("房价上升了。", title="Homes")
    assert curator.inbox(q="FELL oak") == [oak.text]
    assert curator.inbox(q="房价") == curator.inbox(origin="Homes") == ["房价上升了。"]
    curator.act("assign", [elm], assignee=colleague.user.pk)
    assert colleague.inbox(assignee="me") == curator.inbox(assignee="@colleague") == [elm.text]
    curator.act("dismiss", [oak], f"{INBOX}?origin=Trees", select_across="1", index=0)
    assert curator.inbox() == ["房价上升了。"]
    curator.act("restore", [oak], f"{INBOX}?state=dismissed")
    assert curator.inbox(state="dismissed") == [elm.text]


def test_submitting_in_bulk_asks_first_and_is_all_or_nothing(curator):
    leads = curator.paste(f"He fell. The elm stands. Long {'a' * 2_000}.")
    assert "Name who or what is meant" in curator.act("submit", leads).text
    assert "needs rewording" in curator.act("submit", leads, confirmed="").text
    assert (Claim.objects.count(), Lead.objects.waiting().count()) == (0, 3)
    curator.act("submit", leads[:2], confirmed="")
    assert {claim.sources[0]["quote"] for claim in Claim.objects.all()} == {
        "He fell.",
        "The elm stands.",
    }


def test_staff_without_the_permissions_can_do_nothing(curator):
    [lead] = curator.paste("The elm stands.")
    outsider = Curator("outsider", group="")
    for path in ("", "add/", "advice/", "start/", "duplicates/", f"{lead.pk}/change/"):
        assert outsider.post(INBOX + path, {"text": "The elm stands."}).status_code == 403
    assert outsider.post("/admin/desk/import/add/").status_code == 403


@pytest.mark.parametrize("path", ["lead", "lead/duplicates", "feed", "import", "schedule"])
def test_each_list_has_a_fixed_query_count(curator, path):
    submitter, counts = house(), []
    for numbers in (range(2), range(2, 8)):
        for n in numbers:
            user = Curator(f"colleague-{n}").user
            feed = Feed.objects.create(url=f"https://news.example/{n}")
            curator.paste(f"Tree {n} fell.", title=f"Origin {n}")
            Lead.objects.filter(feed=None).update(feed=feed, assignee=user)
            Import.objects.create(name="claims.csv", uploaded_by=user)
            benchmark = open_benchmark(f"b{n}")
            Schedule.objects.create(benchmark=benchmark, agent=submitter.agent, per_day=1)
            submitter.submit(f"The old oak by the town hall fell over {n} times")
        curator.get(f"/admin/desk/{path}/")
        with CaptureQueriesContext(connection) as queries:
            assert curator.get(f"/admin/desk/{path}/").status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]
