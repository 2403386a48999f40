"""Reading files under a progress bar."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import RenderableType
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from thermowatch.cli.output import console
from thermowatch.engine.plant import Plant
from thermowatch.files.records import Records, read_records


class _Bar(Progress):
    """Asks how far the reading is whenever it is drawn, so that the reading pays nothing for it."""

    def __init__(self, records: Records) -> None:
        self._records = records
        stderr = console(stderr=True)
        columns = ("Reading", BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
        super().__init__(
            *columns, console=stderr, transient=True, redirect_stdout=False, disable=not stderr.is_terminal
        )
        self.add_task("", total=1.0)

    def get_renderable(self) -> RenderableType:
        for task in self.task_ids:
            self.update(task, completed=self._records.progress())
        return super().get_renderable()


@contextmanager
def progress_records(plant: Plant, paths: Sequence[Path]) -> Iterator[Records]:
    records = read_records(plant, paths)
    with _Bar(records):
        yield records
