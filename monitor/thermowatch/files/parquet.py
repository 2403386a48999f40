"""Results as a Parquet file, with the columns of the CSV table. pyarrow is an extra, so it is imported when needed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

from thermowatch.files.errors import FileError

_ROWS_IN_A_GROUP = 65_536
_ROWS_AT_A_TIME = 2048
_MARK = {b"thermowatch": b"results 1"}


def require_pyarrow(path: Path) -> None:
    if find_spec("pyarrow") is None:
        raise FileError(path, 'Parquet needs pyarrow: `pip install pyarrow`, or thermowatch\'s extra "parquet"')


def holds_parquet_results(path: Path) -> bool:
    import pyarrow.parquet

    try:
        return bool(_MARK.items() <= (pyarrow.parquet.read_schema(path).metadata or {}).items())
    except pyarrow.ArrowInvalid:
        return False


@contextmanager
def parquet_writer(
    stream: IO[bytes], names: Sequence[str], numbers: Sequence[str]
) -> Iterator[Callable[[dict[str, Any]], None]]:
    """A row's `time` is in seconds since the epoch. The columns that are not numbers are text."""
    import pyarrow.parquet

    types = dict.fromkeys(numbers, pyarrow.float64()) | {"time": pyarrow.timestamp("us", "UTC")}
    schema = pyarrow.schema([(name, types.get(name, pyarrow.string())) for name in names], _MARK)
    rows: list[dict[str, Any]] = []
    batches: list[Any] = []

    def flush(*, is_last: bool) -> None:
        batches.append(pyarrow.RecordBatch.from_pylist(rows, schema))
        rows.clear()
        if is_last or len(batches) * _ROWS_AT_A_TIME >= _ROWS_IN_A_GROUP:
            writer.write_table(pyarrow.Table.from_batches(batches))
            batches.clear()

    def write(row: dict[str, Any]) -> None:
        rows.append(row | {"time": round(row["time"] * 1e6)})
        if len(rows) == _ROWS_AT_A_TIME:
            flush(is_last=False)

    with pyarrow.parquet.ParquetWriter(stream, schema, compression="zstd") as writer:
        yield write
        flush(is_last=True)
