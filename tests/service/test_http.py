"""The HTTP server's limits and the names that it answers to, on real sockets."""

import http.client
import socket
from contextlib import ExitStack, closing, suppress
from http import HTTPStatus

import pytest

from tests.support.bed import bed_plant
from tests.support.servers import free_port, get, service, wait_for
from thermowatch.service import server

PATHS = ("/", "/status.json", "/history.json?asset=0", "/metrics", "/healthz", "/readyz")


def status(address, host, path="/metrics", **headers):
    with closing(http.client.HTTPConnection(address, timeout=30)) as connection:
        connection.request("GET", path, headers={"Host": host, **headers})
        return connection.getresponse().status


def connect(address):
    host, _, port = address.rpartition(":")
    return socket.create_connection((host, int(port)), timeout=30)


def is_closed(client):
    client.setblocking(False)
    try:
        client.send(b"x")
        return client.recv(1) == b""
    except BlockingIOError:
        return False
    except ConnectionError:
        return True


def answer(path, query):
    return server.Response(HTTPStatus.OK, server.TEXT, b"ok")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with service(bed_plant(tmp_path_factory.mktemp("http"), f"mqtt://127.0.0.1:{free_port()}")) as served:
        served.wait_until(lambda: get(f"{served.url}/healthz")[0] == 200)
        yield served


@pytest.mark.parametrize("count", [32, 200])
def test_slow_clients_keep_nobody_out(running, count):
    with ExitStack() as stack:
        for _ in range(count):
            with suppress(ConnectionError):
                stack.enter_context(connect(running.address)).sendall(b"GET / HTTP/1.1\r\nX-Slow: ")
        assert [get(f"{running.url}{path}")[0] for path in ("/healthz", "/metrics")] == [200, 200]
    assert "Traceback" not in running.log()


def test_loopback_answers_to_no_other_sites_name(running):
    for host in ("other.example", "other.example:9873", "localhost.other.example", "127.0.0.1.other.example"):
        assert {status(running.address, host, path, **{"X-Forwarded-For": "::1"}) for path in PATHS} == {421}
    for host in (
        running.address,
        "localhost:8080",
        "LocalHost.",
        "plant.localhost",
        "[::1]:9873",
        socket.gethostname(),
    ):
        assert status(running.address, host) == 200


def test_a_proxys_name_is_listed_in_the_plant_file(tmp_path):
    path = bed_plant(tmp_path, f"mqtt://127.0.0.1:{free_port()}")
    path.write_text(path.read_text().replace("[http]", '[http]\nhosts = ["Plant.Example.com", ".thermowatch"]'))
    with service(path) as served:
        served.wait_until(lambda: get(f"{served.url}/healthz")[0] == 200)
        for host in ("plant.example.com", "thermowatch:9873", "thermowatch-0.thermowatch:9873"):
            assert status(served.address, host) == 200
        assert {status(served.address, host) for host in ("a.plant.example.com", "notthermowatch")} == {421}


def test_on_a_network_any_name_is_answered_until_some_are_listed():
    assert server.served_names("0.0.0.0", "0.0.0.0", []) is None
    assert "thermowatch" in server.served_names("0.0.0.0", "0.0.0.0", ["thermowatch"])


def test_headers_that_trickle_in_run_out_of_time(monkeypatch):
    monkeypatch.setattr(server, "REQUEST_WITHIN_S", 0.3)
    with server.listening("127.0.0.1:0", [], answer) as address, connect(address) as client:
        client.sendall(b"GET / HTTP/1.1\r\nX-Slow: ")
        wait_for(lambda: is_closed(client), "the connection to be closed", 20)


def test_connections_are_bounded_and_the_oldest_goes_first(monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 4)
    with server.listening("127.0.0.1:0", [], answer) as address, ExitStack() as stack:
        clients = [stack.enter_context(connect(address)) for _ in range(6)]
        assert status(address, "localhost") == 200
        assert [is_closed(client) for client in clients] == [True] * 3 + [False] * 3


def test_a_request_past_the_limit_is_dropped_and_head_has_no_body(running):
    with pytest.raises(ConnectionError):
        status(running.address, "localhost", Cookie="x" * 100_000)
    with connect(running.address) as client:
        client.sendall(b"HEAD /healthz HTTP/1.0\r\n\r\n")
        head = client.makefile("rb").read()
    assert b" 200 OK" in head and b"Content-Length: 3\r\n" in head and head.endswith(b"\r\n\r\n")
