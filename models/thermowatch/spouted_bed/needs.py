"""What a bed's values take beyond its gas."""

from thermowatch.contract import Need, Wiring
from thermowatch.spouted_bed.kind import COEFFICIENT, EQUATION_6
from thermowatch.spouted_bed.settings import BedSettings


def needs(_settings: BedSettings, wiring: Wiring) -> list[Need]:
    calibrated = (COEFFICIENT, "nusselt", EQUATION_6)
    return [Need("measured_coefficient" in wiring, "`measured_coefficient`, or `thermowatch train`", calibrated)]
