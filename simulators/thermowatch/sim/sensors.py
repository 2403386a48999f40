"""Sensors: their noise and steps, and the ways in which they fail."""

import numpy as np

SENSOR_FAULTS = {
    "dead": "the field is no longer sent; with no field named, the whole asset goes silent",
    "stuck": "the field repeats its last value",
    "offset": "the field reads too high by `size`, in the model's unit (default 2); with `ramp`, a drift",
    "error_code": "the field reads `size` (default -127)",
    "swapped": "the field changes places with the next but one of its list",
}


def sense(true_value: float, rng: np.random.Generator, noise: float, step: float) -> float:
    """A reading with Gaussian noise, rounded to the sensor's step."""
    return round((true_value + noise * rng.standard_normal()) / step) * step
