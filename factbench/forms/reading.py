"""How to read an uploaded file: what the command line has as --column and --label."""

from collections.abc import Callable, Mapping
from typing import Any

from django import forms
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from claims.errors import InputError
from claims.formats.advice import choices_in, without_options
from claims.formats.columns import parse_choice, parse_label


class Lines(forms.Textarea):
    """A box of lines, under any that a refusal offers. The one that is picked is added to it."""

    def __init__(self) -> None:
        super().__init__({"rows": 2})
        self.offered: list[str] = []

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> str:
        return "\n".join(filter(None, (data.get(name), data.get(f"{name}_offered"))))

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        box = super().render(name, value, attrs, renderer)
        if not self.offered:
            return box
        buttons = format_html_join(
            "",
            '<div><label class="choice"><input type="radio" name="{0}_offered" value="{1}"> '
            "<code>{1}</code></label></div>",
            ((name, line) for line in self.offered),
        )
        group = '<div><div role="radiogroup" aria-label="Choose one">{}</div>{}</div>'
        return format_html(group, buttons, box)


class Pairs(forms.CharField):
    """Lines of NAME=VALUE, cleaned to a dict."""

    widget = Lines

    def __init__(self, parse: Callable[[str], tuple[str, str]], **kwargs: Any) -> None:
        super().__init__(required=False, **kwargs)
        self.parse = parse

    def clean(self, value: Any) -> dict[str, str]:
        try:
            return dict(map(self.parse, filter(str.strip, super().clean(value).splitlines())))
        except InputError as error:
            raise forms.ValidationError(error.message) from None


def columns_field(fields: Mapping[str, Any], example: str, bare: str = "") -> Pairs:
    """Make the field that names columns. A column alone is the `bare` field's, if there is one."""
    return Pairs(
        lambda line: parse_choice(line, bare),
        label="Columns",
        help_text=f"One FIELD=COLUMN a line, as in {example}. The fields: {', '.join(fields)}.",
    )


def labels_field() -> Pairs:
    """Make the field that says what a file's own labels mean."""
    help_text = "What the file's own verdicts mean, one a line, as in 1=supported."
    return Pairs(parse_label, label="Labels", help_text=help_text)


def offer_choices(form: forms.BaseForm, message: str) -> str:
    """Offer in a form's fields what a reader's refusal advises, and word the refusal for a page."""
    for name, field in form.fields.items():
        if isinstance(field.widget, Lines):
            field.widget.offered = choices_in(message).get(str(field.label), [])
            if field.widget.offered:  # which also unfolds the field
                form.add_error(name, "Pick one, or type your own, and send the form again.")
    return without_options(message).replace("\n  ", "\n• ")  # since some pages join the lines
