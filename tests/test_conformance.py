"""What every kind must do, on its own example and its own simulator."""

import math
import random
from functools import cache, reduce
from operator import getitem

import pytest

from tests.support.replay import DAY_S, HOUR_S, START_S, replay, row, simulated_rows, take_all
from thermowatch.engine.engine import Engine
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES, load_kind
from thermowatch.engine.plant import parse_plant
from thermowatch.engine.result import NO_REASON, NOT_FINITE
from thermowatch.engine.snapshots import collect_snapshots
from thermowatch.learning.state import pack, unpack

pytestmark = pytest.mark.parametrize("kind", KIND_NAMES)
UNITS = ("meters", "celsius", "kelvin", "watts", "joules", "seconds", "ratio", "second", "watt", "number")


def plant_text(kind, period="5m"):
    return example_plant([kind]).replace('period = "1m"', f'period = "{period}"')


@cache
def rows_of(kind, days=2, period="5m"):
    return simulated_rows(plant_text(kind, period), days * DAY_S, seed=1)[0]


@cache
def clean_run(kind):
    """The results, and what was learned."""
    engine = Engine(parse_plant(plant_text(kind)))
    return list(engine.run(rows_of(kind))), pack(engine.monitors[kind].learned())


def clean_results(kind):
    return clean_run(kind)[0]


def assert_accounted_for(results):
    for result in results:
        assert {name for name, value in result.values.items() if value is None} == set(result.unknown)
        for reason in result.unknown.values():
            assert reason not in (NO_REASON, NOT_FINITE) and not reason.startswith("the model failed")
        for name, (low, high) in result.intervals.items():
            assert low <= result.values[name] <= high


def test_a_healthy_plant_is_ok_and_gives_its_headline_values(kind):
    results = clean_results(kind)
    assert_accounted_for(results)
    assert len(results) == 2 * 288
    assert sum(result.status == "ok" for result in results) > 0.98 * len(results)
    assert not any(result.alarms for result in results)
    for value in load_kind(kind).values:
        given = [result.values[value.name] for result in results if result.values[value.name] is not None]
        assert given or not value.headline, value.name
        assert not value.classes or set(given) <= set(value.classes)


def test_the_declaration_holds_together(kind):
    declared = load_kind(kind)
    for value in declared.values:
        unitless = value.classes or value.text or value.name.startswith("nusselt") or value.name == "group"
        assert unitless or value.name.endswith(UNITS), value.name
    assert {name for chart in declared.charts for name in chart.values} <= {value.name for value in declared.values}
    assert {*declared.health, *declared.wear} <= {name for part in declared.parts for name in part.judges}
    assert declared.charts and any(value.headline for value in declared.values)
    assert all(field.description for field in declared.settings.model_fields.values())


def test_each_part_names_what_the_model_saves_and_the_signals_that_it_has(kind):
    monitor = Engine(parse_plant(plant_text(kind))).monitors[kind]
    declared, state = monitor.asset.kind, monitor.model.state()
    for part in declared.parts:
        for *parents, name in (path.split(".") for path in part.saved):
            assert name in reduce(getitem, parents, state)
        assert set(part.signals) <= {signal.name for signal in declared.signals}
        assert set(part.judges) <= {value.name for value in declared.values}
    assert any(part.judges for part in declared.parts) == (monitor.model.baseline() is not None)


def test_a_restore_at_any_point_gives_identical_output(kind):
    plant, rows = parse_plant(plant_text(kind)), rows_of(kind)
    cuts = sorted({1, 2, *random.Random(0).sample(range(3, len(rows)), 25), len(rows)})
    engine, results = Engine(plant), []
    for start, end in zip([0, *cuts], cuts, strict=False):
        results += take_all(engine, rows[start:end])
        saved = pack(engine.monitors[kind].state())
        engine = Engine(plant)
        engine.monitors[kind].restore(unpack(saved))
    results += engine.run([])
    assert [result.as_json() for result in results] == [result.as_json() for result in clean_results(kind)]


def test_what_was_learned_serves_an_earlier_time_another_period_and_fewer_signals(kind):
    optional = [signal.name for signal in load_kind(kind).signals if not signal.required]
    lines = plant_text(kind, "10m").splitlines()
    last = [line for line in lines if any(line.startswith(f"signals.{name} ") for name in optional)][-1]
    text = "\n".join(line for line in lines if line != last)
    later = Engine(parse_plant(text))
    later.monitors[kind].restore_learned(unpack(clean_run(kind)[1]))
    results = list(later.run(simulated_rows(text, 12 * HOUR_S, seed=1, start_s=START_S - 30 * DAY_S)[0]))
    assert_accounted_for(results)
    assert sum(result.status == "ok" for result in results) > 0.9 * len(results)


@pytest.mark.soak
def test_memory_is_bounded(kind):
    engine, rows, sizes = Engine(parse_plant(plant_text(kind, "15m"))), rows_of(kind, 40, "15m"), []
    for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :]):
        take_all(engine, half)
        sizes.append(len(pack(engine.monitors[kind].state())))
    assert sizes[1] < 1.1 * sizes[0]
    assert sizes[1] < 200_000


def test_bad_values_poison_nothing(kind):
    rng, rows = random.Random(0), rows_of(kind)
    spoilt = [
        row(r.source, r.time_s, {f: rng.choice([math.nan, None, 1e200, "x", v, v, v]) for f, _, v, _ in r.readings})
        for r in rows[100:150]
    ]
    results = replay(plant_text(kind), [*rows[:100], *spoilt, *rows[150:]])
    assert_accounted_for(results)
    headlines = [value.name for value in load_kind(kind).values if value.headline]
    pairs = [
        (result.values[name], clean.values[name])
        for result, clean in zip(results[-144:], clean_results(kind)[-144:], strict=True)
        for name in headlines
        if isinstance(clean.values[name], float)
    ]
    assert sum(after == pytest.approx(clean, rel=0.1, abs=0.02) for after, clean in pairs) > 0.9 * len(pairs)


def test_any_values_within_the_limits_give_a_number_or_a_reason(kind):
    rng, plant = random.Random(0), parse_plant(plant_text(kind))
    asset = plant.assets[kind]
    model, signals = asset.kind.model(asset.settings, asset.wiring), {b.signal.name: b.signal for b in asset.bindings}

    def wild(name, value):
        low, high = (max(-1e9, min(1e9, limit)) for limit in signals[name].limits)
        return rng.choice([value, value, low, high, max(low, min(high, 0.0)), rng.uniform(low, high)])

    for snapshot in collect_snapshots(plant, kind, rows_of(kind)[:300]):
        snapshot.values = {k: v if k in snapshot.why else wild(k, v) for k, v in snapshot.values.items()}
        snapshot.lists = {k: [wild(k, v) for v in values] for k, values in snapshot.lists.items()}
        estimate = model.step(snapshot)
        for value in asset.kind.values:
            given = estimate.values.get(value.name)
            assert given is not None or value.name in estimate.unknown or estimate.blind, value.name
            assert not isinstance(given, float) or math.isfinite(given), value.name


def test_the_simulator_is_seeded(kind):
    first, again, other = (simulated_rows(plant_text(kind), HOUR_S, seed=seed)[0] for seed in (1, 1, 2))
    assert first == again != other
