"""Real servers and the real command, as processes on free loopback ports."""

import contextlib
import getpass
import itertools
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.forked import Forked

COMMAND = (sys.executable, "-m", "thermowatch.cli.main")  # a cold start, as a user's is
# The system may hand a port out twice before it is used, so each worker counts through its own, under the system's.
_ports = itertools.count(20_000 + 1000 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")))
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def program(name):
    path = shutil.which(name, path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"]))
    if path is None:
        (pytest.fail if os.environ.get("THERMOWATCH_REQUIRE_PROGRAMS") else pytest.skip)(f"{name} is not installed")
    return path


def free_port():
    for port in _ports:
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def wait_for(condition, what="", timeout_s=300.0):
    """The condition's first true value. The time limit only keeps a broken test from hanging."""
    start_s = time.monotonic()
    while not (value := condition()):
        waited_s = time.monotonic() - start_s
        assert waited_s < timeout_s, f"gave up waiting for {what or condition}"
        time.sleep(min(0.05 + waited_s / 5, 0.25))  # asking is work too, and for both sides
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def get(url, method="GET"):
    """Status and text; status 0 if nothing answers."""
    try:
        with _direct.open(urllib.request.Request(url, method=method), timeout=30) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.read().decode()
    except OSError:
        return 0, ""


def thermowatch(*arguments, command=None, check=False, **options):
    """Run a command to its end: forked, with `cwd` and `env` as options, unless `command` says how to start it."""
    if command:
        call = [*command, *map(str, arguments)]
        return subprocess.run(call, capture_output=True, text=True, timeout=180, check=check, **options)
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "out"), Path(folder, "errors")
        process = Forked(arguments, *paths, **options)
        try:
            done = subprocess.CompletedProcess(process.args, process.wait(180), *(path.read_text() for path in paths))
        finally:
            process.kill()
    assert not (check and done.returncode), done.stderr
    return done


class Process:
    """A program that can be stopped and started again. As a context manager, it runs for the block."""

    def __init__(self, command, log_path, **options):
        self.command, self.log_path, self.options = [str(part) for part in command], log_path, options
        self.process = None

    def start(self):
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, **self.options)
        return self

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def log(self):
        return self.log_path.read_text(errors="replace")

    def peak_memory_kb(self):
        return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1])

    def wait_until(self, condition, what=""):
        def met():
            assert self.process.poll() is None, self.log()
            return condition()

        return wait_for(met, what)

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.kill()


class Mosquitto(Process):
    def __init__(self, folder, settings="allow_anonymous true", persistent=True):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        config = folder / "mosquitto.conf"
        config.write_text(
            f"user {getpass.getuser()}\npersistence {str(persistent).lower()}\npersistence_location {folder}/\n"
            "log_type error\nlog_type warning\nlog_type notice\nlog_type subscribe\n"
            f"max_queued_messages 1000000\nset_tcp_nodelay true\nlistener {self.port} 127.0.0.1\n{settings}\n"
        )
        super().__init__([program("mosquitto"), "-c", config], folder / "mosquitto.log")

    def start(self):
        super().start().wait_until(lambda: is_listening(self.port), "mosquitto")
        return self


class Nats(Process):
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        config = folder / "nats.conf"
        config.write_text(
            f'server_name: alone\nlisten: 127.0.0.1:{free_port()}\njetstream {{ store_dir: "{folder}/nats" }}\n'
            f"mqtt {{ listen: 127.0.0.1:{self.port} }}\n"
        )
        super().__init__([program("nats-server"), "-c", config], folder / "nats.log")

    def start(self):
        super().start().wait_until(lambda: "Server is ready" in self.log() and is_listening(self.port), "NATS")
        return self


class Thermowatch(Process):
    """A thermowatch command. It is forked, with `cwd` and `env` as options, unless `command` says how to start it."""

    def __init__(self, arguments, log_path, command=None, **options):
        self.is_forked = not command
        super().__init__([*(command or ()), *arguments], log_path, **options)

    def start(self):
        if not self.is_forked:
            return super().start()
        self.process = Forked(self.command, self.log_path, self.log_path, **self.options)
        return self


class Served(Thermowatch):
    """A thermowatch command that serves HTTP."""

    def __init__(self, arguments, log_path, **options):
        port = free_port()
        self.address, self.url = f"127.0.0.1:{port}", f"http://127.0.0.1:{port}"
        super().__init__([*arguments, "--listen", self.address], log_path, **options)

    def ready(self):
        self.wait_until(lambda: get(f"{self.url}/readyz")[0] == 200, "/readyz")
        return self

    def samples(self, name=""):
        """All of them, or at least those of this name."""
        lines = [line for line in get(f"{self.url}/metrics")[1].split("\n") if name in line]
        return [sample for family in text_string_to_metric_families("\n".join(lines)) for sample in family.samples]

    def metric(self, name, **labels):
        """The sum of the matching series, or None if there is none."""
        values = [s.value for s in self.samples(name) if s.name == name and labels.items() <= s.labels.items()]
        return sum(values) if values else None

    def wait_for_metric(self, name, value, **labels):
        self.wait_until(lambda: self.metric(name, **labels) == value, f"{name}{labels} to be {value}")


def service(plant_path, *arguments, **options):
    log_path = plant_path.with_name(f"service-{time.time_ns()}.log")
    return Served(["run", plant_path, *arguments], log_path, **options)
