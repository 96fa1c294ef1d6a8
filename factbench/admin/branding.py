"""The site's own name, logo, introduction and terms."""

import re
from typing import Any, NamedTuple

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from lxml import etree

from factbench.admin.pages import Screen, page_of, staff_member
from factbench.branding.models import Branding

LARGEST_LOGO = 2**20
# How each kind of picture starts.
SIGNATURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/webp": rb"RIFF.{4}WEBP",
}


class Logo(NamedTuple):
    content: bytes
    media_type: str


def _media_type(content: bytes) -> str | None:
    """Go by what the file holds, since its name may say anything."""
    for media_type, signature in SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            return media_type
    try:
        root = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        return None
    return "image/svg+xml" if root.tag == "{http://www.w3.org/2000/svg}svg" else None


class BrandingForm(forms.ModelForm):
    new_logo = forms.FileField(
        label="Logo",
        required=False,
        help_text="PNG, JPEG, WebP or SVG, up to 1 MiB. With no file, the present one stays.",
    )
    remove_logo = forms.BooleanField(required=False)

    def clean_new_logo(self) -> Logo | None:
        if not (file := self.cleaned_data["new_logo"]):
            return None
        if file.size > LARGEST_LOGO:
            raise forms.ValidationError("A logo is at most 1 MiB.")
        content = file.read()
        if not (media_type := _media_type(content)):
            raise forms.ValidationError("This file holds no PNG, JPEG, WebP or SVG picture.")
        return Logo(content, media_type)


@admin.register(Branding)
class BrandingAdmin(Screen):
    forbidden = ("add", "delete")
    form = BrandingForm
    fields = ["name", "new_logo", "remove_logo", "introduction", "terms"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        staff_member(request, "branding.view_branding")
        return redirect(page_of(Branding.objects.get_or_create(pk=1)[0]))

    def facts(self, request: HttpRequest, item: Branding) -> dict[str, Any]:
        return super().facts(request, item) | {"the logo": bytes(item.logo)}

    def save_model(self, request: HttpRequest, obj: Branding, form: Any, change: bool) -> None:
        if logo := form.cleaned_data["new_logo"]:
            obj.logo, obj.logo_type = logo
        elif form.cleaned_data["remove_logo"]:
            obj.logo, obj.logo_type = b"", ""
        obj.save()
