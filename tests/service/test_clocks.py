"""What the service shows when a clock is at fault, on a real Mosquitto."""

import json
import sys

import pytest

from tests.support.bed import GAUGE, RESULTS, TOPIC, bed_plant, sample
from tests.support.servers import get, service, wait_for

OK = "thermowatch_asset_ok"
YEAR_MINUTES = 525_600
# The command, with a wall clock that is off by the seconds in a file.
WITH_OFFSET = """
import sys, time, pathlib
real, path = time.time, pathlib.Path(sys.argv.pop(1))
time.time = lambda: real() + float(path.read_text())
from thermowatch.cli.main import main
main()
"""


def latest(peer):
    return json.loads((peer.payloads(RESULTS) or ["{}"])[-1])


def test_a_stamp_ahead_and_a_gateway_set_back_on_the_feeds_clock(tmp_path, broker, peer):
    with service(bed_plant(tmp_path, broker.url, timing='period = "1m"\nlateness = "0.2s"')) as running:
        running.ready()
        for minute in (0, 20 * 60):
            peer.publish(TOPIC, sample(minute))
        wait_for(lambda: latest(peer).get("time") == "2026-07-01T20:00:00Z")
        running.stop()
        running.start().ready()
        for minute in range(1, 91):
            peer.publish(TOPIC, sample(minute))
        wait_for(lambda: latest(peer)["time"] == "2026-07-01T01:30:00Z", "the later messages' results", 20)
        assert running.metric(OK) == 1

        for minute in range(30, 40):
            peer.publish(TOPIC, sample(minute))
        wait_for(lambda: running.metric(OK) == 0, "the old value to go", 20)
        shown = json.loads(get(f"{running.url}/status.json?asset=0")[1])["results"]["0"]
        assert shown["bad_signals"]["gas_velocity"] == "clock behind"


def test_the_machines_clock_steps_back_with_the_broker_up_and_down(tmp_path, broker, peer):
    def set_offset(offset_s):
        (tmp_path / "next").write_text(str(offset_s))
        (tmp_path / "next").replace(tmp_path / "offset")

    def gives_a_result(offset_s, velocity):
        now = sample(gas_velocity=velocity)
        peer.publish(TOPIC, now | {"time": now["time"] + offset_s})
        return running.metric(GAUGE)

    set_offset(0)
    path = bed_plant(tmp_path, broker.url, "wall", 'period = "1s"\nlateness = "0.5s"')
    with service(path, command=(sys.executable, "-c", WITH_OFFSET, tmp_path / "offset")) as running:
        running.ready()
        before = wait_for(lambda: gives_a_result(0, 5))
        set_offset(-240)
        wait_for(lambda: gives_a_result(-240, 6) not in (None, before), "a new value", 20)
        broker.kill()
        set_offset(-480)
        wait_for(lambda: running.metric(OK) == 0, "the old value to go", 20)


@pytest.mark.parametrize("apart_minutes", [0, -YEAR_MINUTES])
def test_an_asset_that_falls_silent_while_another_source_plays_on_is_blind(tmp_path, broker, peer, apart_minutes):
    path = bed_plant(tmp_path, broker.url, timing='period = "1m"\nlateness = "0.2s"\nmax_age = "10m"')
    text = path.read_text()
    second = (
        text[text.index("[sources.") :].replace("spouted_bed", "other").replace('kind = "other', 'kind = "spouted_bed')
    )
    path.write_text(text + second)

    def send(minutes, both):
        for minute in minutes:
            if both:
                peer.client.publish(TOPIC, json.dumps(sample(minute)), qos=1)
            peer.client.publish("plant/other", json.dumps(sample(minute + apart_minutes)), qos=1)

    with service(path) as running:
        running.ready()
        send(range(60), both=True)
        wait_for(lambda: len(peer.results()) == 120)
        assert running.metric(OK) == 2
        send(range(60, 180), both=False)
        wait_for(lambda: len(peer.results()) == 240)
        wait_for(lambda: running.metric(OK, asset="spouted_bed") == 0, "the silent asset to be blind", 20)
        assert running.metric(OK, asset="other") == 1
        send(range(180, 183), both=True)
        running.wait_for_metric(OK, 2)
