"""What a tank's values and alarms take beyond its probes."""

from thermowatch.contract import Need, Wiring
from thermowatch.tank.kind import COEFFICIENT, FLOWS
from thermowatch.tank.settings import TankSettings


def needs(settings: TankSettings, wiring: Wiring) -> list[Need]:
    has_air = "ambient_temperature" in wiring
    return [
        Need(any(name in wiring for name in FLOWS), "a flow", ("flow_scale_ratio",)),
        Need(not settings.vessels, "a tank on its own", ("flow_scale_ratio", "mix_number")),
        Need(has_air, "`ambient_temperature`", (COEFFICIENT,)),
        Need(
            has_air and "ambient_temperature" not in wiring.constants,
            "a measured `ambient_temperature`",
            ("loss_ratio", "losing_heat"),
        ),
        Need(bool(settings.peak_ends), "the setting `peak_ends`", ("running_out",)),
    ]
