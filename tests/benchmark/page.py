"""The report of a year and of 1,000 tanks, and the live page with 1,000 tanks, in Chromium."""

import dataclasses
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from playwright.sync_api import expect

from tests.history.kept import keep
from tests.page.browser import chromium, tab
from tests.support.replay import DAY_S, START_S, replay, simulated_rows
from tests.support.servers import free_port, get, service
from thermowatch.contract import Table
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES
from thermowatch.engine.plant import parse_plant
from thermowatch.history.blocks import FILE_NAME
from thermowatch.history.layout import layout_of
from thermowatch.history.reader import stored_history
from thermowatch.page.report import report_html

PERIOD_S, SIMULATED_DAYS = 900, 8  # a report of a year has no finer steps, whatever the period
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def report():
    columns = ("", "MB", "opens, s", "against bare JSON", "filters, s", "an asset, s", "a moment, s")
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        year = _stored(Path(folder, "year"), KIND_NAMES, 4, 365)
        many = _stored(Path(folder, "many"), ["tank"], 1000, 1)
        rows = [
            ("report: a year of 20 assets", *_of_report(browser, year)),
            ("report: a day of 1,000 tanks", *_of_report(browser, many)),
            ("live: 1,000 tanks", *_of_service(browser, many)),
        ]
    note = "The peer is a page that only parses the same report's data."
    return [Table("The page in Chromium (simulated)", columns, rows, note)]


def _stored(folder, kinds, copies, days):
    """A few simulated days are written over and over, and each kind's asset is then copied under other names."""
    folder.mkdir()
    text = example_plant(kinds, "feed", f"mqtt://127.0.0.1:{free_port()}").replace('"1m"', f'"{PERIOD_S}s"')
    results = replay(text, simulated_rows(text, min(days, SIMULATED_DAYS) * DAY_S)[0])
    of_kinds = [[result for result in results if result.asset == kind] for kind in kinds]
    first_s, count = START_S - days * DAY_S, round(days * DAY_S / PERIOD_S)
    made = (
        dataclasses.replace(own[at % len(own)], time_s=first_s + PERIOD_S * at, alarms=[])
        for own in of_kinds
        for at in range(count)
    )
    path = keep(folder, text, made).storage_folder / FILE_NAME
    with closing(sqlite3.connect(path)) as database, database:
        for kind in kinds:
            text = text.replace(f"[assets.{kind}]", f'[assets."{kind} {{}}"]\neach = {{ from = 1, to = {copies} }}')
            for copy in range(1, copies + 1):
                columns = f"NULL, asset || ' {copy}', tier, first_s, last_s, layout, data"
                database.execute(f"INSERT INTO blocks SELECT {columns} FROM blocks WHERE asset = ?", (kind,))
    (folder / "plant.toml").write_text(text)
    return parse_plant(text, folder)


def _of_report(browser, plant):
    path, bare = Path(plant.folder, "report.html"), Path(plant.folder, "bare.html")
    layouts = {name: layout_of(monitor) for name, monitor in Engine(plant).monitors.items()}
    with stored_history(plant) as history:
        path.write_bytes(html := report_html(history, layouts, path, [], []))
    data = html[html.index(b'<script type="application/json"') : html.index(b'<script type="module"')]
    parse = b"<script>for (const each of document.querySelectorAll('[type]')) JSON.parse(each.text)</script>"
    bare.write_bytes(b'<!doctype html><meta charset="utf-8">' + data + parse)
    peer_s, opens_s = (_opening_s(browser, each.as_uri(), shown) for each, shown in ((bare, "html"), (path, ".row")))
    with tab(browser, path.as_uri()) as (page, _):
        return len(html) / 1e6, opens_s, opens_s / peer_s, *_using_s(page)


def _of_service(browser, plant):
    with service(Path(plant.folder, "plant.toml")) as served:
        served.wait_until(lambda: get(f"{served.url}/healthz")[0] == 200)
        poll = get(f"{served.url}/status.json?{'&'.join(f'row={at}' for at in range(200))}")[1]
        opens_s = _opening_s(browser, f"{served.url}/", ".row > small")
        with tab(browser, f"{served.url}/#from=2026-06-30T00:00Z&to=2026-07-01T00:00Z") as (page, _):
            expect(page.locator(".row .figures b").first).to_be_visible()
            return len(poll) / 1e6, opens_s, "", *_using_s(page)


def _opening_s(browser, url, shown):
    times_s = []
    for _ in range(3):
        with tab(browser, url) as (page, _):
            page.locator(shown).first.wait_for(state="attached")
            times_s.append(page.evaluate(f"{PAINTED}.then(() => performance.now() / 1000)"))
    return statistics.median(times_s)


def _using_s(page):
    def timed_s(action, shown):
        started_s = time.perf_counter()
        action()
        page.locator(shown).first.wait_for()
        page.evaluate(PAINTED)
        return time.perf_counter() - started_s

    return (
        timed_s(lambda: page.get_by_role("searchbox").fill("tank 3"), ".row:first-child a:text-is('tank 3')"),
        timed_s(page.locator(".row a").first.click, ".trend canvas"),
        timed_s(lambda: page.locator(".heat .u-over").click(), ".heat .chosen:visible"),
    )
