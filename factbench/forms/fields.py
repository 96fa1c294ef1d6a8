"""Form parts that the admin and the rating pages share."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from math import ceil
from typing import Any
from uuid import UUID

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import HttpRequest, QueryDict

from claims.errors import InputError
from claims.models import Claim
from claims.times import format_span, parse_span
from factbench.forms.reading import offer_choices
from factbench.runtime.counters import over_limit

CLAIM_ID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
LARGEST_UPLOAD = 50 * 2**20


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


@contextmanager
def reported(form: forms.BaseForm) -> Iterator[None]:
    """Show a service's refusal beside the field that it names."""
    try:
        yield
    except InputError as error:
        message = offer_choices(form, error.message)
        form.add_error(error.field if error.field in form.fields else None, message)


@contextmanager
def refusals_as_invalid() -> Iterator[None]:
    """While a field is being cleaned, make a service's refusal that field's error."""
    try:
        yield
    except InputError as error:
        raise forms.ValidationError(error.message) from error


class Form(forms.Form):
    """The base of our forms, which a page shows by including the template forms/fields.html."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""

    def offer(self, name: str, rows: QuerySet[Any]) -> None:
        """Give a field the rows to choose from."""
        self.fields[name].queryset = rows  # type: ignore[attr-defined]

    def folds(self) -> dict[str, list[str]]:
        """The fields that are folded away until wanted, under their headings."""
        return {}

    def sections(self) -> list[dict[str, Any]]:
        """The fields in their order, with each fold in the place of its first field."""
        headings = {name: heading for heading, names in self.folds().items() for name in names}
        grouped: dict[str, list[forms.BoundField]] = {}
        for field in self:
            grouped.setdefault(headings.get(field.name, field.name), []).append(field)
        return [
            {
                "heading": headings.get(fields[0].name),
                "fields": fields,
                "open": any(field.errors or field.value() for field in fields),
            }
            for fields in grouped.values()
        ]


class Prose(forms.CharField):
    def __init__(self, *, rows: int = 3, **kwargs: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows, "dir": "auto"}), **kwargs)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


class Fraction(forms.FloatField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=0, max_value=1, required=False, **kwargs)


class PastDay(forms.DateField):
    """The page warns of a day in the future, and does not refuse it."""

    widget = forms.DateInput({"type": "date", "data-past": ""}, format="%Y-%m-%d")


class Tags(forms.Field):
    """Separated by commas; a tag that holds one goes in double quotes."""

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        return ", ".join(map(self._quoted, value))

    @staticmethod
    def _quoted(tag: str) -> str:
        if "," not in tag and '"' not in tag:
            return tag
        return '"' + tag.replace('"', '""') + '"'

    def to_python(self, value: Any) -> list[str]:
        line = io.StringIO(" ".join((value or "").split()))
        try:
            cells = next(csv.reader(line, skipinitialspace=True), [])
        except csv.Error as error:
            raise forms.ValidationError("This is not a list of tags.") from error
        return [tag.strip() for tag in cells if tag.strip()]


class Upload(forms.FileField):
    def validate(self, file: UploadedFile | None) -> None:
        super().validate(file)
        if file and (file.size or 0) > LARGEST_UPLOAD:
            raise forms.ValidationError("An upload is at most 50 MiB. Use the factbench command.")


class Span(forms.Field):
    def prepare_value(self, value: Any) -> Any:
        return format_span(value) if isinstance(value, timedelta) else value

    def to_python(self, value: Any) -> timedelta | None:
        try:
            return parse_span(value, field="") if value else None
        except InputError as error:
            raise forms.ValidationError(f"{error.message}.") from error


class ClaimReference(forms.Field):
    """A claim, by its id or by the address of any page about it."""

    def to_python(self, value: Any) -> Claim | None:
        if not (value or "").strip():
            return None
        found = CLAIM_ID.search(value)
        claim = Claim.objects.public().filter(id=UUID(found[0])).first() if found else None
        if claim is None:
            raise forms.ValidationError("No claim has this id or address.")
        return claim

    def has_changed(self, initial: Any, data: Any) -> bool:
        return str(initial or "") != (data or "").strip()


def throttle(who: str, limit: int, window_seconds: int) -> None:
    """While a form is being cleaned: count one more attempt, and refuse it if that is too many."""
    if wait := over_limit(who, limit, window_seconds):
        message = f"Too many attempts. Try again in {ceil(wait / 60)} min."
        raise forms.ValidationError(message, code="throttled")


def status_of(form: forms.BaseForm) -> int:
    """The HTTP status of a page that shows this form."""
    return 429 if form.has_error(NON_FIELD_ERRORS, "throttled") else 200
