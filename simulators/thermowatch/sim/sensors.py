"""Sensors: their noise and steps, and the ways in which they fail."""

import numpy as np

SENSOR_FAULTS = {
    "dead": "the field is no longer sent",
    "stuck": "the field repeats its last value",
    "zero": "the field reads 0, as after a gateway's reboot",
    "offset": "the field reads too high by `size`, in the model's unit (default 2); with `ramp`, a drift",
    "error_code": "the field sends `size` (default -127; for all thermometers at once, 85 °C)",
    "swapped": "the field changes places with the next but one of its list",
    "reset": "a running total starts again from `size` (default 0)",
    "offline": "the field's source falls silent, and says so on its `availability` topic",
    "clock": "the field's source stamps its data `size` hours late (default 6); under 0, early",
    "clock_1970": "the field's source has lost its time, and counts from 1970",
}
NEEDS_FIELD = {"offset", "swapped"}  # the others strike all of the asset's fields if none is named


def sense(true_value: float, rng: np.random.Generator, noise: float, step: float) -> float:
    """A reading with Gaussian noise, rounded to the sensor's step."""
    return round((true_value + noise * rng.standard_normal()) / step) * step


def sense_each(true_values: np.ndarray, rng: np.random.Generator, noise: float, step: float) -> list[float]:
    """As `sense` for one after another."""
    steps = (true_values + noise * rng.standard_normal(len(true_values))) / step
    return [round(count) * step for count in steps.tolist()]
