"""Rows of one asset over time, and the block of bytes that they are stored as.

A number is stored as its seven digits and its power of ten, so it comes back exactly as it was published. Each is
taken from the one before it, and the bytes are sorted by their weight, which leaves zlib long runs of zeros.
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import msgpack
import numpy as np

from thermowatch.database import Damaged
from thermowatch.engine.result import DIGITS, SCALES, SMALLEST
from thermowatch.history.layout import Layout

_FIRST = 10 ** (DIGITS - 1)  # the least that the digits can be
_IN_A_DECADE = 9 * _FIRST
_LARGEST, _FIRST_DECADE = 1e200, min(SCALES)
_OVER, _TIMES = np.array(list(SCALES.values())).T.copy()
_UNKNOWN = np.iinfo(np.int32).max


class Frame(NamedTuple):
    layout: Layout
    times_s: np.ndarray
    numbers: np.ndarray  # by column, and then by time; NaN is unknown
    notes: Sequence[bytes] = ()  # for results, one at each time

    def take(self, rows: np.ndarray) -> "Frame":
        notes = [self.notes[row] for row in rows] if self.notes else ()
        return Frame(self.layout, self.times_s[rows], self.numbers[:, rows], notes)

    def within(self, from_s: float, to_s: float) -> "Frame":
        if len(self.times_s) and from_s <= self.times_s.min() and self.times_s.max() < to_s:
            return self
        return self.take(np.flatnonzero((from_s <= self.times_s) & (self.times_s < to_s)))


def joined(frames: Sequence[Frame], *, latest_only: bool = False) -> list[Frame]:
    """A frame for each layout, in time order. With `latest_only`, a row gives way to a later one of the same time."""
    if not frames:
        return []
    layouts = list({id(frame.layout): frame.layout for frame in frames}.values())
    times_s = np.concatenate([frame.times_s for frame in frames])
    kept = np.full(len(times_s), not latest_only)
    kept[len(times_s) - 1 - np.unique(times_s[::-1], return_index=True)[1]] = True
    sizes, wholes = [len(frame.times_s) for frame in frames], []
    for layout in layouts:
        own = [frame for frame in frames if frame.layout is layout]
        is_own = np.repeat([frame.layout is layout for frame in frames], sizes)
        numbers = np.concatenate([frame.numbers for frame in own], axis=1)
        whole = Frame(layout, times_s[is_own], numbers, [note for frame in own for note in frame.notes])
        rows = np.flatnonzero(kept[is_own])
        if len(rows):
            wholes.append(whole.take(rows[np.argsort(whole.times_s[rows], kind="stable")]))
    return wholes


def packed(frame: Frame, *, tightly: bool = True) -> bytes:
    """A block that is soon to be gathered with others is not worth packing tightly. zlib still gives it a checksum."""
    places = {note: at for at, note in enumerate(dict.fromkeys(frame.notes))}
    if tightly:
        times, numbers = _steps(np.rint(frame.times_s * 1e6).astype("<i8")), _steps(_codes(frame.numbers))
    else:
        times, numbers = (np.asarray(each, "<f8").T.tobytes() for each in (frame.times_s, frame.numbers))
    content = [tightly, times, numbers, list(places), [places[note] for note in frame.notes]]
    return zlib.compress(msgpack.packb(content), int(tightly))


def unpacked(layout: Layout, block: bytes) -> Frame:
    try:
        tightly, times, numbers, notes, places = msgpack.unpackb(zlib.decompress(block))
    except (zlib.error, TypeError) as error:
        raise Damaged(f"a block cannot be unpacked: {error}") from None
    rows = len(times) // 8
    if tightly:
        times_s, table = _from_steps(times, 8, rows)[0] / 1e6, _numbers(_from_steps(numbers, 4, rows))
    else:
        times_s, table = np.frombuffer(times, "<f8"), np.frombuffer(numbers, "<f8").reshape(rows, -1).T
    return Frame(layout, times_s, table, [notes[at] for at in places])


def _codes(numbers: np.ndarray) -> np.ndarray:
    """Whole numbers in the same order as the numbers, with 0 for 0."""
    sizes = np.fmin(np.fmax(np.abs(numbers), SMALLEST), _LARGEST)
    decades = np.floor(np.log10(sizes)).astype(np.intp) - _FIRST_DECADE
    codes = np.rint(sizes * _OVER[decades] / _TIMES[decades]) + (decades * _IN_A_DECADE - (_FIRST - 1))
    codes = np.where(np.abs(numbers) < SMALLEST, 0, np.copysign(codes, numbers))
    return np.where(np.isnan(numbers), _UNKNOWN, codes).astype("<i4")


def _numbers(codes: np.ndarray) -> np.ndarray:
    decades, digits = np.divmod(np.abs(codes) - 1, _IN_A_DECADE)
    numbers = (digits + _FIRST) * _TIMES.take(decades, mode="clip") / _OVER.take(decades, mode="clip") * np.sign(codes)
    numbers[codes == _UNKNOWN] = np.nan
    return numbers


def _steps(wholes: np.ndarray) -> bytes:
    steps = wholes.copy()
    steps[..., 1:] -= wholes[..., :-1]  # which may wrap round, as the sum does again
    folded = (steps << 1) ^ (steps >> 8 * steps.itemsize - 1)  # so that a small step down has zeros too
    return np.ravel(folded).view(np.uint8).reshape(-1, steps.itemsize).T.tobytes()


def _from_steps(data: bytes, size: int, rows: int) -> np.ndarray:
    planes = np.frombuffer(data, np.uint8).reshape(size, -1)
    folded = np.stack(list(planes), axis=1).view(f"<u{size}").reshape(-1, rows)
    steps = ((folded >> 1) ^ -(folded & 1)).view(f"<i{size}")
    return steps.cumsum(axis=1, dtype=steps.dtype)
