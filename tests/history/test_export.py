"""`export`, and the files that it and `replay` write for other tools."""

import csv
import json
import sqlite3
import subprocess
from functools import cache
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from tests.cli.calling import call, squeezed
from tests.deploy.files import awaits_its_occasion, dashboards
from tests.deploy.grafana import interpolated
from tests.history.kept import keep
from tests.support.prometheus import Prometheus
from tests.support.replay import DAY_S, START_S
from tests.support.servers import get, program
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.engine.plant import parse_plant
from thermowatch.files.records import read_records
from thermowatch.history.reader import History

PLANT = 'timezone = "Europe/Berlin"\n' + example_plant(KIND_NAMES, "feed").replace('"1m"', '"15m"')
ODD = '=tank "1" \\ {x}'


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A plant file, two days of its feed, and the history that a service would have made of them."""
    folder = tmp_path_factory.mktemp("site")
    text = PLANT.replace("[assets.spouted_bed]", f"[assets.{json.dumps(ODD)}]")
    (folder / "plant.toml").write_text(text, encoding="utf-8")
    arguments = ("--duration", "2d", "--fault", "tank:dead,field=T03,start=30h")
    assert call("simulate", folder / "plant.toml", "--out", folder / "feed.jsonl", *arguments) == 0
    plant = parse_plant(text, folder)
    keep(folder, text, Engine(plant).run(read_records(plant, [folder / "feed.jsonl"])))
    return folder


@cache
def exported(site, option, name):
    assert call("export", site / "plant.toml", option, site / name) == 0
    return site / name


def test_export_and_replay_write_the_same_files(site, tmp_path):
    names = {"--out": "results.csv", "--days": "days.csv", "--cycles": "cycles.csv", "--alarms": "alarms.csv"}
    options = [part for option, name in names.items() for part in (option, tmp_path / name)]
    assert call("replay", site / "plant.toml", site / "feed.jsonl", *options) == 0
    tables = {}
    for option, name in names.items():
        lines = (tmp_path / name).read_text(encoding="utf-8").splitlines()
        assert sorted(lines) == sorted(exported(site, option, name).read_text(encoding="utf-8").splitlines())
        tables[option] = list(csv.DictReader(lines))
    first, second, third = (day for day in tables["--days"] if day["asset"] == "tank")
    assert [(day["date"], float(day["known_ratio"])) for day in (first, second, third)] == [
        ("2026-07-01", 0.9167),
        ("2026-07-02", 1.0),
        ("2026-07-03", 0.0833),
    ]
    assert list(first)[3:] == ["charged_joules", "discharged_joules", "lost_joules", "heat_joules", "lost_known_ratio"]
    assert first["heat_joules"] == "" and tables["--days"][-1]["asset"] == f"'{ODD}"
    assert tables["--cycles"][1]["start"] == "2026-07-01T11:00:00+02:00"
    (alarm,) = (alarm for alarm in tables["--alarms"] if alarm["asset"] == "tank")
    assert (alarm["alarm"], alarm["cleared"], alarm["worst_level"]) == ("bad_signal", "", "1.0")


def test_an_asset_and_a_span_in_local_time_can_be_chosen(site, tmp_path):
    out = tmp_path / "out.jsonl"
    span = ("--from", "2026-07-02", "--to", "2026-07-02T01:00Z")
    assert call("export", site / "plant.toml", "--out", out, "--asset", "tower", *span) == 0
    results = list(map(json.loads, out.read_text().splitlines()))
    assert {result["asset"] for result in results} == {"tower"} and len(results) == 12
    assert (results[0]["time"], results[-1]["time"]) == ("2026-07-01T22:00:00Z", "2026-07-02T00:45:00Z")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "name a file to write"),
        (("--out", "a.csv", "--asset", "tonk"), "did you mean 'tank'"),
        (("--out", "a.csv", "--from", "1.7.2026"), "--from: '1.7.2026' is not a time; write it as 2026-07-01"),
        (("--out", "a.csv", "--from", "2026-07-02", "--to", "2026-07-01"), "--to must be later"),
        (("--out", "a.csv", "--to", "2020-01-01"), "has them from 2026-07-01T00:00:00Z to 2026-07-03T00:00:00Z"),
        (("--out", "a.csv", "--days", "a.csv"), "would overwrite"),
        (("--out", "a.parquet.gz"), "compressed already"),
        (("--days", "a.xlsx"), "written as .csv"),
        (("--days", "mine.csv"), "is not earlier output"),
        (("--out", "mine.parquet"), "is not earlier output"),
        (("--out", "HISTORY", "--force"), "would overwrite"),
    ],
)
def test_a_call_that_cannot_be_met_names_the_cause(site, tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    Path("mine.csv").write_text("asset,date\n")
    pd.DataFrame({"time": [1]}).to_parquet("mine.parquet")
    arguments = [site / "state" / "history.db" if each == "HISTORY" else each for each in arguments]
    assert call("export", site / "plant.toml", *arguments) == 2
    assert cause in squeezed(capsys) and len(list(tmp_path.iterdir())) == 2


def test_with_no_history_export_says_so_and_makes_no_folder(tmp_path, capsys):
    (tmp_path / "plant.toml").write_text(PLANT, encoding="utf-8")
    assert call("export", tmp_path / "plant.toml", "--out", tmp_path / "out.csv") == 2
    assert "no results are stored" in squeezed(capsys) and len(list(tmp_path.iterdir())) == 1


def test_pandas_and_duckdb_find_the_tables_numbers_in_the_parquet_file(site):
    path = exported(site, "--out", "results.parquet")
    assert call("export", site / "plant.toml", "--out", path) == 0  # it is known for earlier output
    frame = pd.read_parquet(path)
    table = pd.read_csv(exported(site, "--out", "results.csv"))
    numbers = frame.select_dtypes(float).columns
    assert list(frame.columns) == list(table.columns) and frame[numbers].equals(table[numbers].astype(float))
    assert frame["time"].iloc[-1] == pd.Timestamp("2026-07-02T23:45Z") and ODD in set(frame["asset"])
    query = "SELECT count(*), max(charged_joules_total), epoch(min(time)) FROM read_parquet(?) WHERE mode IS NOT NULL"
    assert duckdb.execute(query, [str(path)]).fetchall() == [(192, table["charged_joules_total"].max(), START_S)]


def test_prometheus_takes_the_backfill_and_answers_the_dashboards_from_it(site, tmp_path):
    path = exported(site, "--out", "results.om")
    assert call("export", site / "plant.toml", "--out", tmp_path / "hour.om", "--to", "2026-07-01T01:00Z") == 0
    types = {each.name: each.type for each in text_string_to_metric_families((tmp_path / "hour.om").read_text())}
    assert (types["thermowatch_tank_charged_joules"], types["thermowatch_tank_power_watts"]) == ("counter", "gauge")
    backfill = ["tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=744h", path, tmp_path]
    subprocess.run([program("promtool"), *backfill], check=True, capture_output=True)
    whole = {"start": START_S, "end": START_S + 2 * DAY_S - 60}
    with Prometheus(tmp_path) as prometheus:
        prometheus.wait_until(lambda: get(f"http://{prometheus.address}/-/ready")[0] == 200)
        for kind in KIND_NAMES:
            for panel in dashboards()[kind]["panels"]:
                for target in panel["targets"]:
                    query = interpolated(target["expr"], ODD if kind == "spouted_bed" else kind)
                    found = prometheus.ask("query_range", query=query, step=1800, **whole)["result"]
                    assert found or awaits_its_occasion(query) or "_ratio" in query, query  # or a baseline
        (series,) = prometheus.ask("query_range", query="thermowatch_tank_power_watts", step=60, **whole)["result"]
        assert len(series["values"]) == 2 * 1440  # results are a quarter of an hour apart, and the line is unbroken
        bars = next(panel for panel in dashboards()["tank"]["panels"] if panel["title"] == "Energy by day")
        query = interpolated(bars["targets"][1]["expr"], "tank")
        (bar,) = prometheus.ask("query", query=query, time="2026-07-02T00:00:00+02:00")["result"]
    days = pd.read_csv(exported(site, "--days", "days.csv")).set_index(["asset", "date"])
    assert float(bar["value"][1]) * 3600 == pytest.approx(days["discharged_joules"]["tank", "2026-07-02"], rel=0.01)


def test_an_asset_whose_first_result_comes_during_an_export_does_not_break_it(site, tmp_path, monkeypatch):
    layouts = History.layouts
    monkeypatch.setattr(History, "layouts", lambda self, name, span: layouts(self, name, span) * (name != "tower"))
    assert call("export", site / "plant.toml", "--out", tmp_path / "out.csv", "--to", "2026-07-01T01:00Z") == 0
    assert set(pd.read_csv(tmp_path / "out.csv")["kind"]) == set(KIND_NAMES) - {"tower"}


@pytest.mark.parametrize(("option", "name"), [("--out", "out.om"), ("--days", "days.csv")])
def test_a_full_temporary_folder_is_named(site, tmp_path, monkeypatch, capsys, option, name):
    def small(path):
        (database := connect(path)).execute("PRAGMA max_page_count = 12")
        return database

    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", small)
    (site / "morning.jsonl").write_bytes(b"".join((site / "feed.jsonl").read_bytes().splitlines(keepends=True)[:150]))
    assert call("replay", site / "plant.toml", site / "morning.jsonl", option, tmp_path / name) != 0
    assert "temporary folder: database or disk is full" in squeezed(capsys) and not list(tmp_path.iterdir())
