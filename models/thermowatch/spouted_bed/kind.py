"""The declaration of a spouted bed."""

from thermowatch.contract import Chart, Kind, Part, Signal, Value
from thermowatch.spouted_bed.correlations import PRINTED, SALDARRIAGA
from thermowatch.spouted_bed.model import COEFFICIENT, BedModel
from thermowatch.spouted_bed.settings import GEOMETRY, BedSettings
from thermowatch.spouted_bed.training import RUNS, train_on_history

_EXAMPLE = """
period = "1m"
bed_height_m = 0.20
base_diameter_m = 0.05
column_radius_m = 0.18
cone_angle_deg = 36
particle_diameter_m = 0.00077
particle_density_kg_m3 = 495
sphericity = 0.8
probe_height_m = 0.15
probe_radius_m = 0.03
minimum_spouting_velocity_m_s = 2.5
signals.gas_velocity = { field = "gas_velocity", unit = "m/s" }
signals.gas_temperature = "gas_temperature"
# A label: until one comes, the coefficient is unknown.
signals.measured_coefficient = { field = "probe_coefficient", unit = "W/(m^2*K)" }
"""

_SIGNALS = ("gas_velocity", "gas_temperature", "measured_coefficient")

KIND = Kind(
    name="spouted_bed",
    help="A conical spouted bed",
    settings=BedSettings,
    signals=(
        Signal("gas_velocity", "speed", "Velocity of the gas at the inlet.", (-1, 300), (0, 100), required=True),
        Signal("gas_temperature", "temperature", "Temperature of the gas.", (-60, 1100), (0, 900), required=True),
        Signal("measured_coefficient", "coefficient", "The coefficient at the probe.", (0, 1e5), (5, 3e3), label=True),
    ),
    values=(
        Value(COEFFICIENT, "Coefficient", "Heat transfer coefficient at the probe.", headline=True),
        Value("nusselt", "Nusselt number", "Calibrated Nusselt number, on the particle diameter.", headline=True),
        Value("regime", "Regime", "Whether the bed is spouting.", ("spouting", "not_spouting"), headline=True),
        *(Value(name, each.source, f"Nusselt number by {each.source}.") for name, each in PRINTED.items()),
        Value(
            "nusselt_saldarriaga", SALDARRIAGA.source, f"Nusselt number by {SALDARRIAGA.source}, with the learned k."
        ),
        Value("archimedes_number", "Archimedes number", "Archimedes number at the gas's temperature."),
    ),
    charts=(
        Chart("Heat transfer coefficient", (COEFFICIENT,)),
        Chart("Nusselt number", ("nusselt", "nusselt_saldarriaga", *PRINTED)),
        Chart("Regime", ("regime",)),
    ),
    model=BedModel,
    example=_EXAMPLE,
    state_version=2,
    parts=(
        Part("calibration", ("equation", "awaiting", "score"), GEOMETRY, _SIGNALS, trained=True),
        # The geometry is among the network's inputs, and it says nothing outside the range of its runs.
        Part("trained network", ("network",), (), _SIGNALS, trained=True),
    ),
    train=train_on_history,
    runs=RUNS,
)
