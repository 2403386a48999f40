"""A history keeps to its age and its size, and gives way before the disk is full."""

import math
import random
import resource
import shutil
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest

from tests.history.kept import chart, keep, keeping, read_back
from tests.history.test_storing import toy, toy_text
from tests.support.replay import DAY_S, START_S
from thermowatch.database import StoreError
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.schema import PlantError
from thermowatch.history.days import days
from thermowatch.history.reader import Span, stored_history

pytestmark = pytest.mark.usefixtures("toy")


def noisy(count, from_s=START_S):
    """Each has a reason of its own, so that few fill a file."""
    rng, results = random.Random(0), [toy(from_s + 600 * at, 99.0 if at == 5 else 20.0) for at in range(count)]
    for result in results:
        result.unknown["flow_per_second"] = rng.randbytes(300).hex()
    return results


def assert_has_given_way(plant, results):
    """The latest results are whole, and the days and the early spike are still known."""
    left = read_back(plant)
    assert 50 < len(left) < len(results) and left == results[-len(left) :]
    times_s, steps_s, _, greatest = chart(plant, "a", "t_celsius", (START_S, results[-1].time_s + 1), 10_000)
    assert greatest.max() == 99.0 and steps_s[0] > steps_s[-1] == 600
    assert np.all(np.diff(times_s) <= steps_s[:-1])
    with stored_history(plant) as history:
        assert [day.known_ratio for day in days(history, "a", Span())] == [1.0] * (len(results) // 144)


def test_past_its_size_old_detail_gives_way(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("thermowatch.service.keeper._EVERY_S", 0.0)  # the size is checked while a backlog is gathered
    results = noisy(1440)
    plant = keep(tmp_path, toy_text("10m", 'storage.max_size = "300kB"'), results)
    assert (tmp_path / "state" / "history.db").stat().st_size <= 300_000 and "storage.max_size" in caplog.text
    assert_has_given_way(plant, results)


def test_on_a_nearly_full_disk_old_detail_gives_way_but_never_the_days(tmp_path, monkeypatch, caplog):
    def disk_of(room_bytes):
        def usage(folder):
            used = (folder / "history.db").stat().st_size
            return shutil._ntuple_diskusage(10**6, used, 10**5 + room_bytes - used)

        monkeypatch.setattr(shutil, "disk_usage", usage)

    results = noisy(1440)
    disk_of(300_000)
    assert_has_given_way(keep(tmp_path, toy_text("10m"), results), results)
    assert "the disk is nearly full" in caplog.text
    with keeping(plant := parse_plant(toy_text("10m"), tmp_path)) as keeper:
        before = len(read_back(plant))
        keeper.leave_more_room()  # as when the journal needs more than was left for it
        keeper.finish(math.inf)
        assert 0 < len(read_back(plant)) < 0.7 * before
    disk_of(0)
    with stored_history(plant := keep(tmp_path, toy_text("10m"), [])) as history:
        assert read_back(plant) == results[-24:] and len(days(history, "a", Span())) == 10


def test_a_file_that_cannot_grow_goes_on_taking_results(tmp_path):
    results, plant = noisy(1728), parse_plant(toy_text("10m"), tmp_path)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with keeping(plant) as keeper:
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, before[1]))
        try:
            for at, result in enumerate(results):
                keeper.add(result)
                if at % 24 == 23:
                    keeper.finish(math.inf)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert_has_given_way(plant, results)


@pytest.mark.parametrize("clock", ["feed", "wall"])
def test_what_is_older_than_keep_goes(tmp_path, clock):
    """A feed of long ago is kept by its own time."""
    end_s = START_S - 900 * DAY_S if clock == "feed" else time.time() // 600 * 600
    text, results = toy_text("10m", 'storage.keep = "2d"').replace("feed", clock), noisy(1440, end_s - 10 * DAY_S)
    left = read_back(keep(tmp_path, text, results))
    assert len(left) in (286, 287, 288, 289) and left == results[-len(left) :]
    assert len(read_back(parse_plant(text.replace("2d", "20d"), tmp_path))) <= 289 + 24
    assert (tmp_path / "state" / "history.db").stat().st_size < 350_000


