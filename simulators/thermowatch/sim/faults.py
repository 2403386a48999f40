"""Faults as they are written on the command line: ASSET:NAME[,key=value...]."""

from thermowatch.contract.settings import parse_duration_s
from thermowatch.sim.base import Fault

SYNTAX = "ASSET:NAME[,field=T03][,start=2h][,ramp=1d][,lasts=1h][,size=0.15]"


def parse_fault(text: str) -> Fault:
    head, *options = text.split(",")
    asset, _, name = head.rpartition(":")
    given = {key.strip(): value.strip() for key, _, value in (option.partition("=") for option in options)}
    if not asset or not given.keys() <= {"field", "start", "ramp", "lasts", "size"}:
        raise ValueError(f"write a fault as {SYNTAX}")
    durations = {f"{key}_s": parse_duration_s(given[key]) for key in ("start", "ramp", "lasts") if key in given}
    size = float(given["size"]) if "size" in given else None
    return Fault(asset, name, given.get("field"), size=size, **durations)
