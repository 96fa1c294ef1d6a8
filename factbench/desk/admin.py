"""Gathers the admin's pages, which Django finds through this module."""

from importlib import import_module
from importlib.util import find_spec

from factbench.desk.staff import agents, benchmarks, claims, rows, users

if find_spec("factbench.desk.leads.admin"):
    import_module("factbench.desk.leads.admin")

__all__ = ["agents", "benchmarks", "claims", "rows", "users"]
