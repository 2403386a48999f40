"""What is served over HTTP. It only ever reads."""

import re
from contextlib import AbstractContextManager
from http import HTTPStatus
from urllib.parse import parse_qs

from thermowatch.page.live import LivePage
from thermowatch.service.metrics import Metrics
from thermowatch.service.server import TEXT, Response, listening
from thermowatch.service.service import Service

_METRICS = "text/plain; version=0.0.4; charset=utf-8"
_HTML = "text/html; charset=utf-8"
_JSON = "application/json"
_STUCK = "the service's loop is stuck"


def _verdict(problem: str | None) -> Response:
    return Response(HTTPStatus.SERVICE_UNAVAILABLE if problem else HTTPStatus.OK, TEXT, f"{problem or 'ok'}\n".encode())


def _asset_places(query: str) -> list[int]:
    """The page asks for assets by their place in the plant file."""
    return [int(place) for place in parse_qs(query).get("asset", ()) if re.fullmatch("[0-9]{1,9}", place)]


def _status(service: Service, page: LivePage, query: str) -> bytes:
    problem = service.not_ready() if service.is_healthy() else _STUCK
    cut_off = problem == _STUCK or service.link.connection is None or service.storage_problem
    flowing = not (problem and cut_off)  # a refused subscription leaves the other sources' assets current
    return page.status(service.view.results(), _asset_places(query), problem, flowing)


def serving(service: Service, listen: str) -> AbstractContextManager[str]:
    """Serve in the background, and give the address that was bound."""
    metrics, page = Metrics(service), LivePage(service.engine, service.started_s)
    service.listeners.append(page.add)

    def respond(path: str, query: str) -> Response:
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
        return Response(HTTPStatus.NOT_FOUND, TEXT, b"not found\n")

    return listening(listen, service.plant.http.hosts, respond)
