"""The files that `replay` and `export` can write."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from thermowatch.engine.plant import Plant
from thermowatch.errors import BadInput
from thermowatch.files.ledgers import ALARMS, CYCLES, DAYS, Ledger
from thermowatch.files.results import check_results_name, holds_results
from thermowatch.files.writing import IsOurs, check_output
from thermowatch.history.reader import History, Span
from thermowatch.page.report import holds_report

Out = Annotated[Path | None, typer.Option(metavar="RESULTS", help="Write results: .jsonl, .csv, .parquet or .om.")]
Days = Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write each asset's energy by local day.")]
Cycles = Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write each tank's charges and discharges.")]
Alarms = Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write the alarm log.")]
Force = Annotated[bool, typer.Option("--force", help="Overwrite files that are not earlier output.")]

_LEDGERS = {"days": DAYS, "cycles": CYCLES, "alarms": ALARMS}
_CHECKS: dict[str, tuple[IsOurs, Callable[[Path], None]]] = {
    "out": (holds_results, check_results_name),
    "report": (holds_report, lambda path: None),
    **{option: (ledger.is_in, ledger.check_name) for option, ledger in _LEDGERS.items()},
}


class Outputs(NamedTuple):
    """Each is named for its option."""

    out: Path | None
    report: Path | None
    days: Path | None
    cycles: Path | None
    alarms: Path | None

    def check(self, inputs: Sequence[Path], force: bool) -> None:
        """Before any work is done."""
        used = list(inputs)
        for option, path in self._asdict().items():
            if path is None:
                continue
            if other := next((each for each in used if _is_same(path, each)), None):
                raise BadInput(f"--{option}: {path} would overwrite {other}, which is in use here; choose another name")
            is_ours, check_name = _CHECKS[option]
            check_name(path)
            check_output(path, is_ours, force)
            used.append(path)

    def ledgers(self) -> list[tuple[Ledger, Path]]:
        return [(ledger, path) for option, ledger in _LEDGERS.items() if (path := getattr(self, option))]

    def write_ledgers(self, history: History, assets: Sequence[str], span: Span, force: bool) -> None:
        for ledger, path in self.ledgers():
            ledger.write(path, history, assets, span, force)

    def written(self, plant: Plant) -> str:
        names = [str(path) for path in self if path]
        listed = " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
        zones = " and ".join(sorted({plant.zone_of(asset).key for asset in plant.assets}))
        return f"Wrote {listed}." + f" Days are those of {zones}." * bool(self.days)


def _is_same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)
