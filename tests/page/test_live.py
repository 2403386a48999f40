import json
import math
import re
import signal

import pytest
from playwright.sync_api import expect

from tests.page.browser import HTML, colour_count, opened, tile
from tests.support.replay import HOUR_S, START_S
from tests.support.servers import Mosquitto, get, service, wait_for
from thermowatch.engine.examples import example_plant
from thermowatch.engine.plant import parse_plant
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
        plant, dead = parse_plant(text), parse_fault(f"{HTML}:dead,field={HTML}T07,start=1h")
        messages = list(moments_as_messages(plant, simulate(plant, START_S, 2 * HOUR_S, faults=[dead])))
        with service(tmp_path / "plant.toml") as served:
            yield broker, served.ready(), lambda part: play(plant, messages[part], math.inf)


def test_the_page_follows_the_plant_and_says_when_it_no_longer_does(running):
    broker, served, send = running
    with opened(f"{served.url}/") as (page, complaints):
        card, banner = page.locator("article"), page.locator("#banner")
        expect(card).to_contain_text("no data yet")

        send(slice(31))
        expect(card.locator("time")).to_have_text("1 Jul, 00:29")
        expect(tile(card, "Usable energy")).to_have_text(re.compile(r"[\d,]+ton-h"))
        expect(page.locator("#alarms")).to_have_text("No alarm is raised.")

        send(slice(31, None))
        expect(card.locator("time")).to_have_text("1 Jul, 01:58")
        page.get_by_role("button", name="SI").click()
        thickness_m = served.metric("thermowatch_tank_thermocline_thickness_meters")
        expect(tile(card, "Thermocline thickness")).to_have_text(f"{thickness_m:.2f}m")
        wait_for(lambda: colour_count(card.locator(".heat canvas")) > 100, "the heat map")

        expect(card.locator("h2")).to_have_text(HTML)
        expect(card.locator(".signals")).to_have_text(f"{HTML}T07: stale")
        expect(page.locator(".alarm")).to_contain_text(f"{HTML}T07 (stale)")
        assert page.locator("img").count() == 0

        page.set_viewport_size({"width": 360, "height": 740})
        wait_for(lambda: page.evaluate("document.documentElement.scrollWidth") == 360, "the page to fit a phone")
        expect(banner).to_be_hidden()
        assert complaints == []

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


def test_the_server_refuses_what_the_page_would_not_ask(running):
    _, served, _ = running
    for query in ("", "?asset=1", "?asset=-1", "?asset=%C2%B2", f"?asset={'9' * 5000}", "?asset=a&&="):
        assert get(f"{served.url}/history.json{query}")[0] == 404
        assert json.loads(get(f"{served.url}/status.json{query}")[1])["results"] == {}
    assert get(f"{served.url}/page.html")[0] == 404
    html = get(f"{served.url}/")[1]
    assert "default-src 'none'" in html and "'unsafe-" not in html and HTML not in html
    assert "Traceback" not in served.log()
