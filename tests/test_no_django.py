"""import-linter cannot see what a parent package loads, so each part is loaded for real."""

import subprocess
import sys

SCRIPT = """
import importlib, pkgutil, sys
for name in sys.argv[1:]:
    package = importlib.import_module(name)
    for module in pkgutil.walk_packages(getattr(package, "__path__", []), name + "."):
        importlib.import_module(module.name)
    loaded = {"django", "celery", "torch", "pandas", "pyarrow", "sklearn"} & set(sys.modules)
    assert not loaded, f"{name} loads {loaded}"
"""
PARTS = [
    "claims.formats",
    "scoring.engine",
    "scoring.metrics",
    "scoring.evidence",
    "factbench.client",
    "factbench.metrics",
    "factbench.baselines.llm",
    "factbench.practice",
    *(
        f"factbench.commands.{name}"
        for name in ("score", "evaluate", "verify", "practice", "evidence")
    ),
]


def test_these_parts_load_neither_django_nor_an_extra():
    done = subprocess.run([sys.executable, "-c", SCRIPT, *PARTS], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
