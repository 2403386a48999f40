import math

from tests.online.saving import copy_into
from thermowatch.contract import Snapshot
from thermowatch.online.sensors import Suspect, without


def proofs(suspect, sizes, **more):
    return [suspect.accuse(size, 60.0, **more) for size in sizes]


def test_only_a_contradiction_that_lasts_and_does_not_fade_is_proof():
    assert proofs(Suspect(180.0), [5, 5, 4, 5]) == [False, False, False, True]
    assert not any(proofs(Suspect(180.0), [5 * 0.8**step for step in range(30)]))
    assert not any(proofs(Suspect(180.0), [5, 5, 5, 0] * 5))


def test_proof_is_of_one_sensor_and_needs_evidence_that_is_sure():
    suspect = Suspect(180.0)
    assert not any(suspect.accuse(1, 60.0, place=step // 3) for step in range(12))
    assert not any(proofs(suspect, [1] * 9, place=2, is_sure=False))
    assert suspect.accuse(1, 60.0, place=2) and suspect.place == 2


def test_a_proven_fault_stands_until_the_sensor_is_seen_to_work():
    suspect = Suspect(180.0)
    proofs(suspect, [1] * 100)
    suspect = copy_into(Suspect(180.0), suspect)
    assert all(proofs(suspect, [0] * 100))
    suspect.acquit(120.0)
    assert suspect.is_proven
    suspect.acquit(120.0)
    assert not suspect.is_proven and suspect.place is None


def test_a_signal_that_is_left_out_is_missing_and_not_fresh():
    snapshot = Snapshot(0.0, 60.0, {"flow": 1.0}, {"fans": [1.0, 2.0]}, {}, {"flow"})
    left = without(without(snapshot, "flow", "it is wrong"), "fans", "it is wrong", entry=1)
    assert math.isnan(left.values["flow"]) and left.lacks("flow") == "it is wrong" and not left.fresh
    assert left.lists["fans"][0] == 1 and math.isnan(left.lists["fans"][1]) and snapshot.values["flow"] == 1
