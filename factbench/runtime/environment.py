"""The environment variables that configure a site, read and checked. No Django."""

import os
import re
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import platformdirs
from filelock import FileLock

from claims.errors import InputError
from claims.text import is_web_address
from claims.times import UNIT_SECONDS

PERIODS = ("s", "sec", "second", "m", "min", "minute", "h", "hour", "day")
MAIL_PORTS = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465, "smtps": 465}
THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def variable(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def home() -> Path:
    default = platformdirs.user_data_dir("factbench", appauthor=False)
    return Path(variable("FACTBENCH_HOME", default)).expanduser().resolve()


def bundled(name: str) -> Path:
    """`templates` or `seeds`: inside the package once installed, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "_bundled" / name
    return installed if installed.is_dir() else package.parent / name


def secret_key(folder: Path) -> str:
    """The one given, or one generated on first use and kept in the home folder."""
    if given := variable("FACTBENCH_SECRET_KEY"):
        return given
    path = folder / "secret_key"
    with FileLock(folder / "locks" / "secret_key.lock"):
        if not path.exists() or not path.read_text().strip():
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()


def site_url() -> str:
    url = variable("FACTBENCH_URL").rstrip("/")
    if url and (not is_web_address(url) or urlsplit(url).path):
        raise InputError(
            f"{url!r} is not a site's address, such as https://example.org", field="FACTBENCH_URL"
        )
    return url


def rate_limit() -> tuple[int, int] | None:
    """Read how many requests are allowed in how many seconds, or None if there is no limit."""
    name = "FACTBENCH_RATE_LIMIT"
    text = variable(name, "1200/min").lower()
    if text == "off":
        return None
    count, _, period = (part.strip() for part in text.partition("/"))
    if not (count.isdecimal() and int(count) and period in PERIODS):
        raise InputError(f"{text!r} is not a rate such as 1200/min, or off", field=name)
    return int(count), UNIT_SECONDS[period[0]]


def daily_quota() -> int | None:
    """Read how many bytes an organisation may write in a day, or None if there is no limit."""
    name = "FACTBENCH_DAILY_QUOTA"
    text = variable(name, "200MB")
    if text.lower() == "off":
        return None
    size = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])(i?))?b?", text.lower())
    if not size or not float(size[1]):
        raise InputError(f"{text!r} is not a size such as 200MB, or off", field=name)
    number, prefix, is_binary = size.groups()
    power = {None: 0, "k": 1, "m": 2, "g": 3, "t": 4}[prefix]
    return round(float(number) * (1024 if is_binary else 1000) ** power)


def whole_number(name: str) -> int:
    if not (text := variable(name, "0")).isdecimal():
        raise InputError(f"{text!r} is not a whole number", field=name)
    return int(text)


def switch(name: str) -> bool:
    text = variable(name, "no").lower()
    if text not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise InputError(f"{text!r} is neither yes nor no", field=name)
    return text in ("1", "true", "yes", "on")


def database(url: str, field: str) -> dict[str, Any]:
    """A database's settings. The error never quotes its address, which may hold a password."""
    import dj_database_url  # late, since the commands with no database load this module too

    with suppress(ValueError):
        if url.startswith(("postgresql://", "postgres://", "sqlite://")):
            config = dict(dj_database_url.parse(url))
            if config["NAME"]:
                return config
    raise InputError(
        "this must be like postgresql://user:password@host/database, with any / or # in the "
        "password percent-encoded",
        field=field,
    )


class MailServer(NamedTuple):
    host: str = ""
    port: int = 25
    user: str = ""
    password: str = ""
    starttls: bool = False
    ssl: bool = False


def mail_server() -> MailServer:
    """Read EMAIL_URL. The error never quotes it, as it may hold a password."""
    if not (url := variable("EMAIL_URL")):
        return MailServer()
    with suppress(ValueError):
        parts = urlsplit(url)
        has_more = parts.path.strip("/") or parts.query
        if parts.scheme in MAIL_PORTS and parts.hostname and not has_more:
            ssl = parts.scheme in ("smtp+ssl", "smtps")
            # A password never leaves the machine unencrypted.
            is_exposed = bool(parts.password) and parts.hostname not in THIS_MACHINE
            return MailServer(
                host=parts.hostname,
                port=parts.port or MAIL_PORTS[parts.scheme],
                user=unquote(parts.username or ""),
                password=unquote(parts.password or ""),
                starttls=parts.scheme == "smtp+tls" or (is_exposed and not ssl),
                ssl=ssl,
            )
    raise InputError(
        "this must be like smtp+tls://user:password@host:587, or begin with smtp:// or "
        "smtp+ssl://, with any / or # in the password percent-encoded",
        field="EMAIL_URL",
    )


def redis_url() -> str:
    """REDIS_URL for redis-py, with Celery's rule: a certificate is checked if the address asks."""
    url = variable("REDIS_URL")
    with suppress(ValueError):
        parts = urlsplit(url)
        if not url or (parts.scheme == "redis" and parts.port != 0):
            return url
        if parts.scheme == "rediss" and parts.port != 0:
            options = dict(parse_qsl(parts.query))
            asked = "required" if any(name.startswith("ssl_") for name in options) else "none"
            check = options.get("ssl_cert_reqs", asked).lower().removeprefix("cert_")
            return parts._replace(query=urlencode(options | {"ssl_cert_reqs": check})).geturl()
    raise InputError("this must be like redis://host:6379", field="REDIS_URL")
