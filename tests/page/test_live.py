import json
import math
import re
import shlex
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus

import pytest
from playwright.sync_api import expect

from tests.cli.calling import call
from tests.history.kept import TANK, keep, tank_results
from tests.page.browser import HTML, chart, chosen, colour_count, place, tab, tile, visit
from tests.support.replay import DAY_S, HOUR_S, START_S, replay, row
from tests.support.servers import Mosquitto, free_port, get, service, wait_for
from tests.support.toy import toy_plant
from thermowatch.engine.alarms import COMMON_ALARMS
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES, load_kind
from thermowatch.engine.plant import parse_plant
from thermowatch.formats.times import iso_time
from thermowatch.history.reader import History
from thermowatch.page import past
from thermowatch.service import http, server
from thermowatch.sim.faults import parse_fault
from thermowatch.sim.plant import simulate
from thermowatch.sim.player import moments_as_messages, play


@pytest.fixture
def running(tmp_path):
    """A broker, a service with one tank whose name and one dead probe's are HTML, and a sender of its messages."""
    with Mosquitto(tmp_path) as broker:
        text = example_plant(["tank"], "feed", broker.url).replace("[assets.tank]", f'[assets."{HTML}"]')
        text = text.replace('"T07"', f'"{HTML}T07"').replace("[http]", '[http]\nunits = "us"')
        (tmp_path / "plant.toml").write_text(text)
        plant, dead = parse_plant(text), parse_fault(f"{HTML}:dead,field={HTML}T07,start=1h,lasts=1h")
        messages = list(moments_as_messages(plant, simulate(plant, START_S, 3 * HOUR_S, faults=[dead])))
        with service(tmp_path / "plant.toml") as served:
            yield broker, served.ready(), lambda part: play(plant, messages[part], math.inf)


def test_the_page_follows_the_plant_looks_back_and_says_when_it_is_not_current(browser, running):
    broker, served, send = running
    with tab(browser, f"{served.url}/", 1000, 800) as (page, complaints):
        card, banner, when = page.locator("article"), page.locator("#banner"), page.locator("article header time")
        expect(card).to_contain_text("no data yet")
        expect(when).to_have_text("never heard")

        send(slice(31))
        expect(when).to_have_text("1 Jul, 00:30")
        expect(tile(card, "Usable energy")).to_have_text(re.compile(r"[\d,]+ton-h"))
        expect(card.locator(".tile", has_text="Usable energy")).to_contain_text("90% interval")
        expect(page.locator("#alarms")).to_have_text("No alarm is raised.")
        then = tile(card, "State of charge").inner_text()

        send(slice(31, 120))
        expect(when).to_have_text("1 Jul, 01:59")
        page.get_by_role("button", name="SI").click()
        thickness_m = served.metric("thermowatch_tank_thermocline_thickness_meters")
        expect(tile(card, "Thermocline thickness")).to_have_text(f"{thickness_m:.2f}m")
        wait_for(lambda: colour_count(card.locator(".heat canvas")) > 100, "the heat map")
        expect(card.locator("h2")).to_have_text(HTML)
        expect(card.locator(".signals")).to_have_text(f"{HTML}T07: stale")
        expect(page.locator(".alarm")).to_contain_text(f"{HTML}T07 (stale)")

        expect(page.get_by_label("From")).to_have_value("2026-07-01T00:00")
        page.mouse.click(*place(card.locator(".heat"), 30.5 / 120))
        expect(when).to_have_text("1 Jul, 00:30")
        page.mouse.move(0, 0)
        send(slice(120, None))
        expect(page.locator("#clock")).to_contain_text("02:59")
        expect(page.locator("#alarms")).to_have_text("No alarm is raised.")
        expect(tile(card, "State of charge")).to_have_text(then)
        expect(page.get_by_label("To", exact=True)).to_have_value("2026-07-01T02:00")
        page.get_by_role("button", name="Back to now").click()
        expect(when).to_have_text("1 Jul, 02:59")

        page.get_by_role("searchbox").fill("bad signal")
        expect(page.locator("#logged")).to_have_text("1 alarm for this filter and span")
        expect(card).to_have_count(1)
        page.get_by_text("Alarm log").click()
        expect(page.locator(".alarm time")).to_have_text("1 Jul, 01:18 to 1 Jul, 02:15")
        page.locator(".alarm a").click()
        expect(page.locator("article.whole header time")).to_have_text("1 Jul, 01:18")
        expect(page.locator(".days tbody tr")).to_contain_text(["1 Jul 2026"])
        expect(page.locator(".cycles tbody tr")).to_contain_text(["charging"])
        wait_for(lambda: colour_count(chart(card, "Usable energy").locator("canvas")) > 20, "a value's past")
        assert chosen(page)["asset"] == HTML
        visit(page, units="si")
        expect(when).to_have_text("1 Jul, 02:59")
        expect(banner).to_be_hidden()
        assert complaints == [] and page.locator("img").count() == 0

        def expect_stale(why):
            expect(banner).to_contain_text(why)
            expect(tile(card, "Power").locator("b")).to_have_css("text-decoration-line", "line-through")
            expect(page.locator("#counts")).to_be_hidden()

        served.process.send_signal(signal.SIGSTOP)  # so requests hang, and none fails
        expect_stale("No contact with the service")
        served.process.send_signal(signal.SIGCONT)
        expect(banner).to_be_hidden()
        broker.stop()
        expect_stale("No data is coming from the broker")
        served.kill()
        expect_stale("No contact with the service")
        page.get_by_role("button", name="US", exact=True).click()
        expect(tile(card, "Power")).to_contain_text("tons")
        assert colour_count(card.locator(".heat canvas")) > 100


