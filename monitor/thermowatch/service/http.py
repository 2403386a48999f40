"""What is served over HTTP. It only ever reads."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from threading import BoundedSemaphore

from thermowatch.database import StoreError
from thermowatch.page.live import LivePage
from thermowatch.page.past import BadQuery, Query
from thermowatch.service.metrics import Metrics
from thermowatch.service.server import TEXT, Response, listening
from thermowatch.service.service import Service

MAX_WAITING_READS = 32
_METRICS = "text/plain; version=0.0.4; charset=utf-8"
_HTML = "text/html; charset=utf-8"
_JSON = "application/json"
_STUCK = "the service's loop is stuck"


def _said(status: HTTPStatus, text: object) -> Response:
    return Response(status, TEXT, f"{text}\n".encode())


def _verdict(problem: str | None) -> Response:
    return _said(HTTPStatus.SERVICE_UNAVAILABLE if problem else HTTPStatus.OK, problem or "ok")


def _status(service: Service, page: LivePage, query: Query) -> bytes:
    problem = service.not_ready() if service.is_healthy() else _STUCK
    cut_off = problem == _STUCK or service.link.connection is None or service.storage_problem
    flowing = not (problem and cut_off)  # a refused subscription leaves the other sources' assets current
    return page.status(service.view.results(), query, problem, flowing)


class HistoryReader(ThreadPoolExecutor):
    """One read at a time, on a thread of its own, so that a scrape never waits behind a chart."""

    def __init__(self) -> None:
        super().__init__(1, "history")
        self._room = BoundedSemaphore(MAX_WAITING_READS)

    def answer(self, read: Callable[[], bytes]) -> Response | Future[Response]:
        if not self._room.acquire(blocking=False):
            return _verdict("too many reads of the history are waiting")
        return self.submit(self._answer, read)

    def _answer(self, read: Callable[[], bytes]) -> Response:
        try:
            return Response(HTTPStatus.OK, _JSON, read())
        except StoreError as error:
            return _verdict(str(error))
        finally:
            self._room.release()


@contextmanager
def serving(service: Service, listen: str, plant_path: Path, notice: str = "") -> Iterator[str]:
    """Serve in the background, and give the address that was bound. The page shows `notice` at its top."""
    metrics, page = Metrics(service), LivePage(service.engine, service.started_s, plant_path, notice)
    reader = HistoryReader()

    def of_page(path: str, query: Query) -> Response | Future[Response]:
        if path == "/status.json":
            return Response(HTTPStatus.OK, _JSON, _status(service, page, query))
        read = page.past.reading(path, query)
        return reader.answer(read) if read else _said(HTTPStatus.NOT_FOUND, "not found")

    def respond(path: str, query: str) -> Response | Future[Response]:
        match path:
            case "/":
                return Response(HTTPStatus.OK, _HTML, *page.document)
            case "/metrics":
                return Response(HTTPStatus.OK, _METRICS, metrics.render())
            case "/healthz":
                return _verdict(None if service.is_healthy() else _STUCK)
            case "/readyz":
                return _verdict(service.not_ready())
        try:
            return of_page(path, Query(query, len(service.plant.assets)))
        except BadQuery as error:
            return _said(HTTPStatus.BAD_REQUEST, error)

    with reader, listening(listen, service.plant.http.hosts, respond) as bound:
        yield bound
