"""Version 1 of the parts that several kinds saved."""

from thermowatch.migrations import Record


def calibrator_from_1(factor: float, labels: float) -> Record:
    return {"factor": factor, "labels": labels}


def correction_from_1(old: Record, factor: float = 1.0, corrects: str = "") -> Record:
    """`factor` is what its kind had learned to multiply its sigma by."""
    return {
        "regression": {"arrays": old["arrays"]},
        "calibrator": calibrator_from_1(factor, old["labels"]),
        "labels": old["labels"],
        "corrects": corrects,
    }
