"""The product's settings, with a scratch home. TEST_DATABASE_URL runs the suite on PostgreSQL."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="factbench-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in list(os.environ):
    if _name.startswith("FACTBENCH_") and _name != "FACTBENCH_TEST_DATA":
        del os.environ[_name]
os.environ.pop("REDIS_URL", None)
os.environ.pop("EMAIL_URL", None)
os.environ.update(FACTBENCH_HOME=_home, DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""))

from factbench.settings import *  # noqa: E402, F403
from factbench.settings import DATABASES, FACTBENCH_HOME  # noqa: E402

del os.environ["DATABASE_URL"]  # commands that tests start get an embedded database of their own

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, as in production: threads cannot share a database in memory safely.
    DATABASES["default"]["NAME"] = str(FACTBENCH_HOME / "test.sqlite3")
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
else:
    DATABASES["default"]["TEST"] = {"NAME": f"factbench_test_{os.getpid()}"}
DATABASES["default"]["CONN_MAX_AGE"] = 0

FACTBENCH_RATE_LIMIT = None
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # skips listing every static file for each test's client
