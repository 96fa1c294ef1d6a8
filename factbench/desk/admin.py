"""Gathers the admin's pages, which Django finds through this module."""

from factbench.desk.leads import admin as leads
from factbench.desk.staff import agents, benchmarks, claims, rows, users

__all__ = ["agents", "benchmarks", "claims", "leads", "rows", "users"]