def test_under_a_prefix_a_blind_asset_says_when_it_was_heard_and_its_advice_runs_as_printed(browser, tmp_path, capsys):
    """A proxy takes the prefix off. Each kind's alarms are added to the status, as it would take days to raise them."""
    with Mosquitto(tmp_path) as broker:
        name, path = "Bob's plates", tmp_path / "the plant.toml"
        text = example_plant(["liquid_exchanger"], "feed", broker.url).replace('period = "1m"', 'period = "1s"')
        path.write_text(text := text.replace("[assets.liquid_exchanger]", f'[assets."{name}"]'))
        with service(path) as served:
            served.ready()
            play(plant := parse_plant(text), moments_as_messages(plant, simulate(plant, START_S, 20)), math.inf)

            def proxied(target, query):
                status, body = get(f"{served.url}{target.removeprefix('/plant')}?{query}")
                if target == "/plant/status.json":
                    fouling = {"asset": 0, "name": "fouling", "severity": "warning", "since": START_S, "message": ""}
                    body = json.dumps(json.loads(body) | {"alarms": [fouling, fouling | {"name": "model_drift"}]})
                if target == "/plant/moment.json":
                    status, body = 503, "it is locked"
                status = HTTPStatus(status if target.startswith("/plant/") else 404)
                return server.Response(status, "text/html; charset=utf-8", body.encode(), "")

            with (
                server.listening("127.0.0.1:0", [], proxied) as address,
                tab(browser, f"http://{address}/plant/", 700, 700) as (page, complaints),
            ):
                expect(page.locator("article header time")).to_have_text("last heard 1 Jul, 00:00:19")
                expect(page.locator("#logged")).to_contain_text("in this span")
                (program, *arguments), train = map(shlex.split, page.locator("#alarms code").all_inner_texts())
                assert train == ["thermowatch", "train", str(path), "--asset", name]
                assert program == "thermowatch" and call(*arguments) == 0
                assert f"a new baseline for {name}" in capsys.readouterr().out and complaints == []

                visit(page, at=iso_time(START_S + 5))
                expect(page.locator("#unread")).to_have_text("The history cannot be read: it is locked")
                expect(page.locator(".tiles")).to_be_hidden()  # which are the present's


def test_each_command_in_any_advice_takes_a_plant_file_and_an_asset(capsys):
    alarms = [*COMMON_ALARMS, *(alarm for name in KIND_NAMES for alarm in load_kind(name).alarms)]
    for command in {each for alarm in alarms for each in re.findall("`thermowatch ([^`]*)`", alarm.advice)}:
        assert re.fullmatch("[a-z ]+", command) and call(*command.split(), "--help") == 0
        usage = capsys.readouterr().out
        assert "PLANT.toml" in usage and "--asset" in usage, command


