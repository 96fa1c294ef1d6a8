"""What a curator does, for tests to read like it. Every text here is made up."""

import json
from xml.sax.saxutils import escape

from django.contrib.auth.models import Group, User
from django.test import Client

from factbench import cli
from factbench.desk.models import Lead

INBOX = "/admin/desk/lead/"


class Curator(Client):
    def __init__(self, name="curator", group="curators"):
        super().__init__()
        self.user = User.objects.create_user(name, is_staff=True)
        self.user.groups.set(Group.objects.filter(name=group))
        self.force_login(self.user)

    def paste(self, text, **fields):
        response = self.post(f"{INBOX}add/", {"text": text, **fields})
        assert response.status_code == 302, response.context["form"].errors
        return list(Lead.objects.order_by("id"))

    def inbox(self, **query):
        return [lead.text for lead in self.get(INBOX, query).context["cl"].result_list]

    def act(self, action, leads, path=INBOX, **fields):
        chosen = {"action": action, "_selected_action": [lead.pk for lead in leads]}
        return self.post(path, chosen | fields, follow=True)

    def phrase(self, lead, do="submit", query="", **changes):
        """Send the phrasing form as it first appears, but for the changes."""
        path = f"{INBOX}{lead.pk}/change/{query}"
        form = self.get(path).context["form"]
        shown = {field.name: field.value() for field in form if field.value() is not None}
        return self.post(path, shown | changes | {"do": do})


def run(capsys, *arguments, code=0):
    """A command's JSON (None if it printed none), and what it said on standard error."""
    assert cli.main([*map(str, arguments), "--json"]) == code
    out, err = capsys.readouterr()
    return json.loads(out or "null"), err


def rss(host, *headlines, title="A made-up feed"):
    items = "".join(
        f"<item><title>{escape(text)}</title><link>https://{host}/{number}</link>"
        f"<description>Summary {number}.</description></item>"
        for number, text in enumerate(headlines)
    )
    return f'<rss version="2.0"><channel><title>{title}</title>{items}</channel></rss>'
