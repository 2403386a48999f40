"""What a liquid exchanger's values and alarms take beyond five signals."""

from thermowatch.contract import Need, Wiring
from thermowatch.liquid_exchanger.kind import BALANCE, FACTOR
from thermowatch.liquid_exchanger.settings import ENDS, SIDES, LiquidExchangerSettings


def needs(settings: LiquidExchangerSettings, wiring: Wiring) -> list[Need]:
    has_all = all(f"{side}_{end}" in wiring for side in SIDES for end in ENDS)
    return [
        Need(has_all, "a flow and both temperatures on each side", (BALANCE, "sides_disagree")),
        Need(bool(settings.area_m2), "the setting `area_m2`", (FACTOR,)),
    ]
