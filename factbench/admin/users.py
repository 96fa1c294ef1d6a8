"""Staff accounts."""

from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.http import HttpRequest

from claims.models import ledger_models
from factbench.admin.pages import Screen

admin.site.unregister([Group, User])


@admin.register(Group)
class GroupAdmin(Screen, auth_admin.GroupAdmin):
    pass


@admin.register(User)
class StaffAdmin(Screen, auth_admin.UserAdmin):
    """Operators manage accounts, but only a superuser makes or changes another."""

    add_fieldsets = [
        (None, {"fields": ["username", "usable_password", "password1", "password2", "groups"]})
    ]
    list_display = ["username", "email", "is_active", "is_superuser", "last_login"]

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if not change:
            obj.is_staff = True  # agents use tokens, so an account is only ever for staff
        super().save_model(request, obj, form, change)

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        powers = [] if _is_superuser(request.user) else ["is_superuser", "user_permissions"]
        return [*powers, "last_login", "date_joined"]

    def has_change_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return _may_touch(request, obj) and super().has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return _may_touch(request, obj) and super().has_delete_permission(request, obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Says that there are rows, where Django would list every one."""
        kept = [
            f"The ledger rows that {user} entered. Untick Active on the account instead."
            for user in objs
            if any(model.objects.filter(entered_by=user).exists() for model in ledger_models())
        ]
        return ([], {}, set(), kept) if kept else super().get_deleted_objects(objs, request)


def _may_touch(request: HttpRequest, account: User | None) -> bool:
    return _is_superuser(request.user) or not _is_superuser(account)


def _is_superuser(account: object) -> bool:
    return getattr(account, "is_superuser", False)
