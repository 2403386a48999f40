"""The HTTP server: Tornado on a thread of its own, with limits so that no client can keep the others out."""

import asyncio
import ipaddress
import socket
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from http import HTTPStatus
from threading import Thread
from typing import Any, NamedTuple

from tornado.httpserver import HTTPServer
from tornado.iostream import IOStream
from tornado.web import Application, RequestHandler

from thermowatch.errors import Failure

MAX_CONNECTIONS = 128
MAX_REQUEST_BYTES = 64 << 10  # of the headers, and of a body
REQUEST_WITHIN_S = 10.0
ANSWER_WITHIN_S = 60.0
TEXT = "text/plain; charset=utf-8"


class ListenError(Failure):
    pass


class Response(NamedTuple):
    status: HTTPStatus
    content_type: str
    body: bytes
    policy: str = "default-src 'none'"


Respond = Callable[[str, str], Response | Future[Response]]  # of a path and a query
_OTHER_HOST = Response(
    HTTPStatus.MISDIRECTED_REQUEST, TEXT, b"this host name is not served; add it to `hosts` under [http]\n"
)
_ONLY_READS = Response(HTTPStatus.NOT_IMPLEMENTED, TEXT, b"only GET and HEAD are served\n")


class _Server(HTTPServer):
    """Tornado has no limit on connections, and the journal and the broker need descriptors too."""

    def initialize(self, *arguments: Any, **options: Any) -> None:
        super().initialize(*arguments, **options)
        self._open: list[tuple[IOStream, asyncio.TimerHandle]] = []

    def handle_stream(self, stream: IOStream, address: tuple) -> None:
        for old, deadline in self._open:
            if old.closed():
                deadline.cancel()
        self._open = [(old, deadline) for old, deadline in self._open if not old.closed()]
        if len(self._open) >= MAX_CONNECTIONS:
            self._open[0][0].close()  # the oldest, since to refuse the newest would let slow clients keep all out
        self._open.append((stream, asyncio.get_running_loop().call_later(ANSWER_WITHIN_S, stream.close)))
        super().handle_stream(stream, address)


class _Handler(RequestHandler):
    def initialize(self, respond: Respond, names: Collection[str] | None) -> None:
        self._respond, self._names = respond, names

    def set_default_headers(self) -> None:
        self.set_header("Server", "thermowatch")
        self.set_header("Cache-Control", "no-store")
        self.set_header("X-Content-Type-Options", "nosniff")

    def compute_etag(self) -> None:
        """Nothing is cached."""

    async def prepare(self) -> None:
        request = self.request
        if self._names is not None and not _is_ours(request.host_name, self._names):
            response = _OTHER_HOST
        elif request.method in ("GET", "HEAD"):
            answer = self._respond(request.path, request.query)
            response = await asyncio.wrap_future(answer) if isinstance(answer, Future) else answer
        else:
            response = _ONLY_READS
        self.set_status(response.status)
        self.set_header("Content-Type", response.content_type)
        self.set_header("Content-Security-Policy", response.policy)
        self.finish(response.body)


def served_names(host: str, address: str, hosts: Collection[str]) -> set[str] | None:
    """None for any name: on a network the machine has names that we cannot know, unless they are listed."""
    if hosts or ipaddress.ip_address(address).is_loopback:
        return {*hosts, ".localhost", host.lower(), socket.gethostname().lower()}
    return None


def _is_ours(host: str, names: Collection[str]) -> bool:
    """A web site can point its own name at this machine (DNS rebinding), but never an address or `localhost`."""
    host = host.removesuffix(".")
    try:
        ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return any(f".{host}".endswith(name) if name[:1] == "." else host == name for name in names)
    return True


@contextmanager
def listening(listen: str, hosts: Collection[str], respond: Respond) -> Iterator[str]:
    """Serve in the background, and give the address that was bound."""
    host, _, port = listen.rpartition(":")
    try:
        family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
        dual = family == socket.AF_INET6 and host == "[::]" and socket.has_dualstack_ipv6()
        listener = socket.create_server((host.strip("[]"), int(port)), family=family, dualstack_ipv6=dual)
    except OSError as error:
        raise ListenError(f"cannot listen on {listen}: {str(error.strerror).partition(' (while')[0]}") from None
    listener.setblocking(False)
    address, bound_port = listener.getsockname()[:2]
    names = served_names(host, address, hosts)
    application = Application([(".*", _Handler, {"respond": respond, "names": names})], log_function=lambda _: None)
    stop: Future[None] = Future()
    thread = Thread(target=_run, args=(application, listener, stop), name="http", daemon=True)
    thread.start()
    try:
        yield f"{host}:{bound_port}"
    finally:
        stop.set_result(None)
        thread.join()


def _run(application: Application, listener: socket.socket, stop: Future[None]) -> None:
    async def serve() -> None:
        server = _Server(
            application,
            no_keep_alive=True,
            idle_connection_timeout=REQUEST_WITHIN_S,  # for all of the headers, however they trickle in
            body_timeout=REQUEST_WITHIN_S,
            max_header_size=MAX_REQUEST_BYTES,
            max_body_size=MAX_REQUEST_BYTES,
            max_buffer_size=4 * MAX_REQUEST_BYTES,
        )
        server.add_socket(listener)
        await asyncio.wrap_future(stop)
        server.stop()
        await server.close_all_connections()

    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:  # Windows' default loop lacks `add_reader`
        runner.run(serve())
