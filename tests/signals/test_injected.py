"""What `simulate --fault` injects, `check` names."""

import re
from pathlib import Path

import numpy as np
import pytest

from tests.cli.calling import call, squeezed
from tests.signals.checked import checked, coil
from tests.support.replay import simulated_rows

PLAIN = {
    "air_in_temperature": '"air"',
    "air_flow": '{ field = "fan", unit = "m3/s" }',
    "water_in_temperature": '"supply"',
    "water_out_temperature": '"back"',
    "water_flow": '{ field = "water", unit = "m3/h" }',
}
TOTAL = {"water_flow": '{ field = "water", counter = true, unit = "m3" }'}
SIMULATE = ("simulate", "plant.toml", "--start", "2026-07-01T09:00:00", "--duration", "4h", "--out")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(capsys, fault, **signals):
    Path("plant.toml").write_text(coil('time = "time"\navailability = { topic = "will" }', **PLAIN | signals))
    assert call(*SIMULATE, "feed.jsonl", "--fault", f"a:{fault},start=1h,lasts=2h") == 0
    assert call("check", "plant.toml", "feed.jsonl") == 0
    return squeezed(capsys)


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ("stuck", "a supply frozen"),
        ("zero", "a water all zero 120 of"),
        ("zero,field=back", "a back sudden zero 120 of"),
        ("error_code", "a supply error code 120 of"),
        ("error_code,field=water,size=6553.4", "a water error code 120 of"),
        ("offline", "a supply offline"),
        ("clock", "a supply clock behind"),
        ("clock_1970", "a supply clock behind"),
    ],
)
def test_a_fault_that_has_passed_is_named(capsys, fault, named):
    assert named in report(capsys, fault)


def test_a_meters_reset_is_no_fault(capsys):
    assert "Bad signals" not in report(capsys, "reset", **TOTAL)
    totals = [float(total) for total in re.findall(r"water\W+([\d.]+)", Path("feed.jsonl").read_text())]
    assert (np.diff(totals) < 0).sum() == 1


@pytest.mark.parametrize(("fault", "cause"), [("a:reset", "counter = true"), ("a:clock", "write a .jsonl")])
def test_a_fault_that_cannot_show_is_refused(capsys, fault, cause):
    Path("plant.toml").write_text(coil(**PLAIN))
    assert call(*SIMULATE, "feed.csv", "--fault", fault) == 2
    assert cause in capsys.readouterr().err and not Path("feed.csv").exists()


@pytest.mark.parametrize(
    ("signal", "given"),
    [
        ("air_in_temperature", '{ field = "air", signed_bits = 16, scale = 0.01, offset = 40 }'),
        ("air_in_temperature", '{ mean = ["a", "b"], offset = 2, unit = "degF" }'),
        ("air_in_temperature", '{ difference = ["a", "b"], unit = "degF" }'),
        ("air_flow", '{ sum = ["a", "b", "c"], offset = 5, unit = "cfm" }'),
        *TOTAL.items(),
    ],
)
def test_a_simulated_device_sends_what_its_entry_reads_back(signal, given):
    def values(**signals):
        plant = coil(**PLAIN | signals)
        return [snapshot.values[signal] for snapshot in checked(plant, simulated_rows(plant, 3600)[0])[0]][10:]

    assert values(**{signal: given}) == pytest.approx(values(), rel=0.03)
