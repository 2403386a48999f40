"""What every format yields, and how it refuses."""

import math

NOT_A_NUMBER = "not a number"
MAX_TEXT_LENGTH = 64

# Field, time in seconds since the epoch (None: the message has none), value, and quality: None if the value is a
# finite float, else why it is bad. A word comes as NOT_A_NUMBER with its text, which a text signal can still take.
Reading = tuple[str, float | None, float | str | None, str | None]

_SWITCHES = {"on": 1.0, "true": 1.0, "active": 1.0, "off": 0.0, "false": 0.0, "inactive": 0.0}


class Rejected(Exception):
    """A message that gives no readings. It is counted under `outcome`."""

    def __init__(self, outcome: str, detail: str) -> None:
        super().__init__(detail)
        self.outcome = outcome


def heartbeat(time_s: float | None) -> Reading:
    """Of a message with no field, which still shows that its gateway lives."""
    return "", time_s, None, NOT_A_NUMBER


def reading(field: str, time_s: float | None, value: object, fault: str | None = None) -> Reading:
    """A reading from whatever a gateway put where a number belongs, and the fault that its quality reports."""
    if fault:
        return field, time_s, None, fault
    if isinstance(value, str):
        text = value.strip()
        try:
            number = float(text) if "_" not in text else math.nan
        except ValueError:
            number = _SWITCHES.get(text.lower(), math.nan)
        if math.isfinite(number):
            return field, time_s, number, None
        return field, time_s, text[:MAX_TEXT_LENGTH], NOT_A_NUMBER
    if isinstance(value, int | float) and abs(value) < 1e300:
        return field, time_s, float(value), None
    return field, time_s, None, NOT_A_NUMBER
