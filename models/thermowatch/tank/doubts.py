"""What one profile suggests about the plant file, for `check`."""

from statistics import fmean, median

from thermowatch.contract import Snapshot
from thermowatch.tank.settings import MIN_PROBES, TankSettings

_INVERTED = 0.25  # of the design span
_FAR_K = 5.0


def doubts(settings: TankSettings, snapshot: Snapshot) -> list[str]:
    pairs = zip((probe.height_m for probe in settings.probes), snapshot.lists["probes"], strict=True)
    rising_c = [reading_c for _, reading_c in sorted(pairs) if reading_c == reading_c]
    if len(rising_c) < MIN_PROBES:
        return []
    found, third = [], max(len(rising_c) // 3, 1)
    low_c, high_c, usual_c = fmean(rising_c[:third]), fmean(rising_c[-third:]), median(rising_c)
    if low_c - high_c > _INVERTED * settings.span_k and low_c > 4:
        found.append(
            f"the lowest probes read {low_c:.1f} °C and the highest {high_c:.1f} °C, so the string may be upside down; "
            "`height_m` counts up from the floor"
        )
    if max(settings.cold_c - usual_c, usual_c - settings.warm_c) > max(settings.span_k / 2, _FAR_K):
        found.append(
            f"the probes read about {usual_c:.1f} °C, far from the design's {settings.cold_c:g} to "
            f"{settings.warm_c:g} °C; check `temperature_unit`, `cold_c` and `warm_c`"
        )
    cold_c, warm_c = snapshot.values["cold_pipe_temperature"], snapshot.values["warm_pipe_temperature"]
    if abs(snapshot.values["flow"]) > 0 and cold_c - warm_c > settings.span_k / 2:
        found.append(f"the cold pipe reads {cold_c:.1f} °C and the warm one {warm_c:.1f} °C, so they may be exchanged")
    return found
