"""`factbench serve`: the site, with the periodic tasks in threads of the same process."""

import argparse
import os
import secrets
import signal
import socket
import sys
import threading
from functools import partial
from itertools import chain, count

from claims.errors import InputError
from factbench.celery import SCHEDULE, app
from factbench.runtime import environment, periodic, startup

DEMO_ESCROW = "10s"
THREADS = 16


def start_periodic_tasks() -> None:
    """Give each task a thread, so that a long fit or export delays no other.

    The threads end with the process, since every task is safe to stop at any point.
    """
    app.loader.import_default_modules()
    for name, seconds, queue in SCHEDULE:
        loop = partial(periodic.run_for_ever, app.tasks[name], seconds=seconds, queue=queue)
        # Mail waits one turn, or it would report workers as down before their first heartbeat.
        thread = threading.Timer(seconds if name.endswith(".send_mail") else 0, loop)
        thread.name, thread.daemon = name, True
        thread.start()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--demo", action="store_true", help="a benchmark in progress, in its own database"
    )
    parser.add_argument("--host", metavar="H", default="127.0.0.1")
    parser.add_argument("--port", metavar="P", type=int, default=8000)


def run(options: argparse.Namespace) -> None:
    listener = _listen(options.host, options.port)
    address = _address(options.host, listener.getsockname()[1])
    if options.demo:
        _use_the_demo_home()
        if not environment.home().exists():
            print("Playing the demo's first ten days. This takes a moment, once.", file=sys.stderr)
    with startup.database():
        from django.conf import settings
        from waitress.server import create_server

        from factbench.wsgi import LARGEST_BODY, application

        if not settings.FACTBENCH_URL and options.host not in settings.ALLOWED_HOSTS:
            settings.ALLOWED_HOSTS.append("*")  # it was asked to listen to the network
        lines = [f"FactBenchmark is at {address}/", _staff_login(address, demo=options.demo)]
        if options.demo:
            lines += _start_demo(address)
    server = create_server(
        application,
        sockets=[listener],
        threads=THREADS,
        connection_limit=500,
        max_request_body_size=LARGEST_BODY,
        clear_untrusted_proxy_headers=False,  # FACTBENCH_PROXIES says how far to trust them
        ident="FactBenchmark",
    )
    start_periodic_tasks()
    print(*lines, "Press Ctrl-C to stop.", sep="\n", flush=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    server.run()
    # Without waiting for a fit or an export to end: both are safe to stop at any point.
    sys.stdout.flush()
    os._exit(0)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else error
        raise InputError(
            f"cannot listen on {host}:{port}: {cause}. Try another --port or --host."
        ) from error


def _address(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _use_the_demo_home() -> None:
    os.environ["FACTBENCH_HOME"] = str(environment.home() / "demo")
    os.environ["FACTBENCH_ESCROW"] = environment.variable("FACTBENCH_ESCROW", DEMO_ESCROW)
    for name in ("DATABASE_URL", "REDIS_URL", "FACTBENCH_URL", "FACTBENCH_SECRET_KEY", "EMAIL_URL"):
        os.environ.pop(name, None)


def _staff_login(address: str, *, demo: bool) -> str:
    """Makes a superuser if there is none, under a free name: no existing account is changed."""
    from django.contrib.auth.models import User
    from django.utils.crypto import salted_hmac

    # The demo's follows from its secret key, so that every start can print it.
    password = salted_hmac("demo", "staff").hexdigest()[:16] if demo else secrets.token_urlsafe(12)
    user = User.objects.filter(is_superuser=True).order_by("pk").first()
    if user is None:
        names = chain(["admin"], (f"admin{number}" for number in count(2)))
        name = next(name for name in names if not User.objects.filter(username__iexact=name))
        user = User.objects.create_superuser(name, password=password)
    elif not (demo and user.check_password(password)):
        return f"Staff sign in at {address}/admin/"
    label = "Staff login" if demo else "Staff login, shown once"
    return f"{label}: {address}/admin/  username: {user}  password: {password}"


def _start_demo(address: str) -> list[str]:
    from django.conf import settings

    from benchmarks.models import Benchmark
    from claims.times import format_span
    from factbench.demo import benchmark, testset

    benchmark.seed()
    testset.seed()
    token = benchmark.newcomer_token()
    threading.Thread(target=benchmark.carry_on, daemon=True).start()
    labels = {benchmark.SLUG: "Leaderboards", benchmark.AUDITED_SLUG: "The same answers, audited"}
    lines = [
        *(
            f"{label}: {address}/benchmarks/{slug}/"
            for slug, label in labels.items()
            if Benchmark.objects.filter(slug=slug).exists()  # an older demo has no audit
        ),
        f"Agent token (for the agent '{benchmark.NEWCOMER}'): {token}",
        f"The demo's escrow is {format_span(settings.FACTBENCH_ESCROW)}. Other commands reach its "
        f"database with FACTBENCH_HOME={settings.FACTBENCH_HOME}",
    ]
    if benchmark.has_closed():
        lines.append("Its benchmark has closed. For a new one, stop this and delete that folder.")
    return lines