def test_the_server_bounds_its_answers_and_refuses_what_the_page_would_not_ask(tmp_path):
    text = TANK.replace("127.0.0.1:1883", f"127.0.0.1:{free_port()}")
    (tmp_path / "plant.toml").write_text(text)
    keep(tmp_path, text, tank_results())
    whole = f"from={START_S:.0f}&to={START_S + 3 * DAY_S:.0f}"
    with service(tmp_path / "plant.toml") as served:
        served.wait_until(lambda: get(f"{served.url}/healthz")[0] == 200)
        for query in ("", "asset=1", "asset=-1", "asset=%C2%B2", f"asset={'9' * 5000}", "asset=a&&="):
            assert get(f"{served.url}/history.json?{query}&{whole}")[0] == 404
            assert json.loads(get(f"{served.url}/status.json?{query}")[1])["results"] == {}
        spans = ("", "from=nan&to=inf", "from=2&to=1", "from=1&to=1", "from=0&to=99999999999", "from=1e3&to=1e4")
        for query in (*spans, f"{whole}&filter={'x' * 9000}"):
            statuses = {
                get(f"{served.url}/{path}.json?asset=0&{query}")[0] for path in ("history", "ledger", "log", "moment")
            }
            assert statuses == {400}, query
        for query in (whole, "from=1000000000&to=1900000000", "from=-900000000&to=0", "from=1&to=1.0001"):
            table = json.loads(get(f"{served.url}/history.json?asset=0&rows=99999&{query}")[1])
            assert len(table["times"]) <= past.ROWS and bool(table["times"]) == (query[5:7] in ("17", "10"))
            assert {get(f"{served.url}/{path}.json?asset=0&{query}")[0] for path in ("ledger", "log")} == {200}
        moment = json.loads(get(f"{served.url}/moment.json?asset=0&at={START_S + 601:.0f}")[1])["0"]
        assert moment["result"] == json.loads(tank_results()[2].as_json())
        assert get(f"{served.url}/page.html")[0] == 404
        html = get(f"{served.url}/")[1]
        assert "default-src 'none'" in html and "'unsafe-" not in html
        assert "Traceback" not in served.log()


def test_the_latest_result_is_drawn_before_it_is_stored_and_those_before_it_are_no_gap(toy, monkeypatch, tmp_path):
    text, rows = toy_plant('clock = "feed"'), [row("s", START_S + 60 * at, {"t": 20 + at}) for at in range(5)]
    engine = Engine(keep(tmp_path, text, replay(text, rows)[:2]))
    list(engine.run(rows))

    def answer(path, query):
        return json.loads(past.Past(engine).reading(path, past.Query(f"asset=0&{query}", 1))())

    table = answer("/history.json", f"from={START_S}&to={START_S + 600}")
    assert table["series"]["t_celsius"] == {"value": [20, 21, 24]}
    assert table["unwritten"] == [START_S + 120, START_S + 240]
    before, between, latest = (answer("/moment.json", f"at={START_S + after_s}")["0"] for after_s in (-1, 150, 250))
    assert before == {"time": START_S - 1} and between["absent"] == "not stored yet"
    assert latest["result"]["time"] == iso_time(START_S + 240)

    overview = History.overview
    monkeypatch.setattr(
        History, "overview", lambda *given: (overview(*given), keep(tmp_path, text, replay(text, rows)))[0]
    )
    assert answer("/history.json", f"from={START_S}&to={START_S + 600}") == table, "a write during the read made a gap"


def test_a_scrape_does_not_wait_for_reads_and_too_many_are_refused(monkeypatch):
    monkeypatch.setattr(http, "MAX_WAITING_READS", 2)
    begun, release = threading.Semaphore(0), threading.Event()

    def respond(path, query):
        if path == "/metrics":
            return server.Response(HTTPStatus.OK, server.TEXT, b"")
        begun.release()
        return reader.answer(lambda: release.wait(60) and b"{}")

    with (
        http.HistoryReader() as reader,
        server.listening("127.0.0.1:0", [], respond) as address,
        ThreadPoolExecutor() as pool,
    ):
        reads = [pool.submit(get, f"http://{address}/slow") for _ in range(2)]
        assert begun.acquire(timeout=60) and begun.acquire(timeout=60)
        statuses = [get(f"http://{address}/{path}")[0] for path in ("metrics", "slow")]
        release.set()
        assert statuses == [200, 503] and [read.result()[0] for read in reads] == [200, 200]
