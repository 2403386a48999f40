"""A kind's dashboard against the series that the kind gives. Each selector counts alone, so an `or` hides none."""

import re
from collections import defaultdict

import pytest

from tests.deploy.files import dashboards
from tests.support.replay import HOUR_S, simulated_rows
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant, examples
from thermowatch.engine.kinds import KIND_NAMES, load_kind
from thermowatch.engine.plant import parse_plant
from thermowatch.files.metrics import AssetSeries, metric_name
from thermowatch.history.layout import layout_of

# A day of the examples does not give these: they need weeks, or a meter that no example has.
NOT_IN_A_DAY = {
    "thermowatch_tank_thickness_ratio",
    "thermowatch_tank_loss_ratio",
    "thermowatch_liquid_exchanger_time_to_fouling_limit_seconds",
    "thermowatch_tower_power_from_make_up_watts",
}


def given_labels(kind):
    """Each metric's labels, as `name="value"` and as `name`, over a day of each of the kind's examples."""
    families = defaultdict(list)
    for name in (name for name, (its_kind, *_) in examples().items() if its_kind == kind):
        text = example_plant([name]).replace('period = "1m"', 'period = "15m"')
        engine = Engine(parse_plant(text))
        series = AssetSeries(engine.monitors[name].asset, layout_of(engine.monitors[name]))
        for result in engine.run(simulated_rows(text, 28 * HOUR_S, seed=1)[0]):
            series.add_to(families, result)
    texts = {metric: "".join(owner + "".join(more) for owner, more, _ in runs) for metric, runs in families.items()}
    found = {metric: set(re.findall(r'\w+="[^"]*"', text)) for metric, text in texts.items()}
    return {metric: pairs | {pair.partition("=")[0] for pair in pairs} for metric, pairs in found.items()}


@pytest.mark.parametrize("kind", KIND_NAMES)
def test_every_value_has_a_panel_and_no_panel_asks_for_a_series_that_its_kind_never_gives(kind):
    given, asked = given_labels(kind), set()
    for panel in (*dashboards()[kind]["panels"], *dashboards()["overview"]["panels"]):
        for target in panel["targets"]:
            for metric, labels in re.findall(rf"(thermowatch_{kind}_\w+)\{{(.*?)\}}", target["expr"]):
                asked.add(metric)
                wanted = re.findall(r'\w+="[^"]*"', labels) + re.findall(r"\{\{(\w+)\}\}", target["legendFormat"])
                assert metric in NOT_IN_A_DAY or {"asset", *wanted} <= given.get(metric, set()), (
                    panel["title"],
                    metric,
                )
    declared = {metric_name(kind, value) for value in load_kind(kind).published if not value.text}
    assert {metric for metric in asked if "_interval_" not in metric} == declared
