"""What can be checked with no container engine, cluster or running systemd."""

import getpass
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from deploy.generate import DEPLOY
from tests.deploy.files import load
from tests.support.servers import Process, free_port, is_listening, program, service
from thermowatch.files.plant_file import load_plant

COMPOSE = load("compose.yaml")
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()


@pytest.mark.parametrize(
    "arguments",
    [
        ("check", "config", DEPLOY / "prometheus/prometheus.yaml", DEPLOY / "prometheus/local.yaml"),
        ("test", "rules", Path(__file__).with_name("rules.test.yaml")),
    ],
    ids=["config", "rules"],
)
def test_promtool_passes(arguments):
    done = subprocess.run([program("promtool"), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("name", COMPOSE["services"])
def test_a_container_is_confined_pinned_on_loopback_and_finds_its_files(name):
    container = COMPOSE["services"][name]
    assert container["read_only"] and container["cap_drop"] == ["ALL"]
    assert "build" in container or re.search(r":v?\d+\.\d+\.\d+$", container["image"])

    def by_default(text):
        return re.sub(r"\$\{\w+:-(.*?)\}", r"\1", text)

    assert all(by_default(port).startswith("127.0.0.1:") for port in container.get("ports", ()))
    for key, value in container.get("environment", {}).items():
        assert "PASSWORD" not in key or re.fullmatch(r"\$\{\w+:(\?.*|-)\}", value), "a password has a default"
    for volume in container["volumes"]:
        source = by_default(volume["source"] if isinstance(volume, dict) else volume.partition(":")[0])
        assert (DEPLOY / source).exists() if source.startswith(".") else source in COMPOSE["volumes"]


def test_the_example_environment_names_every_variable_and_sets_no_password():
    example = dict(re.findall(r"^#?([A-Z_]+)=(.*)$", (DEPLOY / ".env.example").read_text(), re.MULTILINE))
    assert example.keys() == set(re.findall(r"\$\{(\w+)", (DEPLOY / "compose.yaml").read_text()))
    assert not any(value for name, value in example.items() if "PASSWORD" in name)


def test_the_stacks_broker_lets_its_plant_file_in_with_the_password_and_nobody_without(tmp_path):
    port, password = free_port(), "a b:c$d"
    for name in ("mosquitto/start.sh", "mosquitto/mosquitto.conf", "plant.toml"):
        text = re.sub(r"/tmp/|/mosquitto/\w+/", f"{tmp_path}/", (DEPLOY / name).read_text(encoding="utf-8"))
        text = text.replace("listener 1883", f"user {getpass.getuser()}\nlistener {port} 127.0.0.1")
        (tmp_path / Path(name).name).write_text(text.replace("mosquitto:1883", f"127.0.0.1:{port}"), encoding="utf-8")
    path = os.pathsep.join([str(Path(program("mosquitto")).parent), os.environ["PATH"]])
    start = ["sh", tmp_path / "start.sh"]
    assert subprocess.run(start, env={"PATH": path, "MQTT_PASSWORD": ""}, capture_output=True, timeout=30).returncode

    with Process(start, tmp_path / "log", env={"PATH": path, "MQTT_PASSWORD": password}) as broker:
        broker.wait_until(lambda: is_listening(port))
        publish = [program("mosquitto_pub"), "-h", "127.0.0.1", "-p", str(port), "-t", "x", "-n"]
        for login in ([], ["-u", "thermowatch", "-P", "a b"]):
            assert "not authorised" in subprocess.run([*publish, *login], capture_output=True, text=True).stderr
        with service(tmp_path / "plant.toml", env=os.environ | {"THERMOWATCH_MQTT_PASSWORD": password}) as served:
            served.ready().stop()
            source = load_plant(tmp_path / "plant.toml").sources["spouted_bed"]
            login = ["-u", "thermowatch", "-P", password]
            subprocess.run([*publish[:5], *login, "-q", "0", "-t", source.topic, "-m", "{}"], check=True)
            assert served.start().ready().metric("thermowatch_messages_total") == 1  # QoS 0 has waited too


def test_the_image_is_not_root_and_keeps_the_state_on_its_volume():
    assert re.findall(r"^USER (.*)", DOCKERFILE, re.MULTILINE) == ["10001:10001"]
    state = f"/plant/{load_plant(DEPLOY / 'plant.toml').storage.dir}"
    assert f"VOLUME {state}\n" in DOCKERFILE
    assert f"state:{state}" in COMPOSE["services"]["thermowatch"]["volumes"]


def test_each_pod_is_one_shard_with_a_volume_of_its_own():
    headless, stateful_set = yaml.safe_load_all((DEPLOY / "kubernetes/thermowatch.yaml").read_text())
    spec = stateful_set["spec"]
    pod = spec["template"]["spec"]
    (container,) = pod["containers"]
    env = {each["name"]: each.get("value") or each["valueFrom"] for each in container["env"]}
    assert "--shard $(SHARD)/$(SHARDS)" in " ".join(container["args"])
    assert env["SHARDS"] == str(spec["replicas"]) and "pod-index" in env["SHARD"]["fieldRef"]["fieldPath"]
    assert headless["spec"]["selector"] == spec["selector"]["matchLabels"] == spec["template"]["metadata"]["labels"]
    mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
    assert mounts[spec["volumeClaimTemplates"][0]["metadata"]["name"]] == "/plant/state"
    # A lost broker must not get the pod killed.
    assert [container[f"{probe}Probe"]["httpGet"]["path"] for probe in ("liveness", "readiness")] == [
        "/healthz",
        "/readyz",
    ]
    assert pod["securityContext"]["runAsNonRoot"] and container["securityContext"]["readOnlyRootFilesystem"]


def test_systemd_accepts_the_unit(tmp_path):
    analyze = shutil.which("systemd-analyze") or pytest.skip("systemd-analyze is not installed")
    unit = tmp_path / "thermowatch.service"
    unit.write_text(
        (DEPLOY / "systemd" / unit.name).read_text().replace("/opt/thermowatch/bin/thermowatch", sys.executable)
    )
    done = subprocess.run([analyze, "verify", unit], capture_output=True, text=True)
    assert unit.name not in done.stderr
    assert done.returncode == 0, done.stderr
