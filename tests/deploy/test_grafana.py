import json
import re

import jsonschema
import pytest

from deploy.generate import DEPLOY, generated_files
from tests.deploy.files import dashboards, grafana_rules, load, prometheus_rules
from tests.deploy.grafana import provisioned
from tests.support.replay import measured
from thermowatch.engine.alarms import COMMON_ALARMS
from thermowatch.engine.kinds import KIND_NAMES, load_kind


def validate(content, file, definition):
    schema = json.loads(measured(f"grafana-schema/{file}.jsonschema.json").read_bytes())
    jsonschema.Draft7Validator(schema | {"$ref": f"#/definitions/{definition}"}).validate(content)


def test_the_generated_files_are_up_to_date():
    made = generated_files()
    stale = [path.name for path, text in made.items() if not path.exists() or path.read_text("utf-8") != text]
    assert not stale, "run `python -m deploy.generate`"
    assert set(DEPLOY.glob("grafana/dashboards/*")) <= made.keys()


@pytest.mark.parametrize("name", ["overview", *KIND_NAMES, "service"])
def test_a_dashboard_fits_grafanas_schemas(name):
    dashboard = dashboards()[name]
    validate(dashboard, "dashboard", "Dashboard")
    source = dashboard["templating"]["list"][0]
    assert source["current"]["value"] == load("grafana/datasource.yaml")["datasources"][0]["uid"]
    for panel in dashboard["panels"]:
        validate(panel, "dashboard", "Panel")
        assert panel["type"] in {"stat", "timeseries", "state-timeline", "heatmap", "table"}
        assert panel["datasource"]["uid"] == "${" + source["name"] + "}"
        if panel["type"] in {"stat", "timeseries"}:
            validate(panel["options"], panel["type"], "Options")
        if panel["type"] == "timeseries":
            validate(panel["fieldConfig"]["defaults"]["custom"], "timeseries", "FieldConfig")
        for target in panel["targets"]:
            validate(target, "prometheus", "Dataquery")


def test_the_alerting_files_fit_grafanas_schemas():
    # The schemas are those of the HTTP API, where a rule names its organisation, folder and group itself.
    for rule in grafana_rules():
        validate(rule | {"orgID": 1, "folderUID": "any", "ruleGroup": "any"}, "alerting", "Rule")
        validate(rule["data"][0]["model"], "prometheus", "Dataquery")
        assert re.fullmatch(r"[\w-]{1,40}", rule["uid"])
    (policy,) = load("grafana/policy.yaml")["policies"]
    del policy["orgId"]
    validate(policy, "alerting", "NotificationPolicy")
    for path in DEPLOY.glob("grafana/contacts/*.yaml"):
        validate(load(path)["contactPoints"][0]["receivers"][0], "alerting", "ContactPoint")


@pytest.mark.parametrize(("way", "setting"), [("webhook", "url"), ("email", "addresses")])
def test_the_environment_alone_routes_every_alert_to_the_contact_point(way, setting):
    (contact,) = load(f"grafana/contacts/{way}.yaml")["contactPoints"]
    (policy,) = load("grafana/policy.yaml")["policies"]
    assert {route["receiver"].replace("${ALERT_BY}", way) for route in (policy, *policy["routes"])} == {contact["name"]}
    ((kind, settings),) = ((each["type"], each["settings"]) for each in contact["receivers"])
    address = "https://example.com/hook?sig=a$b1${c}$$d"
    assert (kind, list(settings), provisioned(settings[setting], {"ALERT_TO": address})) == (way, [setting], address)
    assert {"ALERT_BY", "ALERT_TO"} <= load("compose.yaml")["services"]["grafana"]["environment"].keys()


def test_every_alarm_has_an_alert_with_its_advice_and_none_clears_for_lack_of_an_answer():
    rules = {rule["title"]: rule for rule in grafana_rules()}
    assert rules.keys() == {rule["alert"] for rule in prometheus_rules() if "alert" in rule}
    for alarm in (*COMMON_ALARMS, *(alarm for name in KIND_NAMES for alarm in load_kind(name).alarms)):
        (rule,) = (rule for rule in rules.values() if f'alarm="{alarm.name}"' in rule["data"][0]["model"]["expr"])
        assert alarm.advice in rule["annotations"]["description"]
    without_an_answer = {title: {rule["noDataState"], rule["execErrState"]} for title, rule in rules.items()}
    assert without_an_answer.pop("ThermowatchServiceDown") == {"Alerting"}
    assert all(states == {"KeepLast"} for states in without_an_answer.values())
