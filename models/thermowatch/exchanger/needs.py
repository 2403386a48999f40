"""What a coil's values and alarms take."""

from thermowatch.contract import Need, Wiring
from thermowatch.exchanger.settings import INLET_HUMIDITIES, ExchangerSettings

_EXPECTED, _CONDENSATE = "expected_heat_rate_watts", "condensate_kg_per_second"
_HEALTH = ("capacity_ratio", "conductance_ratio", "fouling", "off_baseline")
_GROUP = ("group", "group_probability_ratio")
_BALANCE = ("balance_ratio", "sides_disagree")
_OUTLET = "`air_out_temperature` or `water_out_temperature`"


def needs(settings: ExchangerSettings, wiring: Wiring) -> list[Need]:
    air_out, water_out, valve = (name in wiring for name in ("air_out_temperature", "water_out_temperature", "valve"))
    water_pair = water_out and "water_in_temperature" in wiring
    air_flow = "air_flow" in wiring or bool(settings.full_air_m3_s)
    water_flow = "water_flow" in wiring or bool(settings.design_water_flow_m3_h)
    humidity = any(name in wiring for name in INLET_HUMIDITIES)
    is_metered = settings.is_metered(wiring)
    of_a_wet_coil: tuple[str, ...] = (_EXPECTED, *_GROUP, *_HEALTH, *_BALANCE) if is_metered else ()
    if not (is_metered and air_out and water_out):
        of_a_wet_coil += (_CONDENSATE, *["regime"] * is_metered)
    return [
        *(_metered(settings, air_out or water_out) if is_metered else _unmetered(settings, wiring)),
        Need(humidity or settings.direction < 0, "an inlet humidity", of_a_wet_coil, only="while the coil is dry"),
        Need(
            air_out or valve or water_flow, "`valve`, `water_flow` or `air_out_temperature`", ("regime", "low_delta_t")
        ),
        Need(
            (water_pair and water_flow) or (air_out and air_flow),
            "`air_out_temperature` with `air_flow` or `design_air_flow_m3_s`, or both water temperatures with a flow",
            ("heat_rate_watts", "heat_rate_source"),
        ),
        Need(
            is_metered
            and air_out
            and water_out
            and {"air_flow", "water_flow"} <= wiring.counts.keys() - wiring.constants,
            "a meter on both flows, and all four temperatures",
            _BALANCE,
        ),
        Need(humidity and settings.direction >= 0, "a cooling coil with an inlet humidity", ("condensation",)),
        Need(wiring.learners, "learners = true", ("group_probability_ratio",)),
        Need(water_pair, "both water temperatures", ("low_delta_t",)),
        Need(valve, "`valve`", ("valve_passing", "valve_not_delivering")),
        Need(air_out or (water_pair and "water_flow" in wiring), "`air_out_temperature`", ("valve_passing",)),
        Need(air_out, "`air_out_temperature`", ("valve_not_delivering",)),
        Need(air_out or water_out, _OUTLET, ("freezing",)),
    ]


def _metered(settings: ExchangerSettings, has_outlet: bool) -> list[Need]:
    is_drawn = bool(settings.rating or (settings.face_area_m2 and settings.rows))
    modelled = (_EXPECTED, *_GROUP, "condensation", _CONDENSATE)
    return [
        Need(has_outlet, _OUTLET, _HEALTH),
        Need(has_outlet or is_drawn, f"{_OUTLET}, or `face_area_m2` and `rows`", modelled),
    ]


def _unmetered(settings: ExchangerSettings, wiring: Wiring) -> list[Need]:
    air_out, water_in = "air_out_temperature" in wiring, "water_in_temperature" in wiring
    opening = "valve" in wiring or "water_flow" in wiring or (water_in and "water_out_temperature" in wiring)
    return [
        Need(False, "both flows and `water_in_temperature`", (_EXPECTED, *_GROUP, "condensation")),
        Need(air_out, "`air_out_temperature`", (*_HEALTH, _CONDENSATE)),
        Need(opening, "`valve`, `water_flow` or both water temperatures", _HEALTH),
        Need(water_in or bool(settings.direction), "`water_in_temperature`, or the setting `duty`", _HEALTH),
        Need("air_flow" in wiring or bool(settings.full_air_m3_s), "an air flow", (_CONDENSATE,)),
    ]
