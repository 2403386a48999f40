"""The commands around the service, as a user calls them."""

import json

import pytest

from tests.support.servers import free_port, thermowatch
from thermowatch.engine.examples import example_plant


@pytest.fixture
def folder(tmp_path):
    text = example_plant(["exchanger", "spouted_bed"], url=f"mqtt://127.0.0.1:{free_port()}")
    (tmp_path / "plant.toml").write_text(text.replace('"1m"', '"10m"'), encoding="utf-8")
    (tmp_path / "bad.toml").write_text(text.replace("sphericity", "sphericty"), encoding="utf-8")
    return tmp_path


@pytest.mark.parametrize(
    ("call", "status", "message"),
    [
        ("run bad.toml", 2, "bad.toml: assets.spouted_bed.sphericty: unknown key; did you mean 'sphericity'?"),
        ("run none.toml", 2, "none.toml: No such file"),
        ("run plant.toml --shard 2/2", 2, "--shard: '2/2' is not I/N"),
        ("simulate plant.toml --out x.csv --fault exchanger:foul", 2, "no fault 'foul'; did you mean 'fouling'?"),
        ("simulate plant.toml", 1, "cannot connect: Connection refused"),
        ("baseline reset plant.toml --asset spouted_bed", 2, "a spouted_bed keeps no baseline"),
        ("state import plant.toml bad.toml", 2, "bad.toml: not a file of `thermowatch state export`"),
    ],
)
def test_a_failure_is_one_message_and_its_status(folder, call, status, message):
    failed = thermowatch(*call.split(), cwd=folder)
    assert (failed.returncode, len(failed.stderr.splitlines())) == (status, 1), failed.stderr
    assert message in failed.stderr


def test_replay_uses_what_train_stored_only_when_asked(folder):
    thermowatch("simulate", "plant.toml", "--out", "day.jsonl.gz", cwd=folder, check=True)
    thermowatch("train", "plant.toml", "day.jsonl.gz", "--asset", "spouted_bed", cwd=folder, check=True)
    first_nusselt = []
    for options in ([], ["--trained"]):
        thermowatch("replay", "plant.toml", "day.jsonl.gz", "--out", "out.jsonl", *options, cwd=folder, check=True)
        results = map(json.loads, (folder / "out.jsonl").read_text().splitlines())
        first_nusselt.append(next(r["values"]["nusselt"] for r in results if r["asset"] == "spouted_bed"))
    assert first_nusselt[0] is None and first_nusselt[1] > 0
