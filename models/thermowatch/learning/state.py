"""Saved state: nested dicts and lists of numbers, text and arrays, as MessagePack. Nothing is pickled."""

from collections import deque
from typing import Any, ClassVar

import msgpack
import numpy as np

State = dict[str, Any]
_ARRAY = 1


class Stateful:
    """Saves and restores the attributes named in `saved`.

    They may hold plain data, arrays, deques, and other Stateful objects, alone or in a tuple. A plain tuple comes back
    as a list. A state shares memory with its object: `pack` it before the object moves on. An attribute that an older
    state lacks keeps the value that it starts with, so only a renamed or reshaped one needs a migration.
    """

    __slots__ = ()
    saved: ClassVar[tuple[str, ...]] = ()

    def state(self) -> State:
        return {name: _export(getattr(self, name)) for name in self.saved}

    def restore(self, state: State) -> None:
        for name in filter(state.__contains__, self.saved):
            current = getattr(self, name)
            if isinstance(current, Stateful):
                current.restore(state[name])
            elif _are_stateful(current):
                for each, saved in zip(current, state[name], strict=True):
                    each.restore(saved)
            elif isinstance(current, deque):
                setattr(self, name, deque(state[name], current.maxlen))
            else:
                setattr(self, name, state[name])


def _are_stateful(value: Any) -> bool:
    return isinstance(value, tuple) and bool(value) and isinstance(value[0], Stateful)


def _export(value: Any) -> Any:
    if isinstance(value, Stateful):
        return value.state()
    if _are_stateful(value):
        return [each.state() for each in value]
    return list(value) if isinstance(value, deque) else value


def pack(state: Any) -> bytes:
    return bytes(msgpack.packb(state, default=_pack_numpy))


def unpack(packed: bytes) -> Any:
    return msgpack.unpackb(packed, ext_hook=_unpack_array, strict_map_key=False)


def _pack_numpy(value: object) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
        raise TypeError(f"cannot save a {type(value).__name__}")
    # BLAS updates in place only in the order it was given, so the order is part of the state.
    order: Any = "F" if np.isfortran(value) else "C"
    return msgpack.ExtType(_ARRAY, msgpack.packb([value.dtype.str, value.shape, order, value.tobytes(order)]))


def _unpack_array(code: int, packed: bytes) -> np.ndarray:
    if code != _ARRAY:
        raise ValueError(f"unknown item of type {code}")
    dtype, shape, order, data = msgpack.unpackb(packed)
    return np.frombuffer(data, dtype).reshape(shape, order=order).copy(order)
