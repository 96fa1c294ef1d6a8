"""The one place where the server fetches an address that a user gave.

A name is resolved once, every answer must be public, and the connection goes to an answer that was
checked. Each redirect is checked afresh. Proxy variables are ignored, since a proxy would resolve
the name again. FACTBENCH_ALLOW_PRIVATE_ADDRESSES lifts the rule on addresses, and nothing else.
"""

import socket
import threading
import time
import zlib
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from ipaddress import IPv4Address, ip_address, ip_network
from typing import Any

import httpx
from django.conf import settings

from claims import limits
from claims.errors import InputError

MOST_REDIRECTS = 5
HEADERS = {"User-Agent": "FactBenchmark", "Accept": "*/*", "Accept-Encoding": "gzip"}
GLOBAL_UNICAST = ip_network("2000::/3")
NAT64 = ip_network("64:ff9b::/96")
PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # older Pythons call most of it global

_trusted = cache(httpx.create_ssl_context)


class FetchError(InputError):
    """Its `code` is refused, unreachable, timeout or too_large."""


@dataclass(frozen=True)
class Reply:
    url: str  # after any redirects
    status: int
    headers: httpx.Headers
    content: bytes
    charset: str


def check_address(url: str, *, seconds: float = 5) -> None:
    """Raise FetchError unless `fetch` would connect to this address just now."""
    _addresses(_parse(url), time.monotonic() + seconds)


def fetch(
    url: str,
    *,
    method: str = "GET",
    headers: Mapping[str, str] | None = None,
    body: bytes = b"",
    follow_redirects: bool = True,
    seconds: float = 20,
    max_bytes: int = 10 * 2**20,
    truncate: bool = False,
) -> Reply:
    """Fetch an address, and return the reply whatever its status.

    Args:
        url: An http or https address, with no user name or password.
        method: The HTTP method.
        headers: Any to send besides `HEADERS`. Authorization does not follow to another site.
        body: The request's body.
        follow_redirects: If false, a redirect is itself the reply.
        seconds: The limit on everything, from the first look-up to the last byte.
        max_bytes: The limit on the reply, after decompression.
        truncate: Whether a longer reply is cut there, rather than refused.

    Raises:
        FetchError: The address is refused or unreachable, or a limit was passed.
    """
    deadline = time.monotonic() + seconds
    target = _parse(url)
    sent = httpx.Headers(HEADERS)
    sent.update(headers or {})
    for _ in range(MOST_REDIRECTS + 1):
        with _exchange(httpx.Request(method, target, headers=sent, content=body), deadline) as got:
            if not (follow_redirects and got.has_redirect_location):
                content = _read(got, max_bytes, truncate)
                charset = got.charset_encoding or ""
                return Reply(
                    url=str(target),
                    status=got.status_code,
                    headers=got.headers,
                    content=content,
                    charset=charset,
                )
        previous, target = target, _parse(got.headers["Location"], target)
        if (target.scheme, target.netloc) != (previous.scheme, previous.netloc):
            sent.pop("Authorization", None)
        if got.status_code not in (307, 308) and method != "HEAD":
            method, body = "GET", b""
    raise FetchError(f"It redirects more than {MOST_REDIRECTS} times.", code="unreachable")


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv4Address):
        return ip.is_global and not ip.is_multicast and ip not in PROTOCOL_ASSIGNMENTS
    # An IPv6 address that carries an IPv4 one is only as public as that is.
    carried = IPv4Address(ip.packed[-4:]) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour
    if carried:
        return is_public(str(carried))
    return ip.is_global and ip in GLOBAL_UNICAST


def resolve(host: str) -> list[str]:
    answers = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(answer[4][0]) for answer in answers))


