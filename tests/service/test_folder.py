"""What people do to a storage folder and a plant file, and what the broker is left holding."""

import resource
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.bed import LABELS, RESULTS, TOPIC, bed_plant, beds_plant, sample
from tests.support.mqtt import Peer
from tests.support.servers import get, service, wait_for

MESSAGES = "thermowatch_messages_total"


def labelled(minutes):
    return [sample(minute, probe_coefficient=200) for minute in minutes]


def retained(broker):
    with Peer(broker.port) as latecomer:
        latecomer.publish("thermowatch/end", "")
        wait_for(lambda: latecomer.payloads("thermowatch/end"))
        return {message.topic for message in latecomer.messages if message.retain}


def test_a_deleted_folder_is_written_again_and_a_replaced_one_is_left_alone(tmp_path, broker, peer):
    state, backup = tmp_path / "state", tmp_path / "backup"
    with service(bed_plant(tmp_path, broker.url)) as running:
        running.ready()
        peer.publish_all(TOPIC, labelled(range(4)))
        running.wait_for_metric(LABELS, 3)
        shutil.rmtree(state)
        running.wait_until(lambda: "have been written again" in running.log())
        peer.publish_all(TOPIC, labelled(range(4, 6)))
        running.wait_for_metric(LABELS, 5)
        running.kill()
        assert running.start().ready().metric(LABELS) == 5
        running.stop()

        shutil.copytree(state, backup)
        running.start().ready()
        peer.publish_all(TOPIC, labelled(range(6, 9)))
        running.wait_for_metric(LABELS, 8)
        (backup / "state.db").replace(state / "state.db")
        running.wait_until(lambda: "has been replaced" in get(f"{running.url}/readyz")[1])
        running.kill()
        assert running.start().ready().metric(LABELS) == 5


def test_a_copy_leaves_the_session_alone_and_a_moved_folder_keeps_it(tmp_path, broker, peer):
    first, copy, moved = (tmp_path / name for name in ("first", "copy", "moved"))
    first.mkdir()
    with service(bed_plant(first, broker.url)) as original:
        original.ready()
        peer.publish(TOPIC, sample(0))
        wait_for(peer.results)
        original.stop()
        shutil.copytree(first, copy)
        original.start().ready()
        with service(bed_plant(copy, broker.url, mqtt='prefix = "trial"')) as second:
            second.ready()
            assert RESULTS in retained(broker)
            peer.publish_all(TOPIC, map(sample, range(1, 201)))
            for each in (original, second):
                each.wait_for_metric(MESSAGES, 200)
            assert original.metric("thermowatch_mqtt_connections_total") == 1 and "is a copy of" in second.log()
        original.stop()
    first.rename(moved)
    peer.publish(TOPIC, sample(201))
    with service(moved / "plant.toml") as running:
        assert running.ready().metric(MESSAGES) == 1


def test_a_copy_that_started_first_gives_the_session_back(tmp_path, broker, peer):
    first, copy = tmp_path / "first", tmp_path / "copy"
    first.mkdir()
    with service(bed_plant(first, broker.url)) as original:
        original.ready().stop()
        shutil.copytree(first, copy)
        with service(copy / "plant.toml") as second:
            second.ready()
            original.start().ready()
            second.wait_until(lambda: "is a copy of" in second.log())
            second.ready()
            peer.publish_all(TOPIC, map(sample, range(20)))
            for each in (original, second):
                each.wait_for_metric(MESSAGES, 20)


def test_two_services_with_one_client_id_name_the_cause(tmp_path, broker):
    (tmp_path / "other").mkdir()
    paths = [bed_plant(folder, broker.url, mqtt='client_id = "same"') for folder in (tmp_path, tmp_path / "other")]
    with service(paths[0]) as one, service(paths[1]) as other:
        wait_for(lambda: all("may be taking the session 'same'" in each.log() for each in (one, other)))


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to limit a running process's files")
def test_a_junk_lock_file_is_no_damage_and_a_small_disk_is_enough(tmp_path, broker, peer):
    (tmp_path / "state").mkdir()
    (tmp_path / "state" / "lock").write_text("4242\n" * 100)
    with service(bed_plant(tmp_path, broker.url)) as running:
        running.ready()
        resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (500_000, resource.RLIM_INFINITY))
        for minute in range(1, 41):  # each in a commit of its own
            peer.publish(TOPIC, sample(minute))
            running.wait_until(lambda m=minute: running.metric(MESSAGES) == m or "cannot be written" in running.log())
        assert "cannot be written" not in running.log()


def test_retained_results_go_with_their_assets_and_their_prefix(tmp_path, broker, peer):
    def results(prefix, names):
        return {f"{prefix}/{name}/result" for name in names}

    with service(beds_plant(tmp_path, broker.url, list("abcdef"))) as running:
        running.ready()
        peer.publish(TOPIC, sample(0))
        wait_for(lambda: len(peer.results()) == 6)
        running.stop()
    with closing(sqlite3.connect(tmp_path / "state" / "state.db")) as database, database:
        database.execute("DELETE FROM service WHERE key LIKE '%topics'")  # as release 0.1.0 left it

    path = beds_plant(tmp_path, broker.url, list("abcde"))
    statuses = {"thermowatch/status", "thermowatch/status/0"}
    with service(path, "--shard", "0/2") as shard:  # the other shard's assets are not gone
        assert 0 < len({s.labels["asset"] for s in shard.ready().samples() if "asset" in s.labels}) < 5
        assert retained(broker) == results("thermowatch", "abcde") | statuses
        shard.stop()

    with service(beds_plant(tmp_path, broker.url, list("abcde"), mqtt='prefix = "thermowatch/new"')) as running:
        running.ready()
        moved = results("thermowatch/new", "abcde") | {"thermowatch/new/status"}
        assert retained(broker) == moved
        running.stop()
        peer.publish("thermowatch/a/result", "another service's", retain=True)
        running.start().ready()
        assert "thermowatch/a/result" in retained(broker)
