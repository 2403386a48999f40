"""No command destroys a file of the user's, or leaves half of one."""

import gzip
import io
import os
import shutil
import signal
import stat
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from unittest import mock

import pytest

from tests.cli.calling import call, squeezed
from tests.support.replay import START_S
from tests.support.servers import Thermowatch
from tests.support.toy import toy_plant
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.records import Message, Tick
from thermowatch.files.plant_file import load_plant
from thermowatch.mqtt.client import Delivery
from thermowatch.service.durable import DurableEngine
from thermowatch.service.store import Store

resource = pytest.importorskip("resource")
RELEASED = Path(__file__).parent.parent / "released/0.1.0/replay"
REPLAY = ("replay", "plant.toml", "jan.csv")
TABLE = "time,t\n" + "".join(f"2026-07-01T00:0{minute}:00Z,35\n" for minute in range(6))
OUTPUTS = [("--out", "a.csv"), ("--out", "a.csv.gz"), ("--out", "a.jsonl"), ("--report", "a.html")]


@pytest.fixture(autouse=True)
def folder(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plant.toml").write_text(toy_plant())
    Path("tank.toml").write_text(example_plant(["tank"]))
    Path("jan.csv").write_text(TABLE)
    with closing(Store(Path("state"))) as store:
        durable = DurableEngine(Engine(load_plant(Path("plant.toml"))), store, lambda result: None)
        durable.recover()
        delivery = Delivery(Message("plant/a", b'{"time": %d, "t": 5}' % START_S, START_S), 1, 1, False)
        durable.journal([delivery], [], [Tick(START_S + 4)], [])
        durable.work()
        durable.checkpoint()


def contents():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@contextmanager
def full_disk(room_bytes):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, limits[1]))
    try:
        with mock.patch("sys.dont_write_bytecode", True):  # Python would keep half a file, and later fail on it
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("option", ["--out", "--report"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("feb.csv", TABLE.encode()),
        ("feb.csv", b"time,asset,kind,status,t\r\n2026-07-01,a,pump,ok,4\r\n"),
        ("noted.csv", b"time,asset,kind,status,t_celsius,unknown,bad_signals,alarms,my notes\r\n"),
        ("feb.csv.gz", gzip.compress(TABLE.encode(), mtime=0)),
        ("feb.csv.gz", b"not gzip"),
        ("feed.jsonl", b'{"thermowatch_recording":1}\n'),
        ("index.html", b"<!doctype html>\n<title>Our plant</title>\n<p>thermowatch</p>"),
        ("state/state.db", None),
    ],
)
def test_a_file_that_is_not_our_output_is_kept(capsys, option, name, content):
    if content:
        Path(name).write_bytes(content)
    before = Path(name).read_bytes()
    assert call(*REPLAY, option, name) == 2
    said = squeezed(capsys)
    assert f"{name}: it exists" in said and "--force" in said
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize(("option", "name"), OUTPUTS)
def test_earlier_output_is_replaced_and_keeps_its_permissions_and_links(option, name):
    assert call(*REPLAY, option, name) == 0
    assert Path(name).stat().st_mode == Path("jan.csv").stat().st_mode
    first = Path(name).read_bytes()
    Path(name).chmod(0o640)
    owners = (1, 2) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(name, *owners)
    os.utime(name, (0, 0))
    Path(f"link-{name}").symlink_to(name)
    Path("jan.csv").write_text(TABLE.replace(",35", ",36"))
    assert call(*REPLAY, option, f"link-{name}") == 0
    now = Path(name).stat()
    assert (stat.S_IMODE(now.st_mode), now.st_uid, now.st_gid) == (0o640, *owners)
    assert now.st_mtime > 0 and Path(name).read_bytes() != first


@pytest.mark.parametrize(("option", "name"), OUTPUTS)
def test_force_overwrites_and_an_empty_file_needs_none(option, name):
    Path(name).touch()
    assert call(*REPLAY, option, name) == 0
    Path(name).write_text("mine")
    assert call(*REPLAY, option, name, "--force") == 0
    assert len(Path(name).read_bytes()) > 100


@pytest.mark.parametrize(
    ("option", "source"),
    [("--out", "results.jsonl"), ("--out", "results.csv"), ("--report", "report.html")],
)
def test_output_of_the_first_release_is_ours(option, source):
    name = shutil.copyfile(RELEASED / source, source)
    assert call(*REPLAY, option, name) == 0
    assert Path(name).read_bytes() != (RELEASED / source).read_bytes()


