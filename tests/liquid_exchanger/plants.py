"""Plant files of liquid exchangers, and the measured ones of the Plataforma Solar de Almería."""

import csv
from datetime import datetime

import numpy as np

from tests.support.replay import START_S, measured, replay, row

SIX = tuple(f"{side}_{end}" for side in ("hot", "cold") for end in ("in_temperature", "out_temperature", "flow"))
WIRINGS = {
    "plate": SIX,
    "condenser": ("condensing_temperature", *SIX[3:]),
    "evaporator": (*SIX[:3], "evaporating_temperature"),
}
_PSA_PLATE = ("Thx_p_in", "Thx_p_out", "qhx_p", "Thx_s_in", "Thx_s_out", "qhx_s_original")


def plant(signals=SIX, settings="", period="10m", unit="m3/h"):
    """Each signal's field has its name."""
    wired = "".join(f'signals.{s} = {{ field = "{s}", unit = "{unit if "flow" in s else "degC"}" }}\n' for s in signals)
    return f'[sources.s]\n[assets.a]\nkind = "liquid_exchanger"\nperiod = "{period}"\n{settings}\n{wired}'


def held(points, signals=SIX, settings="", rows=4, unit="m3/h"):
    """The last result of each point, which is held for so many rows."""
    table = [dict(zip(signals, point, strict=True)) for point in points for _ in range(rows)]
    records = [row("s", START_S + 600 * at, fields) for at, fields in enumerate(table)]
    return replay(plant(signals, settings, unit=unit), records)[rows - 1 :: rows]


def _lines(name):
    with measured(f"exchanger/psa/{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def psa_plate(signals=SIX, settings=""):
    """From May on, when the cold side's meter was still sound."""
    records = [
        row(
            "s",
            datetime.fromisoformat(line["time"]).timestamp(),
            dict(zip(SIX, map(line.get, _PSA_PLATE), strict=True)),
        )
        for line in _lines("plate-and-tanks")
        if line["time"] > "2023-05"
    ]
    return replay(plant(signals, f'baseline_time = "3h"\n{settings}', "400s"), records)


def psa_condenser():
    """The results; and by hand, the heat rate, the conductance and the heat of the condensate that was weighed."""
    table = [
        [float(line[name]) for name in ("Tv", "Tc_in", "Tc_out", "qc", "mv")] for line in _lines("steam-condenser")
    ]
    vapour_c, in_c, out_c, flow_m3_h, condensate_kg_h = np.array(table).T
    rate_w_k = flow_m3_h / 3600 * (1005.5 - 0.335 * (in_c + out_c) / 2) * 4180
    by_hand = rate_w_k * (out_c - in_c), rate_w_k * np.log((vapour_c - in_c) / (vapour_c - out_c))
    results = held([line[:4] for line in table], WIRINGS["condenser"])
    return results, *by_hand, condensate_kg_h / 3600 * (2501e3 - 2370 * vapour_c)
