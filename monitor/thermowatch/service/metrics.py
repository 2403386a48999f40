"""/metrics. Everything is read at scrape time, so a series exists only while there is something true to say."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from thermowatch.files.metrics import ALONE, AssetMetrics, Run, family_text, label, more
from thermowatch.service.service import Service

_USUAL_TURN_S, _LONG_TURN_S = sys.getswitchinterval(), 0.25
_SET_ASIDE_HELP = "When what the asset had learned was last set aside, as outdated or damaged."
_ALWAYS_COUNTED = {"accepted": 0, "malformed": 0}  # a counter that appears at 1 shows no increase


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Taking turns with a burst of results would make a scrape twice as slow, and the burst no quicker."""
    sys.setswitchinterval(_LONG_TURN_S)
    try:
        yield
    finally:
        sys.setswitchinterval(_USUAL_TURN_S)


class Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service
        self._version = version("thermowatch")
        self._assets = AssetMetrics(service.engine)
        self._registry = CollectorRegistry()
        self._registry.register(self)
        self._process = CollectorRegistry()
        ProcessCollector(registry=self._process)

    def render(self) -> bytes:
        with _uninterrupted():
            results = self._service.view.results()
            parts = [
                self._assets.render(results),
                generate_latest(self._registry),
                self._of_sources(),
                *self._of_models(),
            ]
        return b"".join([*parts, generate_latest(self._process)])

    def collect(self) -> Iterator[Metric]:
        yield from self._of_service()
        yield from self._of_messages()

    def _of_service(self) -> Iterator[Metric]:
        service = self._service
        info = GaugeMetricFamily("thermowatch_build_info", "The release that is running.", labels=["version"])
        info.add_metric([self._version], 1)
        yield info
        for name, help_text, value in (
            ("mqtt_connected", "1 while connected to the broker.", service.link.connection is not None),
            ("mqtt_subscribed", "1 while the broker grants every subscription.", service.not_subscribed() is None),
            ("ready", "1 while subscribed and able to take data.", service.not_ready() is None),
            ("storage_ok", "1 while the state can be written.", service.storage_problem is None),
            ("journal_bytes", "Size of the journal since the last checkpoint.", service.durable.journal_bytes),
            ("history_bytes", "Size of the stored history.", service.durable.history.used_bytes),
            ("outbox_results", "Results that the broker has yet to confirm.", len(service.durable.outbox)),
        ):
            yield GaugeMetricFamily(f"thermowatch_{name}", help_text, value)
        given_way = service.durable.history.given_way_blocks
        yield CounterMetricFamily("thermowatch_history_given_way", "Blocks removed for lack of room.", given_way)
        yield CounterMetricFamily("thermowatch_mqtt_connections", "Connections made.", service.link.connections)

    def _of_messages(self) -> Iterator[Metric]:
        engine, outbox = self._service.engine, self._service.durable.outbox
        yield CounterMetricFamily("thermowatch_stray_messages", "Messages that no source asks for.", engine.strays)
        results = CounterMetricFamily("thermowatch_results", "Results that left the outbox.", labels=["outcome"])
        for outcome in ("confirmed", "refused", "dropped"):
            results.add_metric([outcome], getattr(outbox, outcome))
        yield results

    def _of_sources(self) -> bytes:
        runs = [
            (f"{label('outcome', outcome)},{label('source', name)}", ALONE, [float(count)])
            for name, feed in self._service.engine.feeds.items()
            for outcome, count in (_ALWAYS_COUNTED | dict(feed.outcomes)).items()
        ]
        return family_text("thermowatch_messages_total", "Messages, by outcome.", runs)

    def _of_models(self) -> Iterator[bytes]:
        errors, labels, failures, set_aside = (list[Run]() for _ in range(4))
        for name, monitor in self._service.engine.monitors.items():
            owner = label("asset", name)
            failures.append((owner, ALONE, [float(monitor.model_errors)]))
            if name in self._service.set_aside_s:
                set_aside.append((owner, ALONE, [self._service.set_aside_s[name]]))
            for value, score in dict(monitor.model.scores()).items():
                if score.labels:
                    errors.append((owner, of_value := more(("value",), (value,)), [score.mean_error]))
                    labels.append((owner, of_value, [float(score.labels)]))
        for name, help_text, runs in (
            ("model_error", "Running mean absolute error against labels, in the value's unit.", errors),
            ("model_labels_total", "Labels that were scored.", labels),
            ("model_failures_total", "Times that a model failed.", failures),
            ("state_set_aside_timestamp_seconds", _SET_ASIDE_HELP, set_aside),
        ):
            yield family_text(f"thermowatch_{name}", help_text, runs)
