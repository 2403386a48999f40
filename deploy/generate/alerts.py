"""One list of alerts, written out for Prometheus and for Grafana.

Both of them call an alert resolved when its series goes missing, as all do when the service dies. So each alert
reads a recorded series of 0 or 1, which keeps its last value for as long as the service cannot speak.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from thermowatch.contract import Kind
from thermowatch.engine.alarms import COMMON_ALARMS

UP = 'up{job="thermowatch"}'
HELD_ALARM = "asset:thermowatch_alarm:held"
DATA_SOURCE_UID = "prometheus"
_DOWN = "ServiceDown"

# A service that is starting has yet to load its alarms, so only one that is ready may clear them.
# When every service is ready, an asset that none of them reports has left the plant file.
_HOLD_ALARM = (
    f"max by (asset, alarm, severity) (thermowatch_alarm or ({HELD_ALARM}"
    " unless on (asset) (thermowatch_asset_ok and on (instance) thermowatch_ready == 1)"
    f" and on () ({UP} == 0 or thermowatch_ready == 0 or absent({UP}))))"
)


@dataclass(frozen=True)
class Rule:
    name: str
    query: str  # 1 while it is wrong, else 0
    summary: str
    advice: str
    severity: str | None = None  # None: the series has its own
    lasting: str = "0s"
    recorded: str | None = None  # the expression that `query` is recorded from


def _of_service(key: str, wrong: str, severity: str, lasting: str, summary: str, advice: str) -> Rule:
    held = f"instance:thermowatch_{key}:held"
    recorded = f"({held} and on (instance) {UP} == 0) or max by (instance) ({wrong})"
    return Rule(_camel(key), held, "{{ $labels.instance }} " + summary, advice, severity, lasting, recorded)


def _camel(name: str) -> str:
    return name.title().replace("_", "")


_SERVICE_RULES = (
    Rule(
        _DOWN,
        f"(1 - {UP}) or absent({UP})",
        "thermowatch cannot be seen, so the plant is not being watched.",
        "Read the logs of thermowatch and Prometheus, and start whichever has stopped.",
        "critical",
        "1m",
    ),
    _of_service(
        "broker_lost",
        "1 - thermowatch_mqtt_connected",
        "critical",
        "2m",
        "has lost its MQTT broker, so no data is coming in.",
        "/readyz says why. Check the broker, the network and the login.",
    ),
    _of_service(
        "subscription_refused",
        "(1 - thermowatch_mqtt_subscribed) * thermowatch_mqtt_connected",
        "critical",
        "2m",
        "is connected, but the broker does not grant a subscription.",
        "/readyz names the topic. Allow it in the broker's access list, and restart thermowatch.",
    ),
    _of_service(
        "backlog_lasting",
        "(1 - thermowatch_ready) * thermowatch_mqtt_subscribed * thermowatch_storage_ok",
        "warning",
        "30m",
        "is still working through a backlog, so its results are behind.",
        "Nothing is lost while the broker's queue has room. If it does not end, check the load, or add shards.",
    ),
    _of_service(
        "storage_failing",
        "1 - thermowatch_storage_ok",
        "critical",
        "1m",
        "cannot write its state, and takes no data until it can.",
        "Free space on the disk of `storage.dir`, or mend its permissions, before the broker's queue fills.",
    ),
    _of_service(
        "results_lost",
        'increase(thermowatch_results_total{outcome=~"refused|dropped"}[15m]) > bool 0',
        "warning",
        "0s",
        "has made results that the broker did not take.",
        "The log says why. Let thermowatch publish under its prefix, and check the broker's limit on a packet's size.",
    ),
    _of_service(
        "messages_malformed",
        'increase(thermowatch_messages_total{outcome="malformed"}[15m]) > bool 0',
        "warning",
        "30m",
        "keeps getting messages that it cannot read.",
        "Run `thermowatch check` to see them, and mend the source's `format` or the gateway.",
    ),
    _of_service(
        "model_failing",
        "increase(thermowatch_model_failures_total[15m]) > bool 0",
        "warning",
        "0s",
        "has a model that fails.",
        "The log names the asset and has the traceback. Report it as a bug.",
    ),
    _of_service(
        "learning_set_aside",
        "(time() - thermowatch_state_set_aside_timestamp_seconds < bool 3600) or 0 * thermowatch_ready",
        "warning",
        "0s",
        "has set aside what an asset had learned, and is learning it anew.",
        "The log says why. If that was not meant, put the plant file back and import a backup of the state.",
    ),
)


def rules(kinds: Sequence[Kind]) -> list[Rule]:
    """The engine has applied each alarm's delay and hysteresis already, so its rule adds none."""
    advice: dict[str, list[str]] = {}
    for alarm in (*COMMON_ALARMS, *(alarm for kind in kinds for alarm in kind.alarms)):
        advice.setdefault(alarm.name, []).append(alarm.advice)
    return [
        *_SERVICE_RULES,
        *(
            Rule(
                _camel(name),
                f'{HELD_ALARM}{{alarm="{name}"}}',
                "{{ $labels.asset }}: " + name.replace("_", " ") + ". The status page has the evidence.",
                " ".join(dict.fromkeys(lines)),
            )
            for name, lines in advice.items()
        ),
    ]


def _shared(rule: Rule) -> dict[str, Any]:
    labels = {"labels": {"severity": rule.severity}} if rule.severity else {}
    return {"for": rule.lasting, **labels, "annotations": {"summary": rule.summary, "description": rule.advice}}


def for_prometheus(rules: Sequence[Rule]) -> dict[str, Any]:
    records = [{"record": HELD_ALARM, "expr": _HOLD_ALARM}]
    records += [{"record": rule.query, "expr": rule.recorded} for rule in rules if rule.recorded]
    alerts = [{"alert": f"Thermowatch{rule.name}", "expr": f"({rule.query}) == 1", **_shared(rule)} for rule in rules]
    return {"groups": [{"name": "thermowatch", "rules": [*records, *alerts]}]}


def for_grafana(rules: Sequence[Rule]) -> dict[str, Any]:
    group = {"orgId": 1, "name": "thermowatch", "folder": "thermowatch", "interval": "30s"}
    return {"apiVersion": 1, "groups": [group | {"rules": [_grafana_rule(rule) for rule in rules]}]}


def _grafana_rule(rule: Rule) -> dict[str, Any]:
    query = {"refId": "A", "expr": rule.query, "instant": True, "range": False}
    over_half = {"evaluator": {"type": "gt", "params": [0.5]}}
    threshold = {"refId": "B", "type": "threshold", "expression": "A", "conditions": [over_half]}
    # When Prometheus itself is gone, one alert says so and the others stay as they were.
    without_an_answer = "Alerting" if rule.name == _DOWN else "KeepLast"
    return {
        "uid": f"tw-{rule.name}",
        "title": f"Thermowatch{rule.name}",
        "condition": "B",
        "data": [
            {
                "refId": "A",
                "datasourceUid": DATA_SOURCE_UID,
                "relativeTimeRange": {"from": 600, "to": 0},
                "model": query,
            },
            {"refId": "B", "datasourceUid": "__expr__", "relativeTimeRange": {"from": 0, "to": 0}, "model": threshold},
        ],
        "noDataState": without_an_answer,
        "execErrState": without_an_answer,
        **_shared(rule),
    }
