"""The declaration of a spouted bed."""

from thermowatch.contract import Chart, Kind, Part, Runs, Signal, Value, deferred
from thermowatch.spouted_bed.settings import GEOMETRY, BedSettings

COEFFICIENT, EQUATION_6 = "coefficient_watts_per_m2_kelvin", "nusselt_saldarriaga"
PRINTED = {
    "nusselt_kmiec_eq3": "Kmiec (equation 3)",
    "nusselt_kmiec_eq4": "Kmiec (equation 4)",
    "nusselt_kmiec_kucharski": "Kmiec and Kucharski (equation 5)",
}
RUN_COLUMNS = ("gas_velocity_m_s", "gas_temperature_c", "coefficient_w_m2_k")
USUAL_W_M2_K = (5.0, 3e3)
_SALDARRIAGA = "Saldarriaga and others (equation 6)"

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
        Signal(
            "measured_coefficient", "coefficient", "The coefficient at the probe.", (0, 1e5), USUAL_W_M2_K, label=True
        ),
    ),
    values=(
        Value(COEFFICIENT, "Coefficient", "Heat transfer coefficient at the probe.", headline=True),
        Value("nusselt", "Nusselt number", "Calibrated Nusselt number, on the particle diameter.", headline=True),
        Value("regime", "Regime", "Whether the bed is spouting.", ("spouting", "not_spouting"), headline=True),
        *(Value(name, source, f"Nusselt number by {source}.") for name, source in PRINTED.items()),
        Value(EQUATION_6, _SALDARRIAGA, f"Nusselt number by {_SALDARRIAGA}, with the learned k."),
        Value("archimedes_number", "Archimedes number", "Archimedes number at the gas's temperature."),
    ),
    charts=(
        Chart("Heat transfer coefficient", (COEFFICIENT,)),
        Chart("Nusselt number", ("nusselt", EQUATION_6, *PRINTED)),
        Chart("Regime", ("regime",)),
    ),
    model=deferred("thermowatch.spouted_bed.model:BedModel"),
    needs=deferred("thermowatch.spouted_bed.needs:needs"),
    example=_EXAMPLE,
    state_version=3,
    parts=(
        Part("calibration", ("equation", "blend", "awaiting", "score"), GEOMETRY, _SIGNALS, trained=True),
        # The geometry is among the network's inputs, and it says nothing outside the range of its runs.
        Part("trained network", ("network",), (), _SIGNALS, trained=True),
    ),
    train=deferred("thermowatch.spouted_bed.training:train_on_history"),
    runs=Runs(RUN_COLUMNS, GEOMETRY, deferred("thermowatch.spouted_bed.training:train_on_table")),
)
