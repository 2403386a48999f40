"""Compiling inner loops with numba, and keeping the result where it is safe and never stale."""

import contextlib
import hashlib
import inspect
import tempfile
from functools import cache
from pathlib import Path
from typing import cast

import numba
import platformdirs
from numba.extending import overload

from thermowatch.physics._arrays import F, elementwise


def kernel(function: F) -> F:
    """Compiled at its first call. It may use kernels, formulas and constants of its own package and of this one."""
    folder, usual = cache_folder(Path(inspect.getfile(function)).parent), numba.config.CACHE_DIR
    numba.config.CACHE_DIR = folder or usual  # numba reads it only now
    try:
        return cast(F, numba.njit(cache=bool(folder), error_model="numpy", no_cfunc_wrapper=True)(function))
    finally:
        numba.config.CACHE_DIR = usual


def formula(function: F) -> F:
    """A function of numbers that takes arrays too, and that a kernel can call. It may be a kernel itself."""
    public, source = elementwise(function), getattr(function, "py_func", function)
    overload(public, strict=False, jit_options={"error_model": "numpy"})(lambda *_, **__: source)
    return public


@cache
def cache_folder(package: Path) -> str | None:
    """Named after all the source that a kernel may draw on, for numba watches only the kernel's own file.

    None if no folder can be written, as for a user with no home. Kernels are then compiled at each start: numba's
    cache holds code, so a folder that others can write is no place for it.
    """
    digest = hashlib.sha256()
    for path in sorted({*package.glob("*.py"), *Path(__file__).parent.glob("*.py")}):
        digest.update(path.read_bytes())
    with contextlib.suppress(OSError, RuntimeError):
        folder = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("thermowatch")) / digest.hexdigest()[:16]
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):
            return str(folder)
    return None