def _parse(url: str, base: httpx.URL | None = None) -> httpx.URL:
    problem = "This is not an http or https address."
    with suppress(httpx.InvalidURL, ValueError):
        target = base.join(url) if base else httpx.URL(url.strip())
        if target.userinfo:
            problem = "An address may not hold a user name or password."
        elif len(url) > limits.URL:
            problem = f"An address has at most {limits.URL:,} characters."
        elif target.scheme in ("http", "https") and target.host and 0 <= (target.port or 0) < 2**16:
            return target
    raise FetchError(problem, code="refused")


def _addresses(target: httpx.URL, deadline: float) -> list[str]:
    host = target.raw_host.decode()
    answer: Future[list[str]] = Future()

    def look_up() -> None:
        try:
            answer.set_result(resolve(host))
        except (OSError, ValueError):
            answer.set_result([])

    # The system's resolver takes no timeout, so a thread waits for it.
    threading.Thread(target=look_up, daemon=True).start()
    try:
        addresses = answer.result(_seconds_left(deadline))
    except TimeoutError:
        raise _too_slow() from None
    if not addresses:
        raise FetchError(f"The name {host} could not be found.", code="unreachable")
    if not settings.FACTBENCH_ALLOW_PRIVATE_ADDRESSES and not all(map(is_public, addresses)):
        raise FetchError(
            f"{host} is not a public address. The operator can allow private ones with "
            "FACTBENCH_ALLOW_PRIVATE_ADDRESSES.",
            code="refused",
        )
    return addresses


@contextmanager
def _exchange(request: httpx.Request, deadline: float) -> Iterator[httpx.Response]:
    addresses = _addresses(request.url, deadline)
    host = request.extensions["sni_hostname"] = request.url.raw_host.decode()
    try:
        with (
            httpx.HTTPTransport(verify=_trusted()) as transport,
            _cut_off_at(deadline, request),
            closing(_send(transport, request, addresses[:4], deadline)) as response,
        ):
            yield response
    except (httpx.HTTPError, OSError, zlib.error) as error:
        if isinstance(error, httpx.TimeoutException) or time.monotonic() >= deadline:
            raise _too_slow() from None
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise FetchError(f"{host} could not be read: {cause}", code="unreachable") from None
    _seconds_left(deadline)  # a reply with no stated length seems complete when it is cut off


def _send(
    transport: httpx.HTTPTransport, request: httpx.Request, addresses: list[str], deadline: float
) -> httpx.Response:
    """Connect by number. The Host header and the certificate's check still use the name."""
    address, *others = addresses
    left = _seconds_left(deadline)
    request.url = request.url.copy_with(host=address)
    request.extensions["timeout"] = httpx.Timeout(left, connect=left / len(addresses)).as_dict()
    try:
        return transport.handle_request(request)
    except (httpx.ConnectError, httpx.ConnectTimeout):
        if not others:
            raise
        return _send(transport, request, others, deadline)


@contextmanager
def _cut_off_at(deadline: float, request: httpx.Request) -> Iterator[None]:
    """Shut the request's socket at the deadline. A timeout would restart with each byte."""
    sockets: list[socket.socket] = []

    def watch(event: str, details: Any) -> None:
        if event == "connection.connect_tcp.complete":
            sockets.append(details["return_value"].get_extra_info("socket").dup())
            _seconds_left(deadline)

    def cut() -> None:
        for connection in sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    request.extensions["trace"] = watch
    timer = threading.Timer(_seconds_left(deadline), cut)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        for connection in sockets:
            connection.close()


def _read(response: httpx.Response, max_bytes: int, truncate: bool) -> bytes:
    packed = response.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip", "deflate")
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    content = bytearray()
    for chunk in response.iter_raw():
        content += inflater.decompress(chunk, max_bytes + 1 - len(content)) if packed else chunk
        if len(content) > max_bytes and not truncate:
            raise FetchError(f"The reply is over {max_bytes:,} bytes long.", code="too_large")
        if len(content) > max_bytes or inflater.eof:
            break
    return bytes(content[:max_bytes])


def _seconds_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise _too_slow()
    return left


def _too_slow() -> FetchError:
    return FetchError("It did not answer in time.", code="timeout")