def test_a_damaged_history_is_set_aside_and_a_later_releases_is_refused(tmp_path, caplog):
    path, results = tmp_path / "state" / "history.db", noisy(100)
    plant = keep(tmp_path, toy_text("10m"), results)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE blocks SET data = substr(data, 1, 99) WHERE tier = 1 AND first_s = ?", (START_S,))
    assert read_back(plant) == results[24:] and "is left out, as a block" in caplog.text
    path.write_bytes(junk := b"junk" * 999)
    with pytest.raises(StoreError, match=r"history\.db is damaged"):
        read_back(plant)
    assert read_back(keep(tmp_path, toy_text("10m"), results[:3])) == results[:3]
    assert [aside.read_bytes() for aside in path.parent.glob("history-damaged-*.db")] == [junk]
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="format 99"):
        keep(tmp_path, toy_text("10m"), [])


def test_a_deleted_history_is_written_back(tmp_path):
    plant, results = parse_plant(toy_text("10m"), tmp_path), noisy(20)
    with keeping(plant) as keeper:
        for result in results:
            keeper.add(result)
            keeper.write()
            if result is results[9]:
                (tmp_path / "state" / "history.db").unlink()
    assert read_back(plant) == results


@pytest.mark.parametrize("line", ["max_size = 5", 'max_size = "lots"', 'keep = "0d"', "keep = 400"])
def test_a_limit_that_cannot_be_meant_is_refused(line):
    with pytest.raises(PlantError, match=f"storage.{line.split()[0]}"):
        parse_plant(toy_text(top=f"storage.{line}"))


def test_a_restart_on_a_full_disk_costs_the_day_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: shutil._ntuple_diskusage(10**6, 10**6, 0))
    results = noisy(144)
    keep(tmp_path, toy_text("10m"), results[:20])  # which stops in the middle of four hours that are summed up as one
    with stored_history(plant := keep(tmp_path, toy_text("10m"), results[20:])) as history:
        assert days(history, "a", Span())[0].known_ratio == 1.0
    assert chart(plant, "a", "t_celsius", (START_S, START_S + DAY_S), 6)[3].max() == 99.0


def test_a_disk_that_was_full_for_a_moment_costs_nothing(tmp_path, monkeypatch):
    """A copy that fills the disk is removed as it fails, and may be gone before the service looks."""
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: shutil._ntuple_diskusage(10**11, 5 * 10**10, 5 * 10**10))
    with keeping(plant := keep(tmp_path, toy_text("10m"), results := noisy(144))) as keeper:
        keeper.leave_more_room()
        keeper.finish(math.inf)
    assert read_back(plant) == results


def test_a_clock_that_is_years_ahead_for_some_hours_costs_nothing(tmp_path, monkeypatch):
    text, now_s = toy_text("10m").replace("feed", "wall"), time.time() // 600 * 600
    keep(tmp_path, text, results := noisy(144, now_s - DAY_S))
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: now_s + 3650 * DAY_S)
        keep(tmp_path, text, noisy(30, time.time() - 30 * 600))
    assert read_back(plant := parse_plant(text, tmp_path), 0, now_s) == results
    with monkeypatch.context() as patch:  # but a clock that stays there is believed
        patch.setattr(time, "time", lambda: now_s + 3651 * DAY_S)
        keep(tmp_path, text, [])
    assert read_back(plant, 0, now_s) == []


def test_a_damaged_layout_does_not_stop_a_start(tmp_path, caplog):
    results = noisy(48)
    keep(tmp_path, toy_text("10m"), results[:24], gathered=False)
    with closing(sqlite3.connect(tmp_path / "state" / "history.db")) as database, database:
        database.execute("UPDATE layouts SET data = substr(data, 2)")
    assert read_back(keep(tmp_path, toy_text("10m"), results[24:])) == results[24:] and "left out" in caplog.text
