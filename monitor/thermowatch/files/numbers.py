"""A sheet's numbers, which share one decimal mark."""

import math
from collections.abc import Iterable
from itertools import islice

from thermowatch.files.errors import FileError
from thermowatch.files.sheets import Cells, Sheet
from thermowatch.formats.numbers import split_number

_ROWS_FOR_A_POINT = 1000
_MARK_NAMES = {".": "point", ",": "comma"}


def is_number(cell: object) -> bool:
    return isinstance(cell, float) or bool(split_number(str(cell))[0])


class Numbers:
    """Reads one sheet's numbers. Its decimal mark is the stated one, or that of the first number which tells."""

    def __init__(self, sheet: Sheet, stated: str | None, advice: str, rows: Iterable[tuple[int, Cells]]) -> None:
        self._place, self._advice = sheet.place, advice
        self._is_stated = stated is not None
        self._told_by = 0
        self.mark = stated or self._find_mark(rows, sheet.delimiter in ("", ","))

    def _find_mark(self, rows: Iterable[tuple[int, Cells]], favours_point: bool) -> str | None:
        """None leaves the point, as in 1.234, but takes no comma for a thousands mark."""
        doubt = None
        for line, cells in islice(rows, _ROWS_FOR_A_POINT if favours_point else None):
            for cell in cells:
                if isinstance(cell, str) and ("." in cell or "," in cell):
                    values, _ = split_number(cell)
                    if len(values) == 1:
                        self._told_by = line
                        return next(iter(values))
                    if len(set(values.values())) > 1 and not favours_point:
                        doubt = doubt or self._in_doubt(cell, values, line)
        if doubt:
            raise doubt
        return None

    def read(self, cell: str | float, line: int) -> tuple[float | None, str]:
        """The number, or None if there is none; and the text after it."""
        if isinstance(cell, float):
            return (cell if math.isfinite(cell) else None), ""
        values, rest = split_number(cell)
        if self.mark is None and values and "," in cell.removesuffix(rest):
            raise self._in_doubt(cell, values, line)
        value = values.get(self.mark or ".")
        if value is None and values and self.mark:
            source = "`decimal` says" if self._is_stated else f"line {self._told_by} has"
            cause = (
                f"{cell!r} does not have the decimal {_MARK_NAMES[self.mark]} that {source}; use one mark throughout"
            )
            raise FileError(self._place, cause, line)
        return value, rest

    def _in_doubt(self, cell: str, values: dict[str, float], line: int) -> FileError:
        meanings = " or ".join(f"{value:.10g}" for value in values.values())
        return FileError(self._place, f"{cell!r} may be {meanings}; {self._advice}", line)
