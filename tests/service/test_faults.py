"""Nothing acknowledged is lost or learned twice, and no state is reset without a word."""

import json
import resource
import sqlite3
from contextlib import closing

import pytest

from tests.support.bed import GAUGE, LABELS, RESULTS, TOPIC, bed_plant, sample
from tests.support.chaos import run_through_kills
from tests.support.proxy import Cable
from tests.support.servers import get, service, thermowatch, wait_for

SET_ASIDE = "thermowatch_state_set_aside_timestamp_seconds"


def teach(running, peer, minutes):
    for minute in minutes:
        peer.publish(TOPIC, sample(minute, probe_coefficient=200))
    running.wait_until(lambda: f"00:{minutes[-1]:02}:00Z" in "".join(peer.payloads(RESULTS)), "the last result")


def test_results_equal_a_replays_through_kills_and_a_broker_restart(tmp_path):
    messages, results, repeats = run_through_kills(tmp_path, kills=4, broker_restarts=1)
    assert results >= messages / 2 > 3000
    assert repeats < results / 2


def test_a_dead_link_makes_no_backlog_late(tmp_path, broker, peer):
    timing = 'period = "1s"\nlateness = "2s"'
    with (
        Cable(broker.port) as cable,
        service(bed_plant(tmp_path, f"mqtt://127.0.0.1:{cable.port}", "wall", timing)) as running,
    ):
        running.ready()
        wait_for(lambda: peer.publish(TOPIC, sample()) or running.metric(GAUGE))
        cable.cut = True
        wait_for(lambda: peer.publish(TOPIC, sample()) or not running.metric("thermowatch_mqtt_connected"))
        running.wait_until(lambda: "stopped answering" in running.log())
        assert running.metric(GAUGE) is None
        cable.cut = False
        wait_for(lambda: peer.publish(TOPIC, sample()) or running.metric(GAUGE))
        assert running.metric("thermowatch_messages_total", outcome="late") is None
        wait_for(lambda: len(peer.results()) > 15, "the results of the outage")
    assert {result["status"] for result in list(peer.results().values())[:16]} == {"ok"}


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to limit a running process's files")
def test_a_full_disk_stops_acknowledgements_and_loses_nothing(tmp_path, broker, peer):
    with service(bed_plant(tmp_path, broker.url)) as running:
        teach(running.ready(), peer, range(3))
        resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (8192, resource.RLIM_INFINITY))
        for minute in range(3, 40):
            peer.publish(TOPIC, sample(minute, probe_coefficient=200))
        running.wait_for_metric("thermowatch_storage_ok", 0)
        assert get(f"{running.url}/readyz")[0] == 503 and "cannot be written" in running.log()
        resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        running.ready().wait_for_metric(LABELS, 39)
        wait_for(lambda: len(peer.results()) == 40)


def test_a_second_service_on_the_same_state_is_refused(tmp_path, broker, peer):
    path = bed_plant(tmp_path, broker.url)
    with service(path) as running:
        running.ready()
        second = thermowatch("run", path)
        assert second.returncode == 1 and "in use by another thermowatch service" in second.stderr
        teach(running, peer, range(2))


def test_damage_and_a_changed_plant_file_never_reset_state_silently(tmp_path, broker, peer):
    path, state = bed_plant(tmp_path, broker.url), tmp_path / "state" / "state.db"
    original = path.read_text()
    with service(path) as running:
        teach(running.ready(), peer, range(6))
        running.stop()
        intact = state.read_bytes()

        for damaged in (b"", intact[: len(intact) // 2]):
            state.write_bytes(damaged)
            refused = thermowatch("run", path, "--listen", running.address)
            assert (refused.returncode, state.read_bytes()) == (1, damaged)
            assert "is damaged" in refused.stderr and "Traceback" not in refused.stderr
        state.write_bytes(intact)

        path.write_text(original.replace("sphericity = 0.8", "sphericity = 0.7"))
        running.start().ready()
        assert running.metric(SET_ASIDE) and running.metric(LABELS) is None
        assert "as sphericity changed; it starts afresh" in running.log()
        running.stop()

        path.write_text(original)
        running.start().ready()
        assert running.metric(LABELS) == 5
        running.stop()

        with closing(sqlite3.connect(state)) as database, database:
            database.execute("UPDATE assets SET data = substr(data, 1, 500)")
        running.start().ready()
        assert "its checksum is wrong" in running.log()


def test_train_export_and_import_reach_a_running_service(tmp_path, broker, peer):
    path, history, backup = bed_plant(tmp_path, broker.url), tmp_path / "history.csv", tmp_path / "backup"
    assert thermowatch("simulate", path, "--out", history).returncode == 0
    with service(path) as running:
        running.ready()
        trained = thermowatch("train", path, history, "--asset", "spouted_bed")
        assert "Network 9-5-1" in trained.stdout
        running.wait_until(lambda: not any((tmp_path / "state" / "inbox").iterdir()))
        peer.publish(TOPIC, sample(0))
        (first,) = wait_for(peer.results).values()
        assert first["values"]["nusselt"] > 0
        assert thermowatch("state", "export", path, backup).returncode == 0

    (tmp_path / "moved").mkdir()
    moved = bed_plant(tmp_path / "moved", broker.url)
    assert thermowatch("state", "import", moved, backup).returncode == 0
    with service(moved) as running:
        running.ready()
        peer.publish(TOPIC, sample(1))
        wait_for(lambda: len(peer.results()) == 2)
    assert json.loads(peer.payloads(RESULTS)[-1])["values"] == first["values"]
