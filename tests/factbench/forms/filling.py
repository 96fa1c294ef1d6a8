"""Opening a page's forms and sending them as a browser would, hidden fields and all."""

from dataclasses import dataclass
from urllib.parse import urljoin

import lxml.html
from django.core.files.uploadedfile import SimpleUploadedFile


@dataclass
class OpenForm:
    client: object
    page: str
    element: lxml.html.FormElement

    @property
    def action(self):
        return urljoin(self.page, self.element.get("action", ""))

    @property
    def shown(self):
        fields = {}
        unanswered = self.element.xpath(".//input[@type='radio'][@checked][@value='']/@name")
        for name, value in self.element.form_values():
            value = "" if name in unanswered else value  # lxml gives "on"
            fields.setdefault(name, []).append(value.removeprefix("\n"))
        return fields

    def send(self, **changes):
        """A change of bytes is a file."""
        for name, value in changes.items():
            if isinstance(value, bytes):
                changes[name] = SimpleUploadedFile("made-up.csv", value)
        return self.client.post(self.action, self.shown | changes)


def forms_on(client, address):
    """The forms that are posted from the page's own content, and not from its header."""
    response = client.get(address)
    if response.status_code != 200 or "html" not in response["Content-Type"]:
        return []
    page = lxml.html.fromstring(response.content.decode())
    found = page.xpath("//*[@id='content']//form[@method='post'][not(ancestor::nav)]")
    return [OpenForm(client, address, element) for element in found]


def open_form(client, address):
    return forms_on(client, address)[-1]
