"""The HTTP server. It only ever reads."""

import logging
import re
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from thermowatch.page.live import LivePage
from thermowatch.service.metrics import Metrics
from thermowatch.service.service import Service
from thermowatch.service.view import current_results

log = logging.getLogger(__name__)
MAX_CONNECTIONS = 32
_TEXT = "text/plain; charset=utf-8"
_METRICS = "text/plain; version=0.0.4; charset=utf-8"
_HTML = "text/html; charset=utf-8"
_JSON = "application/json"
_STUCK = "the service's loop is stuck"


class ListenError(RuntimeError):
    pass


class Response(NamedTuple):
    status: HTTPStatus
    content_type: str
    body: bytes
    policy: str = "default-src 'none'"


class _Server(ThreadingHTTPServer):
    request_queue_size = MAX_CONNECTIONS

    def __init__(self, listen: str, respond: Callable[[str], Response]) -> None:
        host, _, port = listen.rpartition(":")
        self.address_family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
        self.respond = respond
        self._places = threading.BoundedSemaphore(MAX_CONNECTIONS)
        super().__init__((host.strip("[]"), int(port)), _Handler)

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer would look its own name up, which stalls on a plant with no DNS

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._places.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            super().finish_request(request, client_address)
        except ConnectionError:
            pass  # the reader has gone
        finally:
            self._places.release()


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        response = self.server.respond(self.path)
        self.send_response(response.status)
        self.send_header("Content-Type", response.content_type)
        self.send_header("Content-Length", str(len(response.body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Content-Security-Policy", response.policy)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(response.body)

    do_HEAD = do_GET

    def version_string(self) -> str:
        return "thermowatch"

    def log_message(self, format: str, *args: Any) -> None:
        log.debug(format, *args)


def _verdict(problem: str | None) -> Response:
    return Response(
        HTTPStatus.SERVICE_UNAVAILABLE if problem else HTTPStatus.OK, _TEXT, f"{problem or 'ok'}\n".encode()
    )


def _asset_places(query: str) -> list[int]:
    """The page asks for assets by their place in the plant file."""
    return [int(place) for place in parse_qs(query).get("asset", ()) if re.fullmatch("[0-9]{1,9}", place)]


def _status(service: Service, page: LivePage, query: str) -> bytes:
    problem = service.not_ready() if service.is_healthy() else _STUCK
    cut_off = problem == _STUCK or service.link.connection is None or service.storage_problem
    flowing = not (problem and cut_off)  # a refused subscription leaves the other sources' assets current
    return page.status(current_results(service.engine, service.started_s), _asset_places(query), problem, flowing)


@contextmanager
def serving(service: Service, listen: str) -> Iterator[str]:
    """Serve in the background, and give the address that was bound."""
    metrics, page = Metrics(service), LivePage(service.engine, service.started_s)
    service.listeners.append(page.add)

    def respond(target: str) -> Response:
        path, _, query = target.partition("?")
        match path:
            case "/":
                return Response(HTTPStatus.OK, _HTML, *page.document)
            case "/status.json":
                return Response(HTTPStatus.OK, _JSON, _status(service, page, query))
            case "/history.json" if (places := _asset_places(query)) and (history := page.history(places[0])):
                return Response(HTTPStatus.OK, _JSON, history)
            case "/metrics":
                return Response(HTTPStatus.OK, _METRICS, metrics.render())
            case "/healthz":
                return _verdict(None if service.is_healthy() else _STUCK)
            case "/readyz":
                return _verdict(service.not_ready())
        return Response(HTTPStatus.NOT_FOUND, _TEXT, b"not found\n")

    try:
        server = _Server(listen, respond)
    except OSError as error:
        raise ListenError(f"cannot listen on {listen}: {error.strerror}") from None
    threading.Thread(target=server.serve_forever, args=(0.5,), name="http", daemon=True).start()
    try:
        yield f"{listen.rpartition(':')[0]}:{server.server_address[1]}"
    finally:
        server.shutdown()
        server.server_close()
