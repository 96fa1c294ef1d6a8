"""Gathers the admin's pages, which Django finds through this module."""

from importlib import import_module
from importlib.util import find_spec

if find_spec("factbench.desk.leads") and find_spec("factbench.desk.leads.admin"):
    import_module("factbench.desk.leads.admin")
