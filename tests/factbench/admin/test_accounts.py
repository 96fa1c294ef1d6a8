import pytest
import time_machine
from django.contrib.auth.models import Group, Permission, User
from django.test import Client
from django.utils import timezone

from factbench.joining.models import Application
from factbench.joining.services import apply
from tests.factbench.admin.people import send, staff
from tests.world import join, open_benchmark

USERS = "/admin/auth/user"


def test_the_groups_come_ready(db):
    def missing(group, apps):
        wanted = Permission.objects.filter(content_type__app_label__in=apps)
        assert wanted
        return set(wanted) - set(Group.objects.get(name=group).permissions.all())

    assert not missing("curators", ["desk"])
    assert not missing(
        "operators",
        [
            "claims",
            "scoring",
            "benchmarks",
            "testsets",
            "desk",
            "joining",
            "notifications",
            "opendata",
        ],
    )


def test_a_curator_is_kept_from_what_only_operators_do(curator, operator):
    owl, benchmark = join("owl"), open_benchmark()
    claim, agent = owl.submit("Made-up."), f"claims/agent/{owl.agent.pk}"
    apply(name="hopeful", organisation="", email="a@example.org", description="")
    for page in (
        f"claims/claim/{claim}/redact",
        "claims/agent/add",
        f"{agent}/change",
        f"{agent}/tokens",
        f"{agent}/tokens/{owl.agent.tokens.get().pk}",
        "claims/organisation/add",
        "suspects/void",
        "benchmarks/benchmark/add",
        f"benchmarks/benchmark/{benchmark.pk}/change",
        f"benchmarks/benchmark/{benchmark.pk}/extend",
        f"joining/application/{Application.objects.get().pk}/change",
        f"auth/user/{curator.user.pk}/change",
    ):
        assert curator.post(f"/admin/{page}/").status_code == 403, page
        assert operator.get(f"/admin/{page}/").status_code == 200, page
        assert "no longer logged in" in Client().post(f"/admin/{page}/").text
    assert "application waiting" not in curator.get("/admin/").text
    assert "application waiting" in operator.get("/admin/").text


def test_an_operator_adds_staff_but_makes_and_touches_no_superuser(operator, admin_user):
    curators, password = Group.objects.get(name="curators"), "a long made-up phrase"
    send(
        operator,
        f"{USERS}/add/",
        username="new",
        password1=password,
        password2=password,
        groups=curators.pk,
    )
    new = User.objects.get(username="new")
    assert new.is_staff and new.has_perm("claims.add_claim")
    send(operator, f"{USERS}/{new.pk}/change/", username="new", is_superuser="on")
    assert not User.objects.get(pk=new.pk).is_superuser
    for page in ("change", "password", "delete"):
        assert operator.post(f"{USERS}/{admin_user.pk}/{page}/").status_code == 403


def test_staff_who_entered_rows_are_kept_and_others_can_be_deleted(curator, operator):
    idle = staff("idle", "curators").user
    send(curator, "/admin/claims/claim/add/", text="Made-up.")
    one = operator.post(f"{USERS}/{curator.user.pk}/delete/", {"post": "yes"})
    chosen = {
        "action": "delete_selected",
        "_selected_action": [curator.user.pk, idle.pk],
        "post": "yes",
    }
    assert (
        "Untick Active" in one.text and "Untick Active" in operator.post(f"{USERS}/", chosen).text
    )
    send(operator, f"{USERS}/{idle.pk}/delete/", post="yes")
    assert set(User.objects.values_list("username", flat=True)) == {"cura", "opera"}


@pytest.mark.parametrize("varied, allowed", [("address", 10), ("name", 30)])
def test_logins_are_throttled_by_name_and_by_address(curator, varied, allowed):
    def log_in(name="cura", address="192.0.2.200", password="a made-up password"):
        fields = {"username": name, "password": password}
        return Client().post("/admin/login/", fields, REMOTE_ADDR=address).status_code

    with time_machine.travel(timezone.now(), tick=False) as stopped:
        assert {log_in(password="wrong", **{varied: f"192.0.2.{n}"}) for n in range(allowed)} == {
            200
        }
        assert log_in() == 429
        stopped.shift(300)
        assert log_in() == 302
