"""A replay on several cores."""

import os
from itertools import islice

import psutil
import pytest

from tests.cli.calling import call, squeezed
from thermowatch.cli import workers
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.engine.plant import parse_plant
from thermowatch.errors import Failure
from thermowatch.files.records import read_records

# The tower's alarm waits longer than its values hold, so its silence must be asked about. The twin shares a source.
PLANT = example_plant(KIND_NAMES, "feed").replace('"1m"', '"10m"') + (
    '\n[assets.tower.alarms.blind]\ndelay = "2h"\n[assets.twin]\nlike = "tank"\nperiod = "20m"\n'
)
FAULTS = ("tank:dead,field=T03,start=3h", "tower:dead,start=5h,lasts=4h", "spouted_bed:dead,start=9h,lasts=3h")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "plant.toml").write_text(PLANT, encoding="utf-8")
    faults = [part for fault in FAULTS for part in ("--fault", fault)]
    assert call("simulate", folder / "plant.toml", "--out", folder / "feed.jsonl", *faults) == 0
    return folder


def test_two_cores_write_and_print_what_one_does(site, monkeypatch, capsys):
    monkeypatch.setattr(workers, "_SNAPSHOTS_IN_A_ROUND", 50)
    names, runs = {"--out": "out.jsonl", "--cycles": "cycles.csv", "--alarms": "alarms.csv"}, []
    for jobs in (1, 2):
        capsys.readouterr()
        options = [part for option, name in names.items() for part in (option, site / name)]
        assert call("replay", site / "plant.toml", site / "feed.jsonl", *options, "--jobs", jobs) == 0
        runs.append([squeezed(capsys), *((site / name).read_text(encoding="utf-8") for name in names.values())])
    assert runs[0] == runs[1] and "tower,blind" in runs[0][-1] and "twin,discharging" in runs[0][-2]
    plant = parse_plant(PLANT)
    one_by_one = Engine(plant).run(read_records(plant, [site / "feed.jsonl"]))
    assert runs[0][1].splitlines() == [result.as_json().decode() for result in one_by_one]


def test_a_worker_that_dies_is_told_of_and_none_is_left_behind(site):
    plant, known = parse_plant(PLANT), set(psutil.Process().children())

    def records():
        min(set(psutil.Process().children()) - known, key=lambda child: child.pid).kill()
        yield from read_records(plant, [site / "feed.jsonl"])

    with pytest.raises(Failure, match="has ended with status -9"):
        list(workers.run_on_cores(Engine(plant), PLANT, records(), 2))
    assert set(psutil.Process().children()) <= known


def test_only_a_large_run_of_several_assets_takes_more_cores(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(4), raising=False)
    small, large = tmp_path / "small.csv", tmp_path / "large.csv.gz"
    for path in (small, large):
        path.write_bytes(bytes(500_000))
    runs = [(9, small), (1, large), (3, large), (9, large)]
    assert [workers.usual_jobs(assets, [path]) for assets, path in runs] == [1, 1, 3, 4]


def test_a_worker_knows_that_the_stored_baseline_was_lost(site):
    def first_result(jobs):
        engine = Engine(plant := parse_plant(PLANT).only(["tank", "twin"]))
        engine.monitors["tank"].baseline_lost = "cutoff changed"  # as `--trained` finds after an edit
        results = list(
            workers.run_on_cores(engine, PLANT, islice(read_records(plant, [site / "feed.jsonl"]), 10), jobs)
        )
        return next(result for result in results if result.asset == "tank").as_json()

    assert (alone := first_result(1)) == first_result(2) and b"baseline_lost" in alone
