"""Simulated faults, what each should raise, and how soon it does."""

from tests.evaluation.tank.cases import example
from tests.support.replay import HOUR_S, START_S, raised, replay_simulated

# The fault, the hour at which it starts, and the alarm or the bad signals that should follow.
ALARM_FAULTS = (
    ("high_load", 9, "running_out"),
    ("weak_charge", 22, "warm_supply"),
    ("mixing", 96, "thickening"),
    ("inversion", 6, "inversion"),
)
SIGNAL_FAULTS = (
    ("stuck,field=T07", 12, {"T07": "stuck"}),
    ("stuck,field=T14", 8, {"T14": "stuck"}),
    ("offset,field=T07,size=1", 8, {"T07": "offset"}),
    ("offset,field=T10,size=-2", 12, {"T10": "offset"}),
    ("offset,field=T01,size=-2", 3, {"T01": "offset"}),
    ("swapped,field=T06", 8, {"T06": "swapped", "T08": "swapped"}),
    ("meter_scale,size=-2", 9, {"flow": "disagrees with the probes"}),
    ("meter_scale,size=-1", 10, {"flow": "disagrees with the probes"}),
)


def with_fault(fault, start_h, lasts_h=60, plant=None):
    """The results from the start of the fault."""
    faults = [f"tank:{fault},start={start_h}h"]
    pairs = replay_simulated(plant or example(), (start_h + lasts_h) * HOUR_S, seed=1, faults=faults)
    return [result for result, _ in pairs if result.time_s >= START_S + start_h * HOUR_S]


def delay_h(results, sign):
    """Until the alarm of this name, or exactly these bad signals; None if never."""
    times_s = [r.time_s for r in results if (sign in raised([r]) if isinstance(sign, str) else r.bad_signals == sign)]
    return (times_s[0] - results[0].time_s) / HOUR_S if times_s else None