@pytest.mark.parametrize(
    "arguments",
    [
        *((*REPLAY, *output) for output in OUTPUTS),
        ("state", "export", "plant.toml", "a.state"),
        ("simulate", "tank.toml", "--duration", "10m", "--out", "a.csv"),
        ("simulate", "tank.toml", "--duration", "10m", "--out", "a.jsonl"),
        ("simulate", "tank.toml", "--duration", "10m", "--out", "a.jsonl.gz"),
        ("init", "a.toml"),
        ("record", "plant.toml", "a.jsonl"),
        ("record", "plant.toml", "a.jsonl.gz"),
    ],
    ids=lambda arguments: f"{arguments[0]} {arguments[-1]}",
)
def test_a_full_disk_names_the_file_and_leaves_nothing(capsys, monkeypatch, arguments):
    monkeypatch.setattr("thermowatch.cli.feed.listen", lambda *_: iter(()))
    monkeypatch.setattr("thermowatch.cli.feed.stop_on_signal", lambda: bool)
    before = contents()
    with closing(Store(Path("state"))), full_disk(20):  # with the state open, reading it writes nothing
        status = call(*arguments)
    assert status == 2
    assert f"{arguments[-1]}: File too large" in squeezed(capsys)
    assert contents() == before


def test_a_full_disk_keeps_the_earlier_results_and_report():
    both = (*REPLAY, "--out", "a.csv", "--report", "a.html")
    assert call(*both) == 0
    Path("jan.csv").write_text(TABLE.replace(",35", ",36"))
    before = contents()
    with full_disk(10_000):
        status = call(*both)
    assert status == 2 and contents() == before


def test_a_full_disk_keeps_what_was_recorded(capsys, monkeypatch):
    messages = [Message("plant/a", b'{"time": %d, "t": 5}' % (START_S + 60 * n), START_S + 60 * n) for n in range(99)]
    monkeypatch.setattr("thermowatch.cli.feed.listen", lambda *_: iter(messages))
    monkeypatch.setattr("thermowatch.cli.feed.stop_on_signal", lambda: bool)
    with full_disk(1000):
        status = call("record", "plant.toml", "a.jsonl")
    assert status == 2 and "a.jsonl: File too large" in squeezed(capsys)
    whole_lines = Path("a.jsonl").read_bytes().count(b"\n")
    assert call("replay", "plant.toml", "a.jsonl") == 0
    assert f"s accepted {whole_lines - 1} " in squeezed(capsys)


@pytest.mark.parametrize(("name", "number"), [("a.csv", signal.SIGTERM), ("a.jsonl", signal.SIGHUP)])
def test_a_signal_leaves_nothing(name, number):
    Path("out").mkdir()
    arguments = ["simulate", "tank.toml", "--duration", "3000d", "--out", f"out/{name}"]
    with Thermowatch(arguments, Path("log")) as running:
        running.wait_until(lambda: any(path.stat().st_size for path in Path("out").iterdir()))
        running.process.send_signal(number)
        assert running.process.wait(60) == -number
    assert not list(Path("out").iterdir())


def test_a_file_that_comes_during_the_replay_is_kept(monkeypatch):
    monkeypatch.setattr("thermowatch.cli.replay.why_no_results", lambda *_: not Path("a.csv").write_text("mine"))
    assert call(*REPLAY, "--out", "a.csv") == 2
    assert Path("a.csv").read_text() == "mine"


def test_a_pipe_is_written_to():
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        assert call(*REPLAY, "--out", "pipe") == 0
        assert pipe.read().count(b"\n") == 6


def test_a_name_that_the_tables_encoding_lacks(capsys):
    text = example_plant(["tank"]).replace('"T01"', '"温度"').replace("\ntopic =", '\nencoding = "cp1252"\ntopic =')
    Path("tank.toml").write_text(text, encoding="utf-8")
    assert call("simulate", "tank.toml", "--duration", "10m", "--out", "a.csv") == 2
    assert "a.csv: '温度' has no place in cp1252" in squeezed(capsys)


@pytest.mark.parametrize("encoding", ["cp1250", "cp437", "cp932", "ascii"])
def test_a_console_that_lacks_a_sign(monkeypatch, encoding):
    Path("plant.toml").write_text(toy_plant().replace("assets.a", 'assets."Δ²ก"'), encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", screen := io.TextIOWrapper(io.BytesIO(), encoding, write_through=True))
    assert call(*REPLAY) == 0
    assert call("state", "--help") == 0
    assert call("simulate", "tank.toml", "--duration", "2m", "--out", "ก.csv") == 0
    shown = screen.buffer.getvalue().decode(encoding)
    assert "\\u0e01 " in shown and "Wrote \\u0e01.csv" in shown
