"""Registers the admin's screens and gives their routes.

Between them the screens import most of the product, so a command that shows no page loads none.
"""

from importlib import import_module
from pkgutil import iter_modules

from django.contrib import admin

import factbench.admin

import_module("django.contrib.auth.admin")
for screen in iter_modules(factbench.admin.__path__, prefix="factbench.admin."):
    import_module(screen.name)

routes = admin.site.urls
