"""Lets a function that is written for numbers take arrays too."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])
_SINGLE = (float, int, str, np.generic)


def elementwise(function: F) -> F:
    """Numbers give a number. Arrays, lists and columns are broadcast, and give an array for each number returned."""
    over_arrays = np.vectorize(function)

    @wraps(function, updated=())
    def call(*args: Any, **named: Any) -> Any:
        for given in (*args, *named.values()) if named else args:
            if not isinstance(given, _SINGLE):
                with np.errstate(invalid="ignore"):  # a gap in a column is NaN, and gives NaN
                    return over_arrays(*args, **named)
        return function(*args, **named)

    return cast(F, call)
