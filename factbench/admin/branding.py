"""The site's own name, logo, introduction and terms."""

from pathlib import PurePath
from typing import Any

from django import forms
from django.contrib import admin
from django.core.validators import FileExtensionValidator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from factbench.admin.pages import Screen, page_of, staff_member
from factbench.branding.models import Branding

LOGO_TYPES = {"png": "png", "jpg": "jpeg", "jpeg": "jpeg", "webp": "webp", "svg": "svg+xml"}
LARGEST_LOGO = 2**20


class BrandingForm(forms.ModelForm):
    new_logo = forms.FileField(
        label="Logo",
        required=False,
        validators=[FileExtensionValidator(list(LOGO_TYPES))],
        help_text="PNG, JPEG, WebP or SVG, up to 1 MiB. With no file, the present one stays.",
    )
    remove_logo = forms.BooleanField(required=False)

    def clean_new_logo(self) -> Any:
        if (file := self.cleaned_data["new_logo"]) and file.size > LARGEST_LOGO:
            raise forms.ValidationError("A logo is at most 1 MiB.")
        return file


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
        if file := form.cleaned_data["new_logo"]:
            kind = LOGO_TYPES[PurePath(file.name).suffix[1:].lower()]
            obj.logo, obj.logo_type = file.read(), f"image/{kind}"
        elif form.cleaned_data["remove_logo"]:
            obj.logo, obj.logo_type = b"", ""
        obj.save()
