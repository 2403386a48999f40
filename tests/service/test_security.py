"""Logins, certificates, refusals and limits, on a real Mosquitto."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.bed import GAUGE, TOPIC, bed_plant, sample
from tests.support.mqtt import Peer
from tests.support.servers import Mosquitto, get, program, service, thermowatch, wait_for
from thermowatch.files.plant_file import load_plant
from thermowatch.mqtt.client import BrokerError
from thermowatch.mqtt.listen import listen

PASSWORD = "correct horse"


def certificate(folder, name, *options):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", f"{name}.key"]
    command = [program("openssl"), "req", "-x509", *key, "-out", f"{name}.crt", "-subj", f"/CN={name}", *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


@pytest.fixture
def tls_broker(tmp_path):
    for name in ("ca", "stranger"):
        certificate(tmp_path, name, "-addext", "keyUsage=keyCertSign")
    signed = ("-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE")
    certificate(tmp_path, "broker", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    certificate(tmp_path, "client", *signed)
    files = f"cafile {tmp_path}/ca.crt\ncertfile {tmp_path}/broker.crt\nkeyfile {tmp_path}/broker.key"
    with Mosquitto(tmp_path, f"{files}\nrequire_certificate true\nuse_identity_as_username true") as broker:
        yield broker


@pytest.fixture
def locked_broker(tmp_path):
    passwords, rules = tmp_path / "passwords", tmp_path / "acl"
    passwords.write_text(f"watcher:{PASSWORD}\ngateway:{PASSWORD}\n")
    subprocess.run([program("mosquitto_passwd"), "-U", passwords], check=True)
    rules.write_text("user watcher\ntopic read plant/#\ntopic write thermowatch/status\nuser gateway\ntopic #\n")
    with Mosquitto(tmp_path, f"password_file {passwords}\nacl_file {rules}") as broker:
        yield broker


def test_tls_with_a_client_certificate(tmp_path, tls_broker):
    mqtt = 'ca_file = "ca.crt"\ncert_file = "client.crt"\nkey_file = "client.key"'
    files = [str(tmp_path / name) for name in ("ca.crt", "client.crt", "client.key")]
    with (
        service(bed_plant(tmp_path, f"mqtts://127.0.0.1:{tls_broker.port}", mqtt=mqtt)) as running,
        Peer(tls_broker.port, prepare=lambda client: client.tls_set(*files)) as peer,
    ):
        running.ready()
        for minute in range(300):
            peer.client.publish(TOPIC, json.dumps(sample(minute, padding="x" * 5000)), qos=1)
        wait_for(lambda: len(peer.results()) == 300)


@pytest.mark.parametrize(
    ("host", "mqtt", "cause"),
    [
        ("127.0.0.1", "", "certificate verify failed"),
        ("127.0.0.1", 'ca_file = "stranger.crt"', "certificate verify failed"),
        ("localhost", 'ca_file = "ca.crt"', "Hostname mismatch"),
        ("127.0.0.1", 'ca_file = "ca.crt"', "certificate"),
    ],
)
def test_a_broker_that_cannot_be_verified_or_wants_a_certificate_is_said_plainly(
    tmp_path, tls_broker, host, mqtt, cause
):
    plant = load_plant(bed_plant(tmp_path, f"mqtts://{host}:{tls_broker.port}", mqtt=mqtt))
    with pytest.raises(BrokerError, match=cause):
        list(listen(plant, 30))


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_a_refused_login_is_said_plainly_and_without_the_password(tmp_path, locked_broker, version):
    path = bed_plant(tmp_path, locked_broker.url, mqtt=f'username = "watcher"\nversion = "{version}"')
    with service(path, env=os.environ | {"THERMOWATCH_MQTT_PASSWORD": "wrong secret"}) as running:
        running.wait_until(lambda: "refused the login: Not authorized" in get(f"{running.url}/readyz")[1])
        assert "refused the login" in running.log()
        assert "secret" not in running.log() + get(f"{running.url}/metrics")[1] + get(f"{running.url}/")[1]


def test_a_password_from_a_file_and_a_refused_publish(tmp_path, locked_broker):
    (tmp_path / "secret").write_text(f"{PASSWORD}\r\n")
    path = bed_plant(tmp_path, locked_broker.url, mqtt='username = "watcher"\npassword_file = "secret"')
    with (
        service(path) as running,
        Peer(locked_broker.port, prepare=lambda client: client.username_pw_set("gateway", PASSWORD)) as peer,
    ):
        running.ready()
        peer.publish(TOPIC, sample(0))
        running.wait_for_metric("thermowatch_results_total", 1, outcome="refused")
        refusal = "the broker refused a publish to thermowatch/spouted_bed/result: Not authorized"
        running.wait_until(lambda: refusal in running.log())
        assert running.metric(GAUGE) and PASSWORD not in running.log()


def test_a_refused_subscription_fails_readiness(tmp_path):
    # Of Mosquitto's ways to control access, only this plugin refuses a subscription; by default it refuses all.
    plugin = next(Path("/usr/lib").glob("*/mosquitto_dynamic_security.so"), None) or program("that plugin")
    (tmp_path / "rules.json").write_text('{"defaultACLAccess": {"publishClientSend": true, "subscribe": false}}')
    settings = f"allow_anonymous true\nplugin {plugin}\nplugin_opt_config_file {tmp_path}/rules.json"
    with Mosquitto(tmp_path, settings) as broker, service(bed_plant(tmp_path, broker.url)) as running:
        refusal = f"the broker refused the subscription to {TOPIC}: Not authorized"
        running.wait_until(lambda: get(f"{running.url}/readyz") == (503, f"{refusal}\n") and refusal in running.log())
        assert running.metric("thermowatch_mqtt_subscribed") == 0


def test_a_password_in_the_url_is_refused_without_being_repeated(tmp_path):
    refused = thermowatch("run", bed_plant(tmp_path, "mqtt://user:hunter2@127.0.0.1:1883"))
    assert refused.returncode == 2 and "mqtt.url" in refused.stderr and "hunter2" not in refused.stderr


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux, to read a process's memory")
def test_huge_and_deep_payloads_are_refused_without_being_held(tmp_path, broker, peer):
    with service(bed_plant(tmp_path, broker.url, mqtt='version = "3.1.1"')) as running:
        before_kb = running.ready().peak_memory_kb()
        (tmp_path / "huge").write_bytes(b" " * (100 << 20))
        publish = [program("mosquitto_pub"), "-h", "127.0.0.1", "-p", str(broker.port), "-q", "1", "-t", TOPIC]
        subprocess.run([*publish, "-f", tmp_path / "huge"], check=True)
        peer.publish(TOPIC, b"[" * 200_000)
        peer.publish(TOPIC, b"[" * 100 + b"]" * 100)
        peer.publish(TOPIC, sample(0))
        wait_for(peer.results)
        assert running.metric("thermowatch_messages_total", outcome="too_large") >= 2
        assert running.metric("thermowatch_messages_total") == 4
        assert running.peak_memory_kb() - before_kb < 50_000
